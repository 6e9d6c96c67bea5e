"""For any model, spelling of the table and way of holding out, the score is the library's own or the run is refused."""

from functools import cache

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pyreadstat
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
import xgboost
from simulated import study_of
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.metrics import mean_poisson_deviance, r2_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from featreport import InputError

pytestmark = pytest.mark.filterwarnings("ignore")
X = ["children", "kind", "income"]
LIGHT = {"n_estimators": 15, "verbose": -1, "n_jobs": 1}
CAT = {"iterations": 15, "depth": 3, "verbose": 0, "thread_count": 1, "allow_writing_files": False}
XGB = {"n_estimators": 15, "max_depth": 2, "n_jobs": 1, "enable_categorical": True}
# How the owner's frame and the file each hold the four kinds. A labelled file stores 1 to 4.
WORDS, PADDED, NUMBERS = ["web", "mall", "NA", "depot"], ["01", "02", "09", "10"], [1, 2, 3, 4]
KINDS = {
    "words": (WORDS, WORDS),
    "padded text": (PADDED, PADDED),
    "padded numbers": ([1, 2, 9, 10], PADDED),
    "numbers": (NUMBERS, NUMBERS),
    "labelled numbers": (NUMBERS, WORDS),
}


@cache
def households(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"children": rng.integers(1, 4, 450), "kind": rng.integers(4, size=450)})
    table = table.assign(income=rng.normal(size=450).round(3), years=rng.uniform(0.1, rng.uniform(1, 2), 450).round(2))
    signal = table.income + table.children / 2 + np.array([0, 2, -1, 1])[table.kind] - 1.5
    return table.assign(
        amount=(signal + rng.normal(size=450)).round(3),
        late=(signal + rng.logistic(size=450) > 0) * 1,
        claims=rng.poisson(table.years * np.exp(signal / 3)),
    )


def as_category(table, ordered=False):
    return table[X].astype({"kind": pd.CategoricalDtype(sorted(table.kind.unique()), ordered=ordered)})


def as_is(table):
    return table[X]


def as_number(table):
    return table[X].assign(kind=table.kind.astype(float))


def one_hot(last):
    encoder = OneHotEncoder(handle_unknown="ignore")
    return make_pipeline(make_column_transformer((encoder, ["kind"]), remainder="passthrough"), last)


def behind_a_step(last):
    return make_pipeline(FunctionTransformer(), last)


def regressor(unfitted, prepare, **arguments):
    def fit(train):
        # CatBoost keeps stale levels if one object is fitted twice.
        model = clone(unfitted).fit(prepare(train), train.amount, **arguments)
        return model, "amount", lambda test: r2_score(test.amount, model.predict(prepare(test)))

    return fit


def margins(model):
    def fit(train):
        model.fit(as_category(train), train.late)
        return model, "late", lambda test: roc_auc_score(test.late, model.predict_proba(as_category(test))[:, 1])

    return fit


def labelled(train):
    model = one_hot(LogisticRegression()).fit(train[X], train.late)
    return model, "late", lambda test: roc_auc_score(test.late, model.predict_proba(test[X])[:, 1])


def negated(left, sign):
    def fit(train):
        model = smf.glm(f"{left} ~ C(kind) + income", train, family=sm.families.Binomial()).fit()
        return model, "late", lambda test: roc_auc_score(test.late, sign * model.predict(test))

    return fit


def claims(model, prepare, per_year):
    def fit(train):
        weights = {"sample_weight": train.years} if per_year else {}
        model.fit(prepare(train), train.claims / train.years**per_year, **weights)
        counts = lambda test: model.predict(prepare(test)) * test.years**per_year  # noqa: E731
        return model, "claims", lambda test: -mean_poisson_deviance(test.claims, counts(test))

    return fit


MODELS = {
    "encoder": labelled,
    "hidden encoder": regressor(behind_a_step(one_hot(Ridge())), as_is),
    "ridge of numbers": regressor(Ridge(), as_number),
    "xgboost": regressor(xgboost.XGBRegressor(**XGB), as_category),
    "xgboost of numbers": regressor(xgboost.XGBRegressor(**XGB), as_number),
    "xgboost of numbers behind a step": regressor(behind_a_step(xgboost.XGBRegressor(**XGB)), as_number),
    "xgboost of margins": margins(xgboost.XGBClassifier(**XGB, objective="binary:logitraw")),
    "lightgbm": regressor(lightgbm.LGBMRegressor(**LIGHT), as_category),
    "lightgbm of numbers": regressor(lightgbm.LGBMRegressor(**LIGHT), as_number),
    "lightgbm ordered": regressor(lightgbm.LGBMRegressor(**LIGHT), lambda t: as_category(t, ordered=True)),
    "lightgbm told": regressor(lightgbm.LGBMRegressor(**LIGHT), as_category, categorical_feature=["children"]),
    "lightgbm behind a step": regressor(behind_a_step(lightgbm.LGBMRegressor(**LIGHT)), as_category),
    "catboost": regressor(catboost.CatBoostRegressor(**CAT), as_is, cat_features=["kind"]),
    "catboost of numbers": regressor(catboost.CatBoostRegressor(**CAT), as_number),
    "formula of the other class": negated("I(late == 0)", 1),
    "formula of the complement": negated("I(1 - late)", -1),
    "rate": claims(PoissonRegressor(alpha=0), lambda t: t[["income"]], 1),
    "count": claims(PoissonRegressor(alpha=0), lambda t: t[["income"]], 0),
    "boosted rate": claims(lightgbm.LGBMRegressor(**LIGHT, objective="poisson"), as_category, 1),
}


def source(table, codes, kinds, form, path):
    """The table as a frame with the owner's values, or as a file that spells them in its own way."""
    if form == "frame":
        return table[table.columns[::-1]]
    if kinds == "labelled numbers":
        labels = {"kind": dict(zip(NUMBERS, WORDS, strict=True))}
        pyreadstat.write_sav(table, str(path.with_suffix(".sav")), variable_value_labels=labels)
        return path.with_suffix(".sav")
    table.assign(kind=np.array(KINDS[kinds][1])[codes]).to_csv(path.with_suffix(".csv"), index=False)
    return path.with_suffix(".csv")


@pytest.mark.parametrize("name", MODELS)
def test_the_score_is_the_librarys_own_or_the_run_is_refused(tmp_path, name):
    outcomes = []
    for seed, kinds in enumerate(KINDS):
        if "numbers" in name and kinds == "words":
            continue
        coded = households(seed)
        table = coded.assign(kind=np.array(KINDS[kinds][0]).astype(object)[coded.kind]).infer_objects()
        model, target, score = MODELS[name](table[:300])
        call = {"model": model, "target": target, "features": X, "metric": "roc_auc" if target == "late" else None}
        call["exposure"] = "years" if target == "claims" else None
        for form in ("frame", "file"):
            train = source(table[:300], coded.kind[:300], kinds, form, tmp_path / "train")
            test = source(table[300:], coded.kind[300:], kinds, form, tmp_path / "test")
            for data, holdout in ((train, {"test": test}), (test, {"held_out": True})):
                try:
                    study = study_of(data, **call, **holdout)
                except InputError:
                    outcomes.append("refused")
                    continue
                found = study.models.yours.score(study.metric).value
                assert found == pytest.approx(score(table[300:]), abs=1e-5), (kinds, form, list(holdout))
                outcomes.append("right")
    # Refusing everything would hold the property too. XGBoost before 3.1 records no levels, and is refused most often.
    assert outcomes.count("right") >= len(outcomes) / 4


class Lengths:
    feature_names_in_ = ("kind",)

    def predict(self, table):
        return table.kind.astype(str).str.len()


def test_two_readings_that_nothing_tells_apart_are_asked_about(tmp_path):
    table = households(0).assign(kind=lambda t: np.array(PADDED)[t.kind])
    table.to_csv(tmp_path / "t.csv", index=False)
    call = {"model": Lengths(), "target": "amount", "held_out": True}
    with pytest.raises(InputError, match=r"'kind'.*--categorical"):
        study_of(tmp_path / "t.csv", **call)
    assert (study_of(tmp_path / "t.csv", categorical=["kind"], **call).models.yours.outputs == 2).all()

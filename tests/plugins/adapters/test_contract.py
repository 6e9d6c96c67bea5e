"""One contract for every adapter: the report's predictions are the library's, from frames and files, in any order."""

from functools import cache

import catboost
import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import statsmodels.api as sm
import statsmodels.formula.api as smf
import xgboost
from simulated import study_of
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import (
    HistGradientBoostingRegressor,
    RandomForestRegressor,
    StackingRegressor,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

SHOPS = pd.CategoricalDtype(["web", "mall", "depot"])
NUMBERS, ALL = ["net income", "debt"], ["shop", "net income", "size", "debt"]
LIGHT = {"n_estimators": 8, "verbose": -1, "n_jobs": 1}
CAT = {"iterations": 8, "depth": 3, "verbose": 0, "thread_count": 1, "allow_writing_files": False}
XGB = {"n_estimators": 8, "max_depth": 3, "enable_categorical": True, "n_jobs": 1}


def customers(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(240, 3)).round(3), columns=["debt", "luck", "net income"])
    table["shop"] = pd.Series(rng.choice(sorted(SHOPS.categories), 240)).astype("category")
    table["size"] = pd.Series(rng.choice([10, 20, 50], 240)).astype("category")
    signal = table["net income"] - table.debt / 2 + (table.shop == "mall") + (table["size"] == 20)
    amount = (signal + rng.normal(size=240) / 2).round(3)
    grades = pd.cut(amount, [-9, 0, 1, 9], labels=["low", "mid", "high"]).astype(str)
    counts = rng.poisson(np.exp(signal / 2))
    return table.assign(
        amount=amount, late=amount > 1, word=np.where(amount > 1, "bad", "good"), grade=grades, n=counts
    )


TRAIN, TEST = customers(1), customers(2)


def fit(model, target, columns=ALL, **options):
    """A model, its target, and its own predictions: a number, or a frame of each class's probability."""
    model.fit(TRAIN[columns], TRAIN[target], **options)
    if hasattr(model, "predict_proba"):
        return model, target, lambda t: pd.DataFrame(model.predict_proba(t[columns]), columns=map(str, model.classes_))
    return model, target, lambda t: model.predict(t[columns])


def formula(kind, target, **options):
    model = kind(f"{target} ~ Q('net income') + np.tanh(debt) + C(shop)", TRAIN, **options).fit(disp=0)
    return model, target, model.predict


def first_level(target, level):
    model, *_ = formula(smf.glm, target, family=sm.families.Binomial())
    return model, target, lambda t: model.predict(t).to_frame(level)


def with_constant(kind, target, prepare=pd.DataFrame, **options):
    model = kind(TRAIN[target], sm.add_constant(prepare(TRAIN[NUMBERS]), **options)).fit(disp=0)
    columns = sorted(set(TRAIN[target])) if target == "grade" else [0]
    predict = lambda t: pd.DataFrame(np.asarray(model.predict(sm.add_constant(t[NUMBERS], **options))), columns=columns)  # noqa: E731
    return model, target, predict if target == "grade" else lambda t: predict(t)[0]


def raw_xgboost():
    matrix = lambda t: xgboost.DMatrix(t[ALL], t.amount, enable_categorical=True)  # noqa: E731
    stopped = xgboost.train({}, matrix(TRAIN), 2, evals=[(matrix(TRAIN), "a")], early_stopping_rounds=1, verbose_eval=0)
    model = xgboost.train({}, matrix(TRAIN), 6, xgb_model=stopped)
    return model, "amount", lambda t: model.predict(matrix(t))


def raw_lightgbm():
    model = lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(TRAIN[ALL], TRAIN.late), 8)
    return model, "late", lambda t: pd.DataFrame({"True": model.predict(t[ALL])})


def reordered_levels():
    typed = lambda t: t[ALL].assign(shop=t.shop.cat.set_categories(SHOPS.categories, ordered=True))  # noqa: E731
    model = lightgbm.LGBMRegressor(**LIGHT).fit(typed(TRAIN), TRAIN.amount)
    return model, "amount", lambda t: model.predict(typed(t))


def one_hot(last):
    return make_pipeline(make_column_transformer((OneHotEncoder(), ["shop", "size"]), remainder="passthrough"), last)


def passing(last):
    steps = make_column_transformer(("passthrough", ["shop", "debt"]), verbose_feature_names_out=False)
    return make_pipeline(steps.set_output(transform="pandas"), last)


CASES = {
    "forest": lambda: fit(RandomForestRegressor(4, random_state=0), "amount", NUMBERS),
    "pipeline": lambda: fit(one_hot(LogisticRegression()), "grade"),
    "hist": lambda: fit(HistGradientBoostingRegressor(max_iter=5), "amount"),
    "xgboost": lambda: fit(xgboost.XGBRegressor(**XGB, objective="count:poisson"), "n"),
    "xgboost stopped": lambda: fit(
        xgboost.XGBRegressor(**XGB, early_stopping_rounds=4), "amount", eval_set=[(TEST[ALL], -TEST.amount)], verbose=0
    ),
    "xgboost trained further": raw_xgboost,
    "xgboost in a pipeline": lambda: fit(passing(xgboost.XGBRegressor(**XGB)), "amount"),
    "xgboost of a logarithm": lambda: fit(
        TransformedTargetRegressor(xgboost.XGBRegressor(**XGB), func=np.log1p, inverse_func=np.expm1), "n"
    ),
    "lightgbm": lambda: fit(lightgbm.LGBMRegressor(**LIGHT, objective="tweedie"), "n"),
    "lightgbm booster": raw_lightgbm,
    "lightgbm ordered": reordered_levels,
    "lightgbm in a pipeline": lambda: fit(passing(lightgbm.LGBMClassifier(**LIGHT)), "grade"),
    "lightgbm calibrated": lambda: fit(CalibratedClassifierCV(lightgbm.LGBMClassifier(**LIGHT), cv=2), "word"),
    "catboost": lambda: fit(catboost.CatBoostClassifier(**CAT), "grade", cat_features=["shop", "size"]),
    "catboost of two": lambda: fit(catboost.CatBoostClassifier(**CAT), "late", NUMBERS),
    "catboost poisson": lambda: fit(catboost.CatBoostRegressor(**CAT, loss_function="Poisson"), "n", NUMBERS),
    "catboost searched": lambda: fit(
        GridSearchCV(catboost.CatBoostRegressor(**CAT), {"depth": [2]}, cv=2), "amount", cat_features=["shop", "size"]
    ),
    "vote": lambda: fit(
        VotingClassifier(
            [("a", lightgbm.LGBMClassifier(**LIGHT)), ("b", one_hot(LogisticRegression()))], voting="soft"
        ),
        "word",
    ),
    "vote of boosters": lambda: fit(
        VotingRegressor([("a", catboost.CatBoostRegressor(**CAT)), ("b", xgboost.XGBRegressor(**XGB))]),
        "amount",
        NUMBERS,
    ),
    "stack": lambda: fit(
        StackingRegressor([("a", xgboost.XGBRegressor(**XGB)), ("b", one_hot(Ridge()))], cv=2), "amount"
    ),
    "formula": lambda: formula(smf.ols, "amount"),
    "formula of counts": lambda: formula(smf.negativebinomial, "n"),
    "formula of truths": lambda: first_level("late", "False"),
    "formula of words": lambda: first_level("word", "bad"),
    "statsmodels": lambda: with_constant(sm.OLS, "amount", prepend=False),
    "statsmodels of classes": lambda: with_constant(sm.MNLogit, "grade"),
}
NATIVE = {"xgboost": "m.ubj", "lightgbm": "m.txt", "catboost": "m.cbm"}


@cache
def case(name):
    return CASES[name]()


def saved(model, target, folder):
    """The model's file in its library's own format where that keeps its labels, and whether it needs trust."""
    library = type(model).__module__.partition(".")[0]
    if library in NATIVE:
        getattr(model, "booster_", model).save_model(str(folder / NATIVE[library]))
        return folder / NATIVE[library], False
    if library == "sklearn" and "CatBoost" not in repr(model.get_params()):
        skops.io.dump(model, folder / "m.skops")
        return folder / "m.skops", False
    if hasattr(getattr(model, "model", None), "formula"):
        return model, False  # Its pickle cannot find `np` again.
    joblib.dump(model, folder / "m.joblib")
    return folder / "m.joblib", True


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("from_files", [False, True], ids=["frames", "files"])
@pytest.mark.parametrize("name", CASES)
def test_predictions_are_the_librarys_own(tmp_path, name, from_files):
    model, target, predict = case(name)
    train, test, trusted = TRAIN[[target, *ALL[::-1], "luck"]], TEST[["luck", *ALL[2:], target, *ALL[:2]]], False
    if from_files:
        train.to_csv(train := tmp_path / "train.csv", index=False)
        test.to_csv(test := tmp_path / "test.csv", index=False)
        model, trusted = saved(model, target, tmp_path)
    study = study_of(train, target=target, test=test, model=model, trust_pickle=trusted)
    trial, order = study.models.yours, np.random.default_rng(0).permutation(len(TEST))
    moved = ["shop", "net income"]
    (shuffled,) = trial.swapped([tuple(moved)], order[None])[0]
    for outputs, table in ((trial.outputs, TEST), (shuffled, TEST.assign(**{c: TEST[c].array[order] for c in moved}))):
        expected = predict(table)
        ours = pd.DataFrame(outputs, columns=study.classes)[expected.columns] if study.classes else outputs[:, 0]
        assert np.asarray(ours) == pytest.approx(np.asarray(expected), rel=1e-5, abs=1e-6)
    assert study.model.wrong_scale is None


@pytest.mark.parametrize("library", ["statsmodels", "catboost", "lightgbm", "xgboost"])
def test_a_model_of_an_array_takes_the_order_of_features(library):
    x, new = TRAIN[NUMBERS].to_numpy(), TEST[NUMBERS].to_numpy()
    if library == "statsmodels":
        model, new = sm.OLS(TRAIN.amount.to_numpy(), sm.add_constant(x)).fit(), sm.add_constant(new)
    else:
        kinds = {"catboost": catboost.CatBoostRegressor(**CAT), "lightgbm": lightgbm.LGBMRegressor(**LIGHT)}
        model = GridSearchCV(kinds.get(library, xgboost.XGBRegressor(**XGB)), {}, cv=2).fit(x, TRAIN.amount)
    study = study_of(TEST, target="amount", model=model, held_out=True, features=NUMBERS)
    assert study.model.goes_by_position
    assert study.models.yours.outputs[:, 0] == pytest.approx(model.predict(new))

import pickle

import numpy as np
import pandas as pd
import pytest
import xgboost
from simulated import fitted, flagged, loans, numbers, run, scores, study_of
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score, log_loss
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeRegressor

from featreport import InputError
from featreport.data.sampling import donors

LABELS = ["zebra", "ant", "mole"]
records_levels = pytest.mark.skipif(not hasattr(xgboost.Booster, "get_categories"), reason="From XGBoost 3.1")


def judged(table, model, **settings):
    study = study_of(table, model=model, held_out=True, **settings)
    return study, study.models.judged


def encoding(**options):
    return make_column_transformer((OneHotEncoder(**options), ["home"]), remainder="passthrough")


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (RandomForestClassifier(8, random_state=0), LABELS),
        (RandomForestClassifier(8, random_state=0, class_weight="balanced"), ["yes", "no"]),
        (ExtraTreesRegressor(8, random_state=0), None),
        (DecisionTreeRegressor(random_state=0), None),
        (GridSearchCV(DecisionTreeRegressor(random_state=0), {"max_depth": [2, 5]}), None),
        (HistGradientBoostingClassifier(max_iter=10), LABELS),
    ],
)
def test_shuffled_predictions_are_the_models_own_and_it_stays_as_it_was(model, classes):
    train, table = (
        each.assign(debt=each.debt.mask(each.luck > 1)) for each in (numbers(seed=s, classes=classes) for s in (1, 2))
    )
    before = pickle.dumps(fitted(model, train))
    study, trial = judged(table[table.columns[::-1]], model)
    x, orders = table.drop(columns="y"), donors(trial.rows, 2, np.random.default_rng(0))
    sets = [("debt",), ("branch",), ("debt", "income")]
    for outputs, columns in zip(trial.swapped(sets, orders), sets, strict=True):
        shuffled = x.assign(**{column: x[column].to_numpy()[orders[1]] for column in columns})
        if classes:
            expected = pd.DataFrame(model.predict_proba(shuffled), columns=model.classes_)[list(study.classes)]
        else:
            expected = model.predict(shuffled)[:, None]
        assert outputs[1] == pytest.approx(np.asarray(expected), abs=1e-9)
    assert pickle.dumps(model) == before


def test_a_models_own_threshold_decides_a_metric_of_labels():
    model = fitted(FixedThresholdClassifier(LogisticRegression(), threshold=0.95), numbers(seed=1, classes=[0, 1]))
    table = numbers(classes=[0, 1])
    study, trial = judged(table, model, metric="accuracy")
    assert trial.score(study.metric).value == pytest.approx(
        accuracy_score(table.y, model.predict(table.drop(columns="y")))
    )


class Rule:
    def predict(self, table):
        return np.where(table["income"] > 0, "yes", "no")


@pytest.mark.parametrize(
    ("model", "classes", "metric"),
    [
        (LinearSVC(), ["no", "yes"], "AUC"),
        (SVC(), LABELS, "balanced accuracy"),
        (Rule(), ["no", "yes"], "balanced accuracy"),
    ],
)
def test_a_classifier_without_probabilities_gets_a_metric_that_suits_it(model, classes, metric):
    if hasattr(model, "fit"):
        fitted(model, numbers(seed=1, classes=classes))
    report = run(
        numbers(200, classes=classes), "models", "permutation", "effects", "verdict", model=model, held_out=True
    )
    assert f"gives no probabilities, so it is scored by {metric}" in report["models"].blocks[0].text
    assert (report.verdicts.feature[0], report.verdicts.verdict[0]) == ("income", "useful")


@pytest.mark.parametrize(
    ("parameters", "classes"),
    [({"objective": "binary:logistic"}, [0, 1]), ({"objective": "multi:softmax", "num_class": 3}, [0, 1, 2])],
)
@records_levels
def test_a_raw_booster_with_native_categories_takes_a_file(tmp_path, parameters, classes):
    train, table = (loans(seed=seed, classes=classes) for seed in (1, 2))
    table.loc[:5, "home"] = "boat"
    table.to_csv(tmp_path / "t.csv", index=False)
    homes = pd.CategoricalDtype(["rent", "owner", "parents"])

    def matrix(rows):
        x = rows.drop(columns="y").assign(home=rows.home.where(rows.home != "boat").astype(homes))
        return xgboost.DMatrix(x, rows.y, enable_categorical=True)

    booster = xgboost.train(parameters | {"nthread": 1}, matrix(train), 8)
    study, trial = judged(tmp_path / "t.csv", booster, task="classification")
    margins = booster.predict(matrix(table), output_margin=True)
    odds = np.exp(margins if margins.ndim == 2 else np.column_stack([0 * margins, margins]))
    assert -trial.score(study.metric).value == pytest.approx(
        log_loss(table.y, odds / odds.sum(1, keepdims=True)), rel=1e-5
    )
    assert study.unseen_levels == {"home": 6}


def test_the_model_gets_the_files_own_spellings(tmp_path):
    train = loans(seed=1).replace({"home": {"rent": "Rent "}})
    model = fitted(make_pipeline(encoding(), LinearRegression()), train)
    table = loans().replace({"home": {"rent": "Rent "}})
    table.to_csv(tmp_path / "t.csv", index=False)
    assert judged(tmp_path / "t.csv", model)[1].outputs[:, 0] == pytest.approx(model.predict(table.drop(columns="y")))


def test_levels_that_an_encoder_never_saw_are_reported_or_refused():
    table = loans()
    table.loc[:6, "home"] = "boat"
    lenient = fitted(make_pipeline(encoding(handle_unknown="ignore"), LinearRegression()), loans(seed=1))
    assert flagged(run(table, "checks", model=lenient, held_out=True), "drift") == {"home"}
    with pytest.raises(InputError, match="boat"):
        judged(table, fitted(make_pipeline(encoding(), LinearRegression()), loans(seed=1)))


def test_a_model_fitted_on_an_array_takes_the_order_of_features_and_the_report_says_so():
    train, order = numbers(seed=1), ["income", "luck"]
    model = LinearRegression().fit(train[order].to_numpy(), train.y)
    report = run(numbers(), "data", "permutation", model=model, held_out=True, features=order)
    assert scores(report, "permutation")["income"] > 1
    assert "in this order: income and luck" in str(report["data"].blocks)
    with pytest.raises(InputError, match="--features"):
        judged(numbers(), model)


def test_a_model_of_codes_needs_to_be_told_which_class_is_its_one():
    model = fitted(LogisticRegression(), numbers(seed=1, classes=[0, 1]))
    table = numbers(classes=["good", "bad"])
    with pytest.raises(InputError, match="--positive"):
        judged(table, model)
    assert judged(table, model, positive="bad")[1].gain.low > 0.2


def test_naming_the_other_class_as_the_event_changes_no_score():
    model, table = fitted(LogisticRegression(), numbers(seed=1, classes=[0, 1])), numbers(classes=[0, 1])
    assert judged(table, model, positive=0)[1].gain.value == pytest.approx(
        judged(table, model)[1].gain.value, abs=0.005
    )


@pytest.mark.parametrize(
    ("model", "settings", "cause"),
    [
        (object(), {}, "predict"),
        (LinearRegression, {}, "fitted object"),
        (make_pipeline(encoding(), LinearRegression()), {}, "not fitted"),
        (xgboost.XGBRegressor(), {}, "not fitted"),
        (LinearRegression().fit(numbers(), numbers().y), {}, "takes the target"),
        (fitted(LinearRegression(), numbers().assign(age=1)), {}, "lacks: 'age'"),
        (fitted(LinearRegression(), numbers()), {"task": "classification"}, "fitted for regression"),
    ],
)
def test_a_model_that_does_not_belong_is_refused(model, settings, cause):
    with pytest.raises(InputError, match=cause):
        judged(numbers(), model, **settings)


@pytest.mark.parametrize("levels", [["München", "Wien", "Zug"], ["a", "b", "é"], ["x", "부산", "서울"]])
@pytest.mark.parametrize("as_text", [True, False])
@records_levels
def test_native_categories_that_are_not_ascii(levels, as_text):
    table = loans().replace({"home": dict(zip(["rent", "owner", "parents"], levels, strict=True))})
    typed = table.astype({"home": "category"})
    model = fitted(xgboost.XGBRegressor(n_estimators=9, enable_categorical=True), typed)
    study, trial = judged(table if as_text else typed, model)
    assert trial.outputs[:, 0] == pytest.approx(model.predict(typed.drop(columns="y")))
    assert not study.unseen_levels


def test_columns_labelled_by_position_are_put_in_order():
    table = numbers().set_axis([0, 1, 2, 3, "y"], axis=1)
    model = fitted(LinearRegression(), table)
    assert judged(table[[3, 2, 1, 0, "y"]], model)[1].outputs[:, 0] == pytest.approx(model.predict(table[[0, 1, 2, 3]]))


def test_a_pipeline_may_name_the_target_if_it_drops_it():
    model = make_pipeline(make_column_transformer(("passthrough", ["income"])), LinearRegression())
    assert judged(numbers(), model.fit(numbers(), numbers().y))[1].skill > 0.5


def test_the_outline_gives_settings_and_no_data():
    encoder = encoding(categories=[["owner", "parents", "rent"]], handle_unknown="ignore")
    model = fitted(make_pipeline(encoder, DecisionTreeRegressor(max_depth=4)), loans())
    outline = judged(loans(), model)[0].model.outline
    assert "OneHotEncoder(handle_unknown=ignore)" in outline
    assert outline.endswith("then DecisionTreeRegressor(max_depth=4)")

"""How a model's answers are read, and what happens when it fails."""

import numpy as np
import pytest
from simulated import fitted, loans, numbers, run, study_of
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, QuantileRegressor, Ridge
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor

from featreport import InputError


class Scorecard:
    def __init__(self, slope):
        self.slope = slope

    def predict(self, table):
        return (600 + self.slope * table["income"]).round().astype(int)


@pytest.mark.parametrize("slope", [40, -40])
@pytest.mark.parametrize("classes", [[0, 1], ["good", "bad"]])
def test_points_are_a_margin_in_either_direction(slope, classes):
    table, model = numbers(classes=classes), Scorecard(slope)
    with pytest.raises(InputError, match="--predicts higher-is-event"):
        study_of(table, model=model, held_out=True, positive=classes[1])
    direction = "higher-is-event" if slope > 0 else "lower-is-event"
    told = study_of(table, model=model, held_out=True, positive=classes[1], predicts=direction)
    study = study_of(numbers(seed=1, classes=classes), test=table, model=model, positive=classes[1])
    assert told.models.yours.score(told.metric).value == study.models.yours.score(study.metric).value
    trial = study.models.yours
    expected = roc_auc_score(table.y == classes[1], np.sign(slope) * model.predict(table))
    assert trial.score(study.metric).value == pytest.approx(expected)
    assert trial.skill > 0.3
    assert any(f"goes with {'higher' if slope > 0 else 'lower'} points" in each.note for each in study.readings)


def test_points_that_say_nothing_of_the_training_rows_have_no_direction():
    shuffled = numbers(classes=[0, 1]).assign(income=lambda t: t.luck)
    with pytest.raises(InputError, match="--predicts"):
        study_of(shuffled, test=numbers(seed=1, classes=[0, 1]), model=Scorecard(40))


@pytest.mark.parametrize("names", [["low", "mid", "high"], [2, 0, 1], ["good", "bad"]])
def test_classes_names_the_models_class_numbers(names):
    coded, named = numbers(classes=list(range(len(names)))), numbers(classes=names)
    model = fitted(LogisticRegression(), coded)
    study = study_of(named, model=model, held_out=True, classes=names)
    expected = log_loss(coded.y, model.predict_proba(coded.drop(columns="y")))
    assert study.models.yours.score(study.metric).value == pytest.approx(-expected)
    with pytest.raises(InputError, match="--classes must name"):
        study_of(named, model=model, held_out=True, classes=names[1:])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"predicts": "rate"}, "--exposure"), ({"predicts": "lower-is-event"}, "two"), ({"classes": [1, 2]}, "number")],
)
def test_a_reading_that_does_not_suit_the_call_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        study_of(numbers(), model=fitted(Ridge(), numbers()), held_out=True, **settings)


def test_a_margin_that_names_its_classes_is_never_turned_round():
    model = fitted(LinearSVC(), numbers(classes=[1, 0]))
    study = study_of(numbers(classes=[0, 1]), model=model, held_out=True)
    assert study.models.yours.score(study.metric).value < 0.2


def prices(seed, spread=0.4):
    return numbers(seed=seed).assign(y=lambda t: np.exp(9 + spread * t.y))


@pytest.mark.parametrize(
    ("transform", "scale"),
    [
        (np.log, "the logarithm of"),
        (np.log10, "the base-10 logarithm of"),
        (np.sqrt, "the square root of"),
        (lambda y: y / 1000, "a rescaled or transformed"),
        (lambda y: (y - y.mean()) / y.std(), "a rescaled or transformed"),
    ],
)
def test_a_model_of_a_transformed_target_is_told(transform, scale):
    model = fitted(LinearRegression(), prices(1).assign(y=lambda t: transform(t.y)))
    assert study_of(prices(2), model=model, held_out=True).model.wrong_scale.scale == scale


@pytest.mark.parametrize(
    "model", [Ridge(), Ridge(1e5), DummyRegressor(), DecisionTreeRegressor(), QuantileRegressor(alpha=0)]
)
@pytest.mark.parametrize("spread", [0.05, 1])
def test_a_weak_or_overfitted_model_is_on_the_right_scale(model, spread):
    study = study_of(prices(2, spread), model=fitted(model, prices(1, spread)), held_out=True, family="gaussian")
    assert (study.model.wrong_scale, study.model.wrong_inputs) == (None, {})


def test_a_failure_on_shuffled_rows_costs_its_section_and_quotes_no_row():
    class Strict:
        def predict(self, table):
            if (table.debt > table.limit).any():
                raise ValueError(f"refused {table.iloc[0].to_dict()}")
            return 2 * table.income

    table = numbers().assign(limit=lambda t: t.debt + 0.1)
    report = run(table, "data", "permutation", model=Strict(), held_out=True, strict=False)
    assert (report["data"].status, report["permutation"].status) == ("ok", "failed")
    assert "ValueError" in report["permutation"].reason
    assert "refused" not in str(report.to_dict())


@pytest.mark.parametrize(("taken", "is_feature"), [(["income"], False), (["income", "debt"], True)])
def test_a_protected_column_is_a_feature_only_if_the_model_uses_it(taken, is_feature):
    model = fitted(make_pipeline(make_column_transformer(("passthrough", taken)), LinearRegression()), loans())
    study = study_of(loans(), model=model, held_out=True, protected=["debt", "home"])
    assert ("debt" in study.features, "home" in study.features) == (is_feature, False)


def test_a_challenger_gets_its_own_columns_and_a_metric_that_suits_both():
    train, test = (numbers(seed=seed, classes=[0, 1]) for seed in (1, 2))
    model = LogisticRegression().fit(train[["income", "luck"]], train.y)
    challenger = LinearSVC().fit(train[["debt", "income"]], train.y)
    study = study_of(train, test=test, model=model, challenger=challenger)
    expected = roc_auc_score(test.y, challenger.decision_function(test[["debt", "income"]]))
    assert study.models.challenger.score(study.metric).value == pytest.approx(expected)
    assert study.models.yours.outputs == pytest.approx(model.predict_proba(test[["income", "luck"]]))
    provenance = run(train, "data", test=test, model=model, challenger=challenger).record.provenance
    assert provenance.challenger.content_sha256 != provenance.model.content_sha256
    with pytest.raises(InputError, match="needs --model"):
        study_of(train, challenger=challenger)

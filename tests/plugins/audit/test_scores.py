import numpy as np
import pytest
from simulated import blocks, fitted, found, numbers, run
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.metrics import brier_score_loss, log_loss, mean_squared_log_error, roc_auc_score, root_mean_squared_error
from sklearn.tree import DecisionTreeRegressor


def audit(model, make):
    train, test = make(1), make(2)
    return run(train, "models", model=fitted(model, train), test=test), test.drop(columns="y"), test.y


def test_a_classifiers_scores_and_curves_are_scikit_learns():
    model = LogisticRegression()
    report, x, y = audit(model, lambda seed: numbers(seed=seed, classes=[0, 1]))
    p = model.predict_proba(x)[:, 1]
    yours, *_, guess = blocks(report["models"], "table")[0].rows
    assert [cell.value for cell in yours[1:4]] == pytest.approx(
        [log_loss(y, p), roc_auc_score(y, p), brier_score_loss(y, p)]
    )
    assert guess[1:4] == pytest.approx((np.log(2), 0.5, 0.25))
    roc = blocks(report["models"], "panels")[0].charts[0].series[0]
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(roc_auc_score(y, p), abs=0.005)
    assert not report["models"].findings


def test_a_regressions_scores_are_scikit_learns():
    model = LinearRegression()
    report, x, y = audit(model, lambda seed: numbers(seed=seed))
    yours = blocks(report["models"], "table")[0].rows[0]
    assert [cell.value for cell in yours[1:3]] == pytest.approx(
        [model.score(x, y), root_mean_squared_error(y, model.predict(x))]
    )
    assert not report["models"].findings


def test_an_unpruned_tree_overfits():
    assert found(audit(DecisionTreeRegressor(random_state=0), lambda seed: numbers(seed=seed))[0], "overfit")


def test_class_weights_miscalibrate_but_do_not_weaken():
    report = audit(
        LogisticRegression(class_weight="balanced"), lambda seed: numbers(800, seed).assign(y=lambda t: t.y > 4.5)
    )[0]
    assert [finding.code for finding in report["models"].findings] == ["miscalibrated"]


def test_a_model_with_its_signs_reversed_is_weak_and_recalibration_does_not_rescue_it():
    model = fitted(LogisticRegression(), numbers(classes=[1, 0]))
    assert found(run(numbers(200, 1, [0, 1]), "models", model=model, held_out=True), "weak-model")


def test_the_constant_guess_for_an_absolute_error_is_the_median():
    table = numbers(201).assign(y=lambda t: np.exp(t.y))
    guess = blocks(run(table, "models", metric="neg_mean_absolute_error")["models"], "table")[0].rows[-1]
    assert guess[1] == pytest.approx((table.y - table.y.median()).abs().mean())


def test_a_metric_that_a_reference_cannot_be_scored_on_leaves_its_cell_empty():
    table = numbers(200).assign(y=lambda t: np.exp(t.y / 2).round())
    model, metric = fitted(PoissonRegressor(alpha=0), table), "neg_mean_squared_log_error"
    report = run(table, "models", model=model, held_out=True, metric=metric, family="gaussian")
    yours, linear, *_ = blocks(report["models"], "table")[0].rows
    assert yours[1].value == pytest.approx(mean_squared_log_error(table.y, model.predict(table.drop(columns="y"))))
    assert linear[1] is None

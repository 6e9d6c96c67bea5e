import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy.special import expit
from simulated import fitted, numbers, study_of
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import fbeta_score, get_scorer, make_scorer, mean_pinball_loss, mean_tweedie_deviance

from featreport import InputError, Metric, Rows
from featreport.data.sampling import donors
from featreport.data.target import OWN_LOSS, Amount, Classes
from featreport.evidence.metrics import FORMULAS

AMOUNTS = [
    "r2",
    "neg_mean_squared_error",
    "neg_root_mean_squared_error",
    "neg_mean_absolute_error",
    "neg_median_absolute_error",
]
DEVIANCES = {"neg_mean_poisson_deviance": 1, "neg_mean_tweedie_deviance": 1.5, "neg_mean_gamma_deviance": 2}
LABELS = ["neg_log_loss", "neg_brier_score", "accuracy", "balanced_accuracy"]
CASES = [(name, None) for name in AMOUNTS] + [
    (name, [0, 1]) for name in (*LABELS, "roc_auc", "f1", "average_precision")
]
CASES += [(name, ["a", "b", "c"]) for name in (*LABELS, "roc_auc_ovr", "f1_macro")]


def test_every_formula_is_compared():
    assert set(FORMULAS) <= {name for name, _ in CASES} | {*DEVIANCES, OWN_LOSS}


def test_the_own_loss_of_an_amount_is_its_squared_error():
    y, outputs = np.array([1.0, 2.0, 4.0]), np.array([[1.0], [3.0], [1.0]])
    rows = Rows(pd.DataFrame(index=range(3)), y, Amount("y"))
    assert Metric(OWN_LOSS).score(rows, outputs).value == pytest.approx(-10 / 3)


@pytest.mark.parametrize(("name", "classes"), CASES)
def test_scores_and_falls_equal_scikit_learns(name, classes):
    if name == "neg_brier_score" and len(classes) > 2 and sklearn.__version__.startswith("1.6."):
        pytest.skip("scikit-learn 1.6 has no Brier score for three classes")
    model = fitted(LogisticRegression() if classes else LinearRegression(), numbers(seed=1, classes=classes))
    table = numbers(200, classes=classes).round(1).assign(w=np.random.default_rng(0).uniform(0.2, 3, 200))
    study = study_of(table, model=model, held_out=True, metric=name, weight="w")
    trial, x = study.models.judged, table.drop(columns=["y", "w"])

    def theirs(features):
        return get_scorer(name)(model, features, table.y, sample_weight=table.w)

    assert trial.score(study.metric).value == pytest.approx(theirs(x))
    orders = donors(trial.rows, 3, np.random.default_rng(0))
    (importance,) = trial.shuffle(study.metric, orders, [("debt",)])
    expected = [theirs(x) - theirs(x.assign(debt=x.debt.to_numpy()[order])) for order in orders]
    assert importance.repeats == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("name", "power"), DEVIANCES.items())
def test_deviances_equal_scikit_learns(name, power):
    y, predicted, weights = np.random.default_rng(0).gamma(2, size=(3, 50))
    found = Metric(name).score(Rows(pd.DataFrame(), y, Amount("y"), weights), predicted[:, None])
    assert found.value == pytest.approx(-mean_tweedie_deviance(y, predicted, sample_weight=weights, power=power))


@pytest.mark.parametrize(
    ("scorer", "classes"),
    [
        (make_scorer(mean_pinball_loss, alpha=0.9, greater_is_better=False), None),
        (make_scorer(fbeta_score, beta=2, pos_label="paid"), ["paid", "late"]),
        (make_scorer(fbeta_score, beta=2, pos_label=0), [0, 1]),
        (get_scorer("roc_auc"), ["paid", "late"]),
    ],
)
def test_a_scorer_object_scores_as_it_would_the_model(scorer, classes):
    model = fitted(LogisticRegression() if classes else LinearRegression(), numbers(seed=1, classes=classes))
    table = numbers(classes=classes)
    study = study_of(table, model=model, held_out=True, metric=scorer)
    assert study.models.judged.score(study.metric).value == pytest.approx(
        scorer(model, table.drop(columns="y"), table.y)
    )
    assert study.metric.sign == (1 if classes else -1)


def test_a_bare_metric_function_is_refused():
    with pytest.raises(InputError, match="make_scorer"):
        study_of(numbers(), metric=mean_pinball_loss)


def sampled(rng, classes, size=300, units=None):
    """Rows, their predictions, and those after five shuffles of the only input."""
    x = rng.normal(size=size) if units is None else rng.normal(size=size)[units]
    noise = rng.logistic(size=size) if units is None else rng.logistic(size=size)[units]
    target = Classes("y", ("0", "1"), ("0", "1")) if classes else Amount("y")
    rows = Rows(pd.DataFrame(), (2 * x + noise > 0) * 1 if classes else 2 * x + noise, target, units=units)
    orders = donors(rows, 5, rng)

    def predict(values):
        return np.stack([expit(-2 * values), expit(2 * values)], axis=-1) if classes else 2 * values[..., None]

    return rows, predict(x), predict(x[orders]), orders


@pytest.mark.parametrize(
    ("name", "classes", "units"),
    [
        ("r2", 0, None),
        ("neg_mean_squared_error", 0, None),
        ("neg_root_mean_squared_error", 0, np.arange(300) // 5),
        ("neg_log_loss", 2, None),
        ("roc_auc", 2, None),
        ("balanced_accuracy", 2, None),
    ],
)
def test_intervals_cover(name, classes, units):
    rng, metric = np.random.default_rng(0), Metric(name)
    draws = [sampled(rng, classes, units=units) for _ in range(300)]
    for estimates in ([metric.score(*each[:2]) for each in draws], [metric.fall(*each)[1] for each in draws]):
        truth = np.mean([each.value for each in estimates])
        assert 0.91 <= np.mean([each.low <= truth <= each.high for each in estimates]) <= 0.99


def test_the_jackknife_errs_on_the_wide_side_of_a_formula():
    """Explained variance is R² for an unbiased model, and has no formula of ours."""
    rng = np.random.default_rng(0)
    draws = [sampled(rng, 0) for _ in range(8)]
    errors = [np.mean([Metric(name).fall(*each)[1].error for each in draws]) for name in ("explained_variance", "r2")]
    assert 1 < errors[0] / errors[1] < 1.35

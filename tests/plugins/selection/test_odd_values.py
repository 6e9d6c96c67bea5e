"""Codes, spikes and wild values are fitted as they were given, and the searches stay exact."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.stats import gamma

import featreport

ROWS = 400
SEARCHES = ["backward", "forward", "stepwise"]
FAMILIES = ["gaussian", "binomial", "multinomial", "poisson", "gamma"]


def planted(family, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(ROWS, 4)), columns=["a", "b", "c", "noise"])
    signal = table.a + table.b + 0.3 * table.c
    targets = {
        "gaussian": signal + rng.normal(size=ROWS),
        "binomial": (signal + rng.logistic(size=ROWS) > 0) * 1,
        "multinomial": np.digitize(signal + rng.logistic(size=ROWS), [-1, 1]),
        "poisson": rng.poisson(np.exp(signal / 2)),
        "gamma": rng.gamma(3, np.exp(signal / 2)),
    }
    return table.assign(y=targets[family])


def searched(table, family):
    task = "classification" if family.endswith("nomial") else "regression"
    options = {"selection.family": family}
    return featreport.analyze(table, target="y", only=SEARCHES, task=task, options=options, strict=True, jobs=1)


def fitted(table, features, family):
    """statsmodels on orthonormal columns, since its pseudo-inverse would take a wild column for the only one."""
    x = np.linalg.qr(np.column_stack([np.ones(len(table)), table[sorted(features)]]))[0] * len(table) ** 0.5
    with warnings.catch_warnings(action="ignore"):
        if family == "gaussian":
            return sm.OLS(table.y, x).fit()
        if family == "multinomial":
            return sm.MNLogit(table.y, x).fit(disp=0)
        kinds = {"binomial": sm.families.Binomial(), "poisson": sm.families.Poisson()}
        return sm.GLM(table.y, x, kinds.get(family, sm.families.Gamma(sm.families.links.Log()))).fit(tol=1e-12)


def aic(table, features, family):
    fit = fitted(table, features, family)
    if family != "gamma":
        return fit.aic
    spread = fit.deviance / len(table)
    return 2 * len(fit.params) - 2 * gamma.logpdf(table.y, 1 / spread, scale=fit.mu * spread).sum()


def check_steps(report, value, features, close=1e-3):
    """Each step of backward and forward is the best that refits find, and so is where they stop."""
    for name, chosen in (("backward", frozenset(features)), ("forward", frozenset())):
        for step in (*report[name].selection.steps, None):
            moves = chosen if name == "backward" else set(features) - chosen
            best = min((value(chosen ^ {feature}) for feature in moves), default=np.inf)
            if step is None:
                assert best > value(chosen) - close
            else:
                chosen ^= {step.feature}
                assert [step.value, value(chosen)] == pytest.approx([best, best], abs=close, rel=1e-9)


def check_against_statsmodels(table, family):
    check_steps(searched(table, family), cache(lambda chosen: aic(table, chosen, family)), table.columns[:-1])


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("code", "share"), [(-999, 0.1), (365243, 0.2), (365243, 0.7), (0, 0.95)])
def test_a_code_or_a_spike_in_two_features_is_fitted_as_a_number(family, code, share):
    table = planted(family)
    table.loc[: share * ROWS, ["b", "noise"]] = code
    check_against_statsmodels(table, family)


@pytest.mark.parametrize("family", ["gaussian", "gamma"])
@pytest.mark.parametrize("wild", [1e9, -1e9, 1e15])
def test_one_wild_value_of_a_feature_takes_its_slope_for_itself(family, wild):
    table = planted(family)
    table.loc[7, "b"] = wild
    check_against_statsmodels(table, family)


@pytest.mark.parametrize("size", [1e9, 1e15])
@pytest.mark.parametrize(
    ("family", "sign"), [("binomial", -1), ("binomial", 1), ("poisson", -1), ("poisson", 1), ("multinomial", -1)]
)
def test_a_wild_row_that_a_slope_can_predict_perfectly_costs_nothing(family, sign, size):
    """statsmodels itself stops short here, so it is given the other rows.

    A very low `b` agrees with the slope of the others, which stands. A very high one forbids that slope.
    """
    table = planted(family)
    table.loc[7, ["b", "y"]] = sign * size, 0

    @cache
    def value(chosen):
        if "b" not in chosen:
            return aic(table, chosen, family)
        if sign < 0:
            return aic(table.drop(index=7), chosen, family)
        return aic(table.drop(index=7), chosen - {"b"}, family) + 2

    report = searched(table, family)
    check_steps(report, value, table.columns[:-1])
    assert not any(report[name].findings for name in SEARCHES)


@pytest.mark.parametrize("wild", [-999, 365243, 1e9, 1e15])
def test_a_wild_target_is_fitted_by_least_squares_as_it_is(wild):
    table = planted("gaussian")
    table.loc[7, "y"] = wild
    check_against_statsmodels(table, "gaussian")


@pytest.mark.parametrize("family", ["poisson", "gamma"])
@pytest.mark.parametrize("wild", [365243, 1e9, 1e15])
def test_a_wild_target_under_a_log_link_reaches_the_maximum_likelihood(family, wild):
    """statsmodels' own iteration fails on such a target, so SciPy's trust region maximises the likelihood."""
    table = planted(family).astype(float)
    table.loc[7, "y"] = wild
    y = table.y.to_numpy()

    @cache
    def value(chosen):
        x = np.column_stack([np.ones(ROWS), table[sorted(chosen)]])
        start = np.log(y.mean()) * (np.arange(x.shape[1]) == 0)
        if family == "poisson":
            model = sm.Poisson(y, x)
            slopes = {"jac": lambda b: -model.score(b), "hess": lambda b: -model.hessian(b)}
            found = minimize(lambda b: np.exp(x @ b).sum() - y @ x @ b, start, method="trust-exact", **slopes)
            return 2 * len(start) - 2 * model.loglike(found.x)
        slopes = {"jac": lambda b: (1 - y / np.exp(x @ b)) @ x, "hess": lambda b: x.T * (y / np.exp(x @ b)) @ x}
        found = minimize(lambda b: np.sum(x @ b + y / np.exp(x @ b)), start, method="trust-exact", **slopes)
        mean = np.exp(x @ found.x)
        spread = 2 * np.mean(y / mean - np.log(y / mean) - 1)
        return 2 * len(start) - 2 * gamma.logpdf(y, 1 / spread, scale=mean * spread).sum()

    report = searched(table, family)
    # A count this large leaves its likelihood so many digits.
    check_steps(report, value, table.columns[:-1], close=1e-3 + (family == "poisson") * 1e-13 * wild)
    assert "did not converge" not in repr(report.to_dict())


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_a_target_that_is_one_value_in_most_rows(family):
    table = planted(family)
    table.loc[:360, "y"] = 0
    check_against_statsmodels(table, family)


@pytest.mark.parametrize("column", ["b", "y"])
@pytest.mark.parametrize("family", ["gaussian", "poisson", "tweedie"])
def test_weights_groups_curves_and_subsamples_survive_a_wild_value(family, column):
    table = planted("poisson").astype(float).assign(w=np.linspace(1, 3, ROWS), firm=np.arange(ROWS) // 4)
    table.loc[7, column] = 1e15
    for settings, options in (({}, {"selection.curves": True}), ({"weight": "w", "group": "firm"}, {})):
        report = featreport.analyze(
            table,
            target="y",
            features=["a", "b", "noise"],
            family=family,
            only=["backward", "stepwise", "stability"],
            options=options | {"stability.subsamples": 10},
            strict=True,
            jobs=1,
            **settings,
        )
        assert np.isfinite([report["backward"].selection.value, report["stepwise"].selection.value]).all()
        assert report["stability"].rankings
        if column == "b":
            assert "a" in report["stepwise"].selection.selected

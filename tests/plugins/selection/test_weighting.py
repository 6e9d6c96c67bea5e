import numpy as np
import pandas as pd
import pytest
from featreport.plugins.selection.engine.design import Design
from featreport.plugins.selection.engine.problem import ModelFrame
from featreport.plugins.selection.engine.search import Plan, Search
from featreport.plugins.selection.engine.weighting import pose
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM

KINDS = {"gaussian": families.Gaussian, "binomial": families.Binomial, "poisson": families.Poisson}


def posed(table, y, family, weights):
    return pose(ModelFrame.of(Design.of(table, {name: [name] for name in table}, 100), family, y * 1.0, weights))


def weighted(family, rows=1500):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, 5)), columns=list("abcde")).assign(copy=lambda table: 2 * table.b)
    signal = (table.a - table.b).to_numpy()
    y = {
        "gaussian": signal + rng.normal(size=rows),
        "binomial": 1.0 * (signal + rng.logistic(size=rows) > 0),
        "poisson": 1.0 * rng.poisson(np.exp(signal / 2)),
    }[family]
    weights = rng.lognormal(0.4 * np.abs(table.c), 0.7)
    return table, y, weights / weights.mean()


@pytest.mark.parametrize("family", KINDS)
def test_the_penalty_is_the_trace_of_the_sandwich_at_the_pilot(family):
    table, y, weights = weighted(family)
    x = np.column_stack([np.ones(len(y)), table[list("abcd")]])
    pilot = GLM(y, x[:, :3], KINDS[family](), var_weights=weights).fit()
    errors = y - pilot.mu
    variances = np.mean(weights * errors**2) if family == "gaussian" else pilot.family.variance(pilot.mu)
    trace = np.trace(np.linalg.solve(x.T * (weights * variances) @ x, x.T * (weights * errors) ** 2 @ x))
    fit = GLM(y, x, KINDS[family](), var_weights=weights).fit()
    loss = -2 * weights @ fit.family.loglike_obs(y, fit.mu, scale=fit.deviance / len(y) if family == "gaussian" else 1)
    model = posed(table, y, family, 40 * weights).model([0, 1, 2, 3, 5], "aic")
    assert trace > 7
    assert model.value == pytest.approx(loss + 2 * trace, abs=1e-3)


@pytest.mark.parametrize("family", KINDS)
def test_each_weighted_step_is_the_best_of_all_refits(family):
    table, y, weights = weighted(family)
    problem, chosen = posed(table, y, family, weights), set()
    path = Search(problem, Plan("stepwise", rule="competitive")).path()
    for move in [*path.moves, path.refused]:
        assert move.value == pytest.approx(min(problem.model(chosen ^ {other}, "aic").value for other in range(5)))
        chosen ^= {move.feature}


@pytest.mark.parametrize("kind", ["uneven", "uneven classes", "case-control"])
def test_noise_is_kept_about_as_often_as_without_weights(kind):
    rng = np.random.default_rng(0)
    numbers, many_levels = [], []
    for _ in range(20):
        table = pd.DataFrame(rng.normal(size=(1000, 11))).add_prefix("x")
        table["levels"] = pd.Categorical(rng.integers(0, 25, 1000).astype(str))
        y, weights = table.x0.to_numpy() + rng.logistic(size=1000), rng.lognormal(sigma=1.25, size=1000)
        if kind == "case-control":
            weights = np.where(y > 0, 1.0, 20.0)
        family = {"uneven": "gaussian", "uneven classes": "multinomial", "case-control": "binomial"}[kind]
        y = {"gaussian": y, "binomial": y > 0, "multinomial": np.digitize(y, [-1, 1])}[family]
        chosen = Search(posed(table, y, family, weights), Plan("backward")).run()
        numbers += [feature in chosen for feature in range(1, 11)]
        many_levels.append(11 in chosen)
    assert 0.08 < np.mean(numbers) < 0.25
    assert np.mean(many_levels) <= 0.15


def test_separation_does_not_waive_the_penalty():
    table, _, weights = weighted("binomial")
    assert Search(posed(table, table.a.to_numpy() > 0, "binomial", weights), Plan("forward")).run() == (0,)

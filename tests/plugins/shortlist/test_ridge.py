"""The additive model's numerics, against other libraries."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from featreport.plugins.shortlist.credit import gains_back, shapley_shares
from featreport.plugins.shortlist.likelihood import Likelihood
from featreport.plugins.shortlist.ridge import Component, Ridge
from scipy.special import expit
from simulated import study_of


def unpenalised(table, **settings):
    rows = study_of(table, **settings).rows
    constant = replace(Ridge.constant(Likelihood(rows, rows.target.outcomes(rows.y)), 0), learns=False).fit(1)
    model = constant.plus([Component("line", (name,), frozenset([name]), rows.values(name)[None]) for name in "abc"], 1)
    return replace(model, variances=np.full(3, 1e12), dispersion=1e-8).fit(6)


def overlapping(seed):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.normal(size=(500, 3)) + rng.normal(size=(500, 1)), columns=list("abc"))


@pytest.mark.parametrize("family", ["gaussian", "poisson", "gamma", "binomial"])
def test_without_penalties_it_is_the_weighted_glm(family):
    rng, x = overlapping(0)
    margin, weights = 0.5 * x.a - 0.3 * x.b, rng.uniform(1, 3, 500)
    y, theirs = {
        "gaussian": (margin + rng.normal(size=500), sm.families.Gaussian()),
        "poisson": (rng.poisson(np.exp(margin)), sm.families.Poisson()),
        "gamma": (rng.gamma(3, np.exp(margin)), sm.families.Gamma(sm.families.links.Log())),
        "binomial": (1 * (rng.random(500) < expit(margin - 1)), sm.families.Binomial()),
    }[family]
    model = unpenalised(x.assign(w=weights, y=y), weight="w", family=None if family == "binomial" else family)
    for ours, names in ((model, "abc"), (model.without(["b"], 6), "ac")):
        expected = sm.GLM(y, sm.add_constant(x[list(names)]), theirs, var_weights=weights).fit().params
        assert ours.coefficients[0] == pytest.approx(expected.to_numpy(), abs=1e-3)


def test_shares_and_gains_are_those_of_refitting():
    rng, x = overlapping(1)
    y = x.a + 0.5 * x.b - 0.4 * x.c + rng.normal(size=500)
    model = unpenalised(x.assign(y=y))

    def explained(names):
        return sm.OLS(y, sm.add_constant(x[list(names)])).fit().rsquared if names else 0

    def gain(order, name):
        return explained(order[: order.index(name) + 1]) - explained(order[: order.index(name)])

    expected = {
        name: np.mean([gain(order, name) for order in permutations("abc")]) / explained("abc") for name in "abc"
    }
    assert shapley_shares(model, "abc", rng) == pytest.approx(expected, abs=0.02)
    expected = {name: gain(("a", name), name) / explained("abc") for name in "bc"}
    assert gains_back(model, ["a"], ["b", "c"]) == pytest.approx(expected, abs=1e-6)

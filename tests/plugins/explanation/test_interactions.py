import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from simulated import blocks, fitted, run
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

OUTCOMES = {
    None: lambda rng, sums: sums + rng.normal(size=len(sums)),
    "classes": lambda rng, sums: rng.random(len(sums)) < expit(sums),
    "poisson": lambda rng, sums: rng.poisson(np.exp(sums / 3)),
}


def curves(product, kind=None, seed=0, rows=1500):
    """`echo` nearly equals `a`, so their product is nearly the square that the target does follow."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 4)), columns=["a", "b", "c", "echo"])
    table["echo"] = 0.95 * table.a + 0.3 * table.echo
    sums = table.a**2 / 2 + np.sin(2 * table.c) + table.b / 2 + product * table.b * table.c
    return table.assign(y=OUTCOMES[kind](rng, sums))


def pairs(table, **settings):
    return [sorted(each.features) for each in run(table, "interactions", **settings)["interactions"].measures]


@pytest.mark.parametrize("kind", OUTCOMES)
def test_a_planted_pair_is_found_and_curves_are_none(kind):
    family = kind if kind == "poisson" else None
    assert pairs(curves(1, kind), family=family) == [["b", "c"]]
    assert pairs(curves(0, kind), family=family) == []


def test_a_slope_that_depends_on_a_level_is_a_pair_and_is_mapped():
    table = curves(0).assign(side=lambda t: np.where(np.arange(len(t)) % 2, "left", "right"))
    table["y"] += np.where(table.side == "left", 1.5, -1.5) * table.b
    section = run(table, "interactions")["interactions"]
    assert sorted(section.measures[0].features) == ["b", "side"]
    (heat,) = blocks(section, "heatmap")
    means = np.array([[float(label.replace("−", "-")) for label in line] for line in heat.labels])
    means, sides = (means, heat.columns) if "left" in heat.columns else (means.T, heat.rows)
    assert dict(zip(sides, np.sign(means[-1] - means[0]), strict=True)) == {"left": 1, "right": -1}


def test_the_users_model_is_credited_only_with_pairs_that_it_has():
    train, test = curves(1), curves(1, seed=1)
    forest = fitted(RandomForestRegressor(20, min_samples_leaf=5, random_state=0), train)
    assert pairs(test, model=forest, held_out=True) == [["b", "c"]]
    assert pairs(test, model=fitted(LinearRegression(), train), held_out=True) == []


def test_the_share_is_what_a_refit_with_the_product_gains():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(3000, 2)), columns=["a", "b"])
    table["y"] = table.a + table.b + table.a * table.b + rng.normal(size=3000)
    (found,) = run(table, "interactions")["interactions"].measures
    assert found.value == pytest.approx(1 / 3, abs=0.07)

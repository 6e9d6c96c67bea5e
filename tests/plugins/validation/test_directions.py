import numpy as np
import pandas as pd
import pytest
from simulated import blocks, fitted, flagged, found, loans, numbers, run
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.svm import LinearSVC


def declared(**directions):
    return pd.DataFrame({"feature": list(directions), "direction": list(directions.values()), "rationale": "Because."})


def results(report):
    return {row[0]: row[3] for row in blocks(report["dictionary"], "table")[0].rows}


def test_each_direction_is_confirmed_contradicted_or_undetermined():
    table = loans().assign(
        renting=lambda t: t.home == "rent", home=lambda t: t.home.sample(frac=1, random_state=0).values
    )
    report = run(table, "dictionary", dictionary=declared(income="up", debt="up", luck="up", home="up", renting="up"))
    assert results(report) == {
        "debt": "contradicted",
        "luck": "undetermined",
        "home": "undetermined",
        "income": "confirmed",
        "renting": "confirmed",
    }
    assert flagged(report, "direction") == {"debt"}
    assert blocks(report["dictionary"], "table")[0].rows[0][1] == "Because."


def test_a_reversal_over_part_of_the_range_is_a_contradiction_and_a_plateau_is_none():
    def bent(seed):
        return numbers(1000, seed).assign(y=lambda t: t.y - 5 * (t.income - 0.5).clip(0) + 0.8 * t.debt.clip(0))

    model = fitted(HistGradientBoostingRegressor(max_iter=40, max_depth=3), bent(1))
    report = run(bent(2), "dictionary", model=model, held_out=True, dictionary=declared(income="up", debt="down"))
    assert results(report) == {"income": "contradicted", "debt": "confirmed"}
    assert "though it rises" in found(report, "direction")[0].message


def test_a_model_that_goes_the_wrong_way_is_contradicted_though_the_rows_go_the_right_way():
    model = fitted(LinearRegression(), numbers(seed=1).assign(debt=lambda t: -t.debt))
    report = run(numbers(), "dictionary", model=model, held_out=True, dictionary=declared(debt="down"))
    assert "do not clearly bear this out" in found(report, "direction")[0].message


@pytest.mark.parametrize("seed", range(5))
def test_the_sign_of_noise_contradicts_nothing(seed):
    model = fitted(LinearRegression(), numbers(seed=seed + 10))
    report = run(numbers(seed=seed), "dictionary", model=model, held_out=True, dictionary=declared(luck="up"))
    assert not found(report, "direction")


def test_margins_are_drawn_as_probabilities():
    model = fitted(LinearSVC(), numbers(seed=1, classes=[0, 1]))
    report = run(numbers(classes=[0, 1]), "dictionary", model=model, held_out=True, dictionary=declared(income="down"))
    curve = np.array(blocks(report["dictionary"], "panels")[0].charts[0].series[0].y)
    assert 0 < curve[0] < 0.1 < 0.9 < curve[-1] < 1


def test_the_rows_do_not_bear_out_the_jags_of_an_overfitted_model():
    for seed in range(3):
        train, test = (numbers(rows, 2 * seed + i) for i, rows in enumerate((300, 3000)))
        train["y"] += np.random.default_rng(seed).normal(0, 8, 300)
        model = fitted(HistGradientBoostingRegressor(max_iter=40, learning_rate=0.6, min_samples_leaf=2), train)
        report = run(test, "dictionary", model=model, held_out=True, dictionary=declared(luck="up"))
        assert "rows bear this out" not in blocks(report["dictionary"], "table")[0].rows[0][-1]

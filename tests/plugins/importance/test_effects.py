import numpy as np
import pandas as pd
import pytest
from simulated import blocks, fitted, loans, numbers, run
from sklearn.linear_model import LinearRegression, PoissonRegressor


def charts(report):
    return {chart.caption: chart for chart in blocks(report["effects"], "panels")[0].charts}


def test_the_line_has_the_models_slope_and_the_bins_hold_every_row():
    table = numbers()
    model = fitted(LinearRegression(), numbers(seed=1))
    chart = charts(run(table, "effects", model=model, held_out=True))["debt"]
    observed, line = chart.series
    assert np.polyfit(line.x, line.y, 1)[0] == pytest.approx(model.coef_[1], rel=0.01)
    assert sum(chart.counts) == 400
    assert np.average(observed.y, weights=chart.counts) == pytest.approx(table.y.mean())


def test_levels_gaps_and_dates_are_labelled_and_rare_levels_are_not_drawn():
    table = loans().assign(opened=lambda t: pd.Timestamp("2020-01-01") + pd.to_timedelta((t.debt * 99).round(), "D"))
    table = table.assign(income=table.income.mask(table.luck > 1)).drop(columns="debt")
    table.loc[:2, "home"] = "castle"
    found = charts(run(table, "effects"))
    assert set(found["home"].ticks) == {"owner", "rent", "parents"}
    assert found["home"].ticks[np.argmax(found["home"].series[1].y)] == "rent"
    assert found["income"].ticks[-1] == "empty"
    assert found["opened"].ticks[0].startswith("2019-")
    assert min(count for chart in found.values() for count in chart.counts) >= 5


def test_directions_are_measures_even_of_features_that_are_not_drawn():
    model = fitted(LinearRegression(), numbers(seed=1))
    report = run(numbers(), "effects", model=model, held_out=True, options={"effects.top": 1})
    assert {each.features[0]: each.value for each in report["effects"].measures} == {"income": 1, "debt": -1}


def test_rates_are_drawn_beside_what_was_expected_over_their_exposure():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"young": rng.integers(0, 2, 600), "years": rng.uniform(1, 9, 600)})
    table["y"] = rng.poisson(table.years * (0.2 + 0.3 * table.young))
    model = PoissonRegressor(alpha=0.1).fit(table[["young"]], table.y / table.years)
    chart = charts(run(table, "effects", model=model, held_out=True, exposure="years", predicts="rate"))["young"]
    sums, series = table.groupby("young").sum(), {each.label: each.y for each in chart.series}
    assert series["Observed"] == pytest.approx(list(sums.y / sums.years))
    assert series["Expected"] == pytest.approx(model.predict(pd.DataFrame({"young": [0, 1]})))
    assert (chart.counts_label, list(chart.counts)) == ("exposure", list(sums.years.round()))


def test_every_feature_has_a_chart_and_the_summary_names_the_printed_ones():
    section = run(loans(), "effects", options={"effects.top": 1})["effects"]
    (panels,) = blocks(section, "panels")
    assert {chart.caption for chart in panels.charts} >= {"income", "debt", "home"}
    assert (panels.top, panels.charts[0].caption) == (1, "income")
    assert section.summary.endswith("moves with income.")

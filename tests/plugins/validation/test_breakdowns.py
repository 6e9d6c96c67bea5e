"""Which groups the segments section makes, and what it says of them."""

import numpy as np
import pandas as pd
import pytest
from simulated import blocks, fitted, found, numbers, run
from sklearn.linear_model import LinearRegression


@pytest.fixture(scope="module")
def model():
    return fitted(LinearRegression(), numbers(5000, seed=9))


def audit(model, table, **settings):
    return run(table, "segments", model=model, held_out=True, **settings)


def groups(report):
    return {row[0]: row[1] for row in blocks(report["segments"], "table")[0].rows}


def test_a_number_is_cut_into_ranges_that_hold_the_rows_they_name(model):
    table = numbers(800).assign(age=np.random.default_rng(0).integers(18, 80, 800))
    sizes = groups(audit(model, table, segments="age"))
    cuts = [float(label.split()[-1]) for label in list(sizes)[:-1]]
    assert len(cuts) == 3
    assert list(sizes.values()) == pd.cut(table.age, [0, *cuts, 99]).value_counts(sort=False).tolist()


def test_a_short_scale_keeps_its_values_and_gaps_are_a_group(model):
    table = numbers(400).assign(children=np.tile([0, 1, 2, np.nan], 100))
    assert groups(audit(model, table, segments="children")) == {"0": 100, "1": 100, "2": 100, "empty": 100}


def test_dates_are_grouped_by_calendar_periods(model):
    table = numbers(730).assign(opened=pd.date_range("2021-01-01", periods=730))
    quarters = table.opened.dt.to_period("Q").astype(str).value_counts(sort=False)
    assert groups(audit(model, table, segments="opened")) == quarters.to_dict()


def test_a_group_of_many_rows_and_few_people_is_not_shown(model):
    who = np.arange(800) // 20
    table = numbers(800).assign(who=who, rank=np.where(who < 2, "board", np.where(who % 2, "clerk", "cook")))
    report = audit(model, table, segments="rank", group="who")
    assert groups(report) == {"clerk": 380, "cook": 380}
    assert "too small to show, even together: 40 rows" in blocks(report["segments"], "table")[0].note


def test_the_section_says_why_it_has_nothing_to_show(model):
    section = audit(model, numbers(100).assign(shop=list("abcde") * 20), segments="shop")["segments"]
    assert (section.status, section.reason) == ("skipped", "No group that may be named has 30 held-out rows.")


@pytest.mark.parametrize(("north", "south", "named"), [(2, 0, ["north"]), (0, 0, []), (2, 2, [])])
def test_a_group_is_miscalibrated_only_beyond_what_all_rows_are(model, north, south, named):
    table = numbers(1200).assign(region=["north", "south", "south", "south"] * 300)
    table["y"] += np.where(table.region == "north", north, south)
    messages = " ".join(each.message for each in found(audit(model, table, segments="region"), "miscalibrated"))
    assert [name for name in ("north", "south") if name in messages] == named


def test_a_groups_means_heed_the_weights(model):
    table = numbers(400).assign(region=["north", "south"] * 200, weight=np.random.default_rng(0).integers(1, 9, 400))
    measures = audit(model, table, segments="region", weight="weight")["segments"].measures
    north = table[table.region == "north"]
    (actual,) = (each for each in measures if each.name == "actual: region = north")
    assert actual.value == pytest.approx(np.average(north.y, weights=north.weight))

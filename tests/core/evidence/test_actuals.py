import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, chi2

from featreport import Forecast, Rows
from featreport.data.target import Classes, Tweedie


@pytest.mark.parametrize("events", [0, 3, 200, 400])
def test_a_share_has_the_exact_binomial_interval(events):
    y = (np.arange(400) < events).astype(int)
    rows = Rows(pd.DataFrame(), y, Classes("y", ("0", "1"), ("0", "1")))
    found = Forecast(rows, "", np.full(400, 0.01), y == 1).overall
    assert found.ends == pytest.approx(tuple(binomtest(events, 400).proportion_ci()), rel=0.02)


@pytest.mark.parametrize("events", [1, 8])
def test_a_rare_count_has_the_exact_poisson_interval(events):
    y = (np.arange(2000) < events).astype(float)
    found = Forecast(Rows(pd.DataFrame(), y, Tweedie("y", power=1)), "", np.full(2000, 0.002), y).overall
    exact = chi2.ppf([0.025, 0.975], [2 * events, 2 * events + 2]) / 2 / 2000
    assert found.ends == pytest.approx(exact, rel=0.03)


def test_no_event_where_few_are_expected_is_no_surprise():
    y = np.zeros(100, int)
    rows = Rows(pd.DataFrame(), y, Classes("y", ("0", "1"), ("0", "1")))
    assert Forecast(rows, "", np.full(100, 0.005), y == 1).overall.p_value > 0.4


def test_copies_of_a_row_are_no_more_evidence():
    y = (np.random.default_rng(0).random(200) < 0.3).astype(int)
    target = Classes("y", ("0", "1"), ("0", "1"))
    once = Forecast(Rows(pd.DataFrame(), y, target), "", np.full(200, 0.2), y == 1).overall
    rows = Rows(pd.DataFrame(), np.tile(y, 5), target, units=np.tile(np.arange(200), 5))
    often = Forecast(rows, "", np.full(1000, 0.2), rows.y == 1).overall
    assert (often.p_value, *often.ends) == pytest.approx((once.p_value, *once.ends))

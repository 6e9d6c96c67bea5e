import numpy as np
import pandas as pd
import pytest

from featreport import Rows
from featreport.data.target import Amount
from featreport.evidence.randomisation import _tail, chance_of


def p_values(draw_x, draw_noise, slope, size, trials=600, units=None):
    """A model that takes x at face value, where the target has `slope` of it."""
    rng, found = np.random.default_rng(0), []
    for _ in range(trials):
        x = draw_x(rng, size)
        y = slope * x + draw_noise(rng, size)
        rises = np.square(y - np.array([rng.permutation(x) for _ in range(10)])) - np.square(y - x)
        found.append(chance_of(rises, Rows(pd.DataFrame(), y, Amount("y"), units=units)) if rises.any() else 1)
    return np.array(found)


def normal(rng, size):
    return rng.normal(size=size)


def rare(rng, size):
    return 1.0 * (rng.random(size) < 0.05)


def wild(rng, size):
    return rng.lognormal(0, 2, size)


def by_tens(rng, size):
    return rng.normal(size=size // 10).repeat(10)


@pytest.mark.parametrize(("draw_x", "draw_noise"), [(normal, normal), (rare, wild), (wild, wild)])
def test_noise_raises_no_more_alarms_than_it_should(draw_x, draw_noise):
    found = p_values(draw_x, draw_noise, 0, 100)
    assert (found < 0.025).mean() < 0.04
    assert (found < 0.002).mean() < 0.007


@pytest.mark.parametrize("size", [120, 400])
def test_noise_that_is_constant_within_groups_raises_no_more_alarms(size):
    found = p_values(by_tens, by_tens, 0, size, units=np.arange(size) // 10)
    assert (found < 0.025).mean() < 0.04
    assert (found < 0.002).mean() < 0.007


def test_a_handful_of_rows_can_show_an_effect():
    assert np.median(p_values(lambda rng, size: 6 * rare(rng, size), normal, 1, 120, 50)) < 0.002


def test_a_flag_that_rules_out_a_rare_event_is_found():
    rng = np.random.default_rng(0)
    flag = rng.random(3000) < 0.25
    y = rng.random(3000) < np.where(flag, 0.005, 0.05)

    def losses(flags):
        return -np.log(np.where(y, np.where(flags, 0.005, 0.05), np.where(flags, 0.995, 0.95)))

    rises = losses(np.array([rng.permutation(flag) for _ in range(10)])) - losses(flag)
    assert chance_of(rises, Rows(pd.DataFrame(), y, Amount("y"))) < 0.001


@pytest.mark.parametrize("observed", [2.0, 3.0])
def test_the_tail_is_that_of_a_simulation(observed):
    rng = np.random.default_rng(0)
    choices = rng.exponential(size=(11, 30)) ** 2
    choices = (choices - choices.mean(axis=0)) / np.sqrt(choices.var(axis=0).sum())
    sums = choices[rng.integers(11, size=(100_000, 30)), np.arange(30)].sum(axis=1)
    assert _tail(choices, observed) == pytest.approx((sums >= observed).mean(), rel=0.25)

"""Floors under the deviance of a model that has not been fitted, by weak duality.

Take any means that are valid (none is negative) and that have the target's totals on each of a model's columns. They
are a feasible point of the fit's dual problem, so their deviance is a floor under the model's. A Newton step, applied
to the means to first order, gives such totals. If it changes a mean m by the share u, the dual objective changes by
m φ(u), where φ(u) = (1 + u) ln(1 + u) − u. Since φ(u) / u² falls as u rises, two numbers bound the sum of these: the
step's quadratic statistic Σ m u², and its *steepest fall* f, the largest −u.

As f goes to 0, both bounds become the usual score and Wald approximations.
"""

import numpy as np
from scipy.special import xlog1py

from .arrays import Floats

# Each bound is loosened by this share, and again by this amount, to cover rounding and the gradient that a finished fit
# still has. It is a convention: a larger margin is safer, and rules out fewer moves.
SAFETY_MARGIN = 2e-3
# The formulas divide by f², and lose their digits below this.
SMALLEST_FALL = 1e-3


def floor_after_step(deviance: float, score_statistic: Floats | float, fall: Floats) -> Floats:
    """Return a lower bound on the deviance that more columns, or further Newton steps, could reach.

    The deviance falls by at most 2 φ(−f) / f² times the score statistic, where f is the step's steepest `fall`. Where f
    is over 1 a mean turns negative, so there is no bound, and the result is −∞.
    """
    f = np.clip(fall, SMALLEST_FALL, 1)
    gain = score_statistic * 2 * (xlog1py(1 - f, -f) + f) / f**2
    return np.where(fall <= 1, deviance - gain * (1 + SAFETY_MARGIN) - SAFETY_MARGIN, -np.inf)


def floor_after_drop(deviance: float, wald: Floats | float, fall: Floats) -> Floats:
    """Return a lower bound on the deviance of the model without some columns.

    The deviance rises by at least 2 (f − 1 + exp(−f)) / f² times their Wald statistic, where f is the step's steepest
    `fall`. Any fraction of the step keeps the totals on the other columns. The fraction (1 − exp(−f)) / f keeps the
    means valid, and gives this bound.
    """
    f = np.maximum(fall, SMALLEST_FALL)
    cost = wald * 2 * (f + np.expm1(-f)) / f**2
    return np.asarray(deviance + cost * (1 - SAFETY_MARGIN) - SAFETY_MARGIN)

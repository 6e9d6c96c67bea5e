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

# As a share and as an amount, this covers what the bounds neglect: the last of the gradient, and rounding.
MARGIN = 2e-3
# The formulas divide by f², and lose their digits below this.
SMALLEST_FALL = 1e-3


def floor_after_step(deviance: float, score: Floats | float, fall: Floats) -> Floats:
    """With more columns, or further steps, the deviance falls by at most 2 φ(−f) / f² times the score statistic.

    Where f is over 1 a mean turns negative, and there is no bound.
    """
    f = np.clip(fall, SMALLEST_FALL, 1)
    gain = score * 2 * (xlog1py(1 - f, -f) + f) / f**2
    return np.where(fall <= 1, deviance - gain * (1 + MARGIN) - MARGIN, -np.inf)


def floor_after_drop(deviance: float, wald: Floats | float, fall: Floats) -> Floats:
    """Without some columns, the deviance rises by at least 2 (f − 1 + exp(−f)) / f² times their Wald statistic.

    Any part of the step keeps the totals on the other columns. The part (1 − exp(−f)) / f is valid, and is the best.
    """
    f = np.maximum(fall, SMALLEST_FALL)
    cost = wald * 2 * (f + np.expm1(-f)) / f**2
    return np.asarray(deviance + cost * (1 - MARGIN) - MARGIN)

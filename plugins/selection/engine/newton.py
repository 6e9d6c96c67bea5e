"""Newton's method for one model, and the bounds that say how far a loss can fall or must rise.

The bounds come from the dual problem. Any means that are valid (none negative) and match the target's totals on a
model's columns give a floor under its loss. One Newton step, taken on the means, matches the totals; if no mean falls
by more than all of itself, it is also valid, and the floor follows from the step's size and its steepest fall.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.special import xlog1py

from .arrays import Floats, Ints
from .families import Likelihood

CONVERGED = 1e-9
MOST_STEPS = 500
# Covers what the bounds neglect: the last of the gradient, and rounding.
MARGIN = 1e-3


class NoConvergence(Exception):
    """The fit found no maximum of the likelihood, nor its limit."""


@dataclass(frozen=True)
class Solution:
    """`coefficients` has a line for each column and a place for each equation. `root` factorises the information."""

    loss: float
    coefficients: Floats
    means: Floats
    root: Floats


def most_gain(score: Floats, fall: Floats) -> Floats:
    """The most by which the loss can fall, given the score statistic of a step."""
    share = np.clip(fall, 1e-3, 1)
    factor = 2 * (xlog1py(1 - share, -share) + share) / share**2
    return np.where(fall <= 1, score * factor * (1 + MARGIN) + MARGIN, np.inf)


def least_cost(wald: Floats, fall: Floats) -> Floats:
    """The least by which the loss must rise, given the Wald statistic of a drop."""
    share = np.maximum(fall, 1e-3)
    return np.asarray(wald * 2 * (share + np.expm1(-share)) / share**2 * (1 - MARGIN) - MARGIN)


def solve(root: Floats, right: Floats) -> Floats:
    return np.asarray(lapack.dpotrs(root, right)[0])


def maximise(family: Likelihood, x: Floats, start: Floats, ceiling: float = np.inf) -> Solution | None:
    """Fit the lines of `x`, or return None once it is certain that the loss stays above `ceiling`.

    Under separation the steps go on until the loss has reached its limit.
    """
    lines: Ints = np.arange(len(x))
    coefficients, linear = start, start.T @ x
    loss, means = family.evaluate(linear)
    rounding = 1e-12 * float(np.sum(family.y @ family.weights) + x.shape[1])
    root, previous = np.empty((0, 0)), 0.0
    for _ in range(MOST_STEPS):
        gradient = family.gradient(means, x).ravel()
        # The old curvature serves for as long as it converges quickly, but only a fresh one may end the fit.
        step = solve(root, gradient) if previous else gradient
        fresh = not CONVERGED < gradient @ step < min(previous / 30, 10 * len(x))
        if fresh:
            root = _root(family.curvature(means, x, lines))
            step = solve(root, gradient)
        previous = float(gradient @ step)
        if previous <= CONVERGED:
            return Solution(loss, coefficients, means, root)
        step = step.reshape(start.shape)
        change = step.T @ x
        if fresh and loss - previous > ceiling:
            fall = family.steepest_fall(means, change[None], slice(None))
            if loss - most_gain(np.array(previous), fall)[0] > ceiling:
                return None
        length, loss, means = _line_search(family, linear, change, loss + rounding + 1e-12 * loss, previous * fresh)
        coefficients, linear = coefficients + length * step, linear + length * change
    raise NoConvergence


def _root(information: Floats) -> Floats:
    """Cholesky's factor. Separation flattens the likelihood in some directions, and the ridge keeps steps finite."""
    for ridge in (1e-13, 1e-10):
        root, failed = lapack.dpotrf(information + np.diag(ridge * information.diagonal() + 1e-30))
        if not failed and np.isfinite(root.diagonal()).all():
            return np.asarray(root)
    raise NoConvergence


def _line_search(
    family: Likelihood, linear: Floats, change: Floats, before: float, promised: float
) -> tuple[float, float, Floats]:
    """A step length that lowers the loss, with the loss and the means there."""
    length = 1.0
    loss, means = family.evaluate(linear + change)
    # A step that gives more than it promised is running down an exponential tail: follow it.
    while length < 8 and before - loss > 1.2 * promised > 1e-11 * before:
        further = family.evaluate(linear + 2 * length * change)
        if not further[0] < loss:
            break
        length, (loss, means) = 2 * length, further
    for attempt in range(40):
        if loss <= before:
            return length, loss, means
        length /= 2 + attempt
        loss, means = family.evaluate(linear + length * change)
    raise NoConvergence

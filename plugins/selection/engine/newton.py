"""Newton's method for one model, and the bounds that say how far a deviance can fall or must rise.

The bounds come from the dual problem. Any means that are valid (none negative) and match the target's totals on a
model's columns give a floor under its deviance. One Newton step, taken on the means, matches the totals; if no mean
falls by more than all of itself, it is also valid, and the floor follows from the step's size and its steepest fall.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack
from scipy.special import xlog1py

from .arrays import Floats, Ints
from .likelihoods import GLMLikelihood

CONVERGED = 1e-9
MOST_STEPS = 500
# Covers what the bounds neglect: the last of the gradient, the last change of the curvature, and rounding.
MARGIN = 2e-3
# Up to this size, a model's columns are copied out of the design once, and not for each pass over the rows.
GATHERED_CELLS = 2**21
# Work is counted in multiplications, to budget subsamples without the clock. These are a call's and a row's share.
WORK_PER_BLOCK = 1_500_000
WORK_PER_ROW = 300


class NoConvergence(Exception):
    """The fit found no maximum of the likelihood, nor its limit."""


@dataclass(frozen=True)
class Iterate:
    """Coefficients, a line for each column and a place for each equation, and the fit there. `means` is by block."""

    coefficients: Floats
    deviance: float
    gradient: Floats
    means: list[Floats]


@dataclass(frozen=True)
class Solution:
    """A finished fit, whose `root` factorises the information. One that was given up has none, and only a floor."""

    deviance: float
    coefficients: Floats
    root: Floats | None = None


@dataclass(frozen=True)
class DesignBlocks:
    """Some `lines` of a design that is held in blocks of rows, each with its likelihood.

    `reach` is the largest size of each of the design's lines. With `turn`, the columns are that mixture of the lines.
    `work` tallies the passes' fixed work, and that which grows with the rows.
    """

    blocks: list[tuple[Floats, GLMLikelihood]]
    reach: Floats
    work: Ints
    lines: Ints | slice
    turn: Floats | None = None

    def only(self, lines: Ints, turn: Floats | None = None) -> "DesignBlocks":
        return replace(self, lines=lines, turn=turn)

    def passing(self, work_per_row: float) -> Iterator[tuple[Floats, GLMLikelihood]]:
        """One pass over the rows."""
        for place, (x, likelihood) in enumerate(self.blocks):
            self.work[:] += WORK_PER_BLOCK, int(x.shape[1] * (work_per_row + WORK_PER_ROW * likelihood.equations))
            yield self._gathered[place] if self._gathered else self._gather(x), likelihood

    def at(self, coefficients: Floats) -> Iterate:
        deviance, gradient, means = 0.0, np.zeros(coefficients.shape), []
        for x, likelihood in self.passing(10 * len(coefficients) + 2 * coefficients.size):
            part, own = likelihood.evaluate(coefficients.T @ x)
            deviance += part
            # Unlike @, np.dot lets other threads run even where the result is small.
            gradient += np.dot(x, (likelihood.weights * likelihood.errors(own)).T)
            means.append(own)
        return Iterate(coefficients, deviance, gradient, means)

    def information(self, point: Iterate) -> Floats:
        size = point.coefficients.size
        blocks = zip(self.passing(size * (size / 2 + 20)), point.means, strict=True)
        return np.asarray(sum(likelihood.information(means, x) for (x, likelihood), means in blocks))

    def steepest_falls(self, point: Iterate, steps: Floats) -> Floats:
        """The largest share of itself that any mean loses, to first order, under each of a stack of steps."""
        count, size, equations = steps.shape
        falls, flat = np.zeros(count), steps.mT.reshape(-1, size)
        blocks = zip(self.passing(10 * size + len(flat) * (size + WORK_PER_ROW // 4)), point.means, strict=True)
        for (x, likelihood), means in blocks:
            falls = np.maximum(falls, likelihood.steepest_falls(means, (flat @ x).reshape(count, equations, -1)))
        return falls

    def largest_change(self, step: Floats) -> float:
        """A limit on how far a step moves any row's predictor, that needs no pass over the rows."""
        step = step if self.turn is None else self.turn.T @ step
        return float(self.reach[self.lines] @ np.abs(step).sum(axis=1))

    @cached_property
    def _gathered(self) -> list[Floats]:
        is_small = len(self.blocks) * self.blocks[0][0].shape[1] * len(self.reach[self.lines]) <= GATHERED_CELLS
        return [self._gather(x) for x, _ in self.blocks] if is_small else []

    def _gather(self, x: Floats) -> Floats:
        lines = x[self.lines] if isinstance(self.lines, slice) else x.take(self.lines, axis=0)
        return lines if self.turn is None else self.turn @ lines


def most_gain(score: Floats | float, fall: Floats | float) -> Floats:
    """The most by which the deviance can fall, given the score statistic of a step."""
    share = np.minimum(np.maximum(fall, 1e-3), 1)
    factor = 2 * (xlog1py(1 - share, -share) + share) / share**2
    return np.where(fall <= 1, score * factor * (1 + MARGIN) + MARGIN, np.inf)


def least_cost(wald: Floats, fall: Floats) -> Floats:
    """The least by which the deviance must rise, given the Wald statistic of a drop."""
    share = np.maximum(fall, 1e-3)
    return np.asarray(wald * 2 * (share + np.expm1(-share)) / share**2 * (1 - MARGIN) - MARGIN)


def factorise(information: Floats) -> Floats:
    """Cholesky's factor. Separation flattens the likelihood in some directions, and the ridge keeps steps finite."""
    for ridge in (1e-13, 1e-10):
        ridged = information.copy()
        ridged.flat[:: len(ridged) + 1] += ridge * information.diagonal() + 1e-30
        root, failed = lapack.dpotrf(ridged.T, overwrite_a=True)
        if not failed and np.isfinite(root.diagonal()).all():
            return np.asarray(root)
    raise NoConvergence


def solve(root: Floats, right: Floats) -> Floats:
    return np.asarray(lapack.dpotrs(root, right)[0])


def maximise(columns: DesignBlocks, point: Iterate, is_hopeless: Callable[[Floats | float], bool]) -> Solution:
    """Fit from a point, or give up once a floor under the deviance `is_hopeless`.

    Under separation the steps go on until the deviance has reached its limit.
    """
    rounding = 1e-12 * sum(float(likelihood.weights.sum()) for _, likelihood in columns.blocks)
    root, previous = np.empty((0, 0)), 0.0

    def newton_step() -> tuple[Floats, float, bool]:
        step = solve(root, point.gradient.ravel()).reshape(point.gradient.shape)
        gain, change = float(np.vdot(step, point.gradient)), columns.largest_change(step)
        # A short step gains what it promises, to within that gain times its length.
        return step, gain, gain <= CONVERGED or (change <= MARGIN / 2 and gain * change <= 10 * CONVERGED)

    for _ in range(MOST_STEPS):
        # The old curvature serves for as long as it converges quickly, but only a fresh one may end the fit.
        is_fresh = True
        if previous:
            step, gain, is_last = newton_step()
            is_fresh = is_last or gain >= previous / 30
        if is_fresh:
            root = factorise(columns.information(point))
            step, gain, is_last = newton_step()
            if is_last:
                is_short = columns.largest_change(step) < 1
                return Solution(point.deviance - gain, point.coefficients + is_short * step, root)
            if is_hopeless(point.deviance - gain):
                floor = point.deviance - most_gain(gain, columns.largest_change(step))
                if not is_hopeless(floor):
                    floor = point.deviance - most_gain(gain, columns.steepest_falls(point, step[None])[0])
                if is_hopeless(floor):
                    return Solution(float(floor), point.coefficients + step)
        point, previous = _line_search(columns, point, step, rounding, gain if is_fresh else np.inf), gain
    raise NoConvergence


def _line_search(columns: DesignBlocks, start: Iterate, step: Floats, rounding: float, promised: float) -> Iterate:
    """A point along the step with a lower deviance."""
    length, before = 1.0, start.deviance * (1 + 1e-12) + rounding
    point = columns.at(start.coefficients + step)
    # A step that gives more than it promised is running down an exponential tail: follow it.
    while length < 8 and start.deviance - point.deviance > 1.2 * promised > 1e-11 * before:
        further = columns.at(start.coefficients + 2 * length * step)
        if not further.deviance < point.deviance:
            break
        length, point = 2 * length, further
    for attempt in range(40):
        if point.deviance <= before:
            return point
        length /= 2 + attempt
        point = columns.at(start.coefficients + length * step)
    raise NoConvergence

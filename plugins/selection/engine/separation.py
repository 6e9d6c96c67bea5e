"""Separation: coefficients that grow without limit, because they rule out outcomes that never occur.

A tiny probability proves nothing: a strong feature gives those, and has a finite estimate. An outcome is ruled out
only if some direction of the coefficients lowers its odds against the row's own outcome, and raises no others.
Flags and margins have a line for each class (for counts, one line: any count but zero) and a column for each row.
"""

from dataclasses import dataclass, replace

import numpy as np

from .arrays import Flags, Floats, Ints
from .glm import GLMFit
from .likelihoods import RULED_OUT, LogitLikelihood
from .model import Fit

# An outcome with less weighted probability than this may be one that the fit has ruled out.
DOUBTFUL = 100 * RULED_OUT
# A search through separated models this small is quick, and usually ends at the features that separate.
FEW_COEFFICIENTS = 100
CERTAIN = 0.999
DOUBTS_PER_COEFFICIENT = 1.5
# Smaller shares of the largest margin, or of the largest move of a coefficient, are rounding.
NO_MARGIN = 1e-8
NO_MOVE = 1e-6
OUTCOMES_PER_ROUND = 500


@dataclass(frozen=True)
class Separation:
    """`directions` is laid out like the design's coefficients, with a last axis for each way in which they are free.

    Some outcome is ruled out on `rows` rows, and on `settled` of those only one is left.
    """

    directions: Floats
    rows: int
    settled: int

    @property
    def unbounded(self) -> Flags:
        return np.asarray(self.directions.any(axis=2))


def leaves_nothing_to_compare(fit: Fit) -> bool:
    """Whether a large model of classes is completely separated, or so nearly that any move would be."""
    if not isinstance(fit, GLMFit) or fit.coefficients.size <= FEW_COEFFICIENTS:
        return False
    if not isinstance(fit.glm.likelihood, LogitLikelihood):
        return False
    in_doubt = fit.means.max(axis=0) < CERTAIN
    return bool(in_doubt.mean() < 0.5 and in_doubt.sum() < DOUBTS_PER_COEFFICIENT * fit.coefficients.size)


def find_separation(fit: GLMFit) -> Separation | None:
    likelihood, subspace = fit.glm.likelihood, fit.subspace
    has_classes = isinstance(likelihood, LogitLikelihood)
    seen = np.vstack([1 - likelihood.y.sum(axis=0), likelihood.y]) > 0 if has_classes else likelihood.y > 0
    possible = seen | (fit.means[: len(seen)] * likelihood.weights.clip(max=1) > DOUBTFUL)
    if possible.all():
        return None
    turn, relative = subspace.whitening(), replace(likelihood, weights=likelihood.weights / likelihood.weights.mean())
    x = np.hstack([turn @ block for block, _ in fit.columns.passing(0)])
    outcomes = _Outcomes(x, seen.argmax(axis=0) if has_classes else None)
    fitted = np.linalg.solve(turn.T, fit.coefficients).ravel()
    while True:
        even = possible / np.maximum(possible.sum(axis=0), 1)
        sizes, axes = np.linalg.eigh(relative.information(even if has_classes else even.repeat(2, axis=0), x))
        free = axes[:, sizes < 1e-13]
        if not free.size:
            return None
        # An outcome that a few arbitrary free directions leave alone is one that all of them leave alone.
        probes = np.random.default_rng(0).normal(size=(3, free.shape[1])) @ free.T
        moves = sum(np.abs(outcomes.margins(probe)) for probe in probes)
        possible |= moves <= NO_MARGIN * np.max(moves)
        held = outcomes.held(~possible, free, free @ (free.T @ fitted))
        if not held.any():
            break
        possible |= held
    found = (subspace.duals.T @ free.reshape(subspace.rank, -1)).reshape(subspace.rank, likelihood.equations, -1)
    reach = np.linalg.norm(found, axis=2, keepdims=True)
    directions = np.zeros((len(subspace.owner), *found.shape[1:]))
    directions[subspace.basis] = found * (reach > NO_MOVE * reach.max()) / subspace.lengths[subspace.basis, None, None]
    return Separation(directions, int((~possible).any(axis=0).sum()), int((possible.sum(axis=0) <= has_classes).sum()))


@dataclass(frozen=True)
class _Outcomes:
    """The model's columns, made orthonormal, and each row's class. Counts have no classes."""

    x: Floats
    classes: Ints | None

    def margins(self, direction: Floats) -> Floats:
        """How far a direction lowers each outcome against the row's own."""
        linear = direction.reshape(len(self.x), -1).T @ self.x
        if self.classes is None:
            return -linear
        linear = np.vstack([np.zeros(linear.shape[1]), linear])
        return np.asarray(np.take_along_axis(linear, self.classes[None], axis=0) - linear)

    def held(self, doubted: Flags, free: Floats, direction: Floats) -> Flags:
        """Some doubted outcomes that no free direction rules out, or none if one direction rules out them all.

        The fit's own direction usually does. If not, a linear programme seeks one for the outcomes that it misses.
        """
        from scipy import sparse
        from scipy.optimize import linprog

        tried, held = np.zeros_like(doubted), np.zeros_like(doubted)
        while not held.any():
            margins = self.margins(direction)
            missed = np.flatnonzero(doubted & ~tried & (margins <= NO_MARGIN * np.abs(margins).max()))
            if not len(missed):
                break
            tried.flat[missed[np.argsort(margins.flat[missed], kind="stable")[:OUTCOMES_PER_ROUND]]] = True
            slopes = self._slopes(tried, free)
            count, size = slopes.shape
            # Each outcome scores its margin, up to 1. Directions add up, so the best scores 1 wherever any can.
            limits = sparse.hstack([sparse.csr_array(-slopes), sparse.eye_array(count)])
            bounds = [(None, None)] * size + [(0, 1)] * count
            best = linprog(np.repeat([0, -1], [size, count]), limits, np.zeros(count), bounds=bounds)
            if not best.success:
                return tried
            direction, held[tried] = free @ best.x[:size], best.x[size:] < 0.5
        return held

    def _slopes(self, outcomes: Flags, free: Floats) -> Floats:
        """The margin of each of these outcomes along each free direction, scaled to a length of 1."""
        lines, rows = np.nonzero(outcomes)
        some = _Outcomes(self.x[:, rows], None if self.classes is None else self.classes[rows])
        slopes = np.column_stack([some.margins(direction)[lines, np.arange(len(rows))] for direction in free.T])
        return np.asarray(slopes / np.linalg.norm(slopes, axis=1, keepdims=True))

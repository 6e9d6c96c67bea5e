"""Each column as a few numbers, in which a flexible model is linear."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from featreport import Array, Rows

WAVES = 8
KNOTS = 128
MOST_LEVELS = 40
FEWEST_OF_LEVEL = 3
FACTOR_WIDTH = 8
# A line stops this many standard deviations out, so that one wild value cannot set its slope.
REACH = 5
# A level's mean target is pulled towards the overall mean as if by this many more rows.
PULL_ROWS = 10


@dataclass(frozen=True, eq=False)
class Basis:
    """Arrays of inputs by rows: the `learnt` rows that everything here was learnt from, and then the held-out ones.

    `line` is a number and its gaps, or a category's levels. `places` gives a number's place in its range, from 0 to 1.
    """

    line: Array
    learnt: int
    places: Callable[[], Array] | None = None

    @cached_property
    def curve(self) -> Array:
        """What a line leaves of any shape, smoothest part first. Waves that fade as 1/k make up a random walk."""
        if self.places is None:
            return self.line[:0]
        waves = chebvander(np.cos(np.pi * self.places()), WAVES).T[1:]
        waves /= np.arange(1.0, WAVES + 1)[:, None]
        # Waves flatten out at the ends, where a parabola is steepest.
        waves = np.vstack([waves, np.square(self.line[:1]) / 10])
        waves -= waves[:, : self.learnt].mean(axis=1, keepdims=True)
        line = self.line[:, : self.learnt]
        waves -= np.linalg.lstsq(line @ line.T, line @ waves[:, : self.learnt].T, rcond=None)[0].T @ self.line
        sizes, shapes = np.linalg.eigh(waves[:, : self.learnt] @ waves[:, : self.learnt].T / self.learnt)
        real = np.flatnonzero(sizes > 1e-9)[::-1]
        return np.asarray(shapes[:, real].T / np.sqrt(sizes[real].sum() or 1) @ waves)

    @cached_property
    def factor(self) -> Array:
        """The inputs that are multiplied with another column's, where the two act together."""
        return np.vstack([self.line[:FACTOR_WIDTH], self.curve[:2]]).clip(-3, 3)


def basis_of(rows: Rows, held: Rows, column: str, parts: Array) -> Basis:
    """Learn a column's basis from `rows`, which `parts` divides, and apply it to the held-out rows too."""
    values, learnt = np.concatenate([rows.values(column), held.values(column) if len(held) else []]), len(rows)
    if levels := len(rows.levels(column)):
        codes = np.nan_to_num(values, nan=levels).astype(int)
        counts = np.bincount(codes[:learnt], minlength=levels + 1)
        seen = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= FEWEST_OF_LEVEL)]
        if np.count_nonzero(counts) > MOST_LEVELS:
            return Basis(_scaled(_level_means(rows, codes, parts), learnt), learnt)
        return Basis(_scaled(codes == seen[: 1 if np.count_nonzero(counts) == 2 else None, None], learnt), learnt)
    gaps = np.isnan(values)
    distinct, counts = np.unique(values[:learnt][~gaps[:learnt]], return_counts=True)
    flag = _scaled(gaps[None], learnt) if counts.sum() < learnt else np.empty((0, len(values)))
    if len(distinct) < 2:
        return Basis(flag, learnt)
    ranks = (np.cumsum(counts) - counts / 2) / counts.sum()
    values[gaps] = distinct[np.searchsorted(ranks, 0.5, "right") - 1 if ranks[0] <= 0.5 else 0]
    line = np.vstack([_tamed(values, distinct, learnt), flag])
    # Half by rows and half by distinct values, so that the tail of a column of mostly zeros still has room.
    places = (ranks + (np.arange(len(ranks)) + 0.5) / len(ranks)) / 2
    knots = np.linspace(0, len(places) - 1, min(len(places), KNOTS)).round().astype(int)
    return Basis(
        line, learnt, (lambda: np.interp(values, distinct[knots], places[knots])) if len(distinct) > 2 else None
    )


def _tamed(values: Array, distinct: Array, learnt: int) -> Array:
    """Scaled, within the range of the training values that are not wild."""
    tail = len(distinct) // 20 + (len(distinct) > 4)
    low, high = distinct[tail], distinct[-1 - tail]
    values = values.clip(max(low - REACH * (high - low), distinct[0]), min(high + REACH * (high - low), distinct[-1]))
    line = _scaled((values[None] - low) / (high - low), learnt)
    return line if np.abs(line).max() <= REACH else _scaled(line.clip(-REACH, REACH), learnt)


def _scaled(inputs: Array, learnt: int) -> Array:
    """Centred, with a variance of 1 in all. Constant inputs give none."""
    centred = inputs - inputs[:, :learnt].sum(axis=1, keepdims=True) / learnt
    spread = np.sqrt(np.square(centred[:, :learnt]).sum() / learnt)
    return np.asarray(centred / spread if spread else centred[:0])


def _level_means(rows: Rows, codes: Array, parts: Array) -> Array:
    """A training row's mean comes from the other parts, or the model would read the row's own target in it."""
    outcomes, weights = rows.target.outcomes(rows.y).T[int(rows.classes == 2) :], rows.shares * len(rows)
    parts = np.pad(parts, (0, len(codes) - len(rows)), constant_values=-1)
    means, own = np.empty((len(outcomes), len(codes))), codes[: len(rows)]
    for part in np.unique(parts):
        counted = weights * (parts[: len(rows)] != part)
        centred = outcomes - (outcomes @ counted / (counted.sum() or 1))[:, None]
        sums = np.array([np.bincount(own, counted * each, codes.max() + 1) for each in centred])
        means[:, parts == part] = (sums / (np.bincount(own, counted, codes.max() + 1) + PULL_ROWS))[
            :, codes[parts == part]
        ]
    return means

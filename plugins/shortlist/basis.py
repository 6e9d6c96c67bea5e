"""Each column as a few inputs, in which a flexible model is linear. Arrays are inputs by rows.

The reference models' encoding gives a number one input. Here it also gets curves, scaled to suit their priors.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from featreport import Array, Rows, encode_by_target

# The sizes of the bases trade detail for speed.
COSINES = 8
KNOTS = 128
MOST_DUMMIES = 40
FEWEST_OF_LEVEL = 3
MOST_IN_PRODUCTS = 8
# A number stops this many standard deviations out, so that one wild value cannot set its slope.
CLIPPED_AT = 5


@dataclass(frozen=True, eq=False)
class Basis:
    """`linear` is a number with indicators of its gaps and spikes, or a category's levels.

    For a number with more than two values, `positions` gives each row's place in its range, from 0 to 1.
    """

    linear: Array
    positions: Callable[[], Array] | None = None

    @cached_property
    def curve(self) -> Array:
        """What `linear` leaves of any shape, as principal components, the smoothest first.

        The k-th cosine is divided by k, so that a ridge penalty on them is the prior of a random walk.
        """
        if self.positions is None:
            return self.linear[:0]
        cosines = chebvander(np.cos(np.pi * self.positions()), COSINES).T[1:] / np.arange(1.0, COSINES + 1)[:, None]
        # Cosines flatten out at the ends, where a parabola is steepest.
        shapes = np.vstack([cosines, np.square(self.linear[:1]) / 10])
        shapes -= shapes.mean(axis=1, keepdims=True)
        shapes -= np.linalg.lstsq(self.linear @ self.linear.T, self.linear @ shapes.T, rcond=None)[0].T @ self.linear
        variances, components = np.linalg.eigh(shapes @ shapes.T / shapes.shape[1])
        real = np.flatnonzero(variances > 1e-9)[::-1]
        return np.asarray(components[:, real].T / np.sqrt(variances[real].sum() or 1) @ shapes)

    @cached_property
    def factor(self) -> Array:
        """The inputs that are multiplied with another column's, where the two act together."""
        return np.vstack([self.linear[:MOST_IN_PRODUCTS], self.curve[:2]]).clip(-3, 3)


def basis_of(rows: Rows, column: str, parts: Array) -> Basis:
    """A column's basis. `parts` divides the rows, for a category that is encoded by the target."""
    if rows.levels(column):
        return Basis(_standardised(_levels(rows, column, parts)))
    values = rows.values(column)
    # A spike has an indicator as the gaps have, so the model is as good whether it is a code or an amount.
    apart = [np.isnan(values), *(values == code for code in rows.odd_values(column).codes)]
    indicators = [_standardised(each[None]) for each in apart]
    is_plain = ~np.any(apart, axis=0)
    distinct, counts = np.unique(values[is_plain], return_counts=True)
    if len(distinct) < 2:
        return Basis(np.vstack(indicators))
    ranks = (np.cumsum(counts) - counts / 2) / counts.sum()
    median = distinct[max(int(np.searchsorted(ranks, 0.5, "right")) - 1, 0)]
    values = np.where(is_plain, values, median)
    linear = np.vstack([_clipped(values, distinct), *indicators])
    if len(distinct) == 2:
        return Basis(linear)
    # Half by rows and half by distinct values, so that the tail of a column of mostly zeros still has room.
    positions = (ranks + (np.arange(len(ranks)) + 0.5) / len(ranks)) / 2
    knots = np.linspace(0, len(positions) - 1, min(len(positions), KNOTS)).round().astype(int)
    return Basis(linear, lambda: np.interp(values, distinct[knots], positions[knots]))


def _levels(rows: Rows, column: str, parts: Array) -> Array:
    """A dummy for each level that is not rare, the commonest first, or the mean target where there are many."""
    gap = len(rows.levels(column))
    codes = np.nan_to_num(rows.values(column), nan=gap).astype(int)
    counts = np.bincount(codes)
    if np.count_nonzero(counts) > MOST_DUMMIES:
        return encode_by_target(rows, codes, gap + 1, parts)[1].T
    common = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= FEWEST_OF_LEVEL)]
    if np.count_nonzero(counts) == 2:
        common = common[:1]
    return np.asarray(codes == common[:, None])


def _clipped(values: Array, distinct: Array) -> Array:
    """Standardised, with wild values drawn in: first by the range of the middle 90%, which they cannot stretch."""
    tail = len(distinct) // 20 + (len(distinct) > 4)
    low, high = distinct[tail], distinct[-1 - tail]
    values = values.clip(low - CLIPPED_AT * (high - low), high + CLIPPED_AT * (high - low))
    return _standardised(_standardised((values[None] - low) / (high - low)).clip(-CLIPPED_AT, CLIPPED_AT))


def _standardised(inputs: Array) -> Array:
    """Centred, with a variance of 1 in all. Constant inputs give none."""
    centred = inputs - inputs.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.square(centred).sum() / inputs.shape[1])
    return np.asarray(centred / spread if spread else centred[:0])

"""Each column as a few inputs, in which a flexible model is linear. Arrays are inputs by rows.

The reference models' encoding gives a number one input. Here it also gets curves, scaled to suit their priors.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from featreport import Array, Rows, encode_by_target

# These sizes are conventions, which trade detail for speed.
COSINES = 8
# The points between which a value's position in its column is interpolated.
KNOTS = 128
# A category with more levels is encoded by the target, and a level with fewer rows gets no dummy.
MOST_DUMMIES = 40
FEWEST_OF_LEVEL = 3
# How many of a column's linear inputs enter its pair interactions.
MOST_IN_PRODUCTS = 8
# A number is clipped at this many standard deviations, so that one wild value cannot set its slope.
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
        """The inputs of a smooth curve, or none for a column without `positions`.

        They start as cosines of the position. The k-th is divided by k, so that a ridge penalty on them is the prior of
        a random walk. What `linear` explains of them is removed. The rest is returned as principal components, the
        largest first, with a total variance of 1.
        """
        if self.positions is None:
            return self.linear[:0]
        # The Chebyshev polynomial of degree k turns cos(πu) into cos(kπu).
        cosines = chebvander(np.cos(np.pi * self.positions()), COSINES).T[1:] / np.arange(1.0, COSINES + 1)[:, None]
        # Cosines flatten out at the ends, where a parabola is steepest, so one is added. Its scale is a convention.
        shapes = np.vstack([cosines, np.square(self.linear[:1]) / 10])
        shapes -= shapes.mean(axis=1, keepdims=True)
        shapes -= np.linalg.lstsq(self.linear @ self.linear.T, self.linear @ shapes.T, rcond=None)[0].T @ self.linear
        variances, components = np.linalg.eigh(shapes @ shapes.T / shapes.shape[1])
        nonzero = np.flatnonzero(variances > 1e-9)[::-1]
        return np.asarray(components[:, nonzero].T / np.sqrt(variances[nonzero].sum() or 1) @ shapes)

    @cached_property
    def pair_inputs(self) -> Array:
        """The inputs that are multiplied with another column's in a pair: the first linear ones, and two of the curve.

        They are clipped at 3, by convention, since a product would magnify the extremes of both.
        """
        return np.vstack([self.linear[:MOST_IN_PRODUCTS], self.curve[:2]]).clip(-3, 3)


def basis_of(rows: Rows, column: str, folds: Array) -> Basis:
    """Build a column's basis. `folds` gives each row's fold, for a category that is encoded by the target.

    A number is clipped and standardised. Its gaps and spikes are filled with the median, and each gets an indicator.
    """
    if rows.levels(column):
        return Basis(_standardised(_levels(rows, column, folds)))
    values = rows.values(column)
    # A spike is a frequent value that may be a code, such as −999. It gets an indicator as the gaps do, so the model is
    # as good whether it is a code or an amount.
    special_rows = [np.isnan(values), *(values == code for code in rows.odd_values(column).codes)]
    indicators = [_standardised(each[None]) for each in special_rows]
    is_plain = ~np.any(special_rows, axis=0)
    distinct, counts = np.unique(values[is_plain], return_counts=True)
    if len(distinct) < 2:
        return Basis(np.vstack(indicators))
    ranks = (np.cumsum(counts) - counts / 2) / counts.sum()
    median = distinct[max(int(np.searchsorted(ranks, 0.5, "right")) - 1, 0)]
    values = np.where(is_plain, values, median)
    linear = np.vstack([_clipped(values, distinct), *indicators])
    if len(distinct) == 2:
        return Basis(linear)
    # A value's position is the mean of its rank among the rows and its rank among the distinct values, so that a curve
    # can still bend in the tail of a column of mostly zeros.
    positions = (ranks + (np.arange(len(ranks)) + 0.5) / len(ranks)) / 2
    knots = np.linspace(0, len(positions) - 1, min(len(positions), KNOTS)).round().astype(int)
    return Basis(linear, lambda: np.interp(values, distinct[knots], positions[knots]))


def _levels(rows: Rows, column: str, folds: Array) -> Array:
    """Return a dummy for each level that is not rare, the commonest first. A gap is a level, and two need one dummy.

    With more than MOST_DUMMIES levels, return each row's mean target for its level, taken from the other folds.
    """
    gap = len(rows.levels(column))
    codes = np.nan_to_num(rows.values(column), nan=gap).astype(int)
    counts = np.bincount(codes)
    if np.count_nonzero(counts) > MOST_DUMMIES:
        return encode_by_target(rows, codes, gap + 1, folds)[1].T
    common = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= FEWEST_OF_LEVEL)]
    if np.count_nonzero(counts) == 2:
        common = common[:1]
    return np.asarray(codes == common[:, None])


def _clipped(values: Array, distinct: Array) -> Array:
    """Return a number as one standardised input, with its outliers clipped in two stages.

    An outlier inflates the standard deviation, so the values are first clipped at CLIPPED_AT times the range of the
    middle 90% of the `distinct` values, beyond either end of that range. Then they are clipped at CLIPPED_AT standard
    deviations. With five distinct values or more, the range leaves out at least the smallest and the largest.
    """
    tail = len(distinct) // 20 + (len(distinct) > 4)
    low, high = distinct[tail], distinct[-1 - tail]
    values = values.clip(low - CLIPPED_AT * (high - low), high + CLIPPED_AT * (high - low))
    return _standardised(_standardised((values[None] - low) / (high - low)).clip(-CLIPPED_AT, CLIPPED_AT))


def _standardised(inputs: Array) -> Array:
    """Centre the inputs, and scale them alike so that their variances sum to 1. If all are constant, return none."""
    centred = inputs - inputs.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.square(centred).sum() / inputs.shape[1])
    return np.asarray(centred / spread if spread else centred[:0])

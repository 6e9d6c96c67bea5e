"""Turning columns into the numbers that a reference model takes, learning from its training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

import numpy as np

from ...data.odd_values import WILD_RATIO
from ...data.rows import Array, Rows

# A category with more levels is encoded by the target. A convention: dummies lose nothing, but each costs time.
MOST_DUMMIES = 12
# A level's mean target is pulled towards the overall mean as if by this many more rows. A convention.
PULL_ROWS = 10

# Trees take single precision, and ignore a step under 1e-7. So their inputs start near 0 and span this much.
TREES_SPAN = 2.0**40


@dataclass(frozen=True, eq=False)
class _Numbers:
    """Number columns, as an array of columns by rows: held within `limits`, less `centre`, over `scale`.

    Each of the `spikes` is a column's position and a value that stands apart in it. That value becomes a gap and gets
    an indicator, so the model is as good whether it is a code or an amount. For a model that cannot take a gap, `fill`
    puts the centre in its place, and the `gappy` columns get an indicator too.
    """

    columns: list[str]
    centre: Array
    scale: Array
    limits: tuple[Array, Array]
    spikes: list[tuple[int, float]]
    gappy: Array
    fill: bool

    def __call__(self, values: Array) -> Array:
        """Return the inputs, by input and row: the scaled columns, then the indicators of gaps, then of spikes."""
        low, high = self.limits
        # A wild value is clipped to the training range. Any other may lie up to one width of that range beyond it.
        room = (high - low) * WILD_RATIO / 2
        clipped = np.where((values < low - room) | (values > high + room), values.clip(low, high), values)
        scaled: Array = (clipped.clip(2 * low - high, 2 * high - low) - self.centre) / self.scale
        indicators = [np.isnan(values[self.gappy])]
        for position, spike in self.spikes:
            scaled[position, values[position] == spike] = np.nan
            indicators.append(values[[position]] == spike)
        if self.fill:
            np.nan_to_num(scaled, copy=False)
        return np.concatenate([scaled, *indicators])

    @property
    def owners(self) -> list[str]:
        spiked = (self.columns[position] for position, _ in self.spikes)
        return [*self.columns, *compress(self.columns, self.gappy), *spiked]


@dataclass(frozen=True, eq=False)
class _Category:
    """Looks up each level's inputs. A gap is the last level."""

    table: Array

    def __call__(self, values: Array) -> Array:
        return self.table.T.take(_codes(values, len(self.table)), axis=1)


@dataclass(frozen=True, eq=False)
class Encoding:
    """The inputs that each column becomes. `owners` names each input's column."""

    numbers: _Numbers
    categories: dict[str, _Category]
    owners: tuple[str, ...]
    dtype: type
    _latest: dict[Rows, Array] = field(default_factory=dict, init=False)

    def matrix(self, rows: Rows) -> Array:
        """Rows by inputs, with each input's values side by side in memory. Do not write to it.

        The latest is kept, since the same rows are asked about for one feature after another.
        """
        matrix = self._latest.get(rows)
        if matrix is None:
            inputs = [self.numbers(_stacked(rows, self.numbers.columns))]
            inputs += [encode(rows.values(column)) for column, encode in self.categories.items()]
            matrix = np.concatenate(inputs, dtype=self.dtype).T
            self._latest.clear()
            self._latest[rows] = matrix
        return matrix

    def inputs(self, columns: Sequence[str]) -> Array:
        """The positions of some columns' inputs."""
        return np.array(sorted(place for column in columns for place in self._places.get(column, ())), dtype=np.intp)

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, owner in enumerate(self.owners):
            places.setdefault(owner, []).append(place)
        return places


def fit_encoding(rows: Rows, columns: Sequence[str], part: Array, fill: bool) -> tuple[Encoding, Array]:
    """Learn an encoding, and give the matrix to train on. `fill` is for models that cannot take a gap.

    A category with many levels is encoded by the target, cross-fitted over the parts of `part`.
    """
    levels = {column: len(rows.levels(column)) for column in columns}
    names = [column for column in columns if not levels[column]]
    numbers = _fit_numbers(rows, names, fill)
    categories, inputs, owners = {}, [numbers(_stacked(rows, names))], numbers.owners
    for column in (column for column in columns if levels[column]):
        codes = _codes(rows.values(column), levels[column] + 1)
        categories[column], encoded = _fit_category(rows, codes, levels[column] + 1, part)
        inputs.append(encoded)
        owners += [column] * len(encoded)
    dtype = np.float64 if fill else np.float32
    return Encoding(numbers, categories, tuple(owners), dtype), np.concatenate(inputs, dtype=dtype).T


def _stacked(rows: Rows, columns: Sequence[str]) -> Array:
    return np.array([rows.values(column) for column in columns]).reshape(len(columns), len(rows))


def _fit_numbers(rows: Rows, columns: list[str], fill: bool) -> _Numbers:
    """Learn how to scale the number columns: to a mean of 0 and a spread of 1 with `fill`, or else for trees.

    Spikes are left out, and wild values are clipped, before the range, centre and scale are measured.
    """
    values, spikes = _stacked(rows, columns), []
    gaps = np.isnan(values)
    gappy = np.asarray(gaps.any(axis=1) & ~gaps.all(axis=1) & fill)
    for position, column in enumerate(columns):
        if odd := rows.odd_values(column):
            wild = odd.wild(values[position])
            values[position, wild] = values[position, wild].clip(*odd.limits)
            values[position, odd.coded(values[position])] = np.nan
            spikes += [(position, code) for code in odd.codes]
    low, high = (np.nan_to_num(end.reduce(values, axis=1, keepdims=True)) for end in (np.fmin, np.fmax))
    span = np.where(high > low, high - low, 1)
    if not fill:
        return _Numbers(columns, np.clip(0, low, high), span / TREES_SPAN, (low, high), spikes, gappy, fill)
    known = ~np.isnan(values)
    counts = np.maximum(known.sum(axis=1, keepdims=True), 1)
    # Divided by the span first, since the squares of huge values overflow.
    shares = np.where(known, (values - low) / span, 0)
    mean = shares.sum(axis=1, keepdims=True) / counts
    spread = np.sqrt(np.square((shares - mean) * known).sum(axis=1, keepdims=True) / counts)
    return _Numbers(
        columns, low + mean * span, np.where(spread > 0, spread * span, 1), (low, high), spikes, gappy, fill
    )


def _fit_category(rows: Rows, codes: Array, levels: int, part: Array) -> tuple[_Category, Array]:
    """Learn a category's inputs, and return them for these rows too.

    Few levels get a dummy each, and two share one. Many are encoded by the target.
    """
    seen = np.flatnonzero(np.bincount(codes))
    if len(seen) <= MOST_DUMMIES:
        table = (np.arange(levels)[:, None] == (seen[1:] if len(seen) == 2 else seen)).astype(float)
        return _Category(table), table[codes].T
    table, cross_fitted = encode_by_target(rows, codes, levels, part)
    return _Category(table), cross_fitted.T


def encode_by_target(rows: Rows, codes: Array, levels: int, part: Array) -> tuple[Array, Array]:
    """Target encoding (Micci-Barreca, 2001): each level's mean standardised target, shrunk towards the overall mean.

    It gives the means of each level, for new rows, and of each of these rows. A row's means come from the other parts
    of `part`, or a model would read the row's own target in them.
    """
    targets = rows.target.outcomes(rows.y)[:, rows.target.distinct_outputs]
    spread = targets.std(axis=0)
    targets = (targets - targets.mean(axis=0)) / np.where(spread > 0, spread, 1)
    weights = rows.shares * len(rows)

    def means(counted: Array) -> Array:
        centred = targets - counted @ targets / max(counted.sum(), 1e-12)
        sums = np.array([np.bincount(codes, counted * each, levels) for each in centred.T])
        return np.asarray((sums / (np.bincount(codes, counted, levels) + PULL_ROWS)).T)

    without_each_part = np.array([means(weights * (part != each)) for each in range(part.max() + 1)])
    return means(weights), without_each_part[part, codes]


def _codes(values: Array, levels: int) -> Array:
    return np.where(np.isnan(values), levels - 1, values).astype(np.intp)

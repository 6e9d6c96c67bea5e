"""Turning columns into the numbers that a reference model takes, learning from its training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from ...data.rows import Array, Rows

MOST_DUMMIES = 12
# A level's mean target is pulled towards the overall mean as if by this many more rows.
PULL_ROWS = 10

# Trees take single precision, and ignore a step under 1e-7. So their inputs start near 0 and span this much.
TREES_SPAN = 2.0**40


@dataclass(frozen=True, eq=False)
class _Numbers:
    """Number columns, as lines of one array: held within `limits`, less `centre`, over `scale`.

    With `gappy`, a gap becomes the centre, and those columns get an indicator. So does each of the `spikes`: a line's
    position and a value that stands apart in it. The model is then as good whether that value is a code or an amount.
    """

    columns: list[str]
    centre: Array
    scale: Array
    limits: tuple[Array, Array]
    gappy: Array | None = None
    spikes: tuple[tuple[int, float], ...] = ()

    def __call__(self, values: Array) -> Array:
        scaled: Array = (values.clip(*self.limits) - self.centre) / self.scale
        if self.gappy is None:
            return scaled
        indicators = [np.isnan(values[self.gappy])]
        for line, spike in self.spikes:
            scaled[line, values[line] == spike] = 0
            indicators.append(values[[line]] == spike)
        return np.concatenate([np.nan_to_num(scaled, copy=False), *indicators])

    @property
    def owners(self) -> list[str]:
        gappy = () if self.gappy is None else compress(self.columns, self.gappy)
        return [*self.columns, *gappy, *(self.columns[line] for line, _ in self.spikes)]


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

    def matrix(self, rows: Rows) -> Array:
        """Rows by inputs, with each input's values side by side in memory."""
        inputs = [self.numbers(_lines(rows, self.numbers.columns))]
        inputs += [encode(rows.values(column)) for column, encode in self.categories.items()]
        return np.concatenate(inputs, dtype=self.dtype).T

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

    A category with many levels becomes its levels' mean target. In the training matrix each row's mean comes from the
    other parts of `part`, or the model would read the row's own target in it.
    """
    levels = {column: len(rows.levels(column)) for column in columns}
    names = [column for column in columns if not levels[column]]
    numbers = _fit_numbers(rows, names, fill)
    categories, inputs, owners = {}, [numbers(_lines(rows, names))], numbers.owners
    for column in (column for column in columns if levels[column]):
        codes = _codes(rows.values(column), levels[column] + 1)
        categories[column], encoded = _fit_category(rows, codes, levels[column] + 1, part)
        inputs.append(encoded)
        owners += [column] * len(encoded)
    dtype = np.float64 if fill else np.float32
    return Encoding(numbers, categories, tuple(owners), dtype), np.concatenate(inputs, dtype=dtype).T


def _lines(rows: Rows, columns: Sequence[str]) -> Array:
    return np.array([rows.values(column) for column in columns]).reshape(len(columns), len(rows))


def _fit_numbers(rows: Rows, columns: list[str], fill: bool) -> _Numbers:
    """Wild values are drawn in to the range of the others. Trees can set a spike apart themselves."""
    values, spikes = _lines(rows, columns), []
    gaps = np.isnan(values)
    for line, column in enumerate(columns):
        if odd := rows.odd_values(column):
            wild = odd.wild(values[line])
            values[line, wild] = values[line, wild].clip(*odd.limits)
            if fill:
                values[line, odd.coded(values[line])] = np.nan
                spikes += [(line, code) for code in odd.codes]
    low, high = (np.nan_to_num(end.reduce(values, axis=1, keepdims=True)) for end in (np.fmin, np.fmax))
    span, limits = np.where(high > low, high - low, 1), (2 * low - high, 2 * high - low)
    if not fill:
        return _Numbers(columns, np.clip(0, low, high), span / TREES_SPAN, limits)
    known = ~np.isnan(values)
    counts = np.maximum(known.sum(axis=1, keepdims=True), 1)
    # Divided by the span first, since the squares of huge values overflow.
    shares = np.where(known, (values - low) / span, 0)
    mean = shares.sum(axis=1, keepdims=True) / counts
    spread = np.sqrt(np.square((shares - mean) * known).sum(axis=1, keepdims=True) / counts)
    gappy = np.asarray(gaps.any(axis=1) & ~gaps.all(axis=1))
    return _Numbers(columns, low + mean * span, np.where(spread > 0, spread * span, 1), limits, gappy, tuple(spikes))


def _fit_category(rows: Rows, codes: Array, levels: int, part: Array) -> tuple[_Category, Array]:
    seen = np.flatnonzero(np.bincount(codes))
    if len(seen) <= MOST_DUMMIES:
        table = (np.arange(levels)[:, None] == (seen[1:] if len(seen) == 2 else seen)).astype(float)
        return _Category(table), table[codes].T
    targets = rows.target.outcomes(rows.y)[:, int(rows.classes == 2) :]
    targets = (targets - targets.mean(axis=0)) / np.where(targets.std(axis=0) > 0, targets.std(axis=0), 1)
    weights = rows.shares * len(rows)

    def means(counted: Array) -> Array:
        centred = targets - counted @ targets / max(counted.sum(), 1e-12)
        sums = np.array([np.bincount(codes, counted * each, levels) for each in centred.T])
        return np.asarray((sums / (np.bincount(codes, counted, levels) + PULL_ROWS)).T)

    crossed = np.array([means(weights * (part != each)) for each in range(part.max() + 1)])
    return _Category(means(weights)), crossed[part, codes].T


def _codes(values: Array, levels: int) -> Array:
    return np.where(np.isnan(values), levels - 1, values).astype(np.intp)

"""Turning columns into the numbers that a reference model takes, learning from its training rows alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...data.rows import Array, Rows

MOST_DUMMIES = 12
# A level's mean target is pulled towards the overall mean as if by this many more rows.
PULL_ROWS = 10

Encoder = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class _Ranks:
    """For trees, which ask only for the order. It survives single precision, whatever the unit or the outliers."""

    distinct: Array

    def __call__(self, values: Array) -> Array:
        # Adding 0 times the value keeps a gap, which interpolation on one point would fill.
        return np.asarray(np.interp(values, self.distinct, np.arange(len(self.distinct))) + 0 * values)[None]


@dataclass(frozen=True)
class _Standardised:
    """Held within one training range of either end. A gap becomes the median and an indicator."""

    median: float
    scale: float
    limits: tuple[float, float]
    indicator: bool

    def __call__(self, values: Array) -> Array:
        gaps = np.isnan(values)
        scaled = np.where(gaps, 0, (values.clip(*self.limits) - self.median) / self.scale)
        return np.array([scaled, gaps]) if self.indicator else scaled[None]


@dataclass(frozen=True, eq=False)
class _Category:
    """Looks up each level's inputs. A gap is the last level."""

    table: Array

    def __call__(self, values: Array) -> Array:
        return np.asarray(self.table[_codes(values, len(self.table))].T)


@dataclass(frozen=True, eq=False)
class Encoding:
    """The inputs that each column becomes. `owners` names each input's column."""

    encoders: dict[str, Encoder]
    owners: tuple[str, ...]
    dtype: type

    def matrix(self, rows: Rows) -> Array:
        """Rows by inputs."""
        inputs = [encode(rows.values(column)) for column, encode in self.encoders.items()]
        return np.ascontiguousarray(np.concatenate(inputs, dtype=self.dtype).T)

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
    encoders: dict[str, Encoder] = {}
    inputs = []
    for column in columns:
        values, levels = rows.values(column), len(rows.levels(column))
        if levels:
            encoders[column], encoded = _fit_category(rows, _codes(values, levels + 1), levels + 1, part)
        else:
            encoders[column], encoded = _fit_standardised(values) if fill else _fit_ranks(values)
        inputs.append(encoded)
    owners = tuple(column for column, encoded in zip(columns, inputs, strict=True) for _ in encoded)
    dtype = np.float64 if fill else np.float32
    return Encoding(encoders, owners, dtype), np.concatenate(inputs, dtype=dtype).T


def _fit_ranks(values: Array) -> tuple[Encoder, Array]:
    distinct, ranks = np.unique(values, return_inverse=True)
    known = distinct[~np.isnan(distinct)]
    return _Ranks(known if len(known) else np.zeros(1)), np.where(np.isnan(values), np.nan, ranks)[None]


def _fit_standardised(values: Array) -> tuple[Encoder, Array]:
    known = values[~np.isnan(values)]
    median, low, high = (np.median(known), known.min(), known.max()) if len(known) else (0.0, 0.0, 0.0)
    span = high - low
    # Divided first, since the squares of huge values overflow.
    scale = span * ((known - median) / span).std() if span else 1.0
    encoder = _Standardised(median, scale, (low - span, high + span), 0 < len(known) < len(values))
    return encoder, encoder(values)


def _fit_category(rows: Rows, codes: Array, levels: int, part: Array) -> tuple[Encoder, Array]:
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

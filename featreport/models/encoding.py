"""Turning columns into the numbers that a reference model takes, learning from its training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..data.rows import Array, Rows

MOST_DUMMIES = 12
# A level's mean target is pulled towards the overall mean as if by this many more rows.
PULL_ROWS = 10


@dataclass(frozen=True)
class _Number:
    """Standardised. With `fill`, held within the training range, and a gap becomes the median and an indicator."""

    median: float
    scale: float
    limits: tuple[float, float]
    fill: bool
    indicator: bool

    def __call__(self, values: Array) -> list[Array]:
        if not self.fill:
            return [np.clip((values - self.median) / self.scale, -1e30, 1e30)]
        gaps = np.isnan(values)
        scaled = np.where(gaps, 0, (np.clip(values, *self.limits) - self.median) / self.scale)
        return [scaled, gaps] if self.indicator else [scaled]


@dataclass(frozen=True, eq=False)
class _Category:
    """Looks up each level's inputs. A gap is the last level."""

    table: Array

    def __call__(self, values: Array) -> list[Array]:
        return list(self.table[_codes(values, len(self.table))].T)


@dataclass(frozen=True, eq=False)
class Encoding:
    """The inputs that each column becomes. `owners` names each input's column."""

    encoders: dict[str, _Number | _Category]
    owners: tuple[str, ...]
    dtype: type

    def matrix(self, rows: Rows) -> Array:
        """Rows by inputs."""
        inputs = [values for column, encode in self.encoders.items() for values in encode(rows.values(column))]
        return np.ascontiguousarray(np.array(inputs, dtype=self.dtype).T)

    def inputs(self, columns: Sequence[str]) -> Array:
        """The positions of some columns' inputs."""
        return np.flatnonzero([owner in columns for owner in self.owners])


def fit_encoding(rows: Rows, columns: Sequence[str], part: Array, fill: bool) -> tuple[Encoding, Array]:
    """Learn an encoding, and give the matrix to train on. `fill` is for models that cannot take a gap.

    A category with many levels becomes its levels' mean target. In the training matrix each row's mean comes from the
    other parts of `part`, or the model would read the row's own target in it.
    """
    encoders: dict[str, _Number | _Category] = {}
    inputs: list[Array] = []
    owners: list[str] = []
    for column in columns:
        values, levels = rows.values(column), len(rows.levels(column))
        if levels:
            encoders[column], encoded = _fit_category(rows, _codes(values, levels + 1), levels + 1, part)
        else:
            encoders[column] = _fit_number(values, fill)
            encoded = encoders[column](values)
        inputs += encoded
        owners += [column] * len(encoded)
    dtype = np.float64 if fill else np.float32
    return Encoding(encoders, tuple(owners), dtype), np.array(inputs, dtype=dtype).T


def _fit_number(values: Array, fill: bool) -> _Number:
    known = values[~np.isnan(values)]
    if not len(known):
        return _Number(0.0, 1.0, (0.0, 0.0), fill, False)
    scale = float(known.std()) if np.ptp(known) else 1.0
    return _Number(float(np.median(known)), scale, (known.min(), known.max()), fill, len(known) < len(values))


def _fit_category(rows: Rows, codes: Array, levels: int, part: Array) -> tuple[_Category, list[Array]]:
    seen = np.unique(codes)
    if len(seen) <= MOST_DUMMIES:
        table = (np.arange(levels)[:, None] == (seen[1:] if len(seen) == 2 else seen)).astype(float)
        return _Category(table), list(table[codes].T)
    targets = np.eye(rows.classes)[rows.y][:, int(rows.classes == 2) :] if rows.classes else rows.y[:, None]
    targets = (targets - targets.mean(axis=0)) / np.where(targets.std(axis=0) > 0, targets.std(axis=0), 1)
    weights = rows.shares * len(rows)

    def means(counted: Array) -> Array:
        centred = targets - counted @ targets / max(counted.sum(), 1e-12)
        sums = np.array([np.bincount(codes, counted * each, levels) for each in centred.T])
        return np.asarray((sums / (np.bincount(codes, counted, levels) + PULL_ROWS)).T)

    crossed = np.array([means(weights * (part != each)) for each in range(part.max() + 1)])
    return _Category(means(weights)), list(crossed[part, codes].T)


def _codes(values: Array, levels: int) -> Array:
    return np.where(np.isnan(values), levels - 1, values).astype(np.intp)

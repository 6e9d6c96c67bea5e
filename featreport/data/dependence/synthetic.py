"""Rows that oversampling made up. SMOTE and its kin put each on the straight line between two rows of one class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..digits import last_digit
from ..rows import Array, Rows

FEWEST_ROWS = 20
MOST_COLUMNS = 12
MOST_CLASSES = 10
PROBES = 24
PROBED_AMONG = 1000
# Telling each row of a class apart takes time in proportion to the square of their number.
MOST_TOLD_APART = 6000
# How far rounding can move a row off its line, in units of each column's last digit.
TOLERANCE = 1.5
UNLIKELY = 0.01
# A box around a line holds more directions than the cone within it, by about this factor for each further column.
OVERSTATED = 0.35


@dataclass(frozen=True)
class Synthetic:
    """About how many rows of DATA and of the test table lie between two others."""

    in_data: int
    in_test: int


def find_synthetic(rows: Rows, test: Rows | None, columns: Sequence[str]) -> Synthetic | None:
    """Search the number columns of DATA and the test table together, since a split parts a row from its line's ends."""
    tables = [rows] if test is None else [rows, test]
    numbers = [np.concatenate([each.values(column) for each in tables]) for column in columns]
    classes = np.concatenate([each.y if each.classes else np.zeros(len(each), dtype=np.intp) for each in tables])
    found = find_interpolated(numbers, classes)
    if found is None:
        return None
    made = round(found.share * len(classes))
    if found.which is not None:
        in_test = int(found.which[len(rows) :].sum())
    else:
        alone = test and find_interpolated([each[len(rows) :] for each in numbers], classes[len(rows) :])
        in_test = round(alone.share * (len(classes) - len(rows))) if alone else 0
    return Synthetic(max(made - in_test, 0), in_test)


@dataclass(frozen=True, eq=False)
class Interpolated:
    """About what `share` of the rows are interpolated, and `which`, if they can be told from the real ones."""

    share: float
    which: Array | None


@dataclass(frozen=True, eq=False)
class _Cloud:
    """Rows by columns, in units of each column's spread, with the size of its last digit."""

    points: Array
    digits: Array

    def flanks(self, row: int, among: Array, tries: int) -> tuple[int, int, float] | None:
        """Two rows that a row lies between, one of them among its nearest, and the chance of such a line by luck."""
        offsets = self.points[among] - self.points[row]
        lengths = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        offsets, among, lengths = (each[lengths > 0] for each in (offsets, among, lengths))
        if len(among) < 2:
            return None
        directions = offsets / lengths[:, None]
        near = np.argpartition(lengths, min(tries, len(lengths)) - 1)[:tries]
        opposite = (directions[near] @ directions.T).argmin(axis=1)
        first, second = offsets[near] / self.digits, offsets[opposite] / self.digits
        line = second - first
        way = -(first * line).sum(axis=1) / np.maximum(np.square(line).sum(axis=1), 1e-300)
        misses = np.abs(first + way[:, None] * line).max(axis=1, keepdims=True)
        on_line = (misses[:, 0] <= TOLERANCE) & (way > 0) & (way < 1)
        if not on_line.any():
            return None
        reach = np.sort(np.minimum(np.abs(first), np.abs(second)), axis=1)[:, :-1]
        width = np.maximum(misses, 0.5)
        luck = np.prod(width / np.maximum(reach, width), axis=1) * len(among) * len(near)
        luck *= OVERSTATED ** (reach.shape[1] - 1)
        best = np.argmin(np.where(on_line, luck, np.inf))
        return int(among[near[best]]), int(among[opposite[best]]), float(luck[best])


def find_interpolated(columns: Sequence[Array], classes: Array) -> Interpolated | None:
    """Search number columns, class by class. Pass them in an order that does not depend on the table's."""
    which, made, told = np.zeros(len(classes), dtype=bool), 0.0, True
    counts = np.bincount(classes)
    columns = _finest(columns)
    for code in np.argsort(-counts, kind="stable")[:MOST_CLASSES] if len(columns) > 1 else ():
        members = np.flatnonzero(classes == code)
        box = _box(columns, members)
        chosen = _independent(columns, box)
        if len(chosen) < 2 or (share := _probe(_cloud(chosen, box))) < 0.12:
            continue
        between = _tell_apart(_cloud(chosen, members)) if len(members) <= MOST_TOLD_APART else None
        made += share * len(members) if between is None else between.sum()
        told &= between is not None
        which[members] = False if between is None else between
    return Interpolated(made / len(classes), which if told else None) if made else None


def _finest(columns: Sequence[Array]) -> list[Array]:
    """The columns without gaps that have the most values. Coarse ones line up by nature."""
    heads = np.sort([column[:: len(column) // 500 + 1] for column in columns], axis=-1)
    if not len(columns):
        return []
    distinct = np.where(np.isnan(heads[:, -1]), 0, (heads[:, 1:] != heads[:, :-1]).sum(axis=1))
    return [columns[i] for i in np.argsort(-distinct, kind="stable")[: 2 * MOST_COLUMNS] if distinct[i] >= FEWEST_ROWS]


def _box(columns: Sequence[Array], members: Array) -> Array:
    """A corner of the class that is small enough to probe. A random sample would lose each row's neighbours."""
    turn = 0
    while len(members) > PROBED_AMONG:
        half = max(len(members) // 2, PROBED_AMONG)
        members, turn = members[np.argpartition(columns[turn % len(columns)][members], half)[:half]], turn + 1
    return members


def _independent(columns: Sequence[Array], rows: Array) -> list[Array]:
    """Columns that do not follow from each other, by amount or by rank, since those would put any rows on a line."""
    values = np.column_stack([column[rows] for column in columns])
    varied = [i for i, each in enumerate(values.T) if len(np.unique(each)) >= FEWEST_ROWS and np.isfinite(each).all()]
    if len(varied) < 2:
        return []
    values = values[:, varied]
    left = np.array([np.corrcoef(each.T) for each in (values, values.argsort(axis=0).argsort(axis=0))])
    chosen = []
    for i, column in enumerate(varied):
        if left[:, i, i].min() > 0.05:
            left = left - left[:, :, [i]] * left[:, [i], :] / left[:, [i], [i]][..., None]
            chosen.append(columns[column])
    return chosen[:MOST_COLUMNS]


def _cloud(columns: Sequence[Array], rows: Array) -> _Cloud:
    values = np.nan_to_num(np.column_stack([column[rows] for column in columns]))
    spread = values.std(axis=0)
    return _Cloud(values / spread, np.array([_resolution(each) for each in values.T]) / spread)


def _resolution(values: Array) -> float:
    """The last digit, or the usual step where a few values recur, since any grid is full of lines."""
    distinct = np.unique(values)
    return max(last_digit(values), float(np.median(np.diff(distinct))) if len(distinct) < len(values) / 4 else 0)


def _probe(cloud: _Cloud) -> float:
    """The share of a few rows that lie between two others beyond doubt."""
    rows = np.arange(len(cloud.points))
    probes = np.random.default_rng(0).permutation(rows)[:PROBES]
    found = [cloud.flanks(row, rows, PROBES) for row in probes]
    return sum(each is not None and each[2] < UNLIKELY for each in found) / len(probes)


def _tell_apart(cloud: _Cloud) -> Array | None:
    """Which rows lie between two others. None if rounding is too coarse to tell, or if real rows are missing."""
    rows = np.arange(len(cloud.points))
    between = np.array([cloud.flanks(row, rows, 12) is not None for row in range(len(rows))])
    # Among the rows that are left, a line's ends are near enough to be found.
    lines = {row: found for row in range(len(rows)) if (found := cloud.flanks(row, rows[~between], 48))}
    between[list(lines)] = True
    if sum(each[2] < UNLIKELY for each in lines.values()) <= 0.7 * len(lines):
        return None
    # A real row ends several lines. Where it is missing, the last made-up row on each of them ends only that one.
    ends = np.unique(np.unique([sorted(each[:2]) for each in lines.values()], axis=0), return_counts=True)[1]
    return None if np.mean(ends == 1) > 0.25 and ends[ends > 1].sum() >= 4 * (ends > 1).sum() > 0 else between

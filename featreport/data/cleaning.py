"""What is mended before any method sees the table. The user's own model still gets its cells as they were."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..prose import count
from ..reading import Reading, TypedTable
from ..reading.table import fold
from ..settings import Settings
from .dependence.synthetic import find_interpolated
from .odd_values import OddValues, find_odd_values
from .preparing import usable_rows
from .roles import Roles
from .rows import Array
from .task import MOST_CLASSES, stray_labels

# From this many digits either way, squares leave single precision, and from LONGEST_TARGET their squares leave double.
MOST_DIGITS = 19
LONGEST_TARGET = 70


@dataclass(frozen=True)
class Oddity:
    """So many `rows` of a column hold the sentinel `codes`, or else wild values. A cleared column is not `mended`."""

    column: str
    rows: int
    mended: bool
    codes: tuple[float, ...] = ()


@dataclass(frozen=True)
class Synthetic:
    """How many rows of DATA and of the test table lie between two others. Unless `removed`, these are estimates."""

    in_data: int
    in_test: int
    removed: bool


@dataclass(frozen=True)
class Repairs:
    """What cleaning found."""

    sentinels: tuple[Oddity, ...] = ()
    outliers: tuple[Oddity, ...] = ()
    synthetic: Synthetic | None = None


@dataclass
class _Pool:
    """DATA and the test table as one, so that both are mended alike. `kept` says which rows are still in use."""

    tables: Sequence[TypedTable]
    kept: Array
    cleared: Collection[str]
    readings: list[Reading]
    changed: dict[str, Array] = field(default_factory=dict)
    sentinels: list[Oddity] = field(default_factory=list)
    outliers: list[Oddity] = field(default_factory=list)

    def values(self, column: str) -> Array:
        if column in self.changed:
            return self.changed[column]
        parts = [each.tidy[column].to_numpy() for each in self.tables]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def in_use(self, values: Array) -> Array:
        return values if self.kept.all() else values[self.kept]

    def apart(self, values: Array) -> list[Array]:
        return np.split(values, [len(self.tables[0].tidy)])[: len(self.tables)]

    def leave_out(self, column: str | None, which: Array, why: str) -> None:
        if rows := int((which & self.kept).sum()):
            self.readings.append(Reading(column, f"Left out: {count(rows, 'row')} {why}."))
            self.kept = self.kept & ~which

    def note(self, column: str, coded: Array, wild: Array, odd: OddValues) -> bool:
        """Record a column's odd values, and say whether to mend them."""
        mended = fold(column) not in self.cleared
        for found, which, codes in ((self.sentinels, coded, odd.codes), (self.outliers, wild, ())):
            if rows := int((which & self.kept).sum()):
                found.append(Oddity(column, rows, mended, codes))
        return mended


def clean(
    tables: Sequence[TypedTable], roles: Roles, settings: Settings, readings: list[Reading]
) -> tuple[list[TypedTable], list[Array], Repairs]:
    """DATA and any test table with their tidy columns mended, the rows of each to use, and what was found."""
    usable = [usable_rows(each, roles, where, readings) for each, where in zip(tables, ("DATA", "test"), strict=False)]
    pool = _Pool(tables, np.concatenate(usable), {fold(name) for name in settings.cleared}, readings)
    kinds = tables[0].kinds
    classes = _clean_target(pool, roles, settings)
    offered = sorted(name for name in roles.offered if kinds[name] != "category")
    numbers = [_clean_feature(pool, name) for name in offered]
    numbers = [values for name, values in zip(offered, numbers, strict=True) if kinds[name] == "number"]
    synthetic = None if fold(roles.target) in pool.cleared else _leave_out_synthetic(pool, numbers, classes)
    kept, mended = pool.apart(pool.kept), []
    for place, table in enumerate(tables):
        tidy = table.tidy.copy(deep=False)
        for column, values in pool.changed.items():
            tidy[column] = pool.apart(values)[place]
        mended.append(replace(table, tidy=tidy))
    return mended, kept, Repairs(tuple(pool.sentinels), tuple(pool.outliers), synthetic)


def _clean_target(pool: _Pool, roles: Roles, settings: Settings) -> Array:
    """Leave out the rows whose target is not to be believed, and give each row's class, or 0 for an amount."""
    name, kind = roles.target, pool.tables[0].kinds[roles.target]
    column = pd.concat([each.tidy[name] for each in pool.tables])
    if kind == "category" or settings.task == "classification" or column[:: len(column) // 5000 + 1].nunique() <= 2:
        codes, labels = pd.factorize(column)
        may_stray = kind == "category" or settings.task == "classification"
        if may_stray and len(labels) <= MOST_CLASSES and fold(name) not in pool.cleared:
            counts = dict(zip(labels, np.bincount(codes[pool.kept], minlength=len(labels)).tolist(), strict=True))
            for why, strays in stray_labels(counts).items():
                pool.leave_out(name, column.isin(strays).to_numpy(), why)
        return np.asarray(codes)
    values = pool.values(name)
    odd = find_odd_values(pool.in_use(values), is_target=True)
    coded, wild = odd.coded(values), odd.wild(values)
    if roles.exposure is not None and wild.any():  # A large count over a large exposure is an ordinary rate.
        rates = values / np.where(pool.kept, pool.values(roles.exposure), 1)
        wild &= find_odd_values(rates[pool.kept & ~coded], is_target=True).wild(rates)
    if odd and pool.note(name, coded, wild, odd):
        pool.leave_out(name, coded, "whose target is a code for “unknown”")
        pool.leave_out(name, wild, "with a wild target")
    if settings.model is None:
        _rescale(pool, name, values)
    elif abs(_power(pool.in_use(values))) >= LONGEST_TARGET:  # The model's predictions fix the unit.
        raise InputError(f"The target {name!r} is too large or too small to square. Give it in another unit.")
    return np.zeros(len(values), dtype=np.intp)


def _clean_feature(pool: _Pool, name: str) -> Array:
    values = pool.values(name)
    odd = find_odd_values(pool.in_use(values), name=name)
    if odd and pool.note(name, coded := odd.coded(values), wild := odd.wild(values), odd):
        values = pool.changed[name] = np.where(coded, np.nan, np.clip(values, *odd.limits or (None, np.inf)))
        notes = {"Read as gaps: {} with a code for “unknown”.": coded, "Drawn in to the others' range: {}.": wild}
        for note, which in notes.items():
            if cells := int((which & pool.kept).sum()):
                pool.readings.append(Reading(name, note.format(count(cells, "cell"))))
    return _rescale(pool, name, values)


def _rescale(pool: _Pool, name: str, values: Array) -> Array:
    if abs(power := _power(pool.in_use(values))) < MOST_DIGITS:
        return values
    pool.readings.append(Reading(name, f"Given in units of 1e{power} throughout this report."))
    # Rounded, or the smallest values would be too close together to divide by their difference.
    pool.changed[name] = (np.where(pool.kept, values, np.nan) / 10.0**power).round(200)
    return pool.changed[name]


def _power(values: Array) -> int:
    largest = max(np.fmax.reduce(values), -np.fmin.reduce(values))
    return int(np.log10(largest)) if largest > 0 else 0


def _leave_out_synthetic(pool: _Pool, numbers: list[Array], classes: Array) -> Synthetic | None:
    def search(rows: Array) -> tuple[int, Array | None]:
        found = find_interpolated(numbers if rows.all() else [each[rows] for each in numbers], classes[rows])
        return (round(found.share * rows.sum()), found.which) if found else (0, None)

    made, which = search(pool.kept)
    if not made:
        return None
    in_test = np.arange(len(classes)) >= len(pool.tables[0].tidy)
    if which is None:
        tested = search(pool.kept & in_test)[0] if in_test.any() else 0
        return Synthetic(max(made - tested, 0), tested, removed=False)
    between = np.zeros(len(classes), dtype=bool)
    between[pool.kept] = which
    pool.leave_out(None, between, "lying between two others, as oversampling makes them")
    return Synthetic(int((between & ~in_test).sum()), int((between & in_test).sum()), removed=True)

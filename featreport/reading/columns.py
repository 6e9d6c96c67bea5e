"""Decide what kind of feature a column is, and type the same column of the test table alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ..errors import InputError
from ..prose import count
from ..record.record import Kind
from .dates import DateSpellings, clock_hours, compact_days
from .levels import is_truth, read_levels
from .numbers import NumberSpellings
from .values import FEW_VALUES, Floats, Values, matches, to_floats
from .words import LARGEST_EXACT

Role = Literal["value", "code", "key"]
Form = Literal["empty", "number", "clock", "date", "truth", "numbered", "padded", "text"]
_KINDS: dict[Form, Kind] = {"empty": "number", "number": "number", "clock": "number", "date": "date"}


@dataclass(frozen=True)
class Notation:
    """How numbers and dates are written, as far as that is known."""

    decimal: str | None = None
    day_first: bool | None = None
    last_year: int | None = None

    def otherwise(self, other: "Notation") -> "Notation":
        day_first = other.day_first if self.day_first is None else self.day_first
        return Notation(self.decimal or other.decimal, day_first, self.last_year or other.last_year)


@dataclass(frozen=True)
class TypedColumn:
    """A typed column and the decisions that made it.

    The levels of a `numbered` category are numbers, and those of a `padded` one are digits with leading zeros.
    `own` is what a model trained on a text file would expect, where that is not the cells as they are.
    """

    form: Form
    tidy: Any
    own: Any = None
    notes: list[str] = field(default_factory=list)
    notation: Notation = Notation()
    unit: str = ""

    @property
    def kind(self) -> Kind:
        return _KINDS.get(self.form, "category")


@dataclass(frozen=True)
class ColumnParser:
    """Types the columns of one table. The `given` notation overrules a column, and the `likely` one breaks ties."""

    row_word: str
    given: Notation
    likely: Notation

    def parse(self, name: str, cells: pd.Series, role: Role) -> TypedColumn:
        if role == "value" and (stored := _stored(name, cells)):
            return _compact_dates(stored, FEW_VALUES)
        values = Values.of(name, cells, self.row_word)
        if not len(values.texts):
            return TypedColumn("empty", np.full(len(cells), np.nan), np.full(len(cells), np.nan))
        if is_truth(values):
            return _category(values, "truth", role)
        if role != "value" or isinstance(cells.dtype, pd.CategoricalDtype):
            return _category(values, "numbered" if _are_numbered(values) else "text", role)
        return self._spelled(values)

    def parse_like(self, name: str, cells: pd.Series, role: Role, model: TypedColumn) -> TypedColumn:
        """Type a column of the test table as DATA's column was."""
        if model.form == "empty":
            return TypedColumn("empty", np.full(len(cells), np.nan))
        if model.kind == "category":
            values = Values.of(name, cells, self.row_word)
            if model.form == "truth" and not (is_truth(values) or values.gap_words.all()):
                raise InputError(f"Column {name!r} holds more than true and false, unlike DATA's. Write both alike.")
            return _category(values, model.form, role, list(model.tidy.categories))
        column = _stored(name, cells)
        if column is None:
            values = Values.of(name, cells, self.row_word)
            column = replace(self, likely=self.likely.otherwise(model.notation))._spelled_like(values, model.form)
        if model.form == "date":
            column = _compact_dates(column, 1)
        if np.isnan(column.tidy).all():
            return replace(column, form=model.form)
        if column.kind != model.kind:
            raise InputError(f"Column {name!r} holds {column.kind}s, but DATA's holds {model.kind}s. Write both alike.")
        # Without its sign, a percentage may be a fraction. Any other unit that only one table spells out is harmless.
        units = {column.unit, model.unit}
        if len(units) > 1 and ("%" in units or "" not in units) and np.nanmax(np.abs(column.tidy)) > 0:
            here, there = (repr(each.unit) if each.unit else "no unit" for each in (column, model))
            raise InputError(f"Column {name!r} is written with {here}, but DATA's with {there}. Write both alike.")
        return column

    def _spelled(self, values: Values) -> TypedColumn:
        if not values.mostly(matches(values.plain, r"\d")):
            return _category(values, "text", "value")
        numbers = NumberSpellings(values)
        if numbers.are_amounts():
            return _compact_dates(self._numbers(numbers), FEW_VALUES)
        if (dates := DateSpellings(values)).are_dates():
            return self._dates(dates)
        hours = clock_hours(values)
        if np.isfinite(hours).sum() > FEW_VALUES and values.mostly(np.isfinite(hours)):
            return _clock(values, hours)
        if numbers.are_codes():
            column = _category(values, "padded" if (numbers.shaped | values.gap_words).all() else "text", "value")
            return replace(column, notes=["Read as codes, because of its leading zeros.", *column.notes])
        column = _category(values, "text", "value")
        if not numbers.unit and values.mostly(numbers.shaped):
            column.notes.insert(0, "Read as categories, because not every value is a plain number.")
        return column

    def _spelled_like(self, values: Values, form: Form) -> TypedColumn:
        if values.gap_words.all():
            nothing = np.full(len(values.codes), np.nan)
            return TypedColumn(form, nothing, nothing, values.leave_as_gaps(values.gap_words, "value"))
        if form == "number" or (form == "date" and values.mostly(matches(values.plain, r"^\d{8}$"))):
            column = self._numbers(NumberSpellings(values))
        elif form == "date":
            column = self._dates(DateSpellings(values, self.likely.last_year))
        else:
            column = _clock(values, clock_hours(values))
        if np.isnan(column.tidy).all():
            raise InputError(f"{values.quote(~values.gap_words)}, but DATA's column holds {column.kind}s.")
        return column

    def _numbers(self, spellings: NumberSpellings) -> TypedColumn:
        values = spellings.values
        read = spellings.read(self.given.decimal, self.likely.decimal)
        numbers = values.spread(read.numbers)
        column = _finite(numbers, read.notes)
        return replace(column, own=_exact(values, numbers), notation=Notation(decimal=read.decimal), unit=read.unit)

    def _dates(self, spellings: DateSpellings) -> TypedColumn:
        read = spellings.read(self.given.day_first, self.likely.day_first)
        return TypedColumn(
            "date", spellings.values.spread(read.days), None, read.notes, Notation(None, read.day_first, read.last_year)
        )


def narrow(numbers: Floats) -> Any:
    """Whole numbers without gaps as integers, and any others as they are."""
    for part in (numbers[:100], numbers):
        if not ((part == np.trunc(part)) & (np.abs(part) < LARGEST_EXACT)).all():
            return numbers
    return numbers.astype(np.int64)


def _stored(name: str, cells: pd.Series) -> TypedColumn | None:
    """A column whose type the source already knows to be a number, a date or a duration."""
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.start_time
    kind = cells.dtype.kind
    if kind in "iuf":
        return _finite(cells.to_numpy(np.float64, na_value=np.nan), [])
    if kind == "M":
        moments = pd.DatetimeIndex(cells)
        moments = moments.tz_convert(None) if moments.tz else moments
        return TypedColumn("date", (moments.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D"))
    if kind == "m" or (kind == "O" and pd.api.types.infer_dtype(cells) == "timedelta"):
        days = pd.TimedeltaIndex(cells).to_numpy() / np.timedelta64(1, "D")
        return TypedColumn("number", days, notes=["Durations are read as days."])
    if kind == "c":
        raise InputError(f"Column {name!r} holds complex numbers. Split it in two, or name it with --drop.")
    return None


def _finite(numbers: Floats, notes: list[str]) -> TypedColumn:
    infinite = np.isinf(numbers)
    if infinite.any():
        notes = [*notes, f"Read as gaps: {count(int(infinite.sum()), 'infinite value')}."]
        numbers = np.where(infinite, np.nan, numbers)
    empty = not len(numbers) or (np.isnan(numbers[0]) and np.isnan(numbers).all())
    return TypedColumn("empty" if empty else "number", numbers, notes=notes)


def _compact_dates(column: TypedColumn, fewest: int) -> TypedColumn:
    """Numbers such as 20240131 as dates, if every one is a date and `fewest` of them differ."""
    days = compact_days(column.tidy) if column.form == "number" else None
    if days is None or pd.Series(days).nunique() < fewest:
        return column
    return replace(column, form="date", tidy=days, notes=[*column.notes, "Read as dates written YYYYMMDD."])


def _clock(values: Values, hours: Floats) -> TypedColumn:
    notes = ["Times are read as hours, with minutes after the first colon."]
    return TypedColumn("clock", values.spread(hours), notes=notes + values.leave_as_gaps(np.isnan(hours), "time"))


def _are_numbered(values: Values) -> bool:
    numbers = matches(values.texts, r"^-?(0|[1-9]\d*)([.,]\d+)?$") | ~np.isnan(values.stored)
    return bool(numbers.any() and (numbers | values.gap_words).all())


def _category(values: Values, form: Form, role: Role, known: Sequence[str] = ()) -> TypedColumn:
    tidy, notes = read_levels(values, words_are_gaps=form != "text", exact=role == "key", known=known)
    own: Any = None
    if form == "truth" and is_truth(values):
        truths = values.spread(np.where(values.gap_words, np.nan, matches(values.texts, "(?i)true")))
        own = np.where(np.isnan(truths), truths, (truths == 1).astype(object)) if tidy.isna().any() else truths == 1
    elif form == "numbered" and _are_numbered(values):
        numbers = to_floats(pc.replace_substring(values.texts, ",", "."), ~values.gap_words)
        own = _exact(values, values.spread(numbers))
    return TypedColumn(form, tidy, own, notes)


def _exact(values: Values, numbers: Floats) -> Any:
    """The numbers for the user's model, without rounding whole ones that are too long for a float."""
    if (np.abs(numbers) >= LARGEST_EXACT).any() and not np.isnan(numbers).any():
        whole = pd.to_numeric(pd.Series(values.texts.to_pylist()), errors="coerce").to_numpy()
        if whole.dtype.kind in "iu":
            return whole[values.codes]
    return narrow(numbers)

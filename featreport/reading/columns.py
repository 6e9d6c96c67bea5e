"""Decide what kind of feature a column is, and type the same column of the test table alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ..errors import InputError
from .dates import DateSpellings, clock_hours, compact_days, read_clock
from .levels import is_truth, read_levels, true_or_false
from .numbers import NumberSpellings, finite_numbers, for_the_model
from .typed_column import Form, Notation, Reading, TypedColumn
from .values import FEW_VALUES, Values, matches, to_floats

# What the settings say of a column. A `code` is a category, and a `key` is one whose spellings are never merged.
# An `amount` is a number or a date, and every cell that does not read as one is a gap.
Role = Literal["code", "key", "amount"]


@dataclass(frozen=True)
class ColumnParser:
    """Types the columns of one table. The `given` notation overrules a column, and the `likely` one breaks ties."""

    row_word: str
    roles: Mapping[str, Role]
    given: Notation
    likely: Notation

    def parse(self, name: str, cells: pd.Series) -> TypedColumn:
        """Type a column of DATA."""
        role = self.roles.get(name)
        is_code = role in ("code", "key") or (role is None and isinstance(cells.dtype, pd.CategoricalDtype))
        if not is_code and (stored := _stored(name, cells)):
            return _as_compact_dates(name, stored, FEW_VALUES)
        values = Values.of(name, cells, self.row_word)
        if not len(values.texts):
            return _empty(len(cells))
        if is_truth(values):
            return self._category(values, "truth")
        if is_code:
            return self._category(values, "numbered" if _are_numbered(values) else "text")
        if role is None and not values.mostly(values.have_digits):
            return self._category(values, "text")
        return self._written_with_digits(values)

    def parse_like(self, name: str, cells: pd.Series, training: TypedColumn) -> TypedColumn:
        """Type a column of the test table as DATA's column, `training`, was."""
        if training.form == "empty":
            return replace(_empty(len(cells)), own=None)
        if training.kind == "category":
            values = Values.of(name, cells, self.row_word)
            if training.form == "truth" and not (values.mostly(true_or_false(values)) or values.gap_words.all()):
                raise InputError(f"Column {name!r} holds more than true and false, unlike DATA's. Write both alike.")
            return self._category(values, training.form, list(training.tidy.categories))
        column = _stored(name, cells) or self._written_like(Values.of(name, cells, self.row_word), training)
        if training.form == "date":
            column = _as_compact_dates(name, column, 1)
        if np.isnan(column.tidy).all():
            return replace(column, form=training.form)
        _refuse_unlike(name, column, training)
        return column

    def _written_with_digits(self, values: Values) -> TypedColumn:
        """Text of which most cells have a digit: numbers, dates or times if all are written alike, and else codes."""
        numbers = NumberSpellings(values)
        is_amount = self.roles.get(values.name) == "amount"
        column = self._amounts(numbers, is_amount)
        if column is None:
            return self._codes(numbers)
        if column.odd_cells is None or is_amount:
            return replace(column, fault="")
        note = Reading(values.name, f"Read as categories, because of {column.odd_cells}.", odd_cells=column.odd_cells)
        category = self._category(values, "text")
        return replace(category, notes=[note, *category.notes], fault=column.fault)

    def _amounts(self, numbers: NumberSpellings, is_amount: bool) -> TypedColumn | None:
        values = numbers.values
        if not numbers.are_amounts():
            dates = DateSpellings(values)
            if dates.are_dates():
                return dates.read(self.given.day_first, self.likely.day_first)
            is_time = np.isfinite(clock_hours(values))
            if is_time.sum() > FEW_VALUES and values.mostly(is_time):
                return read_clock(values)
            if not is_amount:
                return None
        return _as_compact_dates(values.name, numbers.read(self.given.decimal, self.likely.decimal), FEW_VALUES)

    def _codes(self, numbers: NumberSpellings) -> TypedColumn:
        values = numbers.values
        is_padded = numbers.are_codes()
        column = self._category(values, "padded" if is_padded and (numbers.shaped | values.gap_words).all() else "text")
        if is_padded:
            column.notes.insert(0, Reading(values.name, "Read as codes, because of its leading zeros."))
        elif not numbers.unit and values.mostly(numbers.shaped):
            note = "Read as categories, because not every value is a plain number."
            column.notes.insert(0, Reading(values.name, note))
        return column

    def _written_like(self, values: Values, training: TypedColumn) -> TypedColumn:
        """DATA alone decides a column's kind, so a few odd cells in the test rows are gaps, as words are."""
        if values.gap_words.all():
            return replace(_empty(len(values.codes)), notes=values.notes_on_words(values.gap_words))
        likely = self.likely.otherwise(training.notation)
        if training.form == "clock":
            column = read_clock(values)
        elif training.form == "date" and not values.mostly(matches(values.plain, r"^\d{8}$")):
            column = DateSpellings(values, likely.last_year).read(self.given.day_first, likely.day_first)
        else:
            column = NumberSpellings(values).read(self.given.decimal, likely.decimal)
        if self.roles.get(values.name) == "amount":
            return replace(column, fault="")
        if odd := column.odd_cells:
            if not odd.are_few:
                raise InputError(f"{column.fault} Write the column as DATA's is written.")
            column.notes.append(Reading(values.name, f"Read as gaps: {odd}.", made_gaps=True))
        if np.isnan(column.tidy).all():
            raise InputError(f"{values.quote(~values.gap_words)}, but DATA's column holds {training.kind}s.")
        return column

    def _category(self, values: Values, form: Form, known: Sequence[str] = ()) -> TypedColumn:
        is_key = self.roles.get(values.name) == "key"
        tidy, notes = read_levels(values, words_are_gaps=form != "text", exact=is_key, known=known)
        own = None
        if form == "truth" and is_truth(values):
            own = np.asarray(tidy == "True")
            if tidy.isna().any():
                own = np.where(tidy.isna(), np.nan, own.astype(object))
        elif form == "numbered" and _are_numbered(values):
            numbers = to_floats(pc.replace_substring(values.texts, ",", "."), ~values.gap_words)
            own = for_the_model(values, values.spread(numbers))
        return TypedColumn(form, tidy, own, notes)


def _empty(rows: int) -> TypedColumn:
    return TypedColumn("empty", np.full(rows, np.nan), np.full(rows, np.nan))


def _stored(name: str, cells: pd.Series) -> TypedColumn | None:
    """A column whose type the source already knows to be a number, a date or a duration."""
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.start_time
    kind = cells.dtype.kind
    if kind in "iuf":
        return finite_numbers(name, cells.to_numpy(np.float64, na_value=np.nan))
    if kind == "M":
        moments = pd.DatetimeIndex(cells)
        if moments.tz:
            moments = moments.tz_convert(None)
        return TypedColumn("date", (moments.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D"))
    if kind == "m" or (kind == "O" and pd.api.types.infer_dtype(cells) == "timedelta"):
        days = pd.TimedeltaIndex(cells).to_numpy() / np.timedelta64(1, "D")
        return TypedColumn("number", days, notes=[Reading(name, "Durations are read as days.")])
    return None


def _as_compact_dates(name: str, column: TypedColumn, fewest: int) -> TypedColumn:
    """Numbers such as 20240131 as dates, if every one is a date and `fewest` of them differ."""
    days = compact_days(column.tidy) if column.form == "number" else None
    if days is None or pd.Series(days).nunique() < fewest:
        return column
    note = Reading(name, "Read as dates written YYYYMMDD.")
    return replace(column, form="date", tidy=days, notes=[*column.notes, note])


def _are_numbered(values: Values) -> bool:
    numbers = matches(values.texts, r"^-?(0|[1-9]\d*)([.,]\d+)?$") | ~np.isnan(values.stored)
    return bool(numbers.any() and (numbers | values.gap_words).all())


def _refuse_unlike(name: str, test: TypedColumn, training: TypedColumn) -> None:
    if test.kind != training.kind:
        raise InputError(f"Column {name!r} holds {test.kind}s, but DATA's holds {training.kind}s. Write both alike.")
    # Without its sign, a percentage may be a fraction. Any other unit that only one table spells out is harmless.
    units = {test.unit, training.unit}
    if len(units) > 1 and ("%" in units or "" not in units) and np.nanmax(np.abs(test.tidy)) > 0:
        here, there = (repr(each.unit) if each.unit else "no unit" for each in (test, training))
        raise InputError(f"Column {name!r} is written with {here}, but DATA's with {there}. Write both alike.")

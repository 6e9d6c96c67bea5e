"""The setting `missing`: the values that a user says mean "unknown" become gaps.

A column is then typed as if those cells had been empty, so codes with a letter in a few rows become numbers. The
table's `own` keeps every cell as it was given, for the user's model.
"""

import operator
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..prose import count, listing
from ..settings import Settings
from .columns import Role
from .table import TypedTable, find_column, fold
from .typed_column import Reading, TypedColumn
from .values import Floats, Mask
from .words import is_figure, spell, trim

# Stands for every cell that does not read as a number or a date, so that a report can advise it without printing one.
NON_NUMERIC = "non-numeric"
SECONDS_IN_A_DAY = 86_400
COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
BOUND = re.compile(r"\s*([<>]=?)(.*)")


def declare_missing(tables: Sequence[TypedTable], settings: Settings) -> list[TypedTable]:
    """DATA and any test table with those gaps, and with a note on each column that the setting names."""
    declared: dict[str, list[str]] = {}
    for typed, values in settings.missing.items():
        declared.setdefault(find_column(typed, tables[0].names), []).extend(map(spell, values))
    for name, texts in declared.items():
        # The setting has nothing to do in a column that was dropped, or in one that the test table may lack.
        if texts and name in tables[0].columns and all(name in table.names for table in tables):
            columns = _declared_columns(tables, name, texts)
            tables = [table.with_column(name, column) for table, column in zip(tables, columns, strict=True)]
    return list(tables)


def without_values(name: str, column: TypedColumn, values: Sequence[str]) -> TypedColumn:
    """The column with gaps where it holds one of these values, or lies beyond one of these bounds."""
    if column.kind != "category":
        matching = _matching_numbers(column.tidy, values, is_date=column.kind == "date", name=name)
        return replace(column, tidy=np.where(matching, np.nan, column.tidy))
    levels = column.tidy.categories
    numbers = np.array([_as_number(level) for level in levels])
    matching = _matching_texts(levels, values) | _matching_numbers(numbers, values, is_date=False)
    if NON_NUMERIC in values:
        matching |= np.array([not is_figure(level) for level in levels], dtype=bool)
    return replace(column, tidy=column.tidy.remove_categories(levels[matching]))


def _declared_columns(tables: Sequence[TypedTable], name: str, values: Sequence[str]) -> list[TypedColumn]:
    """One column of DATA and of any test table."""
    columns = [table.columns[name] for table in tables]
    named = [_rows_written_as(table, name, values) for table in tables]
    if name not in tables[0].parser.roles:
        columns = _typed_again(tables, name, named, NON_NUMERIC in values)
    declared = []
    for table, column, rows in zip(tables, columns, named, strict=True):
        column = without_values(name, column, values)
        new_gaps = pd.isna(column.tidy) & ~pd.isna(table.columns[name].tidy)
        quoted = listing((f"“{value}”" for value in values), word="or")
        note = Reading(
            name, f"Unknown, as --missing says: {count(int((rows | new_gaps).sum()), 'cell')} with {quoted}."
        )
        declared.append(replace(column, notes=[*column.notes, note]))
    return declared


def _rows_written_as(table: TypedTable, name: str, values: Sequence[str]) -> Mask:
    """The rows whose cell is one of these values as the source spells it, such as 31/12/9999 or 136A."""
    column = table.columns[name]
    # A level stands for all its spellings.
    cells = pd.Series(column.tidy) if column.kind == "category" else table.cells.column(name)
    if cells.dtype.kind in "mM":
        return np.zeros(len(cells), dtype=bool)
    if cells.dtype.kind in "iuf":
        return np.isin(cells.to_numpy(float, na_value=np.nan), [_as_number(value) for value in values])
    codes, distinct = pd.factorize(cells)
    matching = _matching_texts([trim(spell(cell)) for cell in distinct], values)
    return np.append(matching, False)[codes]


def _typed_again(tables: Sequence[TypedTable], name: str, named: list[Mask], is_amount: bool) -> list[TypedColumn]:
    """The column of each table, typed without the `named` rows. One that stays a category keeps its levels."""
    roles: dict[str, Role] = {name: "amount"} if is_amount else {}
    columns: list[TypedColumn] = []
    for table, rows in zip(tables, named, strict=True):
        cells = table.cells.column(name).mask(rows)
        # The named cells may have been the only ones to show the order of day and month.
        likely = table.columns[name].notation.otherwise(table.parser.likely)
        parser = replace(table.parser, likely=likely, roles=roles)
        column = parser.parse_like(name, cells, columns[0]) if columns else parser.parse(name, cells)
        if column.kind == "category":
            return [replace(table.columns[name], fault=column.fault) for table in tables]
        columns.append(column)
    return columns


def _matching_texts(texts: Any, values: Sequence[str]) -> Mask:
    """Which texts are among the values. A value that no text spells exactly matches in any letter case."""
    exact = set(values).intersection(texts)
    loose = {fold(value) for value in values if value not in exact}
    return np.array([text in exact or fold(text) in loose for text in texts], dtype=bool)


def _matching_numbers(numbers: Floats, values: Sequence[str], is_date: bool, name: str | None = None) -> Mask:
    """With the column's `name`, a bound that cannot be read is refused. In a category it may be a level, as >50K is."""
    read = _as_number
    if is_date:
        numbers, read = np.round(numbers * SECONDS_IN_A_DAY), _as_seconds
    elif np.array_equal(_in_single_precision(numbers), numbers, equal_nan=True):
        read = _as_single  # Such a source stores 99.9 as 99.90000153.
    matching = np.zeros(len(numbers), dtype=bool)
    for value in values:
        if bound := BOUND.fullmatch(value):
            limit = read(bound[2])
            if name is not None and np.isnan(limit):
                example = ">2030-01-01" if is_date else ">1000"
                raise InputError(f"For {name!r}, --missing has the bound {value!r}. Write one as {example!r}.")
            matching |= COMPARISONS[bound[1]](numbers, limit)
        else:
            matching |= numbers == read(value)
    return matching


def _as_number(text: str) -> float:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        return np.nan


def _as_single(text: str) -> float:
    return float(_in_single_precision(_as_number(text)))


def _in_single_precision(numbers: Any) -> Any:
    with np.errstate(over="ignore"):
        return np.float32(numbers)


def _as_seconds(text: str) -> float:
    """Seconds since 1970 of a date written YYYY-MM-DD, with or without a time. NumPy would take 9999 for a year."""
    try:
        return float(np.datetime64(text.strip(), "s").astype(np.int64)) if "-" in text[1:] else np.nan
    except ValueError:
        return np.nan

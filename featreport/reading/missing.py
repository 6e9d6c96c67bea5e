"""The setting `missing`: the values that a user says mean "unknown" become gaps. `own` keeps them, for their model."""

import operator
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..prose import count, listing
from ..settings import Settings
from .columns import ColumnParser, Notation
from .table import Reading, TypedTable, find_column, fold
from .values import Floats, Mask
from .words import is_figure, spell

# Stands for every cell that is not a number, so that a report can advise it without printing one.
NON_NUMERIC = "non-numeric"
COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
BOUND = re.compile(r"\s*([<>]=?)(.*)")


def declare_missing(tables: Sequence[TypedTable], settings: Settings) -> tuple[list[TypedTable], list[Reading]]:
    """DATA and any test table with those gaps, and a note for each column that the setting names."""
    tables, notes = list(tables), []
    for typed, values in settings.missing.items():
        name = find_column(typed, tables[0].names)
        if name not in tables[0].tidy:
            continue  # It was dropped.
        before = _count_gaps(tables, name)
        tables = with_gaps(tables, name, [spell(value) for value in values])
        if tables[0].kinds[name] == "category" and NON_NUMERIC in values:
            tables = _read_as_numbers(tables, name, settings)
        cells = count(_count_gaps(tables, name) - before, "cell")
        quoted = listing((f"“{spell(value)}”" for value in values), word="or")
        notes.append(Reading(name, f"Unknown, as --missing says: {cells} with {quoted}."))
    return tables, notes


def with_gaps(tables: Sequence[TypedTable], name: str, values: Sequence[str]) -> list[TypedTable]:
    """The tables, with gaps where a column holds one of these values or lies beyond one of these bounds."""
    changed = []
    for table in tables:
        column = table.tidy[name]
        if table.kinds[name] == "category":
            levels = column.cat.categories
            column = column.cat.remove_categories(levels[_matching_levels(name, levels, values)])
        else:
            column = column.mask(_matching_numbers(name, column.to_numpy(), values, table.kinds[name] == "date"))
        changed.append(_with_column(table, name, column))
    return changed


def _count_gaps(tables: Sequence[TypedTable], name: str) -> int:
    return sum(int(table.tidy[name].isna().sum()) for table in tables)


def _matching_levels(name: str, levels: pd.Index, values: Sequence[str]) -> Mask:
    numbers = np.array([_as_number(level) for level in levels])
    matching = np.zeros(len(levels), dtype=bool)
    for value in values:
        alike = np.array([fold(level) == fold(value) for level in levels], dtype=bool)
        if value in levels:
            matching |= levels == value
        elif alike.any():
            matching |= alike
        elif value == NON_NUMERIC:
            matching |= np.array([not is_figure(level) for level in levels], dtype=bool)
        else:
            matching |= _matching_numbers(name, numbers, [value], is_date=False)
    return matching


def _matching_numbers(name: str, numbers: Floats, values: Sequence[str], is_date: bool) -> Mask:
    read = _as_days if is_date else _as_number
    matching = np.zeros(len(numbers), dtype=bool)
    for value in values:
        if bound := BOUND.fullmatch(value):
            limit = read(bound[2])
            if np.isnan(limit):
                example = ">2030-01-01" if is_date else ">1000"
                raise InputError(f"For {name!r}, --missing has the bound {value!r}. Write one as {example!r}.")
            matching |= COMPARISONS[bound[1]](numbers, limit)
        else:
            number = read(value)
            matching |= numbers == number
            if not number.is_integer():  # A file in single precision stores 99.9 as 99.90000153.
                matching |= numbers == np.float32(number)
    return matching


def _as_number(text: str) -> float:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        return np.nan


def _as_days(text: str) -> float:
    try:
        return float((np.datetime64(text.strip()) - np.datetime64(0, "s")) / np.timedelta64(1, "D"))
    except ValueError:
        return np.nan


def _read_as_numbers(tables: Sequence[TypedTable], name: str, settings: Settings) -> list[TypedTable]:
    """Without the cells that made it a category, a column is typed again. Both tables are read as one."""
    cells = pd.concat([table.tidy[name].astype(object) for table in tables], ignore_index=True)
    parser = ColumnParser("row", Notation(settings.decimal, settings.day_first), Notation())
    column = parser.parse(name, cells, "value")
    if column.kind == "category":
        return list(tables)
    kinds = {**tables[0].kinds, name: column.kind}
    parts = np.split(column.tidy, [len(tables[0].tidy)])
    return [
        replace(_with_column(table, name, pd.Series(part)), kinds=kinds)
        for table, part in zip(tables, parts, strict=False)
    ]


def _with_column(table: TypedTable, name: str, column: pd.Series) -> TypedTable:
    tidy = table.tidy.copy(deep=False)
    tidy[name] = column
    return replace(table, tidy=tidy)

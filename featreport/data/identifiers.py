"""Columns that only identify the rows."""

import numpy as np

from ..record.record import Kind
from .privacy import words_of
from .rows import Rows

FEWEST_ROWS = 30
_CLOCKS = {"t", "time", "date", "year", "yr", "season", "quarter", "month", "week", "day", "hour", "period", "age"}


def find_identifier(rows: Rows, column: str, kind: Kind) -> str | None:
    """The evidence that a number column numbers the rows, if it does."""
    values = rows.values(column)
    head = values[:1000][~np.isnan(values[:1000])]
    if kind != "number" or np.any(head % 1):
        return None
    values = values[~np.isnan(values)]
    distinct = np.unique(values)
    if len(distinct) < 0.9 * len(rows) or np.any(distinct % 1):
        return None
    if _CLOCKS.intersection(words_of(column)):  # A table may well have one row for each year, or each age.
        return None
    steps, repeated = np.diff(distinct), len(values) - len(distinct)
    # A measurement whose values lie this close would also have hit the same value about this often.
    ties = max((steps <= reach).sum() / (2 * reach + 1) for reach in (1, 10, 100))
    if ties >= 7 and repeated < ties / 20:
        return "has a different whole number in nearly every row, where a measurement would repeat some"
    ordered = np.all(np.diff(values) > 0) and np.corrcoef(values, np.arange(len(values)))[0, 1] > 0.995
    return "rises evenly from the first row to the last" if ordered and len(values) >= FEWEST_ROWS else None

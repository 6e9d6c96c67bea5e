"""Take out of a file's rows and columns those that are not data: blanks, units, totals and footnotes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..prose import count
from .header import is_unnamed
from .table import Cells, fold
from .typed_column import Reading
from .values import Floats, Mask
from .words import GAP_WORDS, SPACES, is_figure, is_total, spell, trim

EDGE_ROWS = 30  # Units are judged by so many first rows, and totals and notes are sought in so many last ones.
FEWEST_TERMS = 5  # Fewer numbers may add up to the last one by chance.
SUM_TOLERANCE = 1e-4  # A printed sum is that of the numbers before they were rounded.

_NOTE = re.compile(r"(sources?|notes?|quelle|출처|자료|주) ?:|[*†※]+ ?\w+ ", re.IGNORECASE)


def trim_margins(cells: Cells) -> Cells:
    """The table alone, with a note for each thing that stood around it."""
    cells = _without_empty_columns(cells)
    frame = cells.frame
    empty = _rows_where(frame, lambda at, column: _blank(column))
    repeated = _rows_where(frame, lambda at, column: _repeats(cells.names[at], column))
    # Under a header such as 0, 1, 2 the same row is ordinary data.
    repeated &= sum(not is_figure(name) and not is_unnamed(name) for name in cells.names) > 1
    data = np.flatnonzero(~empty & ~repeated)
    totals, footnotes = _under_the_table(frame, data, empty)
    units = [data[0]] if len(data) > 2 and _are_units(frame, data[:EDGE_ROWS]) else []
    last = data.max(initial=0)
    skipped = {
        "empty {}": int(empty[:last].sum()),
        "{} repeating the header": int(repeated.sum()),
        "{} of units or labels under the header": len(units),
        "{} of totals or averages under the table": len(totals),
        "{} of notes under the table": len(footnotes),
    }
    notes = [
        Reading(None, f"Skipped: {count(rows, what.format('row'), what.format('rows'))}.")
        for what, rows in skipped.items()
        if rows
    ]
    data = data[~np.isin(data, [*units, *totals, *footnotes])]
    is_unbroken = len(data) > 0 and data[-1] - data[0] == len(data) - 1
    frame = frame.iloc[data[0] : data[-1] + 1] if is_unbroken else frame.iloc[data]  # A slice copies nothing.
    return replace(cells, frame=_settle_types(frame), readings=(*cells.readings, *notes))


def _without_empty_columns(cells: Cells) -> Cells:
    frame, names = cells.frame, cells.names
    kept = [at for at, name in enumerate(names) if not (is_unnamed(name) and _blank(frame.iloc[:, at]).all())]
    if len(kept) == len(names):
        return cells
    note = Reading(None, f"Skipped: {count(len(names) - len(kept), 'empty column')} without a name.")
    names = tuple(names[at] for at in kept)
    return replace(cells, frame=frame.iloc[:, kept], names=names, readings=(*cells.readings, note))


def _settle_types(frame: pd.DataFrame) -> pd.DataFrame:
    """Without its margins, a sheet's column may hold only numbers, only dates or only text, and takes that type."""
    if not (frame.dtypes == "object").any():
        return frame
    columns = [
        pd.Series(pd.DatetimeIndex(column), column.index, name=label)
        if pd.api.types.infer_dtype(column) in ("date", "datetime")
        else column.infer_objects()
        for label, column in frame.items()
    ]
    return pd.concat(columns, axis=1)


def ends_in_sums(columns: Sequence[Floats]) -> bool:
    """Whether the last row adds up the rows above it, in at least half of the number columns that it fills."""
    filled = [column for column in columns if len(column) > FEWEST_TERMS and not np.isnan(column[-1])]
    return bool(filled) and 2 * sum(map(_ends_in_sum, filled)) >= len(filled)


def _ends_in_sum(column: Floats) -> bool:
    last, terms = column[-1], column[:-1]
    if not abs(np.nansum(terms) - last) < SUM_TOLERANCE * abs(last):
        return False
    # Small whole numbers of both signs often add up to the last one by chance.
    stands_out = last != round(last) or abs(last) > np.nanmax(np.abs(terms))
    return bool(stands_out and np.count_nonzero(np.nan_to_num(terms)) >= FEWEST_TERMS)


def _blank(column: pd.Series) -> Mask:
    blank = column.isna().to_numpy()
    if isinstance(column.dtype, pd.StringDtype):
        return blank | (column.str.strip(SPACES) == "").to_numpy()
    return blank


def _repeats(name: str, column: pd.Series) -> Mask:
    """The cells that spell the column's name again, as where two files were joined."""
    if is_unnamed(name):
        return _blank(column)
    if column.dtype.kind == "f":
        return (column == (int(name) if name.isdecimal() else np.nan)).to_numpy()
    return column.isin([name, column.name, f"\ufeff{name}"]).to_numpy()


def _rows_where(frame: pd.DataFrame, holds: Callable[[int, pd.Series], Mask]) -> Mask:
    """The rows in which every cell meets a test. Few rows get past the first columns, so this is quick."""
    rows = np.ones(len(frame), dtype=bool)
    for at in range(frame.shape[1]):
        if not rows.any():
            break
        column = frame.iloc[:, at]
        rows[rows] = holds(at, column if rows.all() else column[rows])
    return rows


def _texts(frame: pd.DataFrame, rows: Sequence[int] | np.ndarray) -> list[list[str]]:
    block = frame.iloc[list(rows)].to_numpy(object, na_value="")
    return [[trim(spell(cell)) for cell in row] for row in block]


def _are_units(frame: pd.DataFrame, rows: np.ndarray) -> bool:
    """Whether the first row has no figure, and has words over most columns of figures, or nowhere else."""
    (first,) = _texts(frame, rows[:1])
    if len(first) > 1 and not "".join(first).strip("-–—"):  # No column has a unit.
        return True
    first = ["" if fold(cell) in GAP_WORDS else cell for cell in first]
    if any(map(is_figure, first)):
        return False
    below = _texts(frame, rows[1:])
    over_figures = [
        cell
        for cell, *column in zip(first, *below, strict=True)
        if 2 * sum(map(is_figure, column)) > len(column) and not any(each == cell != "" for each in column)
    ]
    words = [cell for cell in over_figures if cell]
    nothing_else = len(words) == sum(map(bool, first)) and len(first) > 1
    return bool(words) and (nothing_else or len(words) >= max(2, len(over_figures) / 2))


def _under_the_table(frame: pd.DataFrame, data: np.ndarray, empty: Mask) -> tuple[list[int], list[int]]:
    """The last rows that are totals, and those that are notes. Each starts with words that no other row has."""
    totals: list[int] = []
    footnotes: list[int] = []
    tail = data[1:][-EDGE_ROWS:]
    for row in tail[::-1]:
        (texts,) = _texts(frame, [row])
        filled = [at for at, text in enumerate(texts) if text]
        label = texts[filled[0]] if filled else ""
        if not label or is_figure(label) or fold(label) in GAP_WORDS:
            break
        column = frame.iloc[:, filled[0]]
        if (column == column.iloc[row]).sum() > 1:
            break
        # A sentence with commas fills the first few cells.
        could_be_sentence = filled == list(range(len(filled))) and 2 * len(filled) <= len(texts)
        is_set_apart = " " in label and empty[row - 1]
        if is_total(label):
            totals.append(row)
        elif _NOTE.match(label) or (could_be_sentence and (len(filled) == 1 or is_set_apart)):
            footnotes.append(row)
        else:
            break
    return totals, footnotes

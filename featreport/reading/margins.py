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

EDGE_ROWS = 30
FEWEST_TERMS = 5

_NOTE = re.compile(r"(sources?|notes?|quelle|출처|자료|주) ?:|[*†※]+ ?\w+ ", re.IGNORECASE)


def trim_margins(cells: Cells) -> Cells:
    """The table alone, with a note for each thing that stood around it."""
    kept = [
        at for at, name in enumerate(cells.names) if not (is_unnamed(name) and _blank(cells.frame.iloc[:, at]).all())
    ]
    if dropped := len(cells.names) - len(kept):
        note = Reading(None, f"Skipped: {count(dropped, 'empty column')} without a name.")
        names = tuple(cells.names[at] for at in kept)
        frame = pd.concat([cells.frame.iloc[:, at] for at in kept], axis=1)
        cells = replace(cells, frame=frame, names=names, readings=(*cells.readings, note))
    frame = cells.frame
    empty = _rows_where(frame, lambda at, column: _blank(column))
    repeated = _rows_where(frame, lambda at, column: _repeats(cells.names[at], column))
    # Under a header such as 0, 1, 2 the same row is ordinary data.
    repeated &= sum(not is_figure(name) and not is_unnamed(name) for name in cells.names) > 1
    data = np.flatnonzero(~empty & ~repeated)
    totals, footnotes = _under_the_table(frame, data, empty)
    units = [data[0]] if len(data) > 2 and _are_units(frame, data[:EDGE_ROWS]) else []
    for rows, what in (
        (np.flatnonzero(empty[: data[-1] if len(data) else 0]), "empty {}"),
        (np.flatnonzero(repeated), "{} repeating the header"),
        (units, "{} of units or labels under the header"),
        (totals, "{} of totals or averages under the table"),
        (footnotes, "{} of notes under the table"),
    ):
        if len(rows):
            note = Reading(None, f"Skipped: {count(len(rows), what.format('row'), what.format('rows'))}.")
            cells = replace(cells, readings=(*cells.readings, note))
    data = np.delete(data, np.searchsorted(data, [*units, *totals, *footnotes]))
    # A slice copies nothing.
    unbroken = len(data) and data[-1] - data[0] == len(data) - 1
    return replace(cells, frame=_settle_types(frame.iloc[data[0] : data[-1] + 1] if unbroken else frame.iloc[data]))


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
    if not abs(np.nansum(terms) - last) < 1e-4 * abs(last):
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
        if not filled or is_figure(label := texts[filled[0]]) or fold(label) in GAP_WORDS:
            break
        column = frame.iloc[:, filled[0]]
        if (column == column.iloc[row]).sum() > 1:
            break
        # A sentence with commas fills the first few cells.
        sentence = filled == list(range(len(filled))) and 2 * len(filled) <= len(texts)
        if is_total(label):
            totals.append(row)
        elif _NOTE.match(label) or (sentence and (len(filled) == 1 or (" " in label and empty[row - 1]))):
            footnotes.append(row)
        else:
            break
    return totals, footnotes

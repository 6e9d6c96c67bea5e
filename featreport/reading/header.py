"""Find the header among the first rows of a file, and name its columns."""

import re
from collections.abc import Sequence
from statistics import median_high

from ..errors import InputError
from ..prose import count
from .table import fold
from .typed_column import Reading
from .words import GAP_WORDS, is_figure, trim

HEAD_ROWS = 200
HEAD_CELLS = 5_000
CHECKED_ROWS = 100
LONG_RUN = 6

_YEAR = re.compile(r"(19|20)\d\d")
_SAVED_INDEX = re.compile(r"Unnamed: 0(\.\d+)*|__index_level_\d+__|\.\.\.1|")


def find_header(head: Sequence[Sequence[str]], target: str) -> tuple[int, list[Reading]]:
    """The position of the header: the row that names the target, else the first that is about as full as the rest."""
    rows: dict[int, list[str]] = {}
    for at, row in enumerate(head):
        if cells := [cell for cell in map(trim, row) if cell]:
            rows[at] = cells
        if len(rows) >= 10 and sum(map(len, rows.values())) > HEAD_CELLS:
            break
    if not rows:
        raise InputError("The table is empty.")
    widths = [len(cells) for cells in rows.values()]
    usual = median_high(widths[len(widths) // 2 :])
    first_full = next(at for at, cells in rows.items() if len(cells) > usual / 2)
    wanted = fold(target)
    named = [
        at
        for at, cells in rows.items()
        if len(cells) > usual / 2
        and wanted in map(fold, cells)
        and (at == first_full or not _looks_like_data(cells, rows, at))
    ]
    header = named[0] if named else first_full
    for later in named[1:]:
        # An earlier row may be a detail of the export ("Target, price"), or group names above the column names.
        width = len(rows[header]) + (not head[header][0].strip())
        if len(rows[later]) > width and (len(rows[header]) <= 2 or later == header + 1):
            header = later
    above = sum(at < header for at in rows)
    return header, [Reading(None, f"Skipped: {count(above, 'row')} above the header.")] if above else []


def _looks_like_data(cells: list[str], rows: dict[int, list[str]], at: int) -> bool:
    """Names do not recur further down, and are fewer figures than the next row has. Years may be names."""
    below = next((each for later, each in rows.items() if later > at), [])
    figures = [cell for cell in cells if is_figure(cell) and not _YEAR.fullmatch(cell)]
    return bool(figures) and len(figures) * 2 >= sum(map(is_figure, below))


def check_header(header: Sequence[str], rows: Sequence[Sequence[str]], target: str) -> None:
    """Refuse a header that is one more row of data: figures over figures, and words that recur in their columns."""
    rows = [row for row in rows[:CHECKED_ROWS] if len(row) == len(header) and row != header]
    if not rows:
        return
    figures, recurring, names = [], 0, 0
    for cell, *column in zip(header, *rows, strict=True):
        if not (text := trim(cell)) or text.lower() in GAP_WORDS or _YEAR.fullmatch(text):
            continue
        if is_figure(text):
            figures.append(text)
        elif cell in column:
            recurring += 1
        elif 2 * sum(is_figure(each.strip()) for each in column) > len(column):
            return
        else:
            names += 1
    has_values = not _are_numbered(figures, rows[0])
    if fold(target) in map(fold, header):
        is_data = not names and (has_values or recurring > 2)
    else:
        is_data = has_values or recurring >= max(2, names)
    if is_data:
        raise InputError(
            "The table has no header: its first row holds values like those below it. "
            "Add a row that names the columns, the target among them."
        )


def _are_numbered(names: list[str], row: Sequence[str]) -> bool:
    """Whether these figures label columns: 0, 1, 2, or rising ones that are many, or whole above a row of fractions."""
    if any(names == [str(first + at) for at in range(len(names))] for first in (0, 1)):
        return True
    rising = names == sorted(set(names), key=lambda name: (len(name.partition(".")[0]), name))
    unlike = all(map(str.isdecimal, names)) and 2 * sum(map(str.isdecimal, row)) < len(names)
    return rising and (len(names) >= LONG_RUN or unlike)


def labels_of(header: Sequence[str], width: int) -> list[str]:
    """The header's own spellings, and pandas' name for a column that has none."""
    cells = [*header[:width], *[""] * (width - len(header))]
    return [cell if trim(cell) else f"Unnamed: {at}" for at, cell in enumerate(cells)]


def is_unnamed(name: str) -> bool:
    return re.fullmatch(r"Unnamed: \d+", name) is not None


def saved_index(names: Sequence[str]) -> tuple[str, ...]:
    """The columns that only label the rows: an unnamed first one, and the names that pandas and R give to it."""
    return tuple(
        name for at, name in enumerate(names) if _SAVED_INDEX.fullmatch(name) or (at == 0 and is_unnamed(name))
    )

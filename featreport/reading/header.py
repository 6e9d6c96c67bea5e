"""Find the header among the first rows of a file, and name its columns."""

import re
from collections.abc import Sequence
from statistics import median_high

from ..errors import InputError
from ..prose import count
from .table import fold
from .typed_column import Reading
from .words import GAP_WORDS, is_figure, trim

HEAD_ROWS = 200  # The header is sought in so many rows,
HEAD_CELLS = 5_000  # and in a wide table in about so many cells,
FEWEST_HEAD_ROWS = 10  # but in no fewer rows than this.
LONG_RUN = 6  # So many rising figures in a row are hardly chance: they are wavelengths, ages or the like.

_YEAR = re.compile(r"(19|20)\d\d")
_SAVED_INDEX = re.compile(r"Unnamed: 0(\.\d+)*|__index_level_\d+__|\.\.\.1|")


def find_header(head: Sequence[Sequence[str]], target: str) -> tuple[int, list[Reading]]:
    """The position of the header: the row that names the target, else the first that is about as full as the rest."""
    rows = _filled_cells(head)
    widths = [len(cells) for cells in rows.values()]
    usual_width = median_high(widths[len(widths) // 2 :])  # Titles come first, so the later half shows the table.
    full = [at for at, cells in rows.items() if len(cells) > usual_width / 2]
    named = [at for at in full if fold(target) in map(fold, rows[at])]
    named = [at for at in named if at == full[0] or not _looks_like_data(rows, at)]
    header = (named or full)[0]
    for later in named[1:]:
        # An earlier row may be a detail of the export ("Target, price"), or group names above the column names.
        width = len(rows[header]) + (not head[header][0].strip())
        if len(rows[later]) > width and (len(rows[header]) <= 2 or later == header + 1):
            header = later
    if above := sum(at < header for at in rows):
        return header, [Reading(None, f"Skipped: {count(above, 'row')} above the header.")]
    return header, []


def _filled_cells(head: Sequence[Sequence[str]]) -> dict[int, list[str]]:
    """The cells that are not blank, by the position of their row."""
    rows: dict[int, list[str]] = {}
    for at, row in enumerate(head):
        if cells := [cell for cell in map(trim, row) if cell]:
            rows[at] = cells
        if len(rows) >= FEWEST_HEAD_ROWS and sum(map(len, rows.values())) > HEAD_CELLS:
            break
    if not rows:
        raise InputError("The table is empty.")
    return rows


def _looks_like_data(rows: dict[int, list[str]], at: int) -> bool:
    """Whether a row has at least half as many figures as the next one. Years do not count, since they may be names."""
    below = next((cells for later, cells in rows.items() if later > at), [])
    figures = [cell for cell in rows[at] if is_figure(cell) and not _YEAR.fullmatch(cell)]
    return bool(figures) and len(figures) * 2 >= sum(map(is_figure, below))


def check_header(header: Sequence[str], rows: Sequence[Sequence[str]], target: str) -> None:
    """Refuse a header that is one more row of data: figures over figures, and words that recur in their columns."""
    rows = [row for row in rows[: HEAD_ROWS // 2] if len(row) == len(header) and row != header]
    if not rows:
        return
    figures, recurring, names = [], 0, 0
    for cell, *column in zip(header, *rows, strict=True):
        text = trim(cell)
        if not text or text.lower() in GAP_WORDS or _YEAR.fullmatch(text):
            continue
        if is_figure(text):
            figures.append(text)
        elif cell in column:
            recurring += 1
        elif 2 * sum(is_figure(each.strip()) for each in column) > len(column):
            return  # A word over figures is a name, so this is a header.
        else:
            names += 1
    has_values = not _could_be_labels(figures, rows[0])
    if fold(target) in map(fold, header):
        is_data = not names and (has_values or recurring > 2)
    else:
        is_data = has_values or recurring >= max(2, names)
    if is_data:
        raise InputError(
            "The table has no header: its first row holds values like those below it. "
            "Add a row that names the columns, the target among them."
        )


def _could_be_labels(figures: list[str], row: Sequence[str]) -> bool:
    """Whether these figures label columns: 0, 1, 2, or rising ones that are many, or whole above a row of fractions."""
    for first in (0, 1):
        if figures == [str(first + at) for at in range(len(figures))]:
            return True
    are_rising = figures == sorted(set(figures), key=lambda figure: (len(figure.partition(".")[0]), figure))
    are_unlike_the_row = all(map(str.isdecimal, figures)) and 2 * sum(map(str.isdecimal, row)) < len(figures)
    return are_rising and (len(figures) >= LONG_RUN or are_unlike_the_row)


def labels_of(header: Sequence[str]) -> list[str]:
    """The header's own spellings, and pandas' name for a column that has none."""
    return [cell if trim(cell) else f"Unnamed: {at}" for at, cell in enumerate(header)]


def is_unnamed(name: str) -> bool:
    return re.fullmatch(r"Unnamed: \d+", name) is not None


def saved_index(names: Sequence[str]) -> tuple[str, ...]:
    """The columns that only label the rows: an unnamed first one, and the names that pandas and R give to it."""
    return tuple(
        name for at, name in enumerate(names) if _SAVED_INDEX.fullmatch(name) or (at == 0 and is_unnamed(name))
    )

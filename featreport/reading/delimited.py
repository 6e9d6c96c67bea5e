"""Read a CSV or TSV file."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..errors import InputError
from ..prose import count
from ..settings import Settings
from .header import HEAD_ROWS, check_header, find_header, labels_of
from .limits import check_size
from .numbers import PlainNumbers, mark_shown
from .records import Body, DelimitedText
from .table import Cells, fold
from .text import TextFile, open_text
from .typed_column import Reading, gap_note
from .values import TEXT
from .words import is_figure, trim

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars"}
# How much of the file's start shows its separator, its header and its decimal mark.
HEAD_CHARACTERS = 100_000
FEWEST_HEAD_LINES = 12
DECIMAL_CELLS = 5_000


def read_delimited(file: TextFile, settings: Settings, as_text: Collection[str] | None, decimal: str | None) -> Cells:
    """The cells under the header. Columns of plain numbers come as floats, unless their folded name is in `as_text`.

    `decimal` is the likely mark, for a file that shows none.
    """
    lines = _first_lines(file)
    text = DelimitedText(file, _separator(lines, settings))
    if f"'{fold(settings.target)}'" in (fold(cell) for line in lines for cell in line.split(text.separator)):
        text = replace(text, quote="'")
    head = list(islice(text.rows(), len(lines)))
    header, readings = find_header([row.cells for row in head], settings.target)
    header_cells, *rows = (row.cells for row in head[header:])
    labels = _labels(header_cells, rows)
    if len(labels) == 1 and fold(labels[0]) != fold(settings.target):
        raise InputError(
            f"The file reads as the single column {labels[0][:60]!r}. Name the separator of its cells with --separator."
        )
    check_header(header_cells, rows, settings.target)
    names = tuple(map(trim, labels))
    body = Body(text, head[header].next_line, len(names), max(len(names), *(len(row.cells) for row in head[header:])))
    check_size(body.lines, len(names))

    shown, is_certain = _decimal(rows[: max(5, DECIMAL_CELLS // len(names))], text.separator, decimal)
    decimal = settings.decimal or shown
    plain = {}
    if as_text is not None:
        plain = {at: PlainNumbers(body.lines, decimal) for at, name in enumerate(names) if fold(name) not in as_text}
    frame = pd.DataFrame(_columns(body, plain), copy=False)
    frame.index = body.first_lines(len(frame))
    notes = _notes(text, {names[at]: each for at, each in plain.items()}, body.count_short_rows(frame))
    return Cells(frame.set_axis(labels, axis=1), names, (*readings, *notes), "line", True, decimal, is_certain)


def _first_lines(file: TextFile) -> list[str]:
    with open_text(file.path, file.encoding) as text:
        lines = [*islice(text, FEWEST_HEAD_LINES), *text.readlines(HEAD_CHARACTERS)][:HEAD_ROWS]
    if not any(line.strip() for line in lines):
        raise InputError("The file is empty.")
    return lines


def _separator(lines: list[str], settings: Settings) -> str:
    """The given one, else the one that sets the target's name apart, and then splits the most lines alike."""
    given = settings.separator
    if given in ("\\t", "tab"):
        return "\t"
    if given is not None:
        if len(given) != 1 or not given.isascii() or given in '"\r\n\0':
            raise InputError(f"--separator takes one plain character or the word tab, not {given!r}.")
        return given
    target, text = fold(settings.target), "".join(lines)
    # A quoted cell may hold any separator, so it goes. If it names the target, the character \1 takes its place.
    unquoted = re.sub(r'"([^"]*)"', lambda cell: "\1" if fold(cell[1]) == target else "", text)

    def fit(separator: str) -> tuple[bool, int, int]:
        rows = [line.split(separator) for line in unquoted.split("\n") if separator in line]
        widths = Counter(map(len, rows))
        lines_alike, width = max(((amount, width) for width, amount in widths.items()), default=(0, 0))
        cells = {fold(cell) for row in rows[:FEWEST_HEAD_LINES] if len(row) >= width - 1 for cell in row}
        return target in cells or "\1" in cells, lines_alike, width

    return max(SEPARATORS, key=fit)


def _labels(header: list[str], rows: list[list[str]]) -> list[str]:
    """R leaves out the header cell above its row names, so every row has one more cell, and the first is unique."""
    rows = [row for row in rows if any(row)]
    longer = len(rows) > 1 and all(len(row) == len(header) + 1 for row in rows) and any(row[-1] for row in rows)
    # Decimal commas between commas lengthen every row too, but they do not leave 1, 2, 3 or names in front.
    if longer and len({row[0] for row in rows}) == len(rows):
        firsts = [row[0] for row in rows]
        if all(map(str.isdecimal, firsts)) or not any(map(is_figure, firsts)):
            header = ["", *header]
    return labels_of(header)


def _decimal(rows: list[list[str]], separator: str, likely: str | None) -> tuple[str | None, bool]:
    """The decimal mark that these rows show, else the likely one, and whether it holds for every column."""
    marks = {mark_shown(column) for column in zip_longest(*rows, fillvalue="")} - {None}
    if separator == "," and "." in marks:
        return ".", True  # Here "2,5" is two ticked options or the like, and not 2.5.
    if len(marks) == 1:
        return marks.pop(), False
    return likely or ("." if separator == "," else None), False


def _columns(body: Body, plain: dict[int, PlainNumbers]) -> dict[int, Any]:
    """Each column as floats if it is `plain` throughout, and else as text. The others are removed from `plain`.

    To save memory, the text of plain numbers is not kept. A column that stops being plain late is read a second time.
    """
    texts: dict[int, list[pa.Array]] = {at: [] for at in range(body.width)}
    rows, late = 0, set()
    for chunk in body.chunks():
        for at, cells in enumerate(chunk):
            if at in plain and not plain[at].add(cells, rows):
                del plain[at]
                if rows:
                    late.add(at)
            if at not in plain and at not in late:
                texts[at] += cells.chunks
        rows += len(chunk[0])
    # Words such as None and NA are gaps only beside a number.
    late |= {at for at, each in plain.items() if each.gap_words and np.isnan(each.numbers[:rows]).all()}
    if late:
        for chunk in body.chunks():
            for at in late:
                plain.pop(at, None)
                texts[at] += chunk[at].chunks
    columns: dict[int, Any] = {at: pd.array(pa.chunked_array(texts[at], pa.large_string()), TEXT) for at in texts}
    return columns | {at: each.numbers[:rows] for at, each in plain.items()}


def _notes(text: DelimitedText, plain: Mapping[str, PlainNumbers], short_rows: int) -> Iterator[Reading]:
    if text.file.encoding != "utf-8" or text.separator != ",":
        separator = SEPARATORS.get(text.separator, f"“{text.separator}”")
        yield Reading(None, f"Read as {text.file.encoding.upper()} text, with {separator} between the cells.")
    if short_rows:
        lines = count(short_rows, "line")
        yield Reading(None, f"Filled with gaps at the end: {lines} with fewer cells than the header.")
    if any(each.has_commas for each in plain.values()):
        yield Reading(None, "Numbers are read with a decimal comma.")
    for name, each in plain.items():
        if each.gap_words:
            yield gap_note(name, each.gap_words.total(), each.gap_words)

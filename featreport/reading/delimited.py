"""Read a CSV or TSV file."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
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
from .records import Block, Dialect, blocks, open_quote, split
from .table import Cells, fold
from .text import TextFile
from .typed_column import Reading, gap_note
from .values import TEXT
from .words import is_figure, trim

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars"}
HEAD_CHARACTERS = 100_000
FEWEST_HEAD_LINES = 12
DECIMAL_CELLS = 5_000


def read_delimited(file: TextFile, settings: Settings, as_text: Collection[str] | None, decimal: str | None) -> Cells:
    """The cells under the header. Columns of plain numbers come as floats, unless their folded name is in `as_text`.

    `decimal` is the likely mark, for a file that shows none.
    """
    lines = _first_lines(file)
    dialect = Dialect(_separator(lines, settings))
    head = _head(lines, dialect)
    rows = head.rows()
    header, readings = find_header(rows, settings.target)
    if f"'{fold(settings.target)}'" in map(fold, rows[header]):
        dialect = replace(dialect, quote="'")
        head = _head(lines, dialect)
        rows = head.rows()
        header, readings = find_header(rows, settings.target)
    body = rows[header + 1 :]
    labels = _labels(rows[header], body)
    if len(labels) == 1 and fold(labels[0]) != fold(settings.target):
        raise InputError(
            f"The file reads as the single column {labels[0][:60]!r}. Name the separator of its cells with --separator."
        )
    check_header(rows[header], body, settings.target)
    first_line = int(head.lines[header + 1])
    check_size(file.lines - first_line, len(labels))

    sample = body[: max(5, DECIMAL_CELLS // len(labels))]
    marks = {mark_shown(column) for column in zip_longest(*sample, fillvalue="")} - {None}
    # Between commas, and beside numbers with a point, "2,5" is two ticked options or the like.
    is_certain = dialect.separator == "," and "." in marks
    if len(marks) == 1:
        decimal = marks.pop()
    elif dialect.separator == "," and (is_certain or not decimal):
        decimal = "."
    decimal = settings.decimal or decimal
    names = tuple(map(trim, labels))
    plain = {
        at: PlainNumbers(file.lines, decimal)
        for at, name in enumerate(names)
        if as_text is not None and fold(name) not in as_text
    }
    frame, notes = _gather(partial(_body, file, dialect, first_line, len(names)), names, plain)
    frame.columns = labels
    return Cells(
        frame, names, (*_describe(file.encoding, dialect), *readings, *notes), "line", True, decimal, is_certain
    )


def _first_lines(file: TextFile) -> list[str]:
    with file.open() as text:
        lines = [*islice(text, FEWEST_HEAD_LINES), *text.readlines(HEAD_CHARACTERS)][:HEAD_ROWS]
    if not any(line.strip() for line in lines):
        raise InputError("The file is empty.")
    return lines


def _separator(lines: list[str], settings: Settings) -> str:
    """The given one, else the one that sets the target's name apart, and then splits the most lines alike."""
    given = "\t" if settings.separator in ("\\t", "tab") else settings.separator
    if given is not None and (len(given) != 1 or not given.isascii() or given in '"\r\n\0'):
        raise InputError(f"--separator takes one plain character or the word tab, not {given!r}.")
    target, text = fold(settings.target), "".join(lines)
    unquoted = re.sub(r'"([^"]*)"', lambda cell: "\1" if fold(cell[1]) == target else "", text)

    def fit(separator: str) -> tuple[bool, int, int]:
        rows = [line.split(separator) for line in unquoted.split("\n") if separator in line]
        width, alike = max(Counter(map(len, rows)).items(), key=lambda each: each[::-1], default=(0, 0))
        cells = {cell for row in rows[:FEWEST_HEAD_LINES] if len(row) >= width - 1 for cell in row}
        return not {target, "\1"}.isdisjoint(map(fold, cells)), alike, width

    present = [separator for separator in SEPARATORS if separator in unquoted] or [","]
    return given or (max(present, key=fit) if len(present) > 1 else present[0])


def _head(lines: list[str], dialect: Dialect) -> Block:
    head, _ = split("".join(lines), dialect, 1, 1)
    if not len(head.cells):
        raise open_quote(1)
    return head


def _labels(header: list[str], rows: list[list[str]]) -> list[str]:
    """R leaves out the header cell above its row names, so every row has one more cell, and the first is unique."""
    rows = [row for row in rows if any(row)]
    longer = len(rows) > 1 and all(len(row) == len(header) + 1 for row in rows) and any(row[-1] for row in rows)
    # Decimal commas between commas lengthen every row too, but they do not leave 1, 2, 3 or names in front.
    if longer and len({row[0] for row in rows}) == len(rows):
        firsts = [row[0] for row in rows]
        if all(map(str.isdecimal, firsts)) or not any(map(is_figure, firsts)):
            header = ["", *header]
    return labels_of(header, len(header))


def _body(file: TextFile, dialect: Dialect, first_line: int, width: int) -> Iterator[Block]:
    with file.open() as text:
        for _ in range(first_line - 1):
            text.readline()
        # The next block is split while the caller turns this one into numbers.
        with ThreadPoolExecutor(1) as pool:
            read = partial(next, blocks(text, dialect, first_line, width), None)
            ahead = pool.submit(read)
            while block := ahead.result():
                ahead = pool.submit(read)
                yield block


def _gather(
    body: partial[Iterator[Block]], names: Sequence[str], plain: dict[int, PlainNumbers]
) -> tuple[pd.DataFrame, list[Reading]]:
    """A frame indexed by line, and notes. The text of a column that stays `plain` is never held whole."""
    texts: dict[int, list[pa.Array]] = defaultdict(list)
    lines, rows, short_rows, late = [np.empty(0, dtype=np.int64)], 0, 0, []
    for block in body():
        for at, cells in enumerate(block.cells.columns[: len(names)]):
            if at in plain and not plain[at].add(cells, rows):
                del plain[at]
                if rows:
                    late.append(at)
            if at not in plain and at not in late:
                texts[at] += cells.chunks
        lines.append(block.lines[:-1])
        rows += len(block.cells)
        short_rows += int(((block.widths > 1) & (block.widths < len(names))).sum())
    # Words such as None and NA are gaps only beside a number.
    late += [at for at, each in plain.items() if each.gap_words and np.isnan(each.numbers[:rows]).all()]
    # A column that stopped being plain after the first block needs its text from the start.
    for block in body() if late else ():
        for at in late:
            plain.pop(at, None)
            texts[at] += block.cells[at].chunks
    columns: dict[int, Any] = {
        at: plain[at].numbers[:rows] if at in plain else pd.array(pa.chunked_array(texts[at], pa.string()), dtype=TEXT)
        for at in range(len(names))
    }
    frame = pd.DataFrame(columns, index=np.concatenate(lines), copy=False)
    return frame, list(_notes({names[at]: each for at, each in plain.items()}, short_rows))


def _notes(plain: dict[str, PlainNumbers], short_rows: int) -> Iterator[Reading]:
    if short_rows:
        lines = count(short_rows, "line")
        yield Reading(None, f"Filled with gaps at the end: {lines} with fewer cells than the header.")
    if any(each.has_commas for each in plain.values()):
        yield Reading(None, "Numbers are read with a decimal comma.")
    for name, each in plain.items():
        if each.gap_words:
            yield gap_note(name, each.gap_words.total(), each.gap_words)


def _describe(encoding: str, dialect: Dialect) -> list[Reading]:
    if encoding == "utf-8" and dialect.separator == ",":
        return []
    separator = SEPARATORS.get(dialect.separator, f"“{dialect.separator}”")
    return [Reading(None, f"Read as {encoding.upper()} text, with {separator} between the cells.")]

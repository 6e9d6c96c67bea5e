"""Split delimited text into rows of cells with Arrow's parser, a block at a time."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from ..errors import InputError
from .limits import MAX_LINE_BYTES, check_size
from .values import matches

BLOCK_CHARACTERS = 1 << 22


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'

    @cached_property
    def quoted_cell(self) -> re.Pattern[str]:
        """A cell in quotation marks, with those inside it doubled or, where it cannot be read so, after a backslash."""
        separator, quote = re.escape(self.separator), self.quote
        doubled, escaped = rf"(?:[^{quote}]|{quote}{quote})*+", rf"(?:[^{quote}\\]|\\.)*+"
        pattern = rf"(?:^|(?<={separator})) *{quote}(?:({doubled})|({escaped})){quote}(?= *(?:{separator}|$))"
        return re.compile(pattern + ("|(?:^|(?<= )) +" if self.separator == " " else ""), re.MULTILINE | re.DOTALL)

    def standard(self, text: str, *, is_last: bool) -> str:
        """The same cells as Arrow wants them: no space before an opening quotation mark, and the inner ones doubled."""
        quote = self.quote
        unfinished = re.compile(rf" *{quote}(?:[^{quote}]|{quote}{quote})*+")

        def requote(cell: re.Match[str]) -> str:
            if cell[2] is None:
                return "" if cell[1] is None else quote + cell[1] + quote
            if not is_last and unfinished.fullmatch(text, cell.start()):  # The next block may close it as it stands.
                return cell[0].lstrip(" ")
            return quote + re.sub(rf"\\([\\{quote}])", r"\1", cell[2]).replace(quote, 2 * quote) + quote

        unusual = quote in text and (f"{self.separator} {quote}" in text or f"\\{quote}" in text)
        return self.quoted_cell.sub(requote, text) if unusual or self.separator == " " else text


@dataclass(frozen=True)
class Block:
    """Rows of text cells. Row i has `widths[i]` cells, and runs from line `lines[i]` to just before `lines[i + 1]`."""

    cells: pa.Table
    widths: NDArray[np.int64]
    lines: NDArray[np.int64]

    def rows(self) -> list[list[str]]:
        rows = zip(*(column.to_pylist() for column in self.cells.columns), strict=True)
        return [[cell or "" for cell in row[:width]] for row, width in zip(rows, self.widths, strict=True)]


def blocks(text: IO[str], dialect: Dialect, line: int, width: int) -> Iterator[Block]:
    """The rows of the text, which starts at `line`. Short rows are filled with gaps, and long ones refused."""
    size = BLOCK_CHARACTERS * (1 + width // 256)  # Each column of each block has a fixed cost.
    piece = text.read(size) + text.readline()
    while piece:
        ahead = text.read(size) + text.readline()
        block, unfinished = split(piece, dialect, line, width, is_last=not ahead)
        for column in block.cells.columns[width:]:
            if (filled := matches(column.combine_chunks(), r"\S")).any():
                row = filled.argmax()
                raise InputError(
                    f"Line {block.lines[row]} has {block.widths[row]} cells, but the header has {width}. Put quotation "
                    "marks around a cell that holds the separator, or name the right --separator."
                )
        line, piece = block.lines[-1], unfinished + ahead
        if unfinished and (not ahead or len(unfinished) > MAX_LINE_BYTES):
            raise open_quote(line)
        yield block


def split(piece: str, dialect: Dialect, line: int, width: int, *, is_last: bool = True) -> tuple[Block, str]:
    """The whole rows in these lines, which mostly have `width` cells, and the text of a row that runs on past them."""
    piece += "" if piece.endswith("\n") else "\n"
    # One more empty row is either a row of its own or swallowed by an unfinished one, so the last row always goes.
    text = dialect.standard(piece, is_last=is_last) + dialect.separator * (width - 1) + "\n"
    try:
        cells = _parse(text, dialect, width)[:-1]
        widths = np.full(len(cells), width)
    except pa.ArrowInvalid:
        cells, widths = _parse_ragged(text, dialect, width)
    spans = np.ones(len(cells), dtype=np.int64)
    if dialect.quote not in piece or len(cells) == piece.count("\n"):
        return Block(cells, widths, np.arange(line, line + len(cells) + 1)), ""
    spans += sum(pc.count_substring(column, "\n").fill_null(0).to_numpy() for column in cells.columns)
    starts, lines = np.append(0, np.cumsum(spans)), io.StringIO(piece).readlines()
    for row in np.flatnonzero(spans > 1):
        if _has_stray_quote(lines[starts[row] : starts[row + 1]], dialect, widths[row]):
            raise open_quote(line + starts[row])
    return Block(cells, widths, line + starts), "".join(lines[starts[-1] :])


def open_quote(line: int) -> InputError:
    return InputError(f"Line {line} opens a quotation mark that swallows the lines after it. Correct the line.")


def _has_stray_quote(lines: list[str], dialect: Dialect, width: int) -> bool:
    """A row over several lines has a line break in a quoted cell, or has lost whole rows to a stray quotation mark."""
    each_is_a_row = width > 2 and all(line.count(dialect.separator) == width - 1 for line in lines)
    return each_is_a_row or dialect.quoted_cell.sub("", "".join(lines)).count("\n") > 1


def _parse(text: str, dialect: Dialect, width: int, on_other_width: Any = None) -> pa.Table:
    names = list(map(str, range(width)))
    data = text.encode()
    return pyarrow.csv.read_csv(
        pa.BufferReader(data),
        # Arrow's threads lose the rows' numbers, and can hang on a faulty row.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=dialect.quote,
            newlines_in_values=dialect.quote in text,
            ignore_empty_lines=False,
            invalid_row_handler=on_other_width,
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False, column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
        ),
    )


def _parse_ragged(text: str, dialect: Dialect, width: int) -> tuple[pa.Table, NDArray[np.int64]]:
    """All rows but the last, and their widths. Arrow takes one width at a time, and hands back the other rows."""
    others: list[tuple[int, int, str]] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        others.append((row.actual_columns, row.number - 1, row.text))
        return "skip"

    parts = [_parse(text, dialect, width, set_aside)]
    last = len(parts[0]) + len(others) - 1
    places = [np.delete(np.arange(last + 1), [place for _, place, _ in others])]
    widths = np.full(last, width)
    for cells, group in groupby(sorted(row for row in others if row[1] < last), key=lambda row: row[0]):
        check_size(1, cells)
        _, at, texts = zip(*group, strict=True)
        parts.append(_parse("\n".join(texts) + "\n", dialect, cells))
        places.append(np.array(at))
        widths[places[-1]] = cells
    order = np.argsort(np.concatenate(places))[:last]
    return pa.concat_tables(parts, promote_options="default").take(order), widths

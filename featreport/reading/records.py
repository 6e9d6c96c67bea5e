"""Split delimited text into rows of cells, a block at a time."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from ..errors import InputError

BLOCK_CHARACTERS = 1 << 23


@dataclass(frozen=True)
class Block:
    """Rows of text cells with their line numbers, and how many of them were shorter than the header."""

    lines: NDArray[np.int64]
    cells: pa.Table
    short_rows: int = 0


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    escape: str | None = None


def records(lines: Iterable[str], dialect: Dialect, before: int = 0) -> Iterator[tuple[int, int, list[str]]]:
    """Each row with its first and its last line number, when `before` lines have already been read."""
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    try:
        for row in _split(remembered(), dialect, strict=False):
            if len(taken) > 1:
                _check_quotes(taken, len(row), dialect)
            yield before + 1, before + len(taken), row
            before += len(taken)
            taken.clear()
    except csv.Error as error:
        raise InputError(
            f"Line {before + 1} opens a quotation mark that swallows the lines after it, or has a very long cell "
            f"({error}). Correct the line."
        ) from None


def _split(lines: Iterable[str], dialect: Dialect, *, strict: bool) -> Iterator[list[str]]:
    return csv.reader(
        lines,
        delimiter=dialect.separator,
        quotechar=dialect.quote,
        escapechar=dialect.escape,
        skipinitialspace=True,
        strict=strict,
    )


def _check_quotes(lines: list[str], cells: int, dialect: Dialect) -> None:
    """A row over several lines has a line break in a cell, or has lost whole rows to a stray quotation mark."""
    next(_split(lines, dialect, strict=True))
    if cells > 2 and all(line.count(dialect.separator) == cells - 1 for line in lines):
        raise csv.Error("each is a whole row")


def blocks(open_text: Callable[[], IO[str]], dialect: Dialect, skip: int, width: int) -> Iterator[Block]:
    """The line numbers and the text cells of the rows after the first `skip` lines."""
    with open_text() as text:
        done = sum(1 for _ in islice(text, skip))
        while piece := text.read(BLOCK_CHARACTERS) + text.readline():
            lines = piece.count("\n") + (not piece.endswith("\n"))
            table = _regular(piece, dialect, width)
            if table is not None and len(table) == lines:
                yield Block(np.arange(done + 1, done + 1 + lines), table)
                done += lines
            else:
                block, done = _irregular(chain(io.StringIO(piece), text), dialect, done, done + lines, width)
                yield block


def _regular(piece: str, dialect: Dialect, width: int) -> pa.Table | None:
    """Arrow is many times faster, but wants rows of one length and quotation marks in their usual places."""
    quote = dialect.quote
    unusual_quotes = quote in piece and (piece.count(quote) % 2 or f"{dialect.separator} {quote}" in piece)
    if unusual_quotes or dialect.escape or dialect.separator == " ":
        return None
    names = list(map(str, range(width)))
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(piece.encode()),
            pyarrow.csv.ReadOptions(column_names=names, block_size=BLOCK_CHARACTERS // 4 + (1 << 16)),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char=quote,
                newlines_in_values=quote in piece,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None


def _irregular(lines: Iterable[str], dialect: Dialect, done: int, until: int, width: int) -> tuple[Block, int]:
    """The rows up to the one that ends at or after line `until`. Short ones are filled with gaps."""
    numbers, rows, short = [], [], 0
    for first, last, row in records(lines, dialect, done):
        if any(cell.strip() for cell in row[width:]):
            raise InputError(
                f"Line {first} has {len(row)} cells, but the header has {width}. Put quotation marks around a cell "
                "that holds the separator, or name the right --separator."
            )
        numbers.append(first)
        short += 1 < len(row) < width
        rows.append([cell or None for cell in row[:width]] + [None] * (width - len(row)))
        done = last
        if last >= until:
            break
    columns = [pa.array(column, pa.string()) for column in zip(*rows, strict=True)]
    return Block(np.array(numbers), pa.table(columns, names=list(map(str, range(width)))), short), done

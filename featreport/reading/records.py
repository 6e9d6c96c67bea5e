"""Split delimited text into cells.

pandas splits the body, because it is fast. It does not say on which line a row stands, so the csv module reads the
header, and goes through a body in which some row is faulty or runs over several lines.
"""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, tee
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from ..errors import InputError
from .limits import MAX_LINE_BYTES, check_size
from .text import TextFile, open_text
from .values import matches

CHUNK_CELLS = 1_000_000
FEWEST_CHUNK_ROWS = 2_000  # Each column of each chunk has a fixed cost.


@dataclass(frozen=True)
class Row:
    """The cells from `line` to just before `next_line`. Lines count from 1."""

    cells: list[str]
    line: int
    next_line: int


@dataclass(frozen=True)
class DelimitedText:
    file: TextFile
    separator: str
    quote: str = '"'

    def open(self) -> AbstractContextManager[IO[str]]:
        """The text, in which any quotation mark inside a quoted cell is doubled."""
        if self.file.has_escapes:
            return io.TextIOWrapper(io.BytesIO(self._without_escapes), "utf-8")
        return open_text(self.file.path, self.file.encoding)

    def rows(self) -> Iterator[Row]:
        """Every row of the file. A stray quotation mark that would swallow whole rows is refused."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))  # The module has no limit per reader.
        with self.open() as text:
            lines, copies = tee(text)
            reader = csv.reader(lines, delimiter=self.separator, quotechar=self.quote, skipinitialspace=True)
            line = 1
            try:
                for cells in reader:
                    written = list(islice(copies, reader.line_num + 1 - line))
                    if len(written) > 1 and self._has_stray_quote(written, len(cells)):
                        raise _open_quote(line)
                    yield Row(cells, line, reader.line_num + 1)
                    line = reader.line_num + 1
            except csv.Error:
                raise _open_quote(line) from None

    def _has_stray_quote(self, lines: list[str], width: int) -> bool:
        """Whether each line of a row looks like a row itself, or a line break lies outside every well-quoted cell."""
        each_is_a_row = width > 2 and all(line.count(self.separator) == width - 1 for line in lines)
        return each_is_a_row or "\n" in self._quoted_cell.sub("", "".join(lines)).removesuffix("\n")

    @cached_property
    def _quoted_cell(self) -> re.Pattern[str]:
        """A cell in quotation marks, with those inside it doubled or, where it cannot be read so, `escaped`."""
        separator, quote = re.escape(self.separator), self.quote
        doubled, escaped = rf"(?:[^{quote}]|{quote}{quote})*+", rf"(?P<escaped>(?:[^{quote}\\]|\\.)*+)"
        pattern = rf"(?:^|(?<={separator})) *{quote}(?:{doubled}|{escaped}){quote}(?= *(?:{separator}|$))"
        return re.compile(pattern, re.MULTILINE | re.DOTALL)

    @cached_property
    def _without_escapes(self) -> bytes:
        r"""Spark writes "say \"no\"". A parser's own option for that would also take the backslash from C:\temp."""
        quote = self.quote

        def requote(cell: re.Match[str]) -> str:
            if cell["escaped"] is None:
                return cell[0]
            return quote + re.sub(rf"\\([\\{quote}])", r"\1", cell["escaped"]).replace(quote, 2 * quote) + quote

        with open_text(self.file.path, self.file.encoding) as text:
            return self._quoted_cell.sub(requote, text.read()).encode()


@dataclass(frozen=True)
class Body:
    """The rows from `first_line` on. The header has `width` cells, and a row may add empty ones up to `widest`."""

    text: DelimitedText
    first_line: int
    width: int
    widest: int

    @property
    def lines(self) -> int:
        return self.text.file.lines + 1 - self.first_line

    def chunks(self) -> Iterator[list[pa.ChunkedArray]]:
        """The columns as text, some rows at a time. An empty or absent cell is null, and a long row is refused."""
        check_size(1, self.widest)
        with self.text.open() as text:
            for _ in range(self.first_line - 1):
                text.readline()
            try:
                for chunk in pd.read_csv(
                    text,
                    sep=self.text.separator,
                    quotechar=self.text.quote,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    names=range(self.widest + 1),  # pandas may cut a long row short, so a spare column catches it.
                    index_col=False,
                    dtype=pd.ArrowDtype(pa.large_string()),
                    keep_default_na=False,
                    na_values=[""],
                    chunksize=max(FEWEST_CHUNK_ROWS, CHUNK_CELLS // self.widest),
                    low_memory=False,
                ):
                    columns = [pa.chunked_array(pa.array(column)) for _, column in chunk.items()]
                    if any(matches(column, r"\S").any() for column in columns[self.width :]):
                        raise self._fault()
                    yield columns[: self.width]
            except pd.errors.ParserError:
                raise self._fault() from None

    def first_lines(self, rows: int) -> pd.Index:
        """The line on which each of the body's `rows` starts."""
        if rows == self.lines:
            return pd.RangeIndex(self.first_line, self.first_line + rows)
        return pd.Index([row.line for row in self.text.rows() if row.line >= self.first_line])

    def count_short_rows(self, frame: pd.DataFrame) -> int:
        """How many rows of the frame, which is indexed by line, were filled with gaps. A lone cell may be a note."""
        ending_in_a_gap = frame.iloc[:, -1].isna() & (np.diff(frame.index, append=self.text.file.lines + 1) == 1)
        candidates = set(frame.index[ending_in_a_gap])
        if not candidates:
            return 0
        with self.text.open() as text:
            separators = (line.count(self.text.separator) for at, line in enumerate(text, 1) if at in candidates)
            return sum(0 < each < self.width - 1 for each in separators)

    def _fault(self) -> InputError:
        """The refusal for the first row that is too long, or else for a quotation mark that the last leaves open."""
        for row in self.text.rows():
            is_long = len(row.cells) > self.widest + 1 or "".join(row.cells[self.width :]).strip()
            if is_long and row.line >= self.first_line:
                return InputError(
                    f"Line {row.line} has {len(row.cells)} cells, but the header has {self.width}. Put quotation "
                    "marks around a cell that holds the separator, or name the right --separator."
                )
        return _open_quote(row.line)


def _open_quote(line: int) -> InputError:
    return InputError(f"Line {line} opens a quotation mark that swallows the lines after it. Correct the line.")

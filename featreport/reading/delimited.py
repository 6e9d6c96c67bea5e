"""Read a CSV or TSV file, compressed or not."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from ..errors import InputError
from ..settings import Settings
from .cells import Cells
from .gathering import gather
from .header import HEAD_ROWS, find_header, labels_of
from .limits import MAX_LINE_BYTES, check_size
from .numbers import mark_shown
from .records import Dialect, blocks, records
from .table import Reading, fold
from .words import is_figure, trim

ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp949")
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars"}
DIALECT_SAMPLE = 20_000
LONGEST_DIALECT_SAMPLE = 400_000


def read_delimited(
    path: Path, settings: Settings, as_text: Collection[str] | None, likely_decimal: str | None
) -> Cells:
    """The cells under the header. Columns of plain numbers come as floats, unless their folded name is in `as_text`."""
    with _open(path) as stream:
        sample = stream.read(MAX_LINE_BYTES)
    encoding = _encoding(sample, settings.encoding)

    def open_text() -> IO[str]:
        return io.TextIOWrapper(_open(path), encoding)

    with _decoding(encoding):
        start = io.StringIO(codecs.getincrementaldecoder(encoding)().decode(sample), newline=None)
        lines = list(islice(start, HEAD_ROWS))
        if len(sample) == MAX_LINE_BYTES and len(lines) == 1:
            raise InputError(f"The first line is past the limit of {MAX_LINE_BYTES:,} bytes. Is this a table?")
        dialect = _dialect(lines, settings.separator)
        del start, sample
        with open_text() as text:
            head = _head(text, dialect)
        rows = [row for _, _, row in head]
        header, readings = find_header(rows, settings.target)
        labels = _labels(rows[header], rows[header + 1 :])
        _check_separator(labels, settings)
        most_rows = _count_lines(open_text, len(labels))
        decimal = settings.decimal or _decimal(rows[header + 1 :], dialect.separator, likely_decimal)
        names = tuple(map(trim, labels))
        frame, notes = gather(
            lambda: blocks(open_text, dialect, head[header][1], len(labels)),
            names,
            [as_text is not None and fold(name) not in as_text for name in names],
            most_rows,
            decimal,
        )
    frame.columns = labels
    return Cells(frame, names, (*_describe(encoding, dialect), *readings, *notes), "line", True, decimal)


def _open(path: Path) -> IO[bytes]:
    openers: dict[str, Callable[[Path], Any]] = {
        ".gz": gzip.open,
        ".bz2": bz2.open,
        ".xz": lzma.open,
        ".zst": lambda path: io.BufferedReader(pa.input_stream(str(path), "zstd")),
        ".zip": _only_member,
    }
    opener = openers.get(path.suffix.lower())
    stream: IO[bytes] = opener(path) if opener else path.open("rb")
    return stream


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(members) != 1:
            raise InputError(f"The archive holds {len(members)} files, not one. Unpack it and name the table.")
        if archive.getinfo(members[0]).flag_bits & 1:
            raise InputError("The archive has a password. Unpack it and name the table.")
        return archive.open(members[0])


def _encoding(sample: bytes, given: str | None) -> str:
    import chardet

    encoding = given or chardet.detect(sample, max_bytes=MAX_LINE_BYTES, include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(
            "The file is not text. A workbook or a Parquet, SAS, SPSS or Stata file is known by its usual suffix."
        )
    try:
        "a".encode(encoding)
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. --encoding takes a name such as cp1252.") from None
    name = codecs.lookup(encoding).name
    return "utf-8-sig" if name in ("ascii", "utf-8") else name


@contextmanager
def _decoding(encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InputError(
            f"The file is not all {encoding.removesuffix('-sig')} text. Name its encoding with --encoding, "
            "such as cp1252, cp949 or shift_jis."
        ) from None


def _dialect(lines: list[str], given: str | None) -> Dialect:
    from clevercsv import Detector, Error

    if not any(line.strip() for line in lines):
        raise InputError("The file is empty.")
    given = "\t" if given in ("\\t", "tab") else given
    if given is not None and (len(given) != 1 or not given.isascii() or given in '"\r\n\0'):
        raise InputError(f"--separator takes one plain character or the word tab, not {given!r}.")
    enough = max(5, "".join(lines)[:DIALECT_SAMPLE].count("\n"))
    sample = "".join(lines[:enough])[:LONGEST_DIALECT_SAMPLE].replace("\0", "")
    try:
        found = Detector().detect(sample, delimiters=[given] if given else list(SEPARATORS))
    except Error as error:
        raise InputError(
            f"The first lines cannot be split into cells: {error}. Is a quotation mark left open?"
        ) from None
    if found is None:
        if given is None:
            raise InputError("The separator between the cells is not clear. Name it with --separator.")
        return Dialect(given)
    return Dialect(given or found.delimiter or ",", found.quotechar or '"', "\\" if found.escapechar == "\\" else None)


def _head(text: IO[str], dialect: Dialect) -> list[tuple[int, int, list[str]]]:
    head = []
    for record in islice(records(text, dialect), HEAD_ROWS):
        check_size(1, len(record[2]))
        head.append(record)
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


def _check_separator(labels: list[str], settings: Settings) -> None:
    if len(labels) == 1 and fold(labels[0]) != fold(settings.target):
        raise InputError(
            f"The file reads as the single column {labels[0][:60]!r}. Name the separator of its cells with --separator."
        )


def _count_lines(open_text: Callable[[], IO[str]], columns: int) -> int:
    """At least as many as there are rows. It stops at the limit, with nothing loaded."""
    lines = longest = 0
    with open_text() as text:
        while piece := text.read(1 << 20):
            breaks = piece.count("\n")
            lines, longest = lines + breaks, 0 if breaks else longest + len(piece)
            check_size(lines - 1, columns)
            if longest > MAX_LINE_BYTES:
                raise InputError(f"Line {lines + 1} is past the limit of {MAX_LINE_BYTES:,} bytes.")
    return lines + 1


def _decimal(rows: list[list[str]], separator: str, likely: str | None) -> str | None:
    marks = mark_shown(cell for row in rows[: max(5, 5000 // max(map(len, rows), default=1))] for cell in row)
    if len(marks) == 1:
        return marks.pop()
    return likely or ("." if separator == "," else None)


def _describe(encoding: str, dialect: Dialect) -> list[Reading]:
    if encoding == "utf-8-sig" and dialect.separator == ",":
        return []
    separator = SEPARATORS.get(dialect.separator, f"“{dialect.separator}”")
    return [Reading(None, f"Read as {encoding.removesuffix('-sig').upper()} text, with {separator} between the cells.")]

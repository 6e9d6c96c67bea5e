"""Turn a file's bytes into text, whatever it is packed in and however it is encoded."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import chardet
import pyarrow as pa

from ..errors import InputError
from .limits import MAX_LINE_BYTES, check_size

PIECE_CHARACTERS = 1 << 20


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(members) != 1:
            raise InputError(f"The archive holds {len(members)} files, not one. Unpack it and name the table.")
        if archive.getinfo(members[0]).flag_bits & 1:
            raise InputError("The archive has a password. Unpack it and name the table.")
        return archive.open(members[0])


UNPACKERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: io.BufferedReader(pa.input_stream(str(path), "zstd")),
    ".zip": _only_member,
}


@dataclass(frozen=True)
class TextFile:
    """A file that is known to be text within the limits. `has_escapes` says that it has a backslash before a quote."""

    path: Path
    encoding: str
    lines: int
    has_escapes: bool

    @classmethod
    def of(cls, path: Path, encoding: str | None) -> "TextFile":
        encoding = _usual_name(encoding or _detect_encoding(path))
        lines, has_escapes = 0, False
        for piece in _pieces(path, encoding):
            lines += piece.count("\n") + (not piece.endswith("\n"))
            if "\\" in piece:  # One character is found far sooner than two.
                has_escapes |= '\\"' in piece or "\\'" in piece
            check_size(lines, 1)
        return cls(path, encoding, lines, has_escapes)


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    """The text, without a byte order mark and with one kind of line end."""
    unpack = UNPACKERS.get(path.suffix.lower(), io.FileIO)
    try:
        with io.TextIOWrapper(unpack(path), "utf-8-sig" if encoding == "utf-8" else encoding) as text:
            yield text
    except UnicodeError:
        raise InputError(
            f"The file is not all {encoding} text. Name its encoding with --encoding, such as cp1252 or gbk."
        ) from None


def _pieces(path: Path, encoding: str) -> Iterator[str]:
    """The text, some whole lines at a time."""
    with open_text(path, encoding) as text:
        while start := text.read(PIECE_CHARACTERS):
            piece = start + text.readline(MAX_LINE_BYTES)
            if len(piece) - start.rfind("\n") > MAX_LINE_BYTES:
                raise InputError(f"A line is past the limit of {MAX_LINE_BYTES / 1e6:g} MB. Is this a table?")
            yield piece


def _detect_encoding(path: Path) -> str:
    """chardet is shown only the words that are not ASCII, because among a table's figures it often mistakes them."""
    pieces = _pieces(path, "latin-1")  # In this encoding each byte is one character.
    foreign = next((piece for piece in pieces if not piece.isascii() or _has_many_zeros(piece)), "")
    sample = foreign.encode("latin-1")
    if not _has_many_zeros(foreign):
        words = dict.fromkeys(re.findall(rb"[@-\xff]+", sample))
        sample = b"\n".join(word for word in words if not word.isascii())
    encoding = chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)["encoding"]
    if encoding is None:
        raise InputError(
            "The file is not text. A workbook or a Parquet, SAS, SPSS or Stata file is known by its usual suffix."
        )
    return encoding


def _has_many_zeros(piece: str) -> bool:
    """Whether these bytes are UTF-16, or no text at all."""
    return piece.count("\0") > len(piece) / 20


def _usual_name(encoding: str) -> str:
    try:
        "a".encode(encoding)  # This also refuses the codecs that are not for text.
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. --encoding takes a name such as cp1252.") from None
    name = codecs.lookup(encoding).name
    return "utf-8" if name in ("ascii", "utf-8-sig") else name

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

MOST_EVIDENCE_BYTES = 2_000_000

# Letters, and the bytes that may be part of a character in any encoding that extends ASCII.
_WORD = re.compile(rb"[@-\xff]+")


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
    """A file that is known to be text within the limits. It has at most `lines` lines."""

    path: Path
    encoding: str
    lines: int

    @classmethod
    def of(cls, path: Path, encoding: str | None) -> "TextFile":
        lines, evidence = _survey(path)
        era = chardet.EncodingEra.MODERN_WEB
        encoding = encoding or chardet.detect(evidence, encoding_era=era, prefer_superset=True)["encoding"]
        if encoding is None:
            raise InputError(
                "The file is not text. A workbook or a Parquet, SAS, SPSS or Stata file is known by its usual suffix."
            )
        try:
            "a".encode(encoding)
        except LookupError:
            raise InputError(f"There is no encoding {encoding!r}. --encoding takes a name such as cp1252.") from None
        name = codecs.lookup(encoding).name
        return cls(path, "utf-8" if name in ("ascii", "utf-8-sig") else name, lines)

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        """The text, without a byte order mark and with one kind of line end."""
        try:
            with io.TextIOWrapper(
                _unpack(self.path), "utf-8-sig" if self.encoding == "utf-8" else self.encoding
            ) as text:
                yield text
        except UnicodeError:
            raise InputError(
                f"The file is not all {self.encoding} text. Name its encoding with --encoding, such as cp1252 or gbk."
            ) from None


def _unpack(path: Path) -> IO[bytes]:
    unpacker = UNPACKERS.get(path.suffix.lower())
    stream: IO[bytes] = unpacker(path) if unpacker else path.open("rb")
    return stream


def _survey(path: Path) -> tuple[int, bytes]:
    """Count the lines, stopping at a limit, and collect the bytes that show the encoding.

    Those are the distinct words that are not ASCII: among figures, or repeated in every row, they mislead a detector.
    """
    lines, rest, foreign = 1, b"", bytearray()
    with _unpack(path) as stream:
        start = piece = stream.read(1 << 12)
        while piece:
            lines += piece.count(b"\n") + (piece.count(b"\r") - piece.count(b"\r\n") if b"\r" in piece else 0)
            check_size(lines, 1)
            if end := max(piece.rfind(b"\n"), piece.rfind(b"\r")) + 1:
                if len(foreign) < MOST_EVIDENCE_BYTES and not (rest.isascii() and piece.isascii()):
                    foreign += b"\n".join(
                        [*(line for line in (rest + piece[:end]).splitlines() if not line.isascii()), b""]
                    )
                rest = b""
            if len(rest := rest + piece[end:]) > MAX_LINE_BYTES:
                raise InputError(f"Line {lines:,} is past the limit of {MAX_LINE_BYTES / 1e6:g} MB. Is this a table?")
            piece = stream.read(1 << 20)
    if start.count(0) > len(start) / 20:  # UTF-16, or no text at all
        return lines, start
    words = dict.fromkeys(_WORD.findall(bytes(foreign) + rest))
    return lines, b"\n".join(word for word in words if not word.isascii())

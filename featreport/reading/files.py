"""Find the file, folder or pipe that a path names, and take its hash."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import InputError
from .limits import MAX_UNPACKED_BYTES
from .table import SourceFile

STANDARD_INPUT = "-"


@contextmanager
def on_disk(path: Path) -> Iterator[Path]:
    """A file that can be read more than once. Standard input and other pipes are copied to a temporary file."""
    is_input = str(path) == STANDARD_INPUT
    if not is_input and not path.exists():
        raise InputError(f"There is no file {str(path)!r}.")
    if not is_input and path.is_file():
        if not path.stat().st_size:
            raise InputError(f"The file {path.name!r} is empty.")
        yield path
        return
    with TemporaryDirectory() as folder, nullcontext(sys.stdin.buffer) if is_input else path.open("rb") as pipe:
        with (copy := Path(folder, path.name)).open("wb") as file:
            while piece := pipe.read(1 << 20):
                file.write(piece)
                if file.tell() > MAX_UNPACKED_BYTES:
                    raise InputError(
                        f"The piped table is past the limit of {MAX_UNPACKED_BYTES // 10**9} GB. Save it as a file."
                    )
        if not copy.stat().st_size:
            raise InputError("The piped table is empty.")
        yield copy


def parts_of(folder: Path) -> list[Path]:
    """A folder's files in order, without the markers and checksums that Spark and Hadoop leave beside them."""
    inside = (each.relative_to(folder) for each in folder.rglob("*") if each.is_file())
    return sorted(
        folder / each
        for each in inside
        if not any(part.startswith(("_", ".")) and "=" not in part for part in each.parts)
    )


def fingerprint(path: Path) -> SourceFile:
    """A folder's hash is that of the lines which sha256sum prints for its files."""
    if not path.is_dir():
        with path.open("rb") as file:
            return SourceFile(path.name, hashlib.file_digest(file, "sha256").hexdigest())
    lines = "".join(f"{fingerprint(part).sha256}  {part.relative_to(path).as_posix()}\n" for part in parts_of(path))
    return SourceFile(path.resolve().name, hashlib.sha256(lines.encode(errors="surrogateescape")).hexdigest())

"""Reading a stored report back. The file is untrusted, and no plugin is needed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..errors import InputError
from . import limits
from .html_file import Page
from .parsing import StoredRecord, parse_record


@dataclass(frozen=True)
class Filed:
    """A report's file, read once, so that its record and its pages are surely of the same file."""

    path: Path
    suffix: Literal[".json", ".html", ".pdf"]
    content: bytes
    record: StoredRecord


def open_report(path: Path) -> Filed:
    """Read and check a report's file."""
    path = path.expanduser()
    try:
        with path.open("rb") as file:
            content = file.read(limits.FILE_BYTES + 1)
        limits.require_within(len(content), limits.FILE_BYTES, "bytes")
        return _unpack(path, content)
    except OSError as error:
        raise InputError(f"The report {path} cannot be read: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"The report {path} cannot be read. {error}") from None


def page_of(content: bytes) -> Page:
    """A stored HTML page."""
    try:
        return Page(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("It is damaged, since it is not UTF-8 text.") from None


def _unpack(path: Path, content: bytes) -> Filed:
    match path.suffix.lower():
        case ".json":
            return Filed(path, ".json", content, parse_record(content))
        case ".html":
            return Filed(path, ".html", content, parse_record(page_of(content).record()))
        case ".pdf":
            from .pdf_file import attached_record  # pypdf is slow to import.

            return Filed(path, ".pdf", content, parse_record(attached_record(content)))
        case _:
            raise InputError("Only a .json, .html or .pdf report carries the record.")

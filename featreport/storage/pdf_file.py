"""A stored PDF report, taken apart into its record and what its pages show."""

import hashlib
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pypdf import PageObject, PdfReader
from pypdf.errors import LimitReachedError

from ..errors import InputError
from . import limits

ATTACHMENT = "featreport-record.json"
_DRAWN = re.compile(rb"(/[\w-]{1,127}) Do\b")


@dataclass(frozen=True)
class PdfPage:
    """A page's words, a hash of the commands that draw it, and the kinds of note that were laid over it."""

    words: list[str]
    drawing: str
    notes: list[str]


def attached_record(content: bytes) -> bytes:
    """The attached JSON."""
    with _opened(content) as reader:
        # One attachment may be listed twice, by name and as the document's source.
        records = {each.content for each in reader.attachment_list if ATTACHMENT in (each.name, each.alternative_name)}
    if len(records) != 1:
        raise InputError(f"It carries {'more than one' if records else 'no'} featreport record.")
    return records.pop()


def read_pages(content: bytes) -> tuple[list[PdfPage], str]:
    """The pages, and the name of the program that typeset them."""
    with _opened(content) as reader:
        limits.require_within(len(reader.pages), limits.PAGES, "pages")
        pages = [PdfPage(page.extract_text().split(), _drawing(page), _notes(page)) for page in reader.pages]
        return pages, str(reader.metadata.producer if reader.metadata else "")


def read_creator(content: bytes) -> str:
    """The program that the file says it was made with."""
    with _opened(content) as reader:
        return str(reader.metadata.creator if reader.metadata else "")


@contextmanager
def _opened(content: bytes) -> Iterator[PdfReader]:
    try:
        yield PdfReader(io.BytesIO(content))
    except InputError:
        raise
    except LimitReachedError:  # pypdf stops unpacking a stream a little above our limit.
        raise limits.too_large(limits.RECORD_BYTES, "bytes of record or page, unpacked") from None
    except Exception as error:  # A damaged PDF can make pypdf raise anything.
        raise InputError(f"It is damaged or encrypted, and cannot be read as a PDF: {str(error)[:200]}.") from None


def _drawing(page: PageObject) -> str:
    digest = hashlib.sha256(repr([*map(float, page.cropbox), page.rotation]).encode())
    contents = page.get_contents()
    pending: list[tuple[Any, bytes]] = [(page, b"" if contents is None else contents.get_data())]
    seen = set()
    while pending:
        owner, commands = pending.pop()
        digest.update(commands)
        pictures = _entry(_entry(owner, "/Resources"), "/XObject")
        for name in _DRAWN.findall(commands):
            if (picture := _entry(pictures, name.decode("latin-1"))) and id(picture) not in seen:
                seen.add(id(picture))
                pending.append((picture, picture.get_data()))
    return digest.hexdigest()


def _entry(table: Any, key: str) -> Any:
    return table[key].get_object() if key in table else {}


def _notes(page: PageObject) -> list[str]:
    notes: list[Any] = [note.get_object() for note in page.annotations or ()]
    # A link shows nothing, unless it was given an appearance.
    shown = [note for note in notes if note.get("/Subtype") != "/Link" or "/AP" in note]
    return ["signature" if note.get("/FT") == "/Sig" else "note" for note in shown]

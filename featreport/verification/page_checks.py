"""Does a stored page show what its record says? The record is rendered again, and the two are compared."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..prose import listing
from ..render import Renderer, check_pdf_support, generator
from ..storage.differences import first_difference
from ..storage.html_file import Page, Part
from ..storage.loading import Filed, page_of
from .checks import Check

FRESH_COPY = "featreport render writes a fresh copy from the record."


@dataclass(frozen=True)
class _Excuses:
    """Why an untouched page might differ: in anything, or only in how it is drawn."""

    anything: str
    drawing: str
    hint: str

    def text_differs(self, message: str) -> Check:
        if self.anything:
            return Check("Page", "unconfirmed", f"{message} {self.anything} {FRESH_COPY}")
        return Check("Page", "changed", f"{message} {self.hint}".strip())

    def look_differs(self, what: str) -> Check:
        message = f"The text is the record's, but there is a difference in {what}, which can hide or add text."
        return Check("Page", "unconfirmed", f"{message} {self.anything or self.hint} {FRESH_COPY}".replace("  ", " "))

    def drawing_differs(self, what: str) -> Check:
        if not self.drawing:
            return self.look_differs(what)
        message = (
            f"The text is the record's. Shapes and fonts were not checked, as they were drawn with {self.drawing}."
        )
        return Check("Page", "remark", message)


def check_pages(filed: Filed, theme: Path | None, moved: Mapping[str, str]) -> Iterator[Check]:
    """The checks of an HTML or PDF file. `moved` holds the versions that differ from the record's."""
    renderer = Renderer(filed.record, theme)
    anything = ""
    if theme is None and filed.record.provenance.settings.get("theme"):
        anything = "The report was made with a theme: name its folder with --theme."
    elif "featreport" in moved:
        anything = f"It was made with {moved['featreport']}, which may lay it out differently: verify with that one."
    elif (maker := _maker(filed)) != generator() and re.fullmatch(r"featreport [\w.+]{1,30}", maker):
        anything = f"The page was rendered by {maker}, which may lay it out differently: verify with that one."
    drawing = moved.get("featreport", "")
    excuses = _Excuses(anything, drawing, "" if theme else "If it was rendered with a theme, name that with --theme.")
    if filed.suffix == ".html":
        yield _check_html(page_of(filed.content), Page(renderer.html()), excuses)
    elif filed.suffix == ".pdf":
        yield from _check_pdf(filed.content, renderer, excuses)


def _maker(filed: Filed) -> str:
    if filed.suffix == ".pdf":
        from ..storage.pdf_file import read_creator

        return read_creator(filed.content)
    found = re.search(rb'<meta name="generator" content="([^"]*)">', filed.content)
    return found[1].decode(errors="replace") if found else ""


def _check_html(stored: Page, fresh: Page, excuses: _Excuses) -> Check:
    if stored.without_record() == fresh.without_record():
        return Check("Page", "same", "The text, charts and styles are exactly what the record gives.")
    parts: tuple[Part, ...] = ("text", "chart text", "styles", "markup", "drawing")
    match next((part for part in parts if stored.parts[part] != fresh.parts[part]), "markup"):
        case "text" | "chart text" as part:
            where = first_difference(stored.parts[part], fresh.parts[part])
            return excuses.text_differs(f"The {part} is not what the record gives: it has {where}.")
        case "drawing":
            return excuses.drawing_differs("the charts' shapes or the fonts")
        case part:
            return excuses.look_differs(f"the {part}")


def _check_pdf(content: bytes, renderer: Renderer, excuses: _Excuses) -> Iterator[Check]:
    from ..storage.pdf_file import read_pages

    try:
        check_pdf_support()
    except InputError:
        yield Check("Page", "unconfirmed", "Not checked, since typesetting the record again needs the Pango library.")
        return
    (stored, theirs), (fresh, ours) = read_pages(content), read_pages(renderer.pdf())
    if theirs != ours and theirs.startswith("WeasyPrint"):
        engine = f"{theirs[:40]} (now {ours})"
        breaks = f"It was typeset by {engine}, which may break pages differently: verify with that one."
        excuses = _Excuses(excuses.anything or breaks, engine, excuses.hint)
    pairs = list(enumerate(zip(stored, fresh, strict=False), 1))
    if reworded := [(number, a.words, b.words) for number, (a, b) in pairs if "".join(a.words) != "".join(b.words)]:
        number, found, expected = reworded[0]
        where = first_difference(found, expected)
        yield excuses.text_differs(f"The text is not what the record gives: page {number} has {where}.")
    elif len(stored) != len(fresh):
        yield excuses.text_differs(f"It has {len(stored):,} pages, and the record gives {len(fresh):,}.")
    elif redrawn := [str(number) for number, (a, b) in pairs if a.drawing != b.drawing]:
        yield excuses.drawing_differs(f"the drawing of page {listing(redrawn)}")
    else:
        yield Check("Page", "same", "The text and the drawing of every page are what the record gives.")
    if noted := [str(number) for number, page in enumerate(stored, 1) if "note" in page.notes]:
        yield Check("Page", "changed", f"Notes or stamps were laid over page {listing(noted)}.")
    if signed := [str(number) for number, page in enumerate(stored, 1) if "signature" in page.notes]:
        yield Check("Page", "remark", f"The signature on page {listing(signed)}, and what it covers, was not checked.")

"""Does a stored page show what its record says? The record is rendered again, and the two are compared."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..prose import listing
from ..render import Renderer, check_pdf_support, generator
from ..render.fonts import beyond_latin
from ..storage.differences import first_difference
from ..storage.html_file import Page, Part
from ..storage.loading import Filed, page_of
from .checks import Check
from .sentences import sentence_not_shown

if TYPE_CHECKING:
    from ..storage.pdf_file import PdfPage  # pypdf is slow to import.

FRESH_COPY = "featreport render writes a fresh copy from the record."


@dataclass(frozen=True)
class _Innocent:
    """Why an untouched page might differ: in its whole `layout`, or only in its `drawing`. Empty for no reason."""

    layout: str
    drawing: str
    hint: str

    def text_differs(self, message: str) -> Check:
        if self.layout:
            return Check("Page", "unconfirmed", f"{message} {self.layout} {FRESH_COPY}")
        return Check("Page", "changed", f"{message} {self.hint}".strip())

    def look_differs(self, what: str) -> Check:
        message = f"The text is the record's, but there is a difference in {what}, which can hide or add text."
        return Check("Page", "unconfirmed", f"{message} {self.layout or self.hint} {FRESH_COPY}".replace("  ", " "))

    def drawing_differs(self, what: str) -> Check:
        if not self.drawing:
            return self.look_differs(what)
        unchecked = f"Shapes and fonts were not checked, as they were drawn with {self.drawing}."
        return Check("Page", "remark", f"The text is the record's. {unchecked}")


def check_pages(filed: Filed, theme: Path | None, moved: Mapping[str, str]) -> Iterator[Check]:
    """The checks of an HTML or PDF file. `moved` holds the versions that differ from the record's."""
    if filed.suffix == ".json":
        return
    is_themed, maker = bool(theme or filed.record.provenance.settings.get("theme")), _maker(filed)
    layout = ""
    if is_themed and theme is None:
        layout = "The report was made with a theme: name its folder with --theme."
    elif maker != generator() and re.fullmatch(r"featreport [\w.+]{1,30}", maker):
        layout = f"The page was rendered by {maker}, which may lay it out differently: verify with that."
    elif maker != generator() and "featreport" in moved:  # Signing a PDF may replace its maker's name.
        layout = f"It was made with {moved['featreport']}, which may lay it out differently: verify with that."
    hint = "" if theme else "If it was rendered with a theme, name that with --theme."
    innocent, renderer = _Innocent(layout, moved.get("featreport", ""), hint), Renderer(filed.record, theme)
    if filed.suffix == ".html":
        page = page_of(filed.content)
        words, checks = [page.parts["text"]], [_check_html(page, Page(renderer.html()), innocent)]
    else:
        from ..storage.pdf_file import read_pages

        pages, producer = read_pages(filed.content)
        words, checks = [page.words for page in pages], [_check_pdf(pages, producer, renderer, innocent)]
        checks += _check_notes(pages)
    # A theme's templates may leave anything out, but every release's own show the record's sentences.
    if checks[0].outcome == "unconfirmed" and not is_themed and _reads_back(filed):
        lacking = sentence_not_shown(filed.record, words)
        if lacking:
            checks[0] = Check("Page", "changed", f'Its record says "{lacking[:200]}", and the page does not. {hint}')
    yield from checks


def _reads_back(filed: Filed) -> bool:
    """One letter that no font had can garble all the text that is extracted from a PDF."""
    return filed.suffix != ".pdf" or not beyond_latin(json.dumps(filed.record.plain, ensure_ascii=False))


def _maker(filed: Filed) -> str:
    if filed.suffix == ".pdf":
        from ..storage.pdf_file import read_creator

        return read_creator(filed.content)
    found = re.search(rb'<meta name="generator" content="([^"]*)">', filed.content)
    return found[1].decode(errors="replace") if found else ""


def _check_html(stored: Page, fresh: Page, innocent: _Innocent) -> Check:
    if stored.without_record() == fresh.without_record():
        return Check("Page", "same", "The text, charts and styles are exactly what the record gives.")
    parts: tuple[Part, ...] = ("text", "chart text", "styles", "markup", "drawing")
    match next((part for part in parts if stored.parts[part] != fresh.parts[part]), "markup"):
        case "text" | "chart text" as part:
            where = first_difference(stored.parts[part], fresh.parts[part])
            return innocent.text_differs(f"The {part} is not what the record gives: it has {where}.")
        case "drawing":
            return innocent.drawing_differs("the charts' shapes or the fonts")
        case part:
            return innocent.look_differs(f"the {part}")


def _check_pdf(stored: "list[PdfPage]", producer: str, renderer: Renderer, innocent: _Innocent) -> Check:
    from ..storage.pdf_file import read_pages

    try:
        check_pdf_support()
    except InputError:
        return Check("Page", "unconfirmed", "Not checked, since typesetting the record again needs the Pango library.")
    fresh, own_producer = read_pages(renderer.pdf())
    if producer != own_producer and producer.startswith("WeasyPrint"):
        engine = f"{producer[:40]} (now {own_producer})"
        breaks = f"It was typeset by {engine}, which may break pages differently: verify with that."
        innocent = _Innocent(innocent.layout or breaks, engine, innocent.hint)
    redrawn = []
    for number, (was, now) in enumerate(zip(stored, fresh, strict=False), 1):
        if "".join(was.words) != "".join(now.words):
            where = first_difference(was.words, now.words)
            return innocent.text_differs(f"The text is not what the record gives: page {number} has {where}.")
        if was.drawing != now.drawing:
            redrawn.append(str(number))
    if len(stored) != len(fresh):
        return innocent.text_differs(f"It has {len(stored):,} pages, and the record gives {len(fresh):,}.")
    if redrawn:
        return innocent.drawing_differs(f"the drawing of page {listing(redrawn)}")
    return Check("Page", "same", "The text and the drawing of every page are what the record gives.")


def _check_notes(pages: "list[PdfPage]") -> Iterator[Check]:
    if noted := [str(number) for number, page in enumerate(pages, 1) if "note" in page.notes]:
        yield Check("Page", "changed", f"Notes or stamps were laid over page {listing(noted)}.")
    if signed := [str(number) for number, page in enumerate(pages, 1) if "signature" in page.notes]:
        yield Check("Page", "remark", f"The signature on page {listing(signed)}, and what it covers, was not checked.")

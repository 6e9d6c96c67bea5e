"""A report as a Word file: the title, page one, the contents, the sections, the provenance and the sign-off."""

import io
from datetime import UTC, datetime
from typing import Any

from featreport import Chapter, Document

from .common import EDITABLE, cover, origin, repeats, settings
from .word_blocks import Body
from .word_styles import empty_file
from .word_xml import Run, add, close_field, open_field, row

SIGNATURE_HEIGHT = 40.0


def write(document: Document) -> bytes:
    """The bytes of the .docx file."""
    file, writer = empty_file(document)
    body, is_whole = Body(file, writer, document.sources), not document.record.excerpt_of
    page = body.element.sectPr
    # A house style that numbers its headings would otherwise show two numbers, and an excerpt joins other headings.
    own_numbers = file.styles.element.xpath("w:style[translate(w:name/@w:val, 'H', 'h')='heading 1']//w:numPr")
    headings = _Headings(body, is_whole and not own_numbers)

    body.say("Title", document.record.title)
    subject = body.say("Report Summary")
    for label, value in cover(document):
        writer.runs(subject, Run(f"{label}\u00a0", "Report Aside"), value, "\u2003 ")
    for chapter in document.front:
        _chapter(body, headings, chapter)
    contents = add(add(body.element, "sdt"), "sdtContent") if is_whole else None
    for chapter in document.body:
        _chapter(body, headings, chapter)
    headings.add("A", "Provenance")
    body.say("Normal", EDITABLE)
    body.pairs(origin(document))
    if is_whole:
        body.say("Heading 2", "Settings")
        body.pairs(settings(document))
        headings.add("B", "Sign-off")
        _sign_off(body, document)
        headings.list_in(contents)
    body.element.append(page)  # The paper's settings must close the body.

    _describe(file.core_properties, document)
    file.save(content := io.BytesIO())
    return content.getvalue()


class _Headings:
    """The headings of the first level, each with a bookmark that the contents lead to."""

    def __init__(self, body: Body, is_numbered: bool) -> None:
        self._body = body
        self._is_numbered = is_numbered
        self._texts: dict[str, str] = {}

    def add(self, number: int | str, title: str) -> None:
        place = 90_001 + len(self._texts)
        self._texts[bookmark := f"_Toc{place}"] = f"{number}\u2002{title}" if number and self._is_numbered else title
        heading = self._body.say("Heading 1")
        add(heading, "bookmarkStart", id=place, name=bookmark)
        self._body.writer.runs(heading, self._texts[bookmark])
        add(heading, "bookmarkEnd", id=place)

    def list_in(self, contents: Any) -> None:
        """Only the program that sets the pages knows their numbers, so the field asks it to fill them in."""
        writer = self._body.writer
        kind = add(add(contents.getparent(), "sdtPr"), "docPartObj")
        add(kind, "docPartGallery", val="Table of Contents")
        contents.addprevious(kind.getparent())
        writer.paragraph(contents, "TOC Heading", "Contents")
        lines = [writer.paragraph(contents, "TOC 1") for _ in self._texts]
        open_field(lines[0], r'TOC \o "1-1" \h \z', dirty="true")
        for line, (bookmark, text) in zip(lines, self._texts.items(), strict=True):
            writer.runs(add(line, "hyperlink", anchor=bookmark), text)
        close_field(lines[-1])


def _chapter(body: Body, headings: _Headings, chapter: Chapter) -> None:
    section = chapter.section
    headings.add(chapter.number, chapter.title)
    if section.status != "ok":
        style = "Report Alert" if section.status == "failed" else "Strong"
        body.say("Normal", Run(f"{section.status.capitalize()}. ", style), section.reason or "")
    for item in chapter.items:
        if item.opens:
            body.show(item)
    if section.summary:
        body.say("Report Summary", section.summary)
    body.findings(chapter.findings)
    if chapter.repeats:
        body.say("Normal", repeats(chapter))
    for item in chapter.items:
        if not item.opens:
            body.show(item)


def _sign_off(body: Body, document: Document) -> None:
    signed = [pair for pair in origin(document) if pair[0] == "Created" or pair[0].endswith("SHA-256")]
    body.pairs([("Report", document.record.title), *signed, *cover(document)[len(document.subject) :]], keep=True)
    widths = [share * body.width for share in (0.18, 0.3, 0.34, 0.18)]
    table = body.writer.table(body.element, widths, "Report Table", headed=True, title="Signatures")
    for cell, title in zip(row(table, head=True), ("Role", "Name", "Signature", "Date"), strict=True):
        body.writer.paragraph(cell, "Report Cell Head", title)
    for role in document.roles:
        for cell, text in zip(row(table, height=SIGNATURE_HEIGHT), (role, "", "", ""), strict=True):
            add(cell.tcPr, "vAlign", val="bottom")
            body.writer.paragraph(cell, "Report Cell", text, keep=role != document.roles[-1])
    body.say("Report Gap")


def _describe(properties: Any, document: Document) -> None:
    """Whoever wrote the empty file is not the report's author."""
    properties.title = Document.visible(document.record.title)[:255]
    properties.author = properties.last_modified_by = properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)

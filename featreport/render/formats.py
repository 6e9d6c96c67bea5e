"""Writes an arranged document as HTML, as a PDF or as Markdown."""

import base64
import gzip
import json
import re
from dataclasses import replace
from functools import cached_property
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, TemplateError
from markupsafe import Markup

from ..errors import InputError
from ..record.blocks import Block, Image
from ..record.record import Record
from ..record.section import Section
from . import fonts
from .document import Document, chapters_of
from .environment import html_environment, markdown_environment
from .theme import Theme

ATTACHMENT = "featreport-record.json"
LARGEST_PAGE = 2_000_000
BARE_PAGE = {"paged": False, "plain": None, "packed": "", "script": ""}


class Formats:
    """One record in one theme."""

    def __init__(self, record: Record, theme: Theme) -> None:
        self._theme = theme
        self.document = Document(record, theme)
        self._plain = record.to_dict()
        self._markup = html_environment(theme)

    def html(self) -> str:
        """The page for a browser. Its record is compressed if the page would otherwise be too large to pass round."""
        script = (files("featreport.templates") / "report.js").read_text(encoding="utf-8")
        page = self._page(self._screen_body, plain=self._plain, script=script)
        if len(page.encode()) < LARGEST_PAGE:
            return page
        packed = base64.b64encode(gzip.compress(self._json.encode(), 6, mtime=0)).decode()
        return self._page(self._screen_body, packed=packed, script=script)

    def iframe(self) -> str:
        """The page in a frame."""
        return self._fill(self._markup, "iframe.html.j2", page=self.html(), whole=True)

    def pdf(self) -> bytes:
        """Tagged PDF/A-3u, with the record attached."""
        from weasyprint import HTML, Attachment
        from weasyprint.urls import URLFetcher

        description = "The record from which this report was made"
        record = Attachment(string=self._json, name=ATTACHMENT, description=description, relationship="Source")
        text = self._page(self._fill(self._markup, "body.html.j2", paged=True), paged=True)
        page = HTML(string=text, url_fetcher=URLFetcher(allowed_protocols={"data"}))
        return bytes(page.write_pdf(pdf_variant="pdf/a-3u", pdf_tags=True, attachments=[record]))

    def markdown(self, folder: str) -> tuple[str, dict[str, bytes]]:
        """The text, and its figures by file name."""
        items = self.document.items
        drawings = [drawing for item in items for chart in item.charts for drawing in chart.drawings]
        faces = fonts.faces("".join(label.text for drawing in drawings for label in drawing.labels), trimmed=True)
        pictures: dict[str, bytes] = {}
        links: dict[int, list[Markup]] = {}
        for item in items:
            contents = [
                self._fill(self._markup, "figure.svg.j2", drawing=drawing, alt=chart.alt, faces=faces).encode()
                for chart in item.charts
                for drawing in chart.drawings
            ]
            names = [f"figure-{item.number}-{place}.svg" for place, _ in enumerate(contents, 1)]
            if isinstance(item.block, Image):
                contents, names = [base64.b64decode(item.block.png)], [f"figure-{item.number}.png"]
            pictures.update(zip(names, contents, strict=True))
            if names:
                links[item.number] = [Markup(quote(str(PurePosixPath(folder, name)))) for name in names]
        text = self._fill(markdown_environment(self._theme), "report.md.j2", links=links)
        return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n", pictures

    def missing_fonts(self) -> list[str]:
        """A sentence for each script that cannot be drawn."""
        return fonts.missing(self._screen_body)

    @cached_property
    def _screen_body(self) -> str:
        return self._fill(self._markup, "body.html.j2", paged=False)

    @property
    def _json(self) -> str:
        return json.dumps(self._plain, separators=(",", ":"))

    def _page(self, body: str, **values: Any) -> str:
        faces = fonts.faces(body + self._theme.css)
        return self._fill(self._markup, "report.html.j2", **BARE_PAGE | values, body=Markup(body), faces=faces)

    def _fill(self, environment: Environment, name: str, **values: Any) -> str:
        record = self.document.record
        try:
            return environment.get_template(name).render(
                document=self.document, record=record, title=record.title, **values
            )
        except TemplateError as error:
            if self._theme.folder is None:
                raise
            raise InputError(f"A template of the theme {self._theme.folder} failed: {error}") from error


def framed_part(part: Section | Block) -> str:
    """A section or a block in a frame, for a notebook."""
    theme = Theme.read(None)
    (chapter,) = chapters_of([part if isinstance(part, Section) else Section(blocks=[part])], theme.palette, {})
    environment = html_environment(theme)

    def fill(name: str, **values: Any) -> str:
        return environment.get_template(name).render(BARE_PAGE, title=chapter.title or "Part of a report", **values)

    body = fill("part.html.j2", chapter=replace(chapter, number=0))
    return fill("iframe.html.j2", page=fill("report.html.j2", body=Markup(body), faces=fonts.faces(body)), whole=False)

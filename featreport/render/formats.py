"""Writes an arranged document as HTML, as a PDF or as Markdown."""

import base64
import json
import re
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, TemplateError
from markupsafe import Markup

from ..errors import InputError
from ..record.blocks import Image
from ..record.record import Record
from . import fonts
from .document import Document
from .environment import html_environment, markdown_environment
from .theme import Theme

ATTACHMENT = "featreport-record.json"


class Formats:
    """One record in one theme."""

    def __init__(self, record: Record, theme: Theme) -> None:
        self._theme = theme
        self.document = Document(record, theme)
        self._plain = record.to_dict()
        self._markup = html_environment(theme)

    def html(self, *, paged: bool = False) -> str:
        """The page for a browser, or if `paged` for the PDF engine."""
        body = self._fill(self._markup, "body.html.j2", paged=True) if paged else self._screen_body
        faces = fonts.faces(body + self._theme.css)
        return self._fill(
            self._markup, "report.html.j2", paged=paged, body=Markup(body), faces=faces, plain=self._plain
        )

    def iframe(self) -> str:
        """The page in a frame."""
        return self._fill(self._markup, "iframe.html.j2", page=self.html())

    def pdf(self) -> bytes:
        """PDF/A-3u, with the record attached."""
        from weasyprint import HTML, Attachment
        from weasyprint.urls import URLFetcher

        record = Attachment(
            string=json.dumps(self._plain, separators=(",", ":")),
            name=ATTACHMENT,
            description="The record from which this report was made",
            relationship="Source",
        )
        page = HTML(string=self.html(paged=True), url_fetcher=URLFetcher(allowed_protocols={"data"}))
        return bytes(page.write_pdf(pdf_variant="pdf/a-3u", attachments=[record]))

    def markdown(self, folder: str) -> tuple[str, dict[str, bytes]]:
        """The text, and its figures by file name."""
        items = self.document.items
        drawings = [drawing for item in items for chart in item.charts for drawing in chart.drawings]
        faces = fonts.faces("".join(label.text for drawing in drawings for label in drawing.labels), trimmed=True)
        files: dict[str, bytes] = {}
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
            files.update(zip(names, contents, strict=True))
            if names:
                links[item.number] = [Markup(quote(str(PurePosixPath(folder, name)))) for name in names]
        text = self._fill(markdown_environment(self._theme), "report.md.j2", links=links)
        return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n", files

    def missing_fonts(self) -> list[str]:
        """A sentence for each script that cannot be drawn."""
        return fonts.missing(self._screen_body)

    @cached_property
    def _screen_body(self) -> str:
        return self._fill(self._markup, "body.html.j2", paged=False)

    def _fill(self, environment: Environment, name: str, **values: Any) -> str:
        try:
            return environment.get_template(name).render(document=self.document, record=self.document.record, **values)
        except TemplateError as error:
            if self._theme.folder is None:
                raise
            raise InputError(f"A template of the theme {self._theme.folder} failed: {error}") from error

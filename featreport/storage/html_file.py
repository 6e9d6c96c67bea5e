"""A stored HTML report, taken apart into its record and the parts of its page."""

import base64
import gzip
import io
import re
import zlib
from collections import defaultdict
from html.parser import HTMLParser
from typing import Literal

from ..errors import InputError
from . import limits

RECORD_ID = "featreport-record"
Part = Literal["text", "chart text", "styles", "markup", "drawing"]
_SHAPES = {"g", "path", "use", "defs", "clippath", "rect", "circle", "line", "polyline", "polygon"}
_FONT = re.compile(r"data:font/woff;base64,[\w+/=]*")


class Page(HTMLParser):
    """Everything in a page falls into `records` or one of `parts`. The drawing is the charts' shapes and the fonts."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.records: list[str] = []
        self.parts: dict[Part, list[str]] = defaultdict(list)
        self._within = ""
        self._in_chart = self._is_packed = False
        self._source = text.replace("\r\n", "\n")
        try:
            self.feed(self._source)
            self.close()
        except AssertionError:  # How HTMLParser refuses a malformed declaration.
            raise InputError("It is damaged, and cannot be read as HTML.") from None

    def record(self) -> bytes:
        """The embedded JSON, which a large page holds as gzip in base64."""
        if len(self.records) != 1:
            raise InputError(f"It carries {'more than one' if self.records else 'no'} featreport record.")
        if not self._is_packed:
            return self.records[0].encode()
        try:
            return gzip.GzipFile(fileobj=io.BytesIO(base64.b64decode(self.records[0]))).read(limits.RECORD_BYTES + 1)
        except (ValueError, OSError, EOFError, zlib.error):
            raise InputError("Its record is damaged, and cannot be unpacked.") from None

    def without_record(self) -> str:
        """The page's source, less the embedded JSON."""
        return "".join(self._source.rsplit(self.records[0], 1)) if any(self.records[:1]) else self._source

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._within = tag
        self._in_chart |= tag == "svg"
        if tag == "script" and ("id", RECORD_ID) in attrs:
            self._within = RECORD_ID
            self._is_packed = ("type", "application/gzip") in attrs
            self.records.append("")
        is_drawn = self._in_chart and tag in _SHAPES and not any(k.startswith("on") for k, _ in attrs)
        self.parts["drawing" if is_drawn else "markup"].append(self.get_starttag_text() or "")

    def handle_endtag(self, tag: str) -> None:
        self.parts["drawing" if self._in_chart and tag in _SHAPES else "markup"].append(f"</{tag}>")
        self._within = ""
        self._in_chart &= tag != "svg"

    def handle_data(self, data: str) -> None:
        if self._within == RECORD_ID:
            self.records[-1] += data
        elif self._within == "style":
            self._sort_style(data)
        elif self._within == "script":
            self.parts["markup"].append(data)
        else:
            self.parts["chart text" if self._in_chart else "text"] += data.split()

    def handle_comment(self, data: str) -> None:
        self.parts["markup"].append(data)

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]

    def _sort_style(self, css: str) -> None:
        self.parts["drawing"] += _FONT.findall(css)
        self.parts["styles"] += _FONT.sub("", css).split()

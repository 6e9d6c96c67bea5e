"""A record as HTML, PDF or Markdown. The libraries that draw and typeset load on first use."""

import contextlib
import gc
import io
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..record.blocks import Block
from ..record.record import Record
from ..record.section import Section
from .release import generator as generator

if TYPE_CHECKING:
    from .document import Document
    from .formats import Formats

PANGO_ADVICE = """\
A PDF needs the Pango library, which could not be loaded. HTML works without it. To install it:
  Debian, Ubuntu:  sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
  Fedora:          sudo dnf install pango
  macOS:           brew install pango
  Windows:         pacman -S mingw-w64-ucrt-x86_64-pango in MSYS2, with its bin folder in WEASYPRINT_DLL_DIRECTORIES"""


@contextlib.contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Typesetting makes millions of objects that live to its end, and looking them over takes a third of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Renderer:
    """Writes one record in any format, drawing each chart once. The same record and theme give the same text."""

    def __init__(self, record: Record, theme: Path | None = None) -> None:
        self._record = record
        self._theme = theme

    @property
    def document(self) -> "Document":
        """The record arranged for the page, with its figures and tables numbered."""
        return self._formats.document

    @_without_garbage_collection()
    def html(self) -> str:
        """One offline page, with the record embedded."""
        return self._formats.html()

    @_without_garbage_collection()
    def pdf(self) -> bytes:
        """A tagged PDF/A-3u file, with the record attached."""
        check_pdf_support()
        return self._formats.pdf()

    def markdown(self, folder: str) -> tuple[str, dict[str, bytes]]:
        """The text, and by file name the figures that it expects to find in `folder`."""
        return self._formats.markdown(folder)

    def iframe(self) -> str:
        """The page in a frame, for a notebook."""
        return self._formats.iframe()

    def missing_fonts(self) -> list[str]:
        """A sentence for each script that no font on this machine can draw, naming the font to install."""
        return self._formats.missing_fonts()

    @cached_property
    def _formats(self) -> "Formats":
        from .formats import Formats
        from .theme import Theme

        return Formats(self._record, Theme.read(self._theme))


def part_in_frame(part: Section | Block) -> str:
    """A section or a block in a frame, for a notebook."""
    from .formats import framed_part

    return framed_part(part)


def check_pdf_support() -> None:
    """Refuse, naming the install command, if WeasyPrint's system libraries are absent."""
    try:
        # WeasyPrint prints advice of its own before it raises.
        with contextlib.redirect_stdout(io.StringIO()):
            import weasyprint  # noqa: F401
    except OSError as error:
        raise InputError(PANGO_ADVICE) from error


def check_theme(theme: Path) -> None:
    """Refuse a missing folder or asset, and a template that does not compile or overrides nothing."""
    from .environment import check_templates
    from .theme import Theme

    check_templates(Theme.read(theme))

"""Typesets a page as a PDF, with WeasyPrint, which is slow to import and needs system libraries."""

import contextlib
import gc
import io

from ..errors import InputError

ATTACHMENT = "featreport-record.json"
PANGO_ADVICE = """\
A PDF needs the Pango library, which could not be loaded. HTML works without it. To install it:
  Debian, Ubuntu:  sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
  Fedora:          sudo dnf install pango
  macOS:           brew install pango
  Windows:         pacman -S mingw-w64-ucrt-x86_64-pango in MSYS2, with its bin folder in WEASYPRINT_DLL_DIRECTORIES"""


def check_pdf_support() -> None:
    """Refuse, naming the install command, if WeasyPrint's system libraries are absent."""
    try:
        # WeasyPrint prints advice of its own before it raises.
        with contextlib.redirect_stdout(io.StringIO()):
            import weasyprint  # noqa: F401
    except OSError as error:
        raise InputError(PANGO_ADVICE) from error


def typeset(page: str, record: str) -> bytes:
    """A tagged PDF with the record attached. It is PDF/A-3u unless it has a letter of no font, which PDF/A forbids."""
    check_pdf_support()
    # Typesetting makes millions of objects that live to its end, and looking them over takes a third of its time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        pdf, lacks_letters = _typeset(page, record, "pdf/a-3u")
        if lacks_letters:
            pdf, _ = _typeset(page, record, None)
        return pdf
    finally:
        if was_collecting:
            gc.enable()


def _typeset(page: str, record: str, variant: str | None) -> tuple[bytes, bool]:
    from weasyprint import HTML, Attachment
    from weasyprint.urls import URLFetcher

    description = "The record from which this report was made"
    attachment = Attachment(string=record, name=ATTACHMENT, description=description, relationship="Source")
    document = HTML(string=page, url_fetcher=URLFetcher(allowed_protocols={"data"})).render()
    pdf = document.write_pdf(pdf_variant=variant, pdf_tags=True, attachments=[attachment])
    return pdf, any(font.missing for font in document.fonts.values())

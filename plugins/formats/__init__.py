"""Word and Excel. Each library is imported only when its file is asked for."""

from collections.abc import Iterator
from pathlib import Path

from featreport import Document, Format, hookimpl


def _word(document: Document) -> bytes:
    from .word import write

    return write(document)


def _check_house_file(theme: Path) -> None:
    from .word_styles import house_file

    house_file(theme)


def _excel(document: Document) -> bytes:
    from .excel import write

    return write(document)


@hookimpl
def featreport_formats() -> Iterator[Format]:
    yield Format(".docx", _word, draws=True, check_theme=_check_house_file)
    yield Format(".xlsx", _excel)

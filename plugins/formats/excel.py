"""A report as an Excel workbook, in which numbers are numbers and nothing is a formula."""

import io
import math
import textwrap
from collections.abc import Iterable
from functools import cache
from typing import Any

from xlsxwriter import Workbook

from featreport import Column, Document

from .common import hex_colour
from .sheets import Sheet, SheetColumn, Value, sheets_of

# Characters.
NARROWEST, WIDEST = 11, 70
HEAD_LINES = 3
# Points.
LINE_HEIGHT, TALLEST = 15, 409
MOST_DECIMALS = 6
SHEET_COLUMNS = 16_384


def write(document: Document) -> bytes:
    """The bytes of the .xlsx file."""
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"title": Document.visible(document.record.title)})
        writer = _Writer(book, "#" + hex_colour(document.theme.palette.accent))
        for sheet in sheets_of(document):
            writer.add(sheet)
    return content.getvalue()


class _Writer:
    def __init__(self, book: Any, accent: str) -> None:
        self._book = book
        self._accent = accent
        self._look = cache(lambda **look: book.add_format({"valign": "top", **look}))

    def add(self, sheet: Sheet) -> None:
        page, series = self._book.add_worksheet(sheet.name), sheet.series[:SHEET_COLUMNS]
        widths = [_width(each) for each in series]
        head = 0
        if sheet.caption:
            head = 2
            self._text(page, 0, 0, sheet.caption, self._look(bold=True))
            self._text(page, 1, 0, sheet.note, self._look(italic=True))
        for place, (each, width) in enumerate(zip(series, widths, strict=True)):
            page.set_column(place, place, width)
            look = self._look(
                bold=True, text_wrap=True, align="left", indent=1, font_color="white", bg_color=self._accent
            )
            self._text(page, head, place, each.column.title, look)
            decimals = _decimals(each)
            for row, value in enumerate(each.values):
                if target := sheet.links.get((row, place)):
                    link = self._look(underline=1, align="left", indent=1, font_color=self._accent)
                    page.write_url(head + 1 + row, place, f"internal:'{target}'!A1", link, target)
                elif isinstance(value, str):
                    look = self._look(
                        text_wrap=True, align="left", indent=1, num_format="@" if len(value) < 255 else "General"
                    )
                    self._text(page, head + 1 + row, place, value, look)
                elif value is not None:
                    look = self._look(num_format=_number_format(each.column, value, decimals))
                    page.write_number(head + 1 + row, place, value, look)
        # LibreOffice does not fit a row to its wrapped text.
        for row, values in enumerate(zip(*([each.column.title, *each.values] for each in series), strict=True), head):
            page.set_row(row, _height(values, widths))
        if series:
            page.autofilter(head, 0, head + len(series[0].values), len(series) - 1)
        page.freeze_panes(head + 1, 1)
        page.set_landscape()
        page.repeat_rows(head)
        page.repeat_columns(0)
        page.fit_to_pages(math.ceil(sum(widths) / 180), 0)

    def _text(self, page: Any, row: int, column: int, text: str, look: Any) -> None:
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup.
            page.write_rich_string(row, column, text[:1], text[1:2], text[2:], look)
        elif text:
            page.write_string(row, column, text, look)


def _width(series: SheetColumn) -> float:
    """Room for the values, and for the head in a few lines beside its filter button."""
    title = series.column.title
    head = max([len(title) / HEAD_LINES + 3, *map(len, title.split())]) + 5
    return min(max(NARROWEST, head, *(_length(value) + 4 for value in series.values)), WIDEST)


def _height(values: Iterable[Value], widths: list[float]) -> float:
    texts = [(value, int(width) - 3) for value, width in zip(values, widths, strict=True) if isinstance(value, str)]
    lines = max((len(textwrap.wrap(text, room)) for text, room in texts if len(text) > room), default=1)
    return min(LINE_HEIGHT * max(lines, 1), TALLEST)


def _length(value: Value) -> int:
    if isinstance(value, str):
        return len(value) + sum(letter > "\u2e7f" for letter in value)  # East Asian letters are twice as wide.
    return 0 if value is None else min(len(f"{value:,.0f}"), 18) + 3


def _decimals(series: SheetColumn) -> int:
    """Enough to show three digits of the column's middle value. The cells hold every digit."""
    if series.column.decimals is not None:
        return series.column.decimals
    if series.column.kind == "percent":
        return 1
    sizes = sorted(abs(value) for value in series.values if isinstance(value, int | float) and value)
    if all(size == int(size) for size in sizes):
        return 0
    return min(max(2 - math.floor(math.log10(sizes[len(sizes) // 2])), 0), MOST_DECIMALS)


def _number_format(column: Column, value: float, decimals: int) -> str:
    """A value that the column's decimals would show as zero gets more of its own."""
    sign = "%" if column.kind == "percent" else ""
    size = abs(value) * (100 if sign else 1)
    if 0 < size < 10.0**-decimals:
        decimals = 1 - math.floor(math.log10(size))
    if size >= 1e15 or (size and decimals > MOST_DECIMALS and size < 10.0**-MOST_DECIMALS):
        return "0.00E+00"
    return f"#,##0.{'0' * decimals}".rstrip(".") + sign

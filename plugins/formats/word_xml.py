"""Paragraphs, fields and tables as Word's XML. python-docx has no fields, and is slow on a table of many cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from docx.oxml import OxmlElement
from docx.oxml.ns import qn

from featreport import Document

TWIPS = 20  # To the point.


@dataclass(frozen=True)
class Run:
    """Text in a character style."""

    text: str
    style: str = ""


def add(parent: Any, tag: str, /, **attributes: object) -> Any:
    """Append an element. Word insists on the schema's order of elements, so the order of these calls matters."""
    element = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()})
    parent.append(element)
    return element


class Writer:
    """Appends to a body or a cell. `styles` maps our styles' names to their ids in this file."""

    def __init__(self, styles: dict[str, str]) -> None:
        self._styles = styles

    def paragraph(
        self, parent: Any, style: str, *runs: str | Run, keep: bool = False, indent: float = 0, align: str = ""
    ) -> Any:
        """A paragraph, which with `keep` stays on the page of the next."""
        paragraph = add(parent, "p")
        look = add(paragraph, "pPr")
        add(look, "pStyle", val=self._styles[style])
        if keep:
            add(look, "keepNext")
        if indent:
            add(look, "ind", left=int(indent * TWIPS))
        if align:
            add(look, "jc", val=align)
        self.runs(paragraph, *runs)
        return paragraph

    def runs(self, parent: Any, *runs: str | Run) -> None:
        """Text, which stays text whatever it holds."""
        for each in (Run(each) if isinstance(each, str) else each for each in runs):
            if each.text:
                run = add(parent, "r")
                if each.style:
                    add(add(run, "rPr"), "rStyle", val=self._styles[each.style])
                _spaced(add(run, "t"), Document.visible(each.text))

    def field(self, parent: Any, instruction: str, result: str) -> None:
        """A value that Word keeps up to date, and what it shows until then."""
        open_field(parent, instruction)
        self.runs(parent, result)
        close_field(parent)

    def table(self, parent: Any, widths: Sequence[float], style: str, *, headed: bool = False, title: str = "") -> Any:
        """An empty table, with columns of so many points."""
        table = add(parent, "tbl")
        look = add(table, "tblPr")
        add(look, "tblStyle", val=self._styles[style])
        add(look, "tblW", w=sum(int(width * TWIPS) for width in widths), type="dxa")
        add(look, "tblLayout", type="fixed")
        add(look, "tblLook", val="0620" if headed else "0600", firstRow=int(headed), noHBand=1, noVBand=1)
        if title:
            add(look, "tblCaption", val=Document.visible(title)[:255])
        grid = add(table, "tblGrid")
        for width in widths:
            add(grid, "gridCol", w=int(width * TWIPS))
        return table


def row(table: Any, *, head: bool = False, height: float = 0) -> list[Any]:
    """A new row's cells, each still in need of a paragraph. A `head` is repeated on every page."""
    line = add(table, "tr")
    look = add(line, "trPr")
    add(look, "cantSplit")
    if height:
        add(look, "trHeight", val=int(height * TWIPS))
    if head:
        add(look, "tblHeader")
    cells = []
    for column in table[1]:
        cells.append(add(line, "tc"))
        add(add(cells[-1], "tcPr"), "tcW", w=column.get(qn("w:w")), type="dxa")
    return cells


def shade(look: Any, fill: str) -> None:
    """Give the properties of a cell, a paragraph or a run a background."""
    add(look, "shd", val="clear", color="auto", fill=fill)


def open_field(parent: Any, instruction: str, **attributes: object) -> None:
    """Start a field. What follows, up to `close_field`, is its result."""
    add(add(parent, "r"), "fldChar", fldCharType="begin", **attributes)
    _spaced(add(add(parent, "r"), "instrText"), f" {instruction} ")
    add(add(parent, "r"), "fldChar", fldCharType="separate")


def close_field(parent: Any) -> None:
    """End the last field that was opened."""
    add(add(parent, "r"), "fldChar", fldCharType="end")


def _spaced(element: Any, text: str) -> None:
    element.set(qn("xml:space"), "preserve")
    element.text = text

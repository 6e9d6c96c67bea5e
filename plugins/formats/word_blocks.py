"""Each kind of block in Word: tables, maps and trees as native tables, and charts as pictures with alt text."""

import base64
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from docx.image.image import Image as Picture
from docx.shared import Pt

from featreport import (
    SEVERITIES,
    Chapter,
    Document,
    Facts,
    Finding,
    Findings,
    Heading,
    HeatMap,
    Image,
    Item,
    Node,
    Panels,
    Table,
    Text,
    Tree,
)

from .common import hex_colour, sentences, what_to_do
from .word_styles import MEASURED_WIDTH, text_width
from .word_xml import Run, Writer, add, row, shade

ALARMS = ("suspect", "high", "failed", "contradicted")
# Points.
CHART_WIDTH = 400.0
TALLEST_PICTURE = 600.0
ROOM_FOR_A_VALUE = 20.0
GUTTER = 6.0
# A table of up to this many rows is moved to the next page sooner than broken.
FEW_ROWS = 8


class Body:
    """The text of a Word file, to which blocks are appended."""

    def __init__(self, file: Any, writer: Writer, sources: Mapping[Finding, Chapter]) -> None:
        self.element = file.element.body
        self.writer = writer
        self.width = text_width(file)
        self._file = file
        self._sources = sources
        self._scale = min(self.width / MEASURED_WIDTH, 1)

    def say(self, style: str, *runs: str | Run, keep: bool = False) -> Any:
        """A paragraph."""
        return self.writer.paragraph(self.element, style, *runs, keep=keep)

    def show(self, item: Item) -> None:
        """A block. A table of the front page has every row, since the file carries no record to look them up in."""
        match block := item.block:
            case Text():
                label = Run(f"{sentences(block.label)} " if block.label else "", "Strong")
                self.say("Report Note" if block.style == "note" else "Normal", label, block.text)
            case Heading():
                self.say("Heading 2", block.text)
            case Facts():
                self.facts([(fact.label, fact.value, fact.detail) for fact in block.facts])
            case Findings(style="questions"):
                self._questions(block.findings)
            case Findings():
                self.findings(block.findings, gathered=True)
            case Table():
                self._table(item.whole if item.front else item, block)
            case _:
                self._figure(item)

    def _figure(self, item: Item) -> None:
        match block := item.block:
            case HeatMap():
                self._heat_map(item, block)
            case Tree():
                self._tree(item, block)
            case Image():
                self._caption(item, block.caption, block.source, block.note)
                self._picture(self.element, base64.b64decode(block.png), block.alt or block.caption, self.width)
            case Panels():
                self._panels(item, block)
            case _:
                for chart in item.charts_within(min(self.width, CHART_WIDTH)):
                    self._caption(item, chart.caption, chart.source, chart.scope, chart.note)
                    for drawing in chart.drawings:
                        self._picture(self.element, drawing.png(), chart.alt, self.width)

    def findings(self, findings: Iterable[Finding], *, gathered: bool = False) -> None:
        """Findings, the gravest first. Those that were `gathered` say in which section their evidence is."""
        for each in sorted(findings, key=lambda each: SEVERITIES.index(each.severity)):
            tag = Run(f"{each.severity.capitalize()}: {each.code}. ", _tag_style(each.severity))
            aside = sentences(what_to_do(each), self._see(each) if gathered else "")
            self.say("Report Finding", tag, each.statement, Run(f" {aside}".rstrip(), "Report Aside"))

    def _see(self, finding: Finding) -> str:
        return f"See section {self._sources[finding].number}." if finding in self._sources else ""

    def _questions(self, findings: Iterable[Finding]) -> None:
        for each in findings:
            evidence = f" {each.message}" if each.question else ""
            self.say("Report Finding", Run(each.question or each.message, "Strong"), evidence, keep=True)
            for answer in each.answers:
                self.writer.paragraph(self.element, "Report Finding", answer, keep=True, indent=2 * GUTTER)
            self.say("Report Summary", Run(sentences(what_to_do(each), self._see(each)), "Report Aside"))

    def facts(self, facts: Sequence[tuple[str, str, str]]) -> None:
        """Labels, values and details, side by side."""
        across = 3 if len(facts) in (5, 6, 9) else min(len(facts), 4)
        for cell, (label, value, detail) in zip(self._grid(len(facts), across), facts, strict=False):
            self.writer.paragraph(cell, "Report Cell", Run(label, "Report Aside"))
            self.writer.paragraph(cell, "Report Figure", value)
            self.writer.paragraph(cell, "Report Small Print", detail).pPr.ind_right = Pt(10)

    def pairs(self, pairs: Iterable[tuple[str, str]], *, keep: bool = False) -> None:
        """A table of labels and values."""
        table = self.writer.table(self.element, [0.28 * self.width, 0.72 * self.width], "Report Table")
        for label, value in pairs:
            left, right = row(table)
            self.writer.paragraph(left, "Report Cell", Run(label, "Report Aside"), keep=keep)
            self.writer.paragraph(right, "Report Cell", value, keep=keep)
        self.say("Report Gap", keep=keep)

    def _caption(self, item: Item, text: str, *small_print: str) -> None:
        kind = item.name.split()[0]
        caption = self.say("Caption", f"{kind} ", keep=True)
        self.writer.field(caption, rf"SEQ {kind} \* ARABIC", str(item.number))
        self.writer.runs(caption, f". {text}")
        if note := sentences(*small_print):
            self.say("Report Small Print", note, keep=True)

    def _table(self, item: Item, block: Table) -> None:
        self._caption(item, block.caption)
        for place, band in enumerate(item.bands):
            if place:
                self.say("Report Small Print", f"{item.name}, continued", keep=True)
            widths, rows = [width * self._scale for width in band.widths], band.rows
            table = self.writer.table(self.element, widths, "Report Table", headed=True, title=block.caption)
            sides = _sides(band.fields)
            for cell, field, side in zip(row(table, head=True), band.fields, sides, strict=True):
                add(cell.tcPr, "vAlign", val="bottom")
                self.writer.paragraph(cell, "Report Cell Head", field.title, **side)
            for number, entries in enumerate(rows, 1):
                keep = bool(block.note) if number == len(rows) else number == 1 or len(rows) <= FEW_ROWS
                for column, (cell, (field, entry)) in enumerate(zip(row(table), entries, strict=True)):
                    is_name = field.kind == "name" and not column
                    style = _tag_style(entry.text) if field.kind == "tag" else "Strong" if is_name else ""
                    lines = [[Run(entry.text, style), Run(f" {entry.aside}".rstrip(), "Report Aside")]]
                    lines += [[Run(entry.interval, "Report Aside")]] if entry.interval else []
                    for line in lines:
                        self.writer.paragraph(cell, "Report Cell", *line, keep=keep, **sides[column])
        note = sentences("" if block.rows else "None", item.cut, block.note)
        self.say("Report Small Print" if note else "Report Gap", note)

    def _heat_map(self, item: Item, block: HeatMap) -> None:
        key = "" if block.labels else "The darker a cell, the further its value is from 0"
        self._caption(item, block.caption, block.source, block.measure, key, item.cut, block.note)
        for grid in item.grids:
            widths = [width * self._scale for width in (grid.name_width, *[grid.cell_width] * len(grid.columns))]
            table = self.writer.table(self.element, widths, "Report Map", headed=True, title=block.caption)
            titles = ["", *(" ".join(grid.titles[column]) for column in grid.columns)]
            for cell, title in zip(row(table, head=True, height=grid.head and grid.head + 6), titles, strict=True):
                if grid.head:
                    add(cell.tcPr, "textDirection", val="btLr")
                add(cell.tcPr, "vAlign", val="center" if grid.head else "bottom")
                self.writer.paragraph(cell, "Report Map Cell", title, keep=True, align="" if grid.head else "center")
            for place, name in enumerate(grid.rows):
                first, *cells = row(table)
                keep = place + 1 < len(grid.rows) <= 3 * FEW_ROWS
                self.writer.paragraph(first, "Report Cell", name, keep=keep)
                for cell, column in zip(cells, grid.columns, strict=True):
                    value, label = block.values[place][column], block.labels[place][column] if block.labels else ""
                    if value is not None:
                        if not block.labels and widths[1] >= ROOM_FOR_A_VALUE:
                            label = f"{value:z.2f}".replace("-", "−")
                        shade(cell.tcPr, hex_colour(item.shade(value, under_text=bool(label))))
                    self.writer.paragraph(cell, "Report Map Cell", label, keep=keep, align="center")
            self.say("Report Gap")

    def _tree(self, item: Item, block: Tree) -> None:
        self._caption(item, block.caption, block.source, block.note)
        table = self.writer.table(self.element, [0.55 * self.width, 0.45 * self.width], "Report Table")
        nodes = list(_outline(block.root, 0))
        for number, (depth, node) in enumerate(nodes, 1):
            left, right = row(table)
            keep = number < len(nodes) <= 2 * FEW_ROWS
            self.writer.paragraph(left, "Report Cell", node.condition, keep=keep, indent=12 * depth)
            if node.shade is not None:
                shade(right.tcPr, hex_colour(item.shade(node.shade, under_text=True)))
            self.writer.paragraph(right, "Report Cell", node.detail, " (splits further)" if node.continues else "")
        self.say("Report Gap")

    def _panels(self, item: Item, block: Panels) -> None:
        charts = item.charts
        # What every panel has in common is said once.
        shared = [line for line in (charts[0].source, charts[0].scope) if _in_all(line, charts)] if charts else []
        self._caption(item, block.caption, block.source, *shared, item.cut, block.note)
        for cell, chart in zip(self._grid(len(charts), item.across), charts, strict=False):
            self.writer.paragraph(cell, "Report Cell", Run(chart.caption, "Strong")).pPr.ind_right = Pt(10)
            for drawing in chart.drawings:
                self._picture(cell, drawing.png(), chart.alt, self.width / item.across - 4)
            if note := sentences(*(line for line in (chart.source, chart.scope, chart.note) if line not in shared)):
                self.writer.paragraph(cell, "Report Small Print", note).pPr.ind_right = Pt(10)

    def _grid(self, amount: int, across: int) -> list[Any]:
        """Cells for so many things, in a table without lines."""
        if not amount:
            return []
        table = self.writer.table(self.element, [self.width / across] * across, "Report Layout")
        cells = [cell for _ in range(0, amount, across) for cell in row(table)]
        for spare in cells[amount:]:
            self.writer.paragraph(spare, "Report Cell")
        self.say("Report Gap")
        return cells

    def _picture(self, parent: Any, png: bytes, alt: str, room: float) -> None:
        size = Picture.from_blob(png)
        width = min(size.width, Pt(room), Pt(TALLEST_PICTURE) * size.width // size.height)
        inline = self._file.part.new_pic_inline(io.BytesIO(png), width)
        inline.attrib.update({"distL": "0", "distR": "0"})  # LibreOffice would add margins, and clip a panel.
        inline.docPr.set("descr", Document.visible(alt))
        add(add(self.writer.paragraph(parent, "Report Picture"), "r"), "drawing").append(inline)


def _sides(fields: Sequence[Any]) -> list[dict[str, Any]]:
    """Numbers stand flush right, and text that follows them keeps its distance."""
    after = [False, *(field.numeric for field in fields)]
    return [
        {"align": "right"} if field.numeric else {"indent": GUTTER if follows else 0}
        for field, follows in zip(fields, after, strict=False)
    ]


def _tag_style(tag: str) -> str:
    return "Report Alert" if tag.lower() in ALARMS else "Strong"


def _in_all(line: str, charts: Sequence[Any]) -> bool:
    return all(line in (chart.source, chart.scope) for chart in charts)


def _outline(node: Node, depth: int) -> Iterator[tuple[int, Node]]:
    yield depth, node
    for child in node.children:
        yield from _outline(child, depth + 1)

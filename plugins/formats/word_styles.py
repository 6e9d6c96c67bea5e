"""The empty Word file that a report is written into: the house's own, or ours, with every style that we use."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT, WD_TAB_LEADER
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from featreport import Document, InputError
from featreport.prose import listing

from .common import hex_colour
from .word_xml import TWIPS, Writer, add, shade

# Points: the width that a report's tables are measured for.
MEASURED_WIDTH = 490.0
FONT = "Arial"
WASH, ALERT = "F2F5F8", "9D2118"


@dataclass(frozen=True)
class Look:
    """A paragraph style, in points. `colour` names one of the theme's."""

    size: float = 0
    before: float = 0
    after: float = 0
    bold: bool = False
    colour: str = ""
    keep: bool = False


PARAGRAPHS = {
    "Normal": Look(9.5, after=6, colour="ink"),
    "Title": Look(20, after=8, bold=True, keep=True),
    "Heading 1": Look(14, 20, 6, bold=True, colour="accent", keep=True),
    "Heading 2": Look(11, 12, 4, bold=True, keep=True),
    "TOC Heading": Look(14, 20, 6, bold=True, colour="accent", keep=True),
    "TOC 1": Look(after=3),
    "Caption": Look(9, 10, 3, bold=True, keep=True),
    "Footer": Look(7.5, colour="muted"),
    "Report Summary": Look(after=8),
    "Report Finding": Look(before=2, after=4),
    "Report Note": Look(8.5, 6, 6),
    "Report Small Print": Look(8, 2, 4, colour="muted"),
    "Report Picture": Look(after=4),
    "Report Figure": Look(12, bold=True),
    "Report Gap": Look(4),
    "Report Cell": Look(8),
    "Report Cell Head": Look(8, bold=True, keep=True),
    "Report Map Cell": Look(7),
}
IN_TABLES = ("Report Cell", "Report Cell Head", "Report Map Cell")
CHARACTERS = ("Strong", "Report Aside", "Report Alert")
# Each table style with the margin at the side of its cells, in points.
TABLES = {"Report Table": 3, "Report Map": 0.5, "Report Layout": 0}


def house_file(theme: Path | None) -> Any:
    """The theme's Word file, opened, or None."""
    found = sorted(path for path in theme.glob("*.docx") if path.name[0] not in "~.") if theme else []
    found = [path for path in found if path.name == "theme.docx"] or found
    if found[1:]:
        raise InputError(f"The theme holds {listing(path.name for path in found)}. Name the house's own theme.docx.")
    try:
        return docx.Document(str(found[0])) if found else None
    except Exception:  # A damaged archive can make python-docx raise anything.
        raise InputError(f"The theme's {found[0].name} cannot be read. Save it as a Word document (.docx).") from None


def empty_file(document: Document) -> tuple[Any, Writer]:
    """The file, and a writer for it. A style that the house defines is left as it is."""
    house = house_file(document.theme.folder)
    file = house or _plain_file()
    _empty(file)
    present = {(style.name or "").casefold(): style for style in file.styles}
    styles = {}
    for name in (*PARAGRAPHS, *CHARACTERS, *TABLES):
        style = present.get(name.casefold()) or _new_style(file, name, document)
        styles[name] = style.style_id
    writer = Writer(styles)
    if not house:
        _add_footer(file, writer, document.record.title)
    return file, writer


def text_width(file: Any) -> float:
    """The points between the margins. A file need not say what its paper is."""
    page = file.sections[-1]
    margins = sum(each or 0 for each in (page.left_margin, page.right_margin, page.gutter))
    return float(((page.page_width or Mm(174)) - margins) / Pt(1))


def _plain_file() -> Any:
    file: Any = docx.Document()
    for style in list(file.styles):
        if style.name not in ("Default Paragraph Font", "Normal Table", "No List"):
            style.delete()
    page = file.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = Mm(18)
    page.bottom_margin, page.footer_distance = Mm(20), Mm(10)
    # Without this, Word opens the file in its compatibility mode.
    for setting in file.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")
    return file


def _empty(file: Any) -> None:
    """Drop the text. The last section stays, with any header or footer that it took over from an earlier one."""
    body = file.element.body
    last = body.get_or_add_sectPr()
    for reference in reversed(body.xpath(".//w:headerReference | .//w:footerReference")):
        if not any(each.tag == reference.tag and each.type_ == reference.type_ for each in last):
            last.insert(0, reference)
    body.clear_content()


def _new_style(file: Any, name: str, document: Document) -> Any:
    kind = "PARAGRAPH" if name in PARAGRAPHS else "TABLE" if name in TABLES else "CHARACTER"
    # Word knows its own style for the contents under a name in lower case.
    style = file.styles.add_style(name.replace("TOC 1", "toc 1"), WD_STYLE_TYPE[kind], not name.startswith("Report"))
    colours = {key: hex_colour(getattr(document.theme.palette, key)) for key in ("ink", "muted", "rule", "accent")}
    if name in PARAGRAPHS:
        _set_paragraph(style, name, file, colours)
    elif name in TABLES:
        _set_table(style.element, name, colours)
    else:
        style.font.bold = None if name == "Report Aside" else True
        if colour := {"Report Aside": colours["muted"], "Report Alert": ALERT}.get(name):
            style.font.color.rgb = RGBColor.from_string(colour)
    return style


def _set_paragraph(style: Any, name: str, file: Any, colours: dict[str, str]) -> None:
    look, font, layout = PARAGRAPHS[name], style.font, style.paragraph_format
    if name == "Normal":
        style.element.set(qn("w:default"), "1")
        font.name = FONT
    else:
        style.base_style = file.styles.default(WD_STYLE_TYPE.PARAGRAPH)
    if name == "Report Note":
        shade(style.element.get_or_add_pPr(), WASH)
    # On narrower paper a table's letters shrink with its columns, so that no number is broken.
    scale = min(text_width(file) / MEASURED_WIDTH, 1) if name in IN_TABLES else 1
    font.size = Pt(int(2 * look.size * scale) / 2) if look.size else None
    font.bold, layout.keep_with_next = look.bold or None, look.keep or None
    layout.space_before, layout.space_after = Pt(look.before), Pt(look.after)
    if name not in ("Report Summary", "Report Finding"):
        layout.line_spacing, layout.first_line_indent = 1.1 if name == "Normal" else 1.0, 0
        layout.alignment = WD_ALIGN_PARAGRAPH.LEFT
    if look.colour:
        font.color.rgb = RGBColor.from_string(colours[look.colour])
    if name.startswith("Heading"):
        add(style.element.pPr, "outlineLvl", val=int(name[-1]) - 1)
        style.next_paragraph_style = style.base_style
    if name in ("TOC 1", "Footer"):
        leader = WD_TAB_LEADER.DOTS if name == "TOC 1" else WD_TAB_LEADER.SPACES
        layout.tab_stops.add_tab_stop(Pt(text_width(file)), WD_TAB_ALIGNMENT.RIGHT, leader)
    style.quick_style = True


def _set_table(style: Any, name: str, colours: dict[str, str]) -> None:
    look = add(style, "tblPr")
    if name == "Report Table":
        borders = add(look, "tblBorders")
        for side in ("bottom", "insideH"):
            add(borders, side, val="single", sz=4, space=0, color=colours["rule"])
        shade(add(add(style, "tblStylePr", type="firstRow"), "tcPr"), WASH)
    margins = add(look, "tblCellMar")
    for side, points in (("top", 2), ("left", TABLES[name]), ("bottom", 2), ("right", TABLES[name])):
        add(margins, side, w=int(points * TWIPS), type="dxa")


def _add_footer(file: Any, writer: Writer, title: str) -> None:
    footer = file.sections[0].footer
    footer.is_linked_to_previous = False
    footer._element.remove(footer.paragraphs[0]._p)
    line = writer.paragraph(footer._element, "Footer", title if len(title) <= 100 else f"{title[:99]}…")
    add(add(line, "r"), "tab")
    for words, instruction in (("Page ", "PAGE"), (" of ", "NUMPAGES")):
        writer.runs(line, words)
        writer.field(line, instruction, "1")

"""Turns chart blocks into drawings, with the words that go beside them."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from ...prose import listing, number, percent
from ...record.blocks import Bars, Boxes, Image, Lines, Panel, Panels, Series, Swarm
from ..fonts import width
from ..theme import Palette
from .canvas import Drawing
from .line_charts import draw_lines, heights
from .marks import NAME_SIZE, POINTS_PER_INCH
from .row_charts import NAME_SHARE, draw_bars, draw_boxes, draw_swarm
from .scale import Extent

# Points. A chart leaves room for its caption beside it. A panel's width depends on how many share a row.
CHART_WIDTH = 315.0
PHONE_WIDTH = 236.0
PANEL_WIDTHS = {2: 236.0, 3: 154.0}
MOST_NARROW_TICKS = 10
IMAGE_DPI = 200


@dataclass(frozen=True)
class Chart:
    """A drawn chart. `scope` says what was cut from it and what its whiskers are."""

    caption: str
    source: str
    scope: str
    note: str
    alt: str
    drawings: Sequence[Drawing]


def chart(
    block: Panel,
    palette: Palette,
    room: float = CHART_WIDTH,
    extent: Extent | None = None,
    *,
    low: bool = False,
) -> Chart:
    """Draw one chart. Lines can share an `extent` of y with others, and be drawn `low`."""
    match block:
        case Bars(ranking=ranking):
            caption = block.caption or ranking.measure or ranking.name
            source = "; ".join(part for part in (ranking.model, ranking.rows) if part)
            source = source[:1].upper() + source[1:]
            drawings = list(draw_bars(block, room, palette))
            return Chart(caption, source, _bars_scope(block), block.note, _bars_alt(block), drawings)
        case Boxes():
            drawings = list(draw_boxes(block, room, palette))
            return Chart(block.caption, block.source, "", block.note, _boxes_alt(block), drawings)
        case Swarm():
            drawings = list(draw_swarm(block, room, palette))
            return Chart(block.caption, block.source, "", block.note, _swarm_alt(block), drawings)
        case Lines():
            drawings = [draw_lines(block, room, palette, extent, low=low)]
            return Chart(block.caption, block.source, "", block.note, _lines_alt(block), drawings)


def panels(block: Panels, palette: Palette) -> list[Chart]:
    """Draw each panel. Lines that name the same y share its scale, so that their slopes can be compared."""
    lines = [each for each in block.charts[: block.top] if isinstance(each, Lines) and each.y_label]
    extents = {name: heights(each for each in lines if each.y_label == name) for name in {c.y_label for c in lines}}
    room = PANEL_WIDTHS[across(block)]
    charts = [
        chart(each, palette, room, extents.get(each.y_label) if isinstance(each, Lines) else None)
        for each in block.charts[: block.top]
    ]
    return [replace(each, source="") if _words(each.source) == _words(block.source) else each for each in charts]


def across(block: Panels) -> int:
    """How many panels share a row: three if that saves a row and cuts no name, else two."""
    saves_a_row = len(block.charts) == 3 or len(block.charts) > 4
    return 3 if saves_a_row and all(map(_fits_narrow, block.charts)) else 2


def phone_drawings(block: Panel, palette: Palette) -> Sequence[Drawing]:
    """A chart drawn narrower, since scaling it down to a phone would make its text too small."""
    return chart(block, palette, PHONE_WIDTH).drawings


def image_width(block: Image) -> float:
    """The width in points at which a picture was drawn, from its PNG header."""
    pixels = int.from_bytes(base64.b64decode(block.png[:32])[16:20])
    return pixels * POINTS_PER_INCH / IMAGE_DPI


def _fits_narrow(block: Panel) -> bool:
    match block:
        case Bars():
            names = [score.feature for score in block.ranking.scores[: block.top]]
        case Boxes():
            names = [sample.label for sample in block.samples]
        case Swarm():
            return False
        case Lines():
            return len(block.ticks) <= MOST_NARROW_TICKS
    return all(width(name, NAME_SIZE) <= PANEL_WIDTHS[3] * NAME_SHARE for name in names)


def _words(line: str) -> list[str]:
    return re.findall(r"\w+", line.casefold())


def _bars_scope(bars: Bars) -> str:
    scores = bars.ranking.scores
    cut = f"Shows the leading {bars.top:,} of {len(scores):,}." if len(scores) > bars.top else ""
    whiskers = any(score.low is not None and score.high is not None for score in scores[: bars.top])
    meaning = f"Whiskers: {bars.whiskers[:1].lower()}{bars.whiskers[1:]}." if whiskers and bars.whiskers else ""
    return f"{cut} {meaning}".strip()


def _bars_alt(bars: Bars) -> str:
    spell = percent if bars.percent else number
    values = [f"{score.feature} {spell(score.value)}" for score in bars.ranking.scores[: bars.top]]
    return f"Bar chart of {bars.ranking.measure or bars.ranking.name}, highest first: {listing(values) or 'none'}."


def _boxes_alt(boxes: Boxes) -> str:
    medians = [f"{sample.label} {number(median(sample.values))}" for sample in boxes.samples]
    kind = "Box plots" if boxes.shape == "box" else "Densities"
    return f"{kind} of {boxes.measure or 'each sample'}. Medians: {listing(medians) or 'none'}."


def _swarm_alt(swarm: Swarm) -> str:
    ranges = [f"{each.label} from {number(min(each.x))} to {number(max(each.x))}" for each in swarm.strips if each.x]
    return f"Spread of {swarm.measure or 'the values'}: {listing(ranges) or 'none'}."


def _lines_alt(lines: Lines) -> str:
    courses = [_course(series, lines.ticks) for series in lines.series if series.x and series.style != "guide"]
    return " ".join([f"Chart of {lines.y_label or lines.caption} against {lines.x_label or 'position'}.", *courses[:4]])


def _course(series: Series, ticks: Sequence[str]) -> str:
    def point(place: int) -> str:
        x = series.x[place]
        named = x == int(x) and 0 <= x < len(ticks)
        return f"{number(series.y[place])} at {ticks[int(x)] if named else number(x)}"

    extremes = f"lowest {number(min(series.y))}, highest {number(max(series.y))}"
    return f"{series.label or 'It'} runs from {point(0)} to {point(-1)} ({extremes})."

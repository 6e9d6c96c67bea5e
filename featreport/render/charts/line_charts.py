"""Series on shared axes: paths, curves, and points with their intervals."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle

from ...record.blocks import Lines, Series
from ..fonts import width
from ..labels import shortened, wrapped
from ..text import flowing
from ..theme import Colour, Palette, tint
from .canvas import LINE_HEIGHT, MARKERS, Canvas, Drawing, rectangle
from .guides import KEY_WIDTH, Key, axis_title, centred, legend, legend_width
from .marks import SMALL_SIZE, Dashes, Point
from .scale import Extent, Scale

PLOT_HEIGHT = 96.0
# For panels and the front page.
LOW_PLOT_HEIGHT = 76.0
WIDE = 300.0
COUNTS_HEIGHT = 14.0
SLANT = 45
SLANTED_LENGTH = 76.0
SLANTED_PITCH = 11.5
MOST_MARKERS = 60
PAINTING_ORDER = ("guide", "line", "marked", "marks", "points")
UNJOINED = ("marks", "points")


@dataclass(frozen=True)
class _Pen:
    """Series differ in dashes and markers as well as in colour, for grey print."""

    colour: Colour
    dashes: Dashes
    marker: str


def heights(charts: Iterable[Lines]) -> Extent:
    """The extent of y that holds every series of the charts."""
    values = [value for chart in charts for s in chart.series for value in (*s.y, *s.low, *s.high)]
    return Extent.of(values, margin=0.05)


def draw_lines(
    chart: Lines, room: float, palette: Palette, extent: Extent | None = None, *, low: bool = False
) -> Drawing:
    """Draw a chart, over `extent` if it shares its y axis with others."""
    canvas = Canvas(room, palette)
    pens = list(zip(chart.series, _pens(chart.series, palette), strict=True))
    keys: dict[str, Key] = {}
    for series, pen in pens:
        keys.setdefault(series.label, partial(_key, canvas, series, pen))
    top = _head(canvas, chart.y_label, list(keys.items()) if len(keys) > 1 else [])
    height = LOW_PLOT_HEIGHT if low or room < WIDE else PLOT_HEIGHT
    y = Scale(extent or heights([chart]), top + 5 + height * (0.8 if chart.counts else 1), top + 5)
    y_ticks = y.extent.ticks(int(height / 14))
    left = (
        max(width(label, SMALL_SIZE) for label in [*y_ticks.values(), chart.counts_label if chart.counts else ""]) + 6
    )
    x = Scale(_across(chart), left, room - 4)
    canvas.lines([[(left, y(tick)), (x.end, y(tick))] for tick in y_ticks], palette.rule, 0.4)
    for tick, label in y_ticks.items():
        canvas.label(left - 4, y(tick), label, "end", minor=True)
    for series, pen in sorted(pens, key=lambda pair: PAINTING_ORDER.index(pair[0].style)):
        _series(canvas, series, pen, x, y)
    bottom = _counts(canvas, chart, x, y.start + 3) if chart.counts else y.start
    bottom = _x_axis(canvas, chart.ticks, x, bottom)
    return canvas.finish(axis_title(canvas, chart.x_label, (x.start + x.end) / 2, bottom))


def _across(chart: Lines) -> Extent:
    values = [value for series in chart.series for value in series.x]
    if chart.ticks:
        return Extent.of([-0.5, len(chart.ticks) - 0.5, *values])
    return Extent.of(values, margin=0.03, whole=all(value == round(value) for value in values))


def _pens(series: Sequence[Series], palette: Palette) -> list[_Pen]:
    colours = cycle([palette.accent, palette.contrast, palette.ink, tint(palette.accent, 0.55), palette.muted])
    dashes = cycle([(), (4.0, 1.5), (1.0, 1.2), (5.0, 1.2, 1.0, 1.2)])
    markers = cycle(MARKERS)
    guides = cycle([(4.0, 3.0), (1.0, 2.0)])
    pens: dict[str | int, _Pen] = {}
    # Series with the same label are pieces of one thing.
    for place, each in enumerate(series):
        if (each.label or place) in pens:
            continue
        if each.style == "guide":
            pens[each.label or place] = _Pen(palette.muted, next(guides), "circle")
        else:
            pens[each.label or place] = _Pen(
                next(colours), () if each.style in UNJOINED else next(dashes), next(markers)
            )
    return [pens[each.label or place] for place, each in enumerate(series)]


def _head(canvas: Canvas, title: str, keys: list[tuple[str, Key]]) -> float:
    """Write the title of the y axis, with the legend beside it or else above it, and return the height reached."""
    left = canvas.width - legend_width(keys)
    beside = width(title, SMALL_SIZE) + 10 <= left
    below_legend = legend(canvas, keys, left if beside else 0)
    top = 0 if beside else below_legend
    lines = wrapped(title, canvas.width, SMALL_SIZE)
    for place, line in enumerate(lines):
        canvas.label(0, top + (place + 0.5) * LINE_HEIGHT, line, minor=True)
    return max(below_legend, top + len(lines) * LINE_HEIGHT)


def _series(canvas: Canvas, series: Series, pen: _Pen, x: Scale, y: Scale) -> None:
    places = [x(value) for value in series.x]
    points, lows, highs = (list(zip(places, map(y, ys), strict=False)) for ys in (series.y, series.low, series.high))
    if series.style in UNJOINED or len(points) == 1:
        canvas.lines(zip(lows, highs, strict=True), pen.colour, 0.7)
    else:
        canvas.areas([lows + highs[::-1]], pen.colour, opacity=0.16)
    _trace(canvas, series, pen, points, points if series.style in UNJOINED or len(points) <= MOST_MARKERS else [])


def _key(canvas: Canvas, series: Series, pen: _Pen, x: float, y: float) -> None:
    _trace(canvas, series, pen, [(x, y), (x + KEY_WIDTH, y)], [(x + KEY_WIDTH / 2, y)])


def _trace(canvas: Canvas, series: Series, pen: _Pen, line: list[Point], marked: list[Point]) -> None:
    if series.style not in UNJOINED:
        canvas.lines([line], pen.colour, 0.7 if series.style == "guide" else 1.3, pen.dashes)
    if series.style in ("marked", *UNJOINED) or len(series.x) == 1:
        canvas.dots(marked, pen.colour, pen.colour, 2.7, pen.marker)


def _counts(canvas: Canvas, chart: Lines, x: Scale, top: float) -> float:
    """Draw how many rows lie at each x, and return the height reached."""
    places, bottom, most = [x(value) for value in chart.series[0].x], top + COUNTS_HEIGHT, max(*chart.counts, 1)
    half = min(max((x.end - x.start) / len(places) / 5, 0.4), 5 if chart.ticks else 1.5)
    bars = [
        rectangle(place - half, bottom - max(count / most * COUNTS_HEIGHT, 0.9), place + half, bottom)
        for place, count in zip(places, chart.counts, strict=True)
        if count
    ]
    canvas.areas(bars, tint(canvas.palette.muted, 0.5))
    canvas.label(x.start - 4, bottom - 4, flowing(chart.counts_label), "end", minor=True)
    return bottom


def _x_axis(canvas: Canvas, names: Sequence[str], x: Scale, top: float) -> float:
    """Draw the axis with its labels level if they fit and slanted if not, and return the height reached."""
    length = x.end - x.start
    pitch = x(1) - x(0)
    ticks = _named_ticks(names, pitch) if names else x.extent.ticks_across(length)
    marks = [[(x(tick), top), (x(tick), top + 2.5)] for tick in ticks]
    canvas.lines([[(x.start, top), (x.end, top)], *marks], canvas.palette.muted, 0.6)
    if not names or _fit_level(ticks.values(), length / len(ticks)):
        for tick, label in ticks.items():
            centred(canvas, x(tick), top + 9, label)
        return top + 14
    lean = math.cos(math.radians(SLANT))
    # Labels near the left edge have less room to lean into.
    longest = min(SLANTED_LENGTH, max(width(label, SMALL_SIZE) for label in ticks.values()))
    angle = SLANT if all(width(label, SMALL_SIZE) * lean <= x(tick) for tick, label in ticks.items()) else 90
    for tick, label in ticks.items():
        canvas.label(x(tick) + (angle == SLANT), top + 6, label, "end", minor=True, angle=angle)
    return top + 10 + longest * math.sin(math.radians(angle))


def _named_ticks(names: Sequence[str], pitch: float) -> dict[float, str]:
    """Every name if there is room, else evenly spaced ones that end with the last."""
    stride = math.ceil(SLANTED_PITCH / max(pitch, 1e-6))
    labels = shortened(names, max(SLANTED_LENGTH, pitch - 4), SMALL_SIZE)
    return {place: labels[place] for place in range((len(names) - 1) % stride, len(names), stride)}


def _fit_level(labels: Iterable[str], room: float) -> bool:
    return all(width(label, SMALL_SIZE) <= room - 3 for label in labels)

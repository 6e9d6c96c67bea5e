"""Series on shared axes: paths, curves, and points with their intervals."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle

from ...record.blocks import Lines, Series
from ..fonts import width
from ..labels import shortened
from ..text import flowing
from ..theme import Palette, tint
from .axes import axis_title, centred, legend
from .canvas import MARKERS, Canvas, ChartOptions, Drawing, Pen, rectangle
from .marks import SMALL_SIZE
from .scale import Extent, Scale

# Points. The low plot is for panels and the front page.
PLOT_HEIGHT = 96.0
LOW_PLOT_HEIGHT = 76.0
COUNTS_HEIGHT = 14.0
# Names along the x axis: how long one may be when slanted, and how close two may stand.
SLANTED_LENGTH = 76.0
SLANTED_SPACING = 11.5
# Any more markers on one line would run together.
MOST_MARKERS = 60
PAINTING_ORDER = ("guide", "line", "marked", "marks", "points")


def y_extent(charts: Iterable[Lines]) -> Extent:
    """The extent of y that holds every series of the charts."""
    values = [value for chart in charts for each in chart.series for value in (*each.y, *each.low, *each.high)]
    return Extent.of(values, margin=0.05)


def draw_lines(chart: Lines, options: ChartOptions, extent: Extent) -> Drawing:
    """Draw a chart whose y axis covers `extent`."""
    canvas = Canvas(options)
    pens = _pens(chart.series, options.palette)
    keys: dict[str, Pen] = {}
    for series, pen in pens:
        keys.setdefault(series.label, pen)
    top = legend(canvas, keys if len(keys) > 1 else {}, chart.y_label) + 5
    height = LOW_PLOT_HEIGHT if options.low else PLOT_HEIGHT
    ticks = extent.ticks(int(height / 14))
    left_labels = list(ticks.values())
    if chart.counts:
        height -= COUNTS_HEIGHT
        left_labels.append(chart.counts_label)
    y = Scale(extent, top + height, top)
    x = Scale(_x_extent(chart), max(width(label, SMALL_SIZE) for label in left_labels) + 6, canvas.width - 4)
    for tick, label in ticks.items():
        canvas.line([(x.start, y(tick)), (x.end, y(tick))], options.palette.rule, 0.4)
        canvas.label(x.start - 4, y(tick), label, "end")
    for series, pen in sorted(pens, key=lambda pair: PAINTING_ORDER.index(pair[0].style)):
        _draw_series(canvas, series, pen, x, y)
    bottom = y.start
    if chart.counts:
        bottom += COUNTS_HEIGHT + 3
        _draw_counts(canvas, chart, x, bottom)
    bottom = _draw_x_axis(canvas, chart.ticks, x, bottom)
    return canvas.finish(axis_title(canvas, options.title(chart.x_label), x.middle, bottom))


def _x_extent(chart: Lines) -> Extent:
    values = [value for series in chart.series for value in series.x]
    if chart.ticks:
        return Extent.of([-0.5, len(chart.ticks) - 0.5, *values])
    return Extent.of(values, margin=0.03, whole=all(value.is_integer() for value in values))


def _pens(all_series: Sequence[Series], palette: Palette) -> list[tuple[Series, Pen]]:
    """Each series with its pen. They differ in dashes and markers as well as in colour, for print in grey."""
    colours = cycle([palette.accent, palette.contrast, palette.ink, palette.bar, palette.muted])
    dashes = cycle([(), (5.2, 2), (1.3, 1.6), (6.5, 1.6, 1.3, 1.6)])
    guide_dashes = cycle([(2.8, 2.1), (0.7, 1.4)])
    markers = cycle(MARKERS)
    by_label: dict[str, Pen] = {}
    pens = []
    for series in all_series:
        is_joined = series.style not in ("marks", "points")
        if series.label and series.label in by_label:
            pen = by_label[series.label]
        elif series.style == "guide":
            pen = Pen(palette.muted, 0.7, next(guide_dashes), "circle")
        else:
            pen = Pen(next(colours), 1.3, next(dashes) if is_joined else (), next(markers))
        by_label[series.label] = pen
        if not is_joined or len(series.x) == 1:
            pen = replace(pen, weight=0)
        elif series.style != "marked" or len(series.x) > MOST_MARKERS:
            pen = replace(pen, marker="")
        pens.append((series, pen))
    return pens


def _draw_series(canvas: Canvas, series: Series, pen: Pen, x: Scale, y: Scale) -> None:
    """The intervals are a band around a line, and whiskers on points that are not joined."""
    points, lows, highs = (
        list(zip(map(x, series.x), map(y, values), strict=False)) for values in (series.y, series.low, series.high)
    )
    if pen.weight:
        canvas.area(lows + highs[::-1], pen.colour, opacity=0.16)
    else:
        for whisker in zip(lows, highs, strict=True):
            canvas.line(whisker, pen.colour)
    canvas.stroke(points, pen)
    for point in points:
        canvas.marker(*point, pen)


def _draw_counts(canvas: Canvas, chart: Lines, x: Scale, bottom: float) -> None:
    """Bars for how many rows lie at each x."""
    half_width = min(max(x.length / len(chart.counts) / 5, 0.4), 5 if chart.ticks else 1.5)
    colour = tint(canvas.palette.muted, 0.5)
    for place, count in zip(map(x, chart.series[0].x), chart.counts, strict=True):
        if count:
            height = max(count / max(chart.counts) * COUNTS_HEIGHT, 0.9)
            canvas.area(rectangle(place - half_width, bottom - height, place + half_width, bottom), colour)
    canvas.label(x.start - 4, bottom - 4, flowing(chart.counts_label), "end")


def _draw_x_axis(canvas: Canvas, names: Sequence[str], x: Scale, top: float) -> float:
    """The axis with its numbers, or with the names of x = 0, 1, 2 and so on. Returns the height reached."""
    if names:
        ticks = _named_ticks(names, x(1) - x(0))
        angle = _angle_for(ticks, x)
    else:
        ticks = x.extent.ticks_across(x.length)
        angle = 0
    canvas.line([(x.start, top), (x.end, top)], canvas.palette.muted, 0.6)
    for tick, label in ticks.items():
        whole = names[int(tick)] if names else ""
        canvas.line([(x(tick), top), (x(tick), top + 2.5)], canvas.palette.muted, 0.6)
        if angle:
            canvas.label(x(tick), top + 6, label, "end", angle, whole)
        else:
            centred(canvas, x(tick), top + 9, label, whole)
    longest = max((width(label, SMALL_SIZE) for label in ticks.values()), default=0)
    return top + max(14, 10 + longest * math.sin(math.radians(angle)))


def _named_ticks(names: Sequence[str], spacing: float) -> dict[float, str]:
    """Every name if there is room, else evenly spaced ones that end with the last."""
    stride = math.ceil(SLANTED_SPACING / max(spacing, 1e-6))
    labels = shortened(names, max(SLANTED_LENGTH, spacing - 4), SMALL_SIZE)
    return {place: labels[names[place]] for place in range((len(names) - 1) % stride, len(names), stride)}


def _angle_for(ticks: dict[float, str], x: Scale) -> int:
    """Names are level if they fit, else slanted, and upright if a slanted one would run off the left edge."""
    widths = {tick: width(label, SMALL_SIZE) for tick, label in ticks.items()}
    if max(widths.values()) + 3 <= x.length / len(ticks):
        return 0
    if all(length * math.sqrt(0.5) <= x(tick) for tick, length in widths.items()):
        return 45
    return 90

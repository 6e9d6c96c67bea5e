"""Charts with a row for each name: bars, box plots, densities and beeswarms."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...record.blocks import Bars, Boxes, Swarm
from ..digits import Digits
from ..fonts import width
from ..labels import shortened
from ..theme import Colour, Palette, tint
from .axes import axis_title, centred, legend
from .canvas import Canvas, ChartOptions, Drawing, Pen, rectangle
from .marks import NAME_SIZE
from .scale import Extent, Scale

# Points.
ROW_HEIGHT = 10.2
HALF_BAR = 3.5
# A drawing cannot break across pages, so a longer chart becomes several on one scale.
ROWS_PER_DRAWING = 25
# The most of a chart's width that its names may take.
NAME_SHARE = 0.46
SWARM_SHADES = 7


@dataclass(frozen=True)
class _Plot:
    """A drawing that has its names and its axis, and awaits its marks. `rows` gives each row's y by its index."""

    canvas: Canvas
    x: Scale
    rows: dict[int, float]
    top: float
    bottom: float
    height: float

    def vertical(self, value: float, pen: Pen) -> None:
        """Draw a line through all rows."""
        self.canvas.stroke([(self.x(value), self.top), (self.x(value), self.bottom)], pen)

    def finish(self) -> Drawing:
        """The drawing, with a line at zero."""
        self.vertical(0, Pen(self.canvas.palette.muted, 0.7))
        return self.canvas.finish(self.height)


def row_names(block: Bars | Boxes | Swarm) -> list[str]:
    """The names of the rows that are drawn."""
    match block:
        case Bars():
            return [score.feature for score in block.ranking.scores[: block.top]]
        case Boxes():
            return [sample.label for sample in block.samples]
        case Swarm():
            return [strip.label for strip in block.strips]


def draw_bars(bars: Bars, options: ChartOptions) -> Iterator[Drawing]:
    """The highest scores as bars, each after its name and value."""
    palette, scores = options.palette, bars.ranking.scores[: bars.top]
    diamond, dashed = Pen(palette.contrast, marker="diamond", size=4.4), Pen(palette.contrast, 1, (3, 2))
    keys, beside = {}, {}
    if bars.beside:
        keys[bars.legend[0] or bars.ranking.name] = Pen(palette.bar, 2 * HALF_BAR)
        keys[bars.legend[1] or bars.beside.name] = diamond
        beside = {score.feature: score.value for score in bars.beside.scores}
    if bars.line is not None:
        keys[bars.line_label] = dashed
    drawn = [value or 0 for each in scores for value in (each.value, each.low, each.high, beside.get(each.feature))]
    extent = Extent.of([0, bars.line or 0, *drawn], percent=bars.percent)
    title = "" if bars.ranking.measure == bars.caption else bars.ranking.measure
    values = _spelled([score.value for score in scores], percent=bars.percent)
    for plot in _plots(row_names(bars), options, extent, title, keys, values):
        canvas, x = plot.canvas, plot.x
        for index, y in plot.rows.items():
            score = scores[index]
            canvas.area(rectangle(x(0), y - HALF_BAR, x(score.value), y + HALF_BAR), palette.bar)
            if score.feature in beside:
                canvas.marker(x(beside[score.feature]), y, diamond)
            if score.low is not None and score.high is not None:
                canvas.line([(x(score.low), y), (x(score.high), y)], palette.ink)
                for end in (x(score.low), x(score.high)):
                    canvas.line([(end, y - 2), (end, y + 2)], palette.ink)
        if bars.line is not None:
            plot.vertical(bars.line, dashed)
        yield plot.finish()


def draw_boxes(boxes: Boxes, options: ChartOptions) -> Iterator[Drawing]:
    """Each sample as a box plot or a density."""
    extent = Extent.of([0, *(value for sample in boxes.samples for value in sample.values)], margin=0.06)
    draw = _draw_box if boxes.shape == "box" else _draw_density
    for plot in _plots(row_names(boxes), options, extent, boxes.measure, {}):
        for index, y in plot.rows.items():
            draw(plot, np.array(list(map(plot.x, boxes.samples[index].values))), y)
        yield plot.finish()


def draw_swarm(swarm: Swarm, options: ChartOptions) -> Iterator[Drawing]:
    """Each strip's bins as blocks, whose height follows the square root of their count."""
    half = swarm.step / 2
    extent = Extent.of([0, *(x + side for each in swarm.strips for x in each.x for side in (-half, half))], margin=0.02)
    shades = {shade for strip in swarm.strips for shade in strip.shades}
    named: dict[str, float | None] = {}
    if shades - {None}:
        named = {swarm.legend[0]: 0, swarm.legend[1]: 1}
        if None in shades:
            named["Category or gap"] = None
    keys = {name: Pen(_swarm_colour(options.palette, shade), 2 * HALF_BAR) for name, shade in named.items()}
    for plot in _plots(row_names(swarm), options, extent, swarm.measure, keys):
        for index, y in plot.rows.items():
            strip = swarm.strips[index]
            for x, count, shade in zip(strip.x, strip.counts, strip.shades, strict=True):
                rise = 0.44 * ROW_HEIGHT * math.sqrt(count / max(*strip.counts, 1))
                colour = _swarm_colour(options.palette, shade)
                plot.canvas.area(rectangle(plot.x(x - half), y - rise, plot.x(x + half), y + rise), colour, colour)
        yield plot.finish()


def _plots(
    names: list[str],
    options: ChartOptions,
    extent: Extent,
    title: str,
    keys: Mapping[str, Pen],
    values: Sequence[str] = (),
) -> Iterator[_Plot]:
    """Share the rows among drawings, and give each its legend, names, values, grid and axis."""
    names = list(map(options.title, names))
    labels = shortened(names, options.width * NAME_SHARE, NAME_SIZE, among=options.titles.values())
    names_end = max((width(label, NAME_SIZE) for label in labels.values()), default=0) + 1
    values_end = names_end + max((width("0" * len(value), NAME_SIZE) + 5 for value in values), default=0)
    x = Scale(extent, values_end + 7, options.width - 6)
    for indices in np.array_split(range(len(names)), math.ceil(len(names) / ROWS_PER_DRAWING) or 1):
        canvas = Canvas(options)
        top = legend(canvas, keys)
        bottom = top + 4 + len(indices) * ROW_HEIGHT
        rows = {index: top + 2 + (place + 0.5) * ROW_HEIGHT for place, index in enumerate(indices)}
        for index, y in rows.items():
            canvas.name(names_end, y, labels[names[index]], names[index])
            if values:
                canvas.label(values_end, y, values[index], "end")
        plot = _Plot(canvas, x, rows, top, bottom, axis_title(canvas, title, x.middle, bottom + 12))
        for tick, label in extent.ticks_across(x.length).items():
            plot.vertical(tick, Pen(options.palette.rule, 0.4))
            centred(canvas, x(tick), bottom + 7, label)
        yield plot


def _spelled(values: list[float], *, percent: bool) -> list[str]:
    """All with the same decimals, unless those are too few even for the highest."""
    digits = Digits.fitting(values, percent=percent)
    if values and digits.loses_digits(values[0]):
        return list(map(digits, values))
    return list(map(digits.rounded, values))


def _swarm_colour(palette: Palette, shade: float | None) -> Colour:
    """From the accent to the contrast through their pale tints, so that the ends differ from the middle in grey."""
    if shade is None:
        return tint(palette.muted, 0.6)
    side = round(min(max(shade, 0), 1) * SWARM_SHADES) / SWARM_SHADES * 2 - 1
    return tint(palette.accent if side < 0 else palette.contrast, 0.2 + 0.8 * abs(side))


def _draw_box(plot: _Plot, places: np.ndarray, y: float) -> None:
    """Tukey's box plot: the whiskers end at the last values within 1.5 interquartile ranges of the box."""
    canvas, palette = plot.canvas, plot.canvas.palette
    low, median, high = np.percentile(places, [25, 50, 75])
    near = abs(places - places.clip(low, high)) <= 1.5 * (high - low)
    canvas.line([(places[near].min(initial=low), y), (places[near].max(initial=high), y)], palette.accent)
    canvas.area(rectangle(low, y - HALF_BAR, high, y + HALF_BAR), tint(palette.accent, 0.3), palette.accent)
    canvas.line([(median, y - HALF_BAR), (median, y + HALF_BAR)], palette.ink, 1.1)
    for x in np.unique(places[~near].round()):
        canvas.marker(x, y, Pen(palette.accent, marker="circle", size=2.4))


def _draw_density(plot: _Plot, places: np.ndarray, y: float) -> None:
    """A Gaussian kernel density, as high as its row. Equal values get the least bandwidth, and so make a spike."""
    canvas, x, floor = plot.canvas, plot.x, y + HALF_BAR
    bandwidth = max(places.std() * len(places) ** -0.2, 0.1)  # Scott's rule.
    grid = np.linspace(max(places.min() - 3 * bandwidth, x.start), min(places.max() + 3 * bandwidth, x.end), 48)
    density = np.exp(-0.5 * np.square((grid[:, None] - places) / bandwidth)).sum(axis=1)
    curve = zip(grid, floor - 0.85 * ROW_HEIGHT * density / density.max(), strict=True)
    canvas.line([(x.start, floor), (x.end, floor)], canvas.palette.rule, 0.4)
    canvas.area([(grid[0], floor), *curve, (grid[-1], floor)], tint(canvas.palette.accent, 0.3), canvas.palette.accent)

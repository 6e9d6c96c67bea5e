"""Charts with a row for each name: bars, box plots, ridges of densities and swarms."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...record.blocks import Bars, Boxes, Sample, Swarm
from ...record.results import Score
from ..digits import Digits
from ..fonts import width
from ..labels import shortened
from ..theme import Colour, Palette, tint
from .canvas import WHITE, Canvas, Drawing, rectangle
from .guides import KEY_WIDTH, Key, axis_title, centred, legend
from .marks import NAME_SIZE, Point
from .scale import Extent, Scale

ROW_HEIGHT = 10.2
SAMPLE_HEIGHT = 11.5
# A drawing cannot break across pages, so a longer chart becomes several on one scale.
ROWS_PER_DRAWING = 25
NAME_SHARE = 0.46
SWARM_SHADES = 7
REFERENCE_DASHES = (3.0, 2.0)


@dataclass(frozen=True)
class _Frame:
    """Where the rows of one drawing lie."""

    x: Scale
    middles: list[float]
    top: float
    bottom: float
    height: float


def draw_bars(bars: Bars, room: float, palette: Palette) -> Iterator[Drawing]:
    """The leading scores as bars, each after its name and value."""
    scores = bars.ranking.scores[: bars.top]
    beside = {score.feature: score.value for score in bars.beside.scores} if bars.beside else {}
    reach = [value for s in scores for value in (s.value, s.low, s.high, beside.get(s.feature)) if value is not None]
    extent = Extent.of([0, bars.line or 0, *reach], percent=bars.percent)
    digits = Digits.fitting((score.value for score in scores), percent=bars.percent)
    names, values = [score.feature for score in scores], [digits.rounded(score.value) for score in scores]
    if any(digits.blurs(score.value) for score in scores[:1]):
        values = [digits(score.value) for score in scores]
    title = "" if bars.ranking.measure == bars.caption else bars.ranking.measure
    for part in _parts(len(scores)):
        canvas = Canvas(room, palette)
        top = legend(canvas, _bar_keys(canvas, bars))
        frame = _frame(canvas, names, values, part, extent, title, top, ROW_HEIGHT)
        rows = list(zip(scores[part], frame.middles, strict=True))
        _bars(canvas, [(frame.x(0), frame.x(score.value), y) for score, y in rows])
        _zero_line(canvas, frame)
        if bars.line is not None:
            _reference(canvas, (frame.x(bars.line), frame.top), (frame.x(bars.line), frame.bottom))
        _marks(canvas, [(frame.x(beside[score.feature]), y) for score, y in rows if score.feature in beside])
        canvas.lines([line for score, y in rows for line in _whisker(score, frame.x, y)], palette.ink, 0.7)
        yield canvas.finish(frame.height)


def draw_boxes(boxes: Boxes, room: float, palette: Palette) -> Iterator[Drawing]:
    """Each sample as a box plot or a density, with a line at zero."""
    extent = Extent.of([0, *(value for sample in boxes.samples for value in sample.values)], margin=0.06)
    names = [sample.label for sample in boxes.samples]
    paint = _box_plots if boxes.shape == "box" else _ridges
    for part in _parts(len(names)):
        canvas = Canvas(room, palette)
        frame = _frame(canvas, names, [], part, extent, boxes.measure, 0, SAMPLE_HEIGHT)
        paint(canvas, frame, boxes.samples[part])
        _zero_line(canvas, frame)
        yield canvas.finish(frame.height)


def draw_swarm(swarm: Swarm, room: float, palette: Palette) -> Iterator[Drawing]:
    """Each strip's bins as blocks, whose height follows the root of their count."""
    half = swarm.step / 2
    extent = Extent.of([0, *(x + side for each in swarm.strips for x in each.x for side in (-half, half))], margin=0.02)
    names = [strip.label for strip in swarm.strips]
    for part in _parts(len(names)):
        canvas = Canvas(room, palette)
        top = legend(canvas, _swarm_keys(canvas, swarm))
        frame = _frame(canvas, names, [], part, extent, swarm.measure, top, SAMPLE_HEIGHT)
        blocks = defaultdict(list)
        for strip, y in zip(swarm.strips[part], frame.middles, strict=True):
            for x, count, shade in zip(strip.x, strip.counts, strip.shades, strict=True):
                reach = 0.44 * SAMPLE_HEIGHT * (count / max(*strip.counts, 1)) ** 0.5
                outline = rectangle(frame.x(x - half), y - reach, frame.x(x + half), y + reach)
                blocks[_swarm_colour(palette, shade)].append(outline)
        for colour, outlines in blocks.items():
            canvas.areas(outlines, colour, colour)
        _zero_line(canvas, frame)
        yield canvas.finish(frame.height)


def _swarm_colour(palette: Palette, shade: float | None) -> Colour:
    """From the accent to the contrast through their pale tints, so that the ends differ from the middle in grey."""
    if shade is None:
        return tint(palette.muted, 0.6)
    side = round(min(max(shade, 0), 1) * SWARM_SHADES) / SWARM_SHADES * 2 - 1
    return tint(palette.accent if side < 0 else palette.contrast, 0.2 + 0.8 * abs(side))


def _swarm_keys(canvas: Canvas, swarm: Swarm) -> list[tuple[str, Key]]:
    def key(shade: float | None) -> Key:
        colour = _swarm_colour(canvas.palette, shade)
        return lambda x, y: canvas.areas([rectangle(x + KEY_WIDTH - 7, y - 3.5, x + KEY_WIDTH, y + 3.5)], colour)

    shades = {shade is None for strip in swarm.strips for shade in strip.shades}
    ends = [(swarm.legend[0], key(0)), (swarm.legend[1], key(1))] if False in shades else []
    return [*ends, ("Category or gap", key(None))] if ends and True in shades else ends


def _parts(count: int) -> list[slice]:
    drawings = max(-(-count // ROWS_PER_DRAWING), 1)
    size = -(-count // drawings)
    return [slice(place * size, (place + 1) * size) for place in range(drawings)]


def _frame(
    canvas: Canvas,
    names: list[str],
    values: list[str],
    part: slice,
    extent: Extent,
    title: str,
    top: float,
    pitch: float,
) -> _Frame:
    """Draw the names, their values if there are any, the grid and the axis."""
    names = shortened(names, canvas.width * NAME_SHARE, NAME_SIZE)
    names_end = max((width(name, NAME_SIZE) for name in names), default=0) + 1
    values_end = names_end + max((width("0" * len(value), NAME_SIZE) + 5 for value in values), default=0)
    x = Scale(extent, values_end + 7, canvas.width - 6)
    middles = [top + 2 + (place + 0.5) * pitch for place in range(len(names[part]))]
    bottom = top + 4 + len(middles) * pitch
    for name, y in zip(names[part], middles, strict=True):
        canvas.label(names_end, y, name, "end")
    for value, y in zip(values[part], middles, strict=False):
        canvas.label(values_end, y, value, "end", minor=True)
    ticks = extent.ticks_across(x.end - x.start)
    canvas.lines([[(x(tick), top), (x(tick), bottom)] for tick in ticks], canvas.palette.rule, 0.4)
    for tick, label in ticks.items():
        centred(canvas, x(tick), bottom + 7, label)
    return _Frame(x, middles, top, bottom, axis_title(canvas, title, (x.start + x.end) / 2, bottom + 12))


def _zero_line(canvas: Canvas, frame: _Frame) -> None:
    canvas.lines([[(frame.x(0), frame.top), (frame.x(0), frame.bottom)]], canvas.palette.muted, 0.7)


def _bars(canvas: Canvas, bars: list[tuple[float, float, float]]) -> None:
    canvas.areas([rectangle(a, y - 3.5, b, y + 3.5) for a, b, y in bars], canvas.palette.bar)


def _marks(canvas: Canvas, points: list[Point]) -> None:
    canvas.dots(points, canvas.palette.contrast, WHITE, 4.8, "diamond")


def _reference(canvas: Canvas, start: Point, end: Point) -> None:
    canvas.lines([[start, end]], canvas.palette.contrast, 1, REFERENCE_DASHES)


def _whisker(score: Score, x: Scale, y: float) -> list[list[Point]]:
    if score.low is None or score.high is None:
        return []
    low, high = x(score.low), x(score.high)
    return [[(low, y), (high, y)], [(low, y - 2), (low, y + 2)], [(high, y - 2), (high, y + 2)]]


def _bar_keys(canvas: Canvas, bars: Bars) -> list[tuple[str, Key]]:
    keys: list[tuple[str, Key]] = []
    if bars.beside:
        keys.append((bars.legend[0] or bars.ranking.name, lambda x, y: _bars(canvas, [(x, x + KEY_WIDTH, y)])))
        keys.append((bars.legend[1] or bars.beside.name, lambda x, y: _marks(canvas, [(x + KEY_WIDTH - 4, y)])))
    if bars.line is not None:
        keys.append((bars.line_label, lambda x, y: _reference(canvas, (x, y), (x + KEY_WIDTH, y))))
    return keys


def _box_plots(canvas: Canvas, frame: _Frame, samples: Sequence[Sample]) -> None:
    palette = canvas.palette
    whiskers, outlines, medians, outliers = [], [], [], []
    for sample, y in zip(samples, frame.middles, strict=True):
        places = np.array([frame.x(value) for value in sample.values])
        low, middle, high = np.percentile(places, [25, 50, 75])
        near = abs(places - places.clip(low, high)) <= 1.5 * (high - low)
        whiskers.append([(places[near].min(initial=low), y), (places[near].max(initial=high), y)])
        outlines.append(rectangle(low, y - 3.6, high, y + 3.6))
        medians.append([(middle, y - 3.6), (middle, y + 3.6)])
        outliers += [(x, y) for x in np.unique(places[~near].round())]
    canvas.lines(whiskers, palette.accent, 0.7)
    canvas.areas(outlines, tint(palette.accent, 0.3), palette.accent)
    canvas.lines(medians, palette.ink, 1.1)
    canvas.dots(outliers, WHITE, palette.accent, 2.6)


def _ridges(canvas: Canvas, frame: _Frame, samples: Sequence[Sample]) -> None:
    floors = [y + SAMPLE_HEIGHT * 0.35 for y in frame.middles]
    canvas.lines([[(frame.x.start, y), (frame.x.end, y)] for y in floors], canvas.palette.rule, 0.4)
    outlines = [_ridge(sample, frame.x, floor) for sample, floor in zip(samples, floors, strict=True)]
    canvas.areas(outlines, tint(canvas.palette.accent, 0.3), canvas.palette.accent)


def _ridge(sample: Sample, x: Scale, floor: float) -> list[Point]:
    """A density scaled to the height of its row, or a spike where the values are too close to tell apart."""
    places, peak = np.array([x(value) for value in sample.values]), SAMPLE_HEIGHT * 0.85
    if np.ptp(places) < 0.5:
        return rectangle(places[0] - 0.3, floor - peak, places[0] + 0.3, floor)
    bandwidth = places.std(ddof=1) * len(places) ** -0.2  # Scott's rule.
    tail = 3 * bandwidth
    grid = np.linspace(max(places.min() - tail, x.start), min(places.max() + tail, x.end), 48)
    heights = np.exp(-0.5 * np.square((grid[:, None] - places) / bandwidth)).sum(axis=1)
    return [(grid[0], floor), *zip(grid, floor - peak * heights / heights.max(), strict=True), (grid[-1], floor)]

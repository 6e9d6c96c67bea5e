"""A surface measured in points from the top left, which collects shapes and labels as data.

Labels stay live text, so that the browser or the PDF engine sets them, which shapes every script correctly.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from ..theme import Colour, Palette

Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]
Dashes = tuple[float, ...]

POINTS_PER_INCH = 72
NAME_SIZE = 8.0
SMALL_SIZE = 7.5
LINE_HEIGHT = 10.0
WHITE = (1.0, 1.0, 1.0)
# Each marker is a regular polygon: its corners, its turn in degrees, and its radius as a share of its size.
MARKERS = {
    "circle": (10, 0, 0.5),
    "square": (4, 45, 0.7),
    "diamond": (4, 0, 0.7),
    "up": (3, 30, 0.7),
    "down": (3, 90, 0.7),
}


@dataclass(frozen=True)
class Label:
    """A line of text whose middle is at height `y`. It is turned anticlockwise about its anchor by `angle` degrees."""

    x: float
    y: float
    text: str
    anchor: Anchor
    size: float
    colour: Colour
    angle: int

    @property
    def minor(self) -> bool:
        """Whether it is small print, such as a tick's value."""
        return self.size < NAME_SIZE

    @property
    def style(self) -> tuple[float, Anchor, Colour]:
        """What labels that are set alike have in common."""
        return self.size, self.anchor, self.colour


@dataclass(frozen=True)
class Shape:
    """Lines through points, all in one style. They are closed if there is a `fill`."""

    lines: Sequence[Sequence[Point]]
    fill: Colour | None
    stroke: Colour | None
    weight: float
    dashes: Dashes = ()
    opacity: float | None = None

    @property
    def path(self) -> str:
        """The lines as SVG path data, in steps of a tenth of a point, which keeps a page small."""
        commands = []
        for line in self.lines:
            tenths = [(round(x * 10), round(y * 10)) for x, y in line]
            steps = [f"{(x - a) / 10:g} {(y - b) / 10:g}" for (a, b), (x, y) in pairwise(tenths)]
            start = f"M{tenths[0][0] / 10:g} {tenths[0][1] / 10:g}"
            commands.append(f"{start}l{' '.join(steps) or '0 0'}{'z' if self.fill else ''}")
        return "".join(commands)


@dataclass(frozen=True)
class Drawing:
    """A finished picture, measured in points."""

    width: float
    height: float
    shapes: Sequence[Shape]
    labels: Sequence[Label]

    def png(self, dpi: int = 300) -> bytes:
        """The picture on white, for a format that takes no SVG."""
        from .raster import png

        return png(self, dpi)


class Canvas:
    """Collects marks and labels, in the order in which they are painted."""

    def __init__(self, width: float, palette: Palette) -> None:
        self.width = width
        self.palette = palette
        self._shapes: list[Shape] = []
        self._labels: list[Label] = []

    def label(
        self, x: float, y: float, text: str, anchor: Anchor = "start", *, minor: bool = False, angle: int = 0
    ) -> None:
        """Write a name or a value, or in smaller and paler letters a `minor` label."""
        size, colour = (SMALL_SIZE, self.palette.muted) if minor else (NAME_SIZE, self.palette.ink)
        self._labels.append(Label(round(x, 1), round(y, 1), text, anchor, size, colour, angle))

    def lines(self, lines: Iterable[Sequence[Point]], colour: Colour, weight: float, dashes: Dashes = ()) -> None:
        """Join the points of each line."""
        self._add(lines, None, colour, weight, tuple(round(dash * weight, 1) for dash in dashes))

    def areas(
        self,
        outlines: Iterable[Sequence[Point]],
        fill: Colour,
        edge: Colour | None = None,
        opacity: float | None = None,
    ) -> None:
        """Fill each outline."""
        self._add(outlines, fill, edge, 0.6, opacity=opacity)

    def dots(self, points: Iterable[Point], fill: Colour, edge: Colour, size: float, marker: str = "circle") -> None:
        """Put one of the MARKERS at each point."""
        corners, turn, radius = MARKERS[marker]
        angles = [math.radians(turn + 360 * corner / corners) for corner in range(corners)]
        offsets = [(size * radius * math.cos(angle), size * radius * math.sin(angle)) for angle in angles]
        self._add([[(x + across, y + down) for across, down in offsets] for x, y in points], fill, edge, 0.7)

    def finish(self, height: float) -> Drawing:
        """The picture, cut off at `height`."""
        return Drawing(self.width, round(height), self._shapes, self._labels)

    def _add(
        self,
        lines: Iterable[Sequence[Point]],
        fill: Colour | None,
        stroke: Colour | None,
        weight: float,
        dashes: Dashes = (),
        opacity: float | None = None,
    ) -> None:
        if drawn := [line for line in lines if line]:
            self._shapes.append(Shape(drawn, fill, stroke, weight, dashes, opacity))


def rectangle(left: float, top: float, right: float, bottom: float) -> list[Point]:
    """An outline for `Canvas.areas`."""
    return [(left, top), (right, top), (right, bottom), (left, bottom)]

"""A surface measured in points from the top left, which collects shapes and labels as data.

Labels stay live text, so that the browser or the PDF engine sets them, which shapes every script correctly.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..theme import Colour, Palette
from .marks import NAME_SIZE, SMALL_SIZE, Anchor, Dashes, Label, Point, Shape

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
class Drawing:
    """A finished picture, measured in points."""

    width: float
    height: float
    shapes: Sequence[Shape]
    labels: Sequence[Label]

    def png(self, dpi: int = 300) -> bytes:
        """The picture on white, for a format that takes no SVG."""
        from .raster import png  # Matplotlib is slow to import.

        return png(self.width, self.height, self.shapes, self.labels, dpi)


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

"""A surface measured in points from the top left, which collects shapes and labels as data.

Labels stay live text, so that the browser or the PDF engine sets them, which shapes every script correctly.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..theme import Colour, Palette
from .marks import NAME_SIZE, SMALL_SIZE, Anchor, Dashes, Label, Point, Shape

# Points. A chart leaves room for its caption beside it.
CHART_WIDTH = 315.0
LINE_HEIGHT = 10.0
# Each marker is a regular polygon: its corners, its rotation in degrees, and its radius as a share of its size.
MARKERS = {
    "circle": (8, 0, 0.55),
    "square": (4, 45, 0.7),
    "diamond": (4, 0, 0.7),
    "up": (3, 30, 0.7),
    "down": (3, 90, 0.7),
}


@dataclass(frozen=True)
class ChartOptions:
    """What a chart takes from the page: its colours, what each feature is called, its width, and whether to be low."""

    palette: Palette
    titles: Mapping[str, str] = field(default_factory=dict)
    width: float = CHART_WIDTH
    low: bool = False

    def title(self, name: str) -> str:
        """What a reader calls a feature. Any other text stays as it is."""
        return self.titles.get(name, name)


@dataclass(frozen=True)
class Pen:
    """How a series looks: a line if it has a `weight`, and one of the MARKERS at each point if it names one."""

    colour: Colour
    weight: float = 0
    dashes: Dashes = ()
    marker: str = ""
    size: float = 3.3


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
    """Collects labels and shapes. To keep a page small, all that one `layer` has in one style becomes one shape."""

    def __init__(self, options: ChartOptions) -> None:
        self.width = options.width
        self.palette = options.palette
        self.layer = 0
        self._lines: dict[tuple[int, Shape], list[Sequence[Point]]] = {}
        self._labels: list[Label] = []

    def name(self, x: float, y: float, text: str, whole: str) -> None:
        """Write the name of a row, so that it ends at `x`."""
        self._labels.append(Label(round(x, 1), round(y, 1), text, "end", NAME_SIZE, self.palette.ink, whole=whole))

    def label(self, x: float, y: float, text: str, anchor: Anchor = "start", angle: int = 0, whole: str = "") -> None:
        """Write small print, such as a value or the title of an axis."""
        self._labels.append(Label(round(x, 1), round(y, 1), text, anchor, SMALL_SIZE, self.palette.muted, angle, whole))

    def line(self, points: Sequence[Point], colour: Colour, weight: float = 0.7, dashes: Dashes = ()) -> None:
        """Join the points."""
        self._add(points, Shape((), None, colour, weight, dashes))

    def area(
        self, points: Sequence[Point], fill: Colour, edge: Colour | None = None, opacity: float | None = None
    ) -> None:
        """Fill the outline through the points."""
        self._add(points, Shape((), fill, edge, opacity=opacity))

    def marker(self, x: float, y: float, pen: Pen) -> None:
        """Put the pen's marker at a point, if it has one."""
        if pen.marker:
            corners, rotation, share = MARKERS[pen.marker]
            radius = pen.size * share
            angles = [math.radians(rotation + 360 * corner / corners) for corner in range(corners)]
            self.area([(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles], pen.colour)

    def stroke(self, points: Sequence[Point], pen: Pen) -> None:
        """Join the points with the pen's line, if it has one."""
        if pen.weight:
            self.line(points, pen.colour, pen.weight, pen.dashes)

    def finish(self, height: float) -> Drawing:
        """The picture, cut off at `height`."""
        shapes = [replace(style, lines=lines) for (_, style), lines in self._lines.items()]
        return Drawing(self.width, round(height), shapes, self._labels)

    def _add(self, points: Sequence[Point], style: Shape) -> None:
        if points:
            self._lines.setdefault((self.layer, style), []).append(points)


def rectangle(left: float, top: float, right: float, bottom: float) -> list[Point]:
    """An outline for `Canvas.area`."""
    return [(left, top), (right, top), (right, bottom), (left, bottom)]

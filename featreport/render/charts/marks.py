"""The labels and shapes that a picture consists of, measured in points from its top left."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from ..theme import Colour

Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]
Dashes = tuple[float, ...]

POINTS_PER_INCH = 72
NAME_SIZE = 8.0
SMALL_SIZE = 7.5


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

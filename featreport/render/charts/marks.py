"""The labels and shapes that a picture consists of, measured in points from its top left."""

from collections.abc import Sequence
from dataclasses import dataclass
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
    """A line of text whose middle is at height `y`. It is turned anticlockwise about its anchor by `angle` degrees.

    Where it stands for a name, which may have been shortened, `whole` is all of that name.
    """

    x: float
    y: float
    text: str
    anchor: Anchor
    size: float
    colour: Colour
    angle: int = 0
    whole: str = ""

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
    weight: float = 0.6
    dashes: Dashes = ()
    opacity: float | None = None

    @property
    def path(self) -> str:
        """The lines as SVG path data."""
        close = "z" if self.fill else ""
        return "".join("M" + " ".join(f"{x:.1f} {y:.1f}" for x, y in line) + close for line in self.lines)

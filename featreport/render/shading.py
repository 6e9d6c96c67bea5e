"""Lays out heat maps and shades trees. Both are set as text, so that they wrap, break and can be searched."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..record.blocks import HeatMap, Node
from .fonts import width
from .labels import shortened
from .tables import LONGEST_NAME, PADDING, PAGE_WIDTH, TEXT_SIZE
from .theme import Colour, tint

# Points, as report.css sets them.
CELL_SIZE = 7.0
NARROWEST_CELL, WIDEST_CELL = 11.0, 52.0
LONGEST_TITLE = 100.0


@dataclass(frozen=True)
class Grid:
    """The columns of a heat map that fit a page together. `head` is the height of upright titles, or 0 if level."""

    columns: range
    rows: Sequence[str]
    titles: Sequence[Sequence[str]]
    name_width: float
    cell_width: float
    least_width: float
    head: float


def grids(block: HeatMap) -> list[Grid]:
    """The map as one grid, or as several if it is too wide for a page."""
    rows = shortened(block.rows[: block.top], LONGEST_NAME, TEXT_SIZE)
    name_width = max((width(row, TEXT_SIZE) for row in rows), default=0) + PADDING
    label = max((width(label, CELL_SIZE) for row in block.labels[: block.top] for label in row), default=0)
    room, count = PAGE_WIDTH - name_width, len(block.columns)
    least = min(max(label + 4, NARROWEST_CELL), WIDEST_CELL)
    parts = -(-count // int(room / least))
    if not parts:
        return []
    size = -(-count // parts)
    cell = min(room / size, WIDEST_CELL if block.labels else 2.5 * NARROWEST_CELL)
    titles = shortened(block.columns, LONGEST_TITLE, CELL_SIZE)
    word = max((width(word, CELL_SIZE) for title in titles for word in title.split()), default=0) + 4
    lines = [_halved(title) if word > cell >= 2 * NARROWEST_CELL else [title] for title in titles]
    head = 0 if word <= cell else max(width(line, CELL_SIZE) for title in lines for line in title) + 6
    least = max(least, NARROWEST_CELL * max(map(len, lines)) if head else word)
    starts = range(0, count, size)
    return [Grid(range(count)[start : start + size], rows, lines, name_width, cell, least, head) for start in starts]


def shade(colour: Colour, value: float, *, under_text: bool = False) -> Colour:
    """The colour for a value from 0 (pale) to 1 (dark). Under text it stays pale enough to read on."""
    return tint(colour, 0.05 + (0.52 if under_text else 0.95) * min(max(value, 0), 1))


def depth(node: Node) -> int:
    """The number of levels in a tree, its root included."""
    return 1 + max(map(depth, node.children), default=0)


def share(levels: int, level: int) -> float:
    """How much of the width that is left a node takes, so that each level gets a column. The root's is narrower."""
    return 0.7 / (levels - 0.3) if level == 1 else 1 / (levels - level + 1) - 0.02 * (levels > level)


def continues(node: Node) -> bool:
    """Whether some branch of a tree is not drawn."""
    return node.continues or any(map(continues, node.children))


def _halved(title: str) -> list[str]:
    """A title in two lines of about the same length, if it has a space."""
    spaces = [place for place, letter in enumerate(title) if letter == " "]
    if not spaces:
        return [title]
    middle = min(spaces, key=lambda place: abs(2 * place - len(title)))
    return [title[:middle], title[middle + 1 :]]

"""Lays out a heat map as a table, so that it breaks across pages and can be searched."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from ..record.blocks import HeatMap
from .fonts import width
from .labels import shortened
from .tables import LONGEST_NAME, PADDING, PAGE_WIDTH, TEXT_SIZE

# Points, as report.css sets them.
CELL_SIZE = 7.0
NARROWEST_CELL = 11.0
WIDEST_CELL = 52.0
WIDEST_EMPTY_CELL = 27.5
LONGEST_TITLE = 100.0


@dataclass(frozen=True)
class Grid:
    """The columns of a heat map that fit a page together, with the labels of its `rows` and its columns' `titles`.

    A title is a list of lines. `head` is the height of upright titles, or 0 if they are level. A browser scrolls
    the grid rather than make a cell narrower than `least_width`.
    """

    columns: range
    rows: Sequence[str]
    titles: Sequence[Sequence[str]]
    name_width: float
    cell_width: float
    least_width: float
    head: float


def grids(block: HeatMap, titles: Mapping[str, str]) -> list[Grid]:
    """The map as one grid, or as several if it is too wide for a page."""
    count = len(block.columns)
    if not count:
        return []
    rows = _labels(block.rows[: block.top], titles, LONGEST_NAME, TEXT_SIZE)
    name_width = _widest(rows, TEXT_SIZE) + PADDING
    room = PAGE_WIDTH - name_width
    least = min(max(_widest(chain(*block.labels), CELL_SIZE) + 4, NARROWEST_CELL), WIDEST_CELL)
    per_grid = math.ceil(count / math.ceil(count / (room // least)))
    cell = min(room / per_grid, WIDEST_CELL if block.labels else WIDEST_EMPTY_CELL)
    heads = _labels(block.columns, titles, LONGEST_TITLE, CELL_SIZE)
    longest_word = _widest(" ".join(heads).split(), CELL_SIZE) + 4
    lines, head = [[title] for title in heads], 0.0
    if longest_word <= cell:
        least = max(least, longest_word)
    else:
        if cell >= 2 * NARROWEST_CELL:
            lines, least = list(map(_halved, heads)), max(least, 2 * NARROWEST_CELL)
        head = _widest(chain(*lines), CELL_SIZE) + 6
    parts = [range(count)[start : start + per_grid] for start in range(0, count, per_grid)]
    return [Grid(part, rows, lines, name_width, cell, least, head) for part in parts]


def _labels(names: Sequence[str], titles: Mapping[str, str], room: float, size: float) -> list[str]:
    whole = [titles.get(name, name) for name in names]
    labels = shortened(whole, room, size, among=titles.values())
    return [labels[title] for title in whole]


def _widest(texts: Iterable[str], size: float) -> float:
    return max((width(text, size) for text in texts), default=0)


def _halved(title: str) -> list[str]:
    """A title in two lines of about the same length, if it has a space."""
    spaces = [place for place, letter in enumerate(title) if letter == " "]
    if not spaces:
        return [title]
    middle = min(spaces, key=lambda place: abs(2 * place - len(title)))
    return [title[:middle], title[middle + 1 :]]

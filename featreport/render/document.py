"""A record arranged for the page: sections, figures and tables numbered, and charts drawn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Self

from ..record.blocks import Bars, Block, Boxes, HeatMap, Image, Lines, Node, Panels, Table, Tree
from ..record.record import Record
from ..record.section import FRONT_PAGE, Section
from . import figures
from .figures import Chart
from .theme import Palette

# An outline any deeper has no room left for its text.
TREE_LEVELS = 12
# A table of this many rows is quicker read again than looked up.
FEW_ROWS = 4


@dataclass(frozen=True)
class Item:
    """A block, with its number if it is a figure or a table, and its charts if it has any.

    A table that repeats an earlier one has that one's number in `same_as`.
    """

    block: Block
    number: int = 0
    charts: Sequence[Chart] = ()
    same_as: int = 0


@dataclass(frozen=True)
class Chapter:
    """A section, with its place in the document. Those of the front page have no number."""

    section: Section
    number: int
    anchor: str
    items: Sequence[Item]

    @property
    def title(self) -> str:
        """The heading."""
        return self.section.title or self.section.name


@dataclass(frozen=True)
class Document:
    """Everything that the templates of any format need."""

    record: Record
    front: Sequence[Chapter]
    body: Sequence[Chapter]

    @classmethod
    def of(cls, record: Record, palette: Palette) -> Self:
        """Arrange a record, and draw its charts."""
        front = [section for section in record.sections if section.position == FRONT_PAGE]
        body = [section for section in record.sections if section.position != FRONT_PAGE]
        figure_numbers, tables = count(1), _Tables()
        chapters = [
            Chapter(
                section,
                max(place - len(front), 0),
                f"section-{place}",
                [_item(block, palette, figure_numbers, tables) for block in section.blocks],
            )
            for place, section in enumerate(front + body, 1)
        ]
        return cls(record, chapters[: len(front)], chapters[len(front) :])

    @property
    def items(self) -> list[Item]:
        """Every block, in page order."""
        return [item for chapter in (*self.front, *self.body) for item in chapter.items]


class _Tables:
    """Numbers the tables, and knows which have been printed."""

    def __init__(self) -> None:
        self._numbers = count(1)
        self._printed: dict[Table, int] = {}

    def item(self, table: Table) -> Item:
        number = next(self._numbers)
        first = self._printed.setdefault(replace(table, caption=""), number)
        is_repeat = first != number and len(table.rows[: table.top]) > FEW_ROWS
        return Item(table, number, same_as=first if is_repeat else 0)


def _item(block: Block, palette: Palette, figure_numbers: Iterator[int], tables: _Tables) -> Item:
    match block:
        case Table():
            return tables.item(block)
        case Bars() | Boxes() | Lines():
            return Item(block, next(figure_numbers), [figures.chart(block, palette)])
        case Panels():
            return Item(block, next(figure_numbers), figures.panels(block, palette))
        case Tree():
            return Item(replace(block, root=_pruned(block.root, TREE_LEVELS)), next(figure_numbers))
        case HeatMap() | Image():
            return Item(block, next(figure_numbers))
        case _:
            return Item(block)


def _pruned(node: Node, levels: int) -> Node:
    if levels == 1:
        return replace(node, children=(), continues=node.continues or bool(node.children))
    return replace(node, children=[_pruned(child, levels - 1) for child in node.children])

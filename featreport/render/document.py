"""A record arranged for the page: sections, figures and tables numbered, and each thing said once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from urllib.parse import quote

from ..record.blocks import (
    Bars,
    Block,
    Boxes,
    Findings,
    Heading,
    HeatMap,
    Image,
    Lines,
    Node,
    Panels,
    Swarm,
    Table,
    Tree,
)
from ..record.profiles import Profile, profiles
from ..record.record import Fingerprint, Record
from ..record.results import Finding
from ..record.section import FRONT_PAGE, Section
from . import shading, tables
from .charts import figures
from .charts.figures import Chart
from .naming import labelled, titles_of
from .text import exact, flowing
from .theme import Colour, Palette, Theme

# An outline any deeper has no room left for its text.
TREE_LEVELS = 12
FIGURES = (Bars, Boxes, Swarm, Lines, Panels, Tree, HeatMap, Image)
OWN_ANCHORS = ("top", "contents", "features", "closed", "provenance", "sign-off", "featreport-record")


@dataclass(frozen=True)
class Item:
    """A block, with its number if it is a figure or a table.

    `block` has the columns' own names. What is drawn or spelled from it has the dictionary's labels, from `titles`.
    """

    block: Block
    palette: Palette
    titles: Mapping[str, str] = field(default_factory=dict)
    number: int = 0
    front: bool = False

    @property
    def name(self) -> str:
        """For example "Table 3"."""
        return f"{'Table' if isinstance(self.block, Table) else 'Figure'} {self.number}"

    @property
    def anchor(self) -> str:
        """For example "table-3"."""
        return self.name.lower().replace(" ", "-")

    @property
    def opens(self) -> bool:
        """Whether it stands before its section's summary, as questions that matter do."""
        return isinstance(self.block, Findings) and self.block.style == "questions"

    @cached_property
    def labelled(self) -> Block:
        """A chart or heat map with titles in place of names."""
        return labelled(self.block, self.titles)

    @cached_property
    def charts(self) -> Sequence[Chart]:
        """The block's chart, or one for each of its panels."""
        return self.charts_within(figures.CHART_WIDTH)

    def charts_within(self, room: float) -> Sequence[Chart]:
        """The charts, `room` points wide unless they are panels."""
        match block := self.labelled:
            case Bars() | Boxes() | Swarm() | Lines():
                return [figures.chart(block, self.palette, room, low=self.front)]
            case Panels():
                return figures.panels(block, self.palette)
            case _:
                return []

    @property
    def across(self) -> int:
        """How many of the charts share a row."""
        return figures.across(self.labelled) if isinstance(self.labelled, Panels) else 1

    @property
    def fields(self) -> list[tables.PrintedColumn]:
        """A table's columns, with the printed cells spelled."""
        return tables.fields(self.block, self.titles) if isinstance(self.block, Table) else []

    @property
    def bands(self) -> list[tables.Band]:
        """A table's `fields`, in groups that fit the page."""
        return tables.bands(self.block, self.titles) if isinstance(self.block, Table) else []

    @property
    def grids(self) -> list[shading.Grid]:
        """A heat map's columns, in groups that fit the page."""
        return shading.grids(self.labelled) if isinstance(self.labelled, HeatMap) else []

    @property
    def cut(self) -> str:
        """A sentence to say that some rows of a table or heat map are not printed, or nothing."""
        return tables.cut(self.block) if isinstance(self.block, Table | HeatMap) else ""

    @property
    def whole(self) -> "Item":
        """The item as a browser shows it: a searchable table, or one on the front page, has every row."""
        if isinstance(block := self.block, Table) and (block.searchable or (self.front and self.cut)):
            return replace(self, block=replace(block, top=None, searchable=True))
        return self

    def shade(self, value: float, *, under_text: bool = False) -> Colour:
        """The colour of a heat map's cell or a tree's node."""
        colour = self.palette.accent if value >= 0 else self.palette.contrast
        return shading.shade(colour, abs(value), under_text=under_text)


@dataclass(frozen=True)
class Chapter:
    """A section, with its place in the document. Those of the front page have no number.

    What an earlier section of the same kind has shown is left out of `findings` and `items`, as are the front
    page's figures and tables.
    `repeats` holds the figures and tables that stand for those left out.
    """

    section: Section
    number: int
    findings: Sequence[Finding]
    items: Sequence[Item]
    repeats: Sequence[Item]

    @property
    def title(self) -> str:
        """The heading."""
        return self.section.title or self.section.name

    @property
    def anchor(self) -> str:
        """The section's name, unless the page has another use for it."""
        name = quote(self.section.name, safe="")
        taken = name in OWN_ANCHORS or name.startswith(("table-", "figure-", "feature:"))
        return f"section:{name}" if taken else name


class Document:
    """Everything that a format needs in order to write a record. Charts are drawn when first asked for.

    `titles` holds what a reader calls each feature, by its name, and `links` the anchor of its view, by that title.
    """

    roles = ("Prepared by", "Validated by", "Approved by")
    visible = staticmethod(flowing)  # Any text of the record, with its hidden characters spelled out.

    def __init__(self, record: Record, theme: Theme) -> None:
        self.record = record
        self.theme = theme
        self.titles = titles_of(record.study.features)
        self.links = {title: f"feature:{quote(name, safe='')}" for name, title in self.titles.items()}
        chapters = list(chapters_of(record.sections, theme.palette, self.titles))
        self.front = [chapter for chapter in chapters if not chapter.number]
        self.body = [chapter for chapter in chapters if chapter.number]

    @property
    def items(self) -> list[Item]:
        """Every block that is shown, in page order."""
        return [item for chapter in (*self.front, *self.body) for item in chapter.items]

    @cached_property
    def profiles(self) -> list[Profile]:
        """Everything that the record says about each feature."""
        return profiles(self.record)

    @property
    def subject(self) -> list[tuple[str, str]]:
        """What was analysed, as labels and values for the title block."""
        record, study = self.record, self.record.study
        classes = f", {len(study.classes)} classes" if len(study.classes) > 2 else ""
        pairs = {
            "Target": exact(study.target),
            "Task": study.task.capitalize() + classes,
            "Event class": None if study.positive is None else exact(study.positive),
            "Rows": f"{study.rows:,}",
            "Features": f"{len(study.features):,}",
            "Model": study.model or "Reference models",
            "Date": record.provenance.created[:10],
            "Excerpt": f"{len(record.sections)} of {len(record.excerpt_of)} sections" if record.excerpt_of else None,
        }
        return [(label, value) for label, value in pairs.items() if value is not None]

    @property
    def inputs(self) -> list[tuple[str, Fingerprint]]:
        """Each input that the run had, with its label."""
        run = self.record.provenance
        models = {"Model": run.model, "Estimator": run.estimator, "Challenger": run.challenger}
        inputs = {"Data": run.data, "Test data": run.test, **models, "Dictionary": run.dictionary}
        return [(label, fingerprint) for label, fingerprint in inputs.items() if fingerprint]


def chapters_of(sections: Sequence[Section], palette: Palette, titles: Mapping[str, str]) -> Iterator[Chapter]:
    """The sections in page order, numbered."""
    numbers, figure_numbers, table_numbers = count(1), count(1), count(1)
    shown: dict[tuple[str | None, Block], Item] = {}
    found: set[tuple[str, Finding]] = set()
    for section in sorted(sections, key=lambda section: section.position != FRONT_PAGE):
        kind, front = section.kind, section.position == FRONT_PAGE
        items, repeats = [], []
        for block in map(_pruned, section.blocks):
            if (earlier := shown.get((kind, block)) or shown.get((None, block))) and not isinstance(block, Heading):
                repeats += [earlier] if earlier.number else []
            elif isinstance(block, Table):
                items.append(Item(block, palette, titles, next(table_numbers), front))
            else:
                items.append(
                    Item(block, palette, titles, next(figure_numbers) if isinstance(block, FIGURES) else 0, front)
                )
        repeats.sort(key=lambda item: (isinstance(item.block, Table), item.number))
        findings = [finding for finding in section.findings if (kind, finding) not in found]
        yield Chapter(section, 0 if front else next(numbers), findings, _without_bare_headings(items), repeats)
        shown.update(((None if front else kind, item.block), item) for item in items if item.number or not front)
        found.update((kind, finding) for finding in findings if not front)


def _without_bare_headings(items: list[Item]) -> list[Item]:
    while items and isinstance(items[-1].block, Heading):
        items = items[:-1]
    return items


def _pruned(block: Block) -> Block:
    return replace(block, root=_top(block.root, TREE_LEVELS)) if isinstance(block, Tree) else block


def _top(node: Node, levels: int) -> Node:
    if levels == 1:
        return replace(node, children=(), continues=node.continues or bool(node.children))
    return replace(node, children=[_top(child, levels - 1) for child in node.children])

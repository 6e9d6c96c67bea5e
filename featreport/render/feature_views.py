"""A feature's profile, spelled for the view that its name opens in a browser."""

from collections.abc import Iterator
from dataclasses import replace

from ..prose import capital, listing
from ..record.blocks import Cell, Column, Interval
from ..record.profiles import Profile
from ..record.results import Measure, Score
from ..record.section import FRONT_PAGE
from . import figures, tables
from .document import Chapter, Document
from .naming import labelled

FIGURE = Column("", "number")


class FeatureView:
    """Each result stands with the chapter that it comes from. What several chapters say alike is given once."""

    def __init__(self, profile: Profile, document: Document) -> None:
        self.profile = profile
        self._document = document
        self._chapters = {chapter.section.name: chapter for chapter in (*document.front, *document.body)}

    def ranks(self) -> Iterator[tuple[Chapter, str, int | None, str]]:
        """What each ranking measures, the feature's place in it, and its score."""
        for rank in self.profile.ranks:
            measure = rank.ranking.measure or rank.ranking.name
            yield self._chapters[rank.section.name], measure, rank.place, self._estimate(rank.score)

    def selections(self, *, chosen: bool) -> list[Chapter]:
        """The chapters that chose the feature, or those that did not."""
        return [self._chapters[section.name] for section, kept in self.profile.selections if kept == chosen]

    def results(self) -> list[tuple[Chapter, dict[str, str]]]:
        """The feature's cells in each chapter's tables, and its measures, by their titles."""
        found: dict[str, dict[str, str]] = {}
        reason = self.profile.verdict.reason if self.profile.verdict else ""
        for row in self.profile.rows:
            for column, cell in row.cells:
                heads_the_view = row.section.position == FRONT_PAGE and (column.kind == "tag" or str(cell) in reason)
                if cell not in (None, "") and not heads_the_view:
                    found.setdefault(row.section.name, {}).setdefault(column.title, self._cell(column, cell))
        measures = {measure: section for section, measure in reversed(self.profile.measures)}
        for measure, section in reversed(measures.items()):
            found.setdefault(section.name, {}).setdefault(self._title(measure), self._estimate(measure))
        return [(chapter, found[name]) for name, chapter in self._chapters.items() if name in found]

    def charts(self) -> Iterator[tuple[Chapter, figures.Chart]]:
        """The charts of the feature's effect."""
        document = self._document
        for lines, section in {lines: section for section, lines in reversed(self.profile.charts)}.items():
            chart = figures.chart(labelled(lines, document.titles), document.theme.palette, figures.PHONE_WIDTH)
            yield self._chapters[section.name], chart

    def _title(self, measure: Measure) -> str:
        others = [
            self._document.titles.get(name, name) for name in measure.features if name != self.profile.feature.name
        ]
        return capital(measure.name) + (f" with {listing(others)}" if others else "")

    def _estimate(self, each: Score | Measure) -> str:
        cell = each.value if each.low is None or each.high is None else Interval(each.value, each.low, each.high)
        return self._cell(FIGURE, cell)

    def _cell(self, column: Column, cell: Cell) -> str:
        (entry,) = tables.spelled(
            replace(column, kind="number") if column.kind == "bar" else column, [cell], self._document.titles
        )
        return f"{entry.text} ({entry.interval})" if entry.interval else entry.text

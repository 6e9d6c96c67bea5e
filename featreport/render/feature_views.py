"""A feature's profile, spelled for the view that its name opens in a browser."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from ..prose import listing
from ..record.blocks import Cell, Column, Interval
from ..record.profiles import Profile
from ..record.results import Measure, Score
from ..record.section import FRONT_PAGE
from . import tables
from .charts import figures
from .document import Chapter, Document
from .naming import labelled

LEADING = 20
FIGURE = Column("", "number")
MANY_FEATURES = 200
TOO_MANY_FEATURES = 500


class FeatureView:
    """Each result stands with the chapter that it comes from. What several chapters say alike is given once."""

    def __init__(self, profile: Profile, document: Document) -> None:
        self.profile = profile
        self._document = document
        self._chapters = {chapter.section.name: chapter for chapter in (*document.front, *document.body)}

    @property
    def brief(self) -> bool:
        """Whether to give ranks without their scores, which keeps a page of very many features small."""
        verdict = self.profile.verdict
        of_interest = self.profile.kept or (verdict and verdict.verdict in ("suspect", "useful"))
        return len(self._document.titles) > MANY_FEATURES and not of_interest

    @property
    def bare(self) -> bool:
        """Whether to give only the verdict and findings, as for most of thousands of features."""
        verdict = self.profile.verdict
        leads = any(0 < (each.place or 0) <= LEADING for each in self.profile.ranks)
        shared = verdict is not None and verdict.verdict == "shared"
        return self.brief and len(self._document.titles) > TOO_MANY_FEATURES and not (leads or shared)

    def ranks(self) -> Iterator[tuple[Chapter, list[tuple[str, int | None, str]]]]:
        """For each chapter: what each of its rankings measures, the feature's place in it, and its score."""
        for name, ranks in groupby(self.profile.ranks, lambda rank: rank.section.name):
            rows = [
                (each.ranking.measure or each.ranking.name, each.place, self._estimate(each.score)) for each in ranks
            ]
            yield self._chapters[name], rows

    def selections(self, *, chosen: bool) -> list[Chapter]:
        """The chapters that chose the feature, or those that did not."""
        return [self._chapters[section.name] for section, kept in self.profile.selections if kept == chosen]

    def results(self) -> list[tuple[Chapter, dict[str, str]]]:
        """The feature's cells in each chapter's tables, or else its measures there, by their titles."""
        found: dict[str, dict[str, str]] = {}
        for row in self.profile.rows:
            for column, cell in row.cells:
                heads_the_view = (
                    row.section.position == FRONT_PAGE and bool(row.section.verdicts) and column.kind in ("tag", "text")
                )
                if cell not in (None, "") and not heads_the_view:
                    found.setdefault(row.section.name, {}).setdefault(column.title, self._cell(column, cell))
        measures = {each: section for section, each in reversed(self.profile.measures) if section.name not in found}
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
        titles = [self._document.titles.get(each, each) for each in measure.features]
        return f"{measure.name}: {listing(titles)}" if len(titles) > 1 else measure.name

    def _estimate(self, each: Score | Measure) -> str:
        cell = each.value if each.low is None or each.high is None else Interval(each.value, each.low, each.high)
        return self._cell(FIGURE, cell)

    def _cell(self, column: Column, cell: Cell) -> str:
        (entry,) = tables.spelled(
            replace(column, kind="number") if column.kind == "bar" else column, [cell], self._document.titles
        )
        return f"{entry.text} ({entry.interval})" if entry.interval else entry.text

"""A feature's profile, spelled for the view that its name opens in a browser."""

from dataclasses import dataclass

from ..record.blocks import Cell, Column, Interval
from ..record.profiles import Profile, Rank, TableRow
from ..record.section import FRONT_PAGE
from .cells import spelled
from .charts import figures
from .charts.canvas import ChartOptions
from .document import Document

# With more features than these, the views of the less important ones are cut, to keep the page small.
MANY_FEATURES = 200
TOO_MANY_FEATURES = 500
HIGH_RANK = 20


@dataclass(frozen=True)
class FeatureView:
    """What features.html.j2 needs beside the profile itself."""

    profile: Profile
    document: Document

    @property
    def detail(self) -> str:
        """How much the view gives: "all", the "ranks" without their scores, or only the "verdict" and findings."""
        profile, features = self.profile, len(self.document.titles)
        verdict = profile.verdict and profile.verdict.verdict
        if features <= MANY_FEATURES or profile.kept or verdict in ("suspect", "useful"):
            return "all"
        ranks_high = any(rank.place and rank.place <= HIGH_RANK for rank in profile.ranks)
        if features <= TOO_MANY_FEATURES or ranks_high or verdict == "shared":
            return "ranks"
        return "verdict"

    def charts(self) -> list[figures.Chart]:
        """The charts of the feature's effect. One that several sections hold is given once."""
        options = ChartOptions(self.document.theme.palette, self.document.titles, figures.PHONE_WIDTH, low=True)
        return [figures.chart(lines, options) for lines in dict.fromkeys(lines for _, lines in self.profile.charts)]

    def cells(self, row: TableRow) -> list[tuple[str, str]]:
        """The titles and cells of the feature's row in a table, but for the verdict, which heads the view."""
        cells = [(column, cell) for column, cell in row.cells if cell not in (None, "")]
        if row.section.position == FRONT_PAGE and row.section.verdicts:
            cells = [(column, cell) for column, cell in cells if column.kind not in ("tag", "text")]
        return [(column.title, self._spelled(column, cell)) for column, cell in cells]

    def score(self, rank: Rank) -> str:
        """The feature's score in a ranking, with its interval."""
        score = rank.score
        if score.low is None or score.high is None:
            return self._spelled(Column("", "number"), score.value)
        return self._spelled(Column("", "number"), Interval(score.value, score.low, score.high))

    def _spelled(self, column: Column, cell: Cell) -> str:
        return str(spelled(column, [cell], self.document.titles)[0])

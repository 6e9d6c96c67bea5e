"""What a section shows. Blocks hold plain text and numbers; only templates write markup."""

from __future__ import annotations

import base64
import io
from dataclasses import KW_ONLY
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, StrictInt, StrictStr, field_validator

from .notebook import Shown
from .results import Finding, Ranking
from .values import Many, Number, stored

if TYPE_CHECKING:
    import pandas as pd

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


@stored
class Text(Shown):
    """A paragraph. A `label` opens it in bold; a `note` is set apart as guidance for the reader."""

    text: str
    _: KW_ONLY
    label: str = ""
    style: Literal["body", "note"] = "body"
    type: Literal["text"] = "text"


@stored
class Heading:
    """A heading within a section."""

    text: str
    _: KW_ONLY
    type: Literal["heading"] = "heading"


@stored
class Fact:
    """A headline figure, already spelled, with a line of detail under it."""

    label: str
    value: str
    detail: str = ""


@stored
class Facts(Shown):
    """A few headline figures side by side."""

    facts: Many[Fact]
    _: KW_ONLY
    type: Literal["facts"] = "facts"


@stored
class Findings(Shown):
    """Findings gathered from other sections. A section's own findings are shown without this block.

    With the style `questions`, they open their section, before its summary.
    """

    findings: Many[Finding]
    _: KW_ONLY
    style: Literal["list", "questions"] = "list"
    type: Literal["findings"] = "findings"


@stored
class Interval:
    """A table cell that holds an estimate and its 95% interval."""

    value: Number
    low: Number
    high: Number


Cell = StrictStr | StrictInt | Number | Interval | None


@stored
class Column:
    """A table's column.

    `name` is for the user's own names, `percent` for shares of 1, and `tag` for a verdict, a severity or a status.
    `bar` is a `number` with a small bar beside it, on a scale that the column shares.
    Without `decimals`, a `number` column gets as many as its values need.
    """

    title: str
    kind: Literal["text", "name", "number", "count", "percent", "tag", "bar"] = "text"
    decimals: Annotated[int, Field(ge=0, le=10)] | None = None


@stored
class Table(Shown):
    """A numbered table. With `top`, the page shows the first rows and says so; the record keeps them all.

    In a browser a `searchable` table shows every row whatever `top` is, and the reader can search and filter it.
    """

    caption: str
    columns: Many[Column]
    rows: Many[Many[Cell]]
    _: KW_ONLY
    note: str = ""
    top: PositiveInt | None = None
    searchable: bool = False
    type: Literal["table"] = "table"

    def __post_init__(self) -> None:
        _require(all(len(row) == len(self.columns) for row in self.rows), "each row needs one cell for each column")

    def to_frame(self) -> pd.DataFrame:
        """Every row, as a DataFrame. A column of intervals becomes three: "X", "X low" and "X high"."""
        import pandas as pd

        series = []
        for place, column in enumerate(self.columns):
            cells = [row[place] for row in self.rows]
            series.append(pd.Series([c.value if isinstance(c, Interval) else c for c in cells], name=column.title))
            if any(isinstance(cell, Interval) for cell in cells):
                for end in ("low", "high"):
                    ends = [getattr(cell, end, None) for cell in cells]
                    series.append(pd.Series(ends, name=f"{column.title} {end}", dtype=float))
        return pd.concat(series, axis=1) if series else pd.DataFrame()


@stored
class Bars(Shown):
    """A ranking as sorted bars, with its intervals. The ranking names the measure, the model and the rows.

    `beside` adds a second ranking's values as marks, and `legend` names the two. `line` marks a value to compare with.
    """

    ranking: Ranking
    _: KW_ONLY
    top: PositiveInt = 20
    caption: str = ""
    note: str = ""
    percent: bool = False
    beside: Ranking | None = None
    legend: tuple[str, str] = ("", "")
    whiskers: str = "95% interval"
    line: Number | None = None
    line_label: str = ""
    type: Literal["bars"] = "bars"


@stored
class Sample:
    """Repeated measurements of one thing."""

    label: str
    values: Many[Number]

    def __post_init__(self) -> None:
        _require(len(self.values) > 0, "there must be at least one value")


@stored
class Boxes(Shown):
    """Samples in the order given, as box plots or densities, with a line at zero."""

    caption: str
    samples: Many[Sample]
    _: KW_ONLY
    measure: str = ""
    source: str = ""
    note: str = ""
    shape: Literal["box", "density"] = "box"
    type: Literal["boxes"] = "boxes"


@stored
class Strip:
    """One row of a Swarm: bins centred on `x`, with how many rows each holds and a shade from 0 to 1, or None."""

    label: str
    x: Many[Number]
    counts: Many[NonNegativeInt]
    shades: Many[Number | None]

    def __post_init__(self) -> None:
        _require(len(self.x) == len(self.counts) == len(self.shades), "x, counts and shades differ in length")


@stored
class Swarm(Shown):
    """A beeswarm in bins `step` wide, so that it shows no row. `legend` names the shades 0 and 1."""

    caption: str
    strips: Many[Strip]
    step: Number
    _: KW_ONLY
    measure: str = ""
    source: str = ""
    note: str = ""
    legend: tuple[str, str] = ("Low", "High")
    type: Literal["swarm"] = "swarm"


@stored
class Series:
    """Points of a Lines chart. `low` and `high` give a band around a line, or whiskers on points.

    `marked` is a line with markers, and `marks` is the markers alone. Series with one label share a look.
    """

    label: str
    x: Many[Number]
    y: Many[Number]
    _: KW_ONLY
    style: Literal["line", "marked", "marks", "points", "guide"] = "line"
    low: Many[Number] = ()
    high: Many[Number] = ()

    def __post_init__(self) -> None:
        _require(len(self.x) == len(self.y), "x and y differ in length")
        _require(len(self.low) == len(self.high) and len(self.low) in (0, len(self.x)), "low and high must match x")


@stored
class Lines(Shown):
    """Series on shared axes. `source` names the model and the rows.

    `ticks` labels x = 0, 1, 2 and so on. `counts` shows how many rows lie at each x of the first series,
    or how much of what `counts_label` names.
    """

    caption: str
    series: Many[Series]
    _: KW_ONLY
    x_label: str = ""
    y_label: str = ""
    source: str = ""
    note: str = ""
    ticks: Many[str] = ()
    counts: Many[NonNegativeInt] = ()
    counts_label: str = "rows"
    type: Literal["lines"] = "lines"

    def __post_init__(self) -> None:
        _require(len(self.series) > 0, "there must be at least one series")
        _require(len(self.counts) in (0, len(self.series[0].x)), "counts must match the first series")


@stored
class HeatMap(Shown):
    """Cells shaded by `values`, from 0 (pale) to 1 (dark), each printed with its `labels` entry if there are any.

    Values from 0 down to −1 darken in a second colour.
    """

    caption: str
    rows: Many[str]
    columns: Many[str]
    values: Many[Many[Number | None]]
    _: KW_ONLY
    labels: Many[Many[str]] = ()
    measure: str = ""
    source: str = ""
    note: str = ""
    top: PositiveInt | None = None
    type: Literal["heatmap"] = "heatmap"

    def __post_init__(self) -> None:
        shape = [len(self.columns)] * len(self.rows)
        _require([len(row) for row in self.values] == shape, "values must be rows by columns")
        _require([len(row) for row in self.labels] in (shape, []), "labels must be rows by columns")


@stored
class Node:
    """A tree's node. `condition` leads here from the parent, and `shade`, from 0 to 1, stands for its prediction."""

    condition: str
    detail: str
    shade: Number | None = None
    children: Many[Node] = ()
    continues: bool = False


@stored
class Tree(Shown):
    """The top of a decision tree. A node that `continues` has branches that are not drawn."""

    caption: str
    root: Node
    _: KW_ONLY
    source: str = ""
    note: str = ""
    type: Literal["tree"] = "tree"


@stored
class Image(Shown):
    """A picture that no other block can draw, as a base64 PNG. Make one with `Image.of`."""

    caption: str
    png: str
    _: KW_ONLY
    alt: str = ""
    source: str = ""
    note: str = ""
    type: Literal["image"] = "image"

    @classmethod
    def of(cls, figure: Any, caption: str, *, alt: str = "", source: str = "", note: str = "") -> Self:
        """Draw a Matplotlib figure now, so that the block does not depend on it later."""
        buffer = io.BytesIO()
        figure.savefig(buffer, format="png", dpi=200, metadata={"Software": None})
        return cls(caption, base64.b64encode(buffer.getvalue()).decode(), alt=alt, source=source, note=note)

    @field_validator("png")
    @classmethod
    def _is_png(cls, png: str) -> str:
        _require(base64.b64decode(png, validate=True).startswith(PNG_SIGNATURE), "not a PNG image")
        return png


Panel = Annotated[Bars | Boxes | Swarm | Lines, Field(discriminator="type")]


@stored
class Panels(Shown):
    """Small charts, side by side, that make one numbered figure. Each chart's caption titles its panel.

    With `top`, the page shows the first charts and says so. The record keeps them all, and in a browser a Lines chart
    whose caption is a feature stands in that feature's view.
    """

    caption: str
    charts: Many[Panel]
    _: KW_ONLY
    source: str = ""
    note: str = ""
    top: PositiveInt | None = None
    type: Literal["panels"] = "panels"


Block = Annotated[
    Text | Heading | Facts | Findings | Table | Bars | Boxes | Swarm | Lines | HeatMap | Tree | Image | Panels,
    Field(discriminator="type"),
]


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)

"""What each sheet of the workbook holds, as columns of plain values."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from featreport import SEVERITIES, Chapter, Column, Document, Facts, HeatMap, Item, Measure, Table
from featreport.prose import number

from .common import EDITABLE, cover, origin, repeats, sentences, settings

Value = str | int | float | None


@dataclass(frozen=True)
class Series:
    """A column with its values."""

    column: Column
    values: Sequence[Value]


@dataclass(frozen=True)
class Sheet:
    """A sheet. With a `caption`, it and the `note` stand above the heads. `links` lead from values to other sheets."""

    name: str
    series: Sequence[Series]
    caption: str = ""
    note: str = ""
    links: dict[tuple[int, int], str] = field(default_factory=dict)


def sheets_of(document: Document) -> list[Sheet]:
    """The features first, then a guide to the rest, the findings, the measures, every table and the provenance."""
    chapters = [*document.front, *document.body]
    tables = [sheet for item in document.items if (sheet := _sheet_of(item))]
    provenance = [("Note", EDITABLE), *origin(document), *settings(document)]
    return [
        Sheet("Features", list(_feature_series(document))),
        _contents(document, chapters, {sheet.name for sheet in tables}),
        _findings(chapters),
        _measures(chapters),
        *tables,
        Sheet("Provenance", _series([Column("What"), Column("Value")], provenance)),
    ]


def _series(columns: Sequence[Column], rows: Sequence[Sequence[Any]]) -> list[Series]:
    return [each for place, column in enumerate(columns) for each in _split(column, [row[place] for row in rows])]


def _split(column: Column, cells: Sequence[Any]) -> Iterator[Series]:
    """A column of estimates becomes three, so that each end of an interval is a number too."""
    yield Series(column, [getattr(cell, "value", cell) for cell in cells])
    for end in ("low", "high"):
        if any(value is not None for value in [getattr(cell, end, None) for cell in cells]):
            title = f"{column.title}, 95% {end}"
            yield Series(Column(title, column.kind, column.decimals), [getattr(cell, end, None) for cell in cells])


def _sheet_of(item: Item) -> Sheet | None:
    match block := item.block:
        case Table() if block.columns:
            return Sheet(item.name, _series(block.columns, block.rows), f"{item.name}. {block.caption}", block.note)
        case HeatMap():
            # Where a map has labels, they are its content, and its values only shade them.
            cells = [list(map(_label_value, row)) for row in block.labels] or block.values
            columns = [Column("Row", "name"), *(Column(name, "number") for name in block.columns)]
            rows = [[name, *row] for name, row in zip(block.rows, cells, strict=True)]
            note = sentences(block.source, block.measure, block.note)
            return Sheet(item.name, _series(columns, rows), f"{item.name}. {block.caption}", note)
    return None


def _label_value(label: str) -> Value:
    plain = label.replace("−", "-")
    return float(plain) if plain.removeprefix("-").replace(".", "", 1).isdecimal() else label or None


def _feature_series(document: Document) -> Iterator[Series]:
    """A row for each feature. A table's column is left out where an earlier one says the same."""
    profiles = document.profiles
    results: dict[Column, list[Any]] = {}
    from_tables: dict[tuple[int, int], tuple[Column, list[Any]]] = {}
    shared = Counter((section.name, each.name) for profile in profiles for section, each in profile.measures)
    for place, profile in enumerate(profiles):
        for column, value in _results(profile, shared):
            results.setdefault(column, [None] * len(profiles))[place] = value
        for row in profile.rows:
            for at, (column, cell) in enumerate(row.cells):
                titled = Column(f"{row.section.title}: {column.title}", column.kind, column.decimals)
                from_tables.setdefault((id(row.table), at), (titled, [None] * len(profiles)))[1][place] = cell
    said = [each for column, cells in results.items() for each in _split(column, cells)]
    said = [each for each in said if any(value not in (None, "") for value in each.values)]
    for column, cells in from_tables.values():
        new = list(_split(column, cells))
        if not all(any(_is_within(each, earlier) for earlier in said) for each in new):
            said += new
    yield from said


def _results(profile: Any, shared: Counter[tuple[str, str]]) -> Iterator[tuple[Column, Any]]:
    feature, verdict = profile.feature, profile.verdict
    yield Column("Feature", "name"), feature.name
    yield from ((Column("Label"), feature.label), (Column("Unit"), feature.unit), (Column("Kind"), feature.kind))
    yield Column("Empty rows", "count"), feature.missing
    yield Column("Shortlist", "tag"), None if profile.kept is None else "keep" if profile.kept else "drop"
    yield from ((Column("Verdict", "tag"), verdict and verdict.verdict), (Column("Reason"), verdict and verdict.reason))
    yield Column("Findings"), ", ".join(dict.fromkeys(f"{each.code} ({each.severity})" for each in profile.findings))
    yield Column("Rationale"), feature.rationale
    for rank in profile.ranks:
        title = _ranking_title(rank.section, rank.ranking)
        yield from ((Column(title, "number"), rank.score), (Column(f"{title}, rank", "count"), rank.place))
    for section, is_kept in profile.selections:
        yield Column(f"{section.title}: kept", "tag"), "yes" if is_kept else "no"
    others: dict[Column, list[str]] = {}
    own = Counter((section.name, each.name) for section, each in profile.measures)
    for section, each in profile.measures:
        key = section.name, each.name
        if len(each.features) == own[key] == 1 < shared[key]:
            yield Column(f"{section.title}: {each.name}", "number"), each
        else:
            others.setdefault(Column(f"{section.title}: measures"), []).append(_spelled(each, feature.name))
    yield from ((column, "; ".join(texts)) for column, texts in others.items())


def _ranking_title(section: Any, ranking: Any) -> str:
    return f"{section.title or section.name}: {ranking.name}"


def _spelled(measure: Measure, feature: str) -> str:
    """A measure that has no column of its own: one of a pair, or of one term. The Measures sheet has its numbers."""
    partners = ", ".join(name for name in measure.features if name != feature)
    return f"{f'with {partners}' if partners else measure.name}: {number(measure.value)}"


def _is_within(series: Series, other: Series) -> bool:
    return all(value is None or value == theirs for value, theirs in zip(series.values, other.values, strict=True))


def _contents(document: Document, chapters: Sequence[Chapter], tables: set[str]) -> Sheet:
    rows = [("Report", "Title", document.record.title), *(("Report", *pair) for pair in cover(document))]
    for chapter in chapters:
        section = chapter.section
        lines = [("Summary", section.summary)] if section.status == "ok" else [(section.status.capitalize(), section.reason or "")]
        for item in chapter.items:
            if isinstance(block := item.block, Facts):
                lines += [(fact.label, sentences(fact.value, fact.detail)) for fact in block.facts]
            elif isinstance(block, Table | HeatMap) and item.name in tables:
                lines.append((item.name, sentences(block.caption, block.note)))
        lines += [(f"Ranking {each.name}", sentences(each.measure, each.model, each.rows)) for each in section.rankings]
        rows += [(chapter.title, *line) for line in [*lines, ("See also", repeats(chapter))] if line[1]]
    links = {(place, 1): row[1] for place, row in enumerate(rows) if row[1] in tables}
    return Sheet("Contents", _series([Column("Section"), Column("What"), Column("Says")], rows), links=links)


def _findings(chapters: Sequence[Chapter]) -> Sheet:
    first = {finding: chapter.title for chapter in reversed(chapters) for finding in chapter.section.findings}
    found = dict.fromkeys(finding for chapter in chapters for finding in chapter.section.findings)
    rows = [
        (each.severity, each.code, first[each], ", ".join(each.features), each.message, each.advice)
        for each in sorted(found, key=lambda each: SEVERITIES.index(each.severity))
    ]
    titles = ("Severity", "Code", "Section", "Features", "Message", "Advice")
    return Sheet("Findings", _series([Column(title) for title in titles], rows))


def _measures(chapters: Sequence[Chapter]) -> Sheet:
    rows = [(c.title, each.name, ", ".join(each.features), each) for c in chapters for each in c.section.measures]
    columns = [Column("Section"), Column("Measure"), Column("Features"), Column("Value", "number")]
    return Sheet("Measures", _series(columns, rows))

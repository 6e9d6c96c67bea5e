"""What each sheet of the workbook holds, as columns of plain values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from featreport import SEVERITIES, Chapter, Column, Document, Facts, HeatMap, Item, Measure, Table
from featreport.prose import number

from .common import EDITABLE, cover, origin, repeats, sentences, settings, what_to_do

Value = str | int | float | None


@dataclass(frozen=True)
class SheetColumn:
    """A column with its values."""

    column: Column
    values: Sequence[Value]


@dataclass(frozen=True)
class Sheet:
    """A sheet. With a `caption`, it and the `note` stand above the heads. `links` lead from values to other sheets."""

    name: str
    series: Sequence[SheetColumn]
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


def _series(columns: Sequence[Column], rows: Sequence[Sequence[Any]]) -> list[SheetColumn]:
    return [each for place, column in enumerate(columns) for each in _split(column, [row[place] for row in rows])]


def _split(column: Column, cells: Sequence[Any]) -> Iterator[SheetColumn]:
    """A column of estimates becomes three, so that each end of an interval is a number too."""
    if column.kind not in ("text", "name", "tag"):
        cells = list(map(_number_in, cells))
    yield SheetColumn(column, [getattr(cell, "value", cell) for cell in cells])
    for end in ("low", "high"):
        if any(value is not None for value in [getattr(cell, end, None) for cell in cells]):
            title = f"{column.title}, 95% {end}"
            yield SheetColumn(Column(title, column.kind, column.decimals), [getattr(cell, end, None) for cell in cells])


def _sheet_of(item: Item) -> Sheet | None:
    match block := item.block:
        case Table() if block.columns:
            return Sheet(item.name, _series(block.columns, block.rows), f"{item.name}. {block.caption}", block.note)
        case HeatMap():
            # Where a map has labels, they are its content, and its values only shade them.
            cells = block.labels or block.values
            columns = [Column("Row", "name"), *(Column(name, "number") for name in block.columns)]
            rows = [[name, *row] for name, row in zip(block.rows, cells, strict=True)]
            note = sentences(block.source, block.measure, block.note)
            return Sheet(item.name, _series(columns, rows), f"{item.name}. {block.caption}", note)
    return None


def _number_in(cell: Any) -> Any:
    """A number that a section spelled itself, such as "1,000", as a number."""
    if isinstance(cell, str) and re.fullmatch(r"[-−+]?(\d{1,3}(,\d{3}){1,4}|\d{1,15})(\.\d+)?", cell):
        return float(cell.replace("−", "-").replace(",", ""))
    return cell


def _feature_series(document: Document) -> list[SheetColumn]:
    """A row for each feature. A measure's or a table's column is left out where an earlier one says the same."""
    profiles = document.profiles
    shared = Counter(key for profile in profiles for key in set(_measure_keys(profile)))
    said = [each for series in _gathered([_results(profile) for profile in profiles]) for each in series]
    said = [each for each in said if any(value not in (None, "") for value in each.values)]
    for series in _gathered([[*_own_measures(profile, shared), *_own_cells(profile)] for profile in profiles]):
        if not all(any(_is_within(each, earlier) for earlier in said) for each in series):
            said += series
    return said


def _gathered(rows: Sequence[Iterable[tuple[Column, Any]]]) -> list[list[SheetColumn]]:
    """The rows' cells by column, in the order in which the columns first appear."""
    columns: dict[str, tuple[Column, list[Any]]] = {}
    for place, row in enumerate(rows):
        for column, cell in row:
            columns.setdefault(column.title, (column, [None] * len(rows)))[1][place] = cell
    return [list(_split(column, cells)) for column, cells in columns.values()]


def _results(profile: Any) -> Iterator[tuple[Column, Any]]:
    feature, verdict = profile.feature, profile.verdict
    yield Column("Feature", "name"), feature.name
    yield from ((Column("Label"), feature.label), (Column("Unit"), feature.unit), (Column("Kind"), feature.kind))
    yield Column("Empty rows", "count"), feature.missing
    yield Column("Shortlist", "tag"), profile.advice
    yield from ((Column("Verdict", "tag"), verdict and verdict.verdict), (Column("Reason"), verdict and verdict.reason))
    yield Column("Findings"), ", ".join(dict.fromkeys(f"{each.code} ({each.severity})" for each in profile.findings))
    yield Column("Rationale"), feature.rationale
    for rank in profile.ranks:
        title = f"{rank.section.title}: {rank.ranking.name}"
        yield from ((Column(title, "number"), rank.score), (Column(f"{title}, rank", "count"), rank.place))
    for section, is_kept in profile.selections:
        yield Column(f"{section.title}: kept", "tag"), "yes" if is_kept else "no"


def _measure_keys(profile: Any) -> list[str]:
    """A title for each of the feature's measures, less the feature's name, so that others can share its column."""
    name = profile.feature.name
    return [
        f"{section.title}: {'value' if each.name == name else each.name.removesuffix(f': {name}')}"
        for section, each in profile.measures
    ]


def _own_measures(profile: Any, shared: Counter[str]) -> Iterator[tuple[Column, Any]]:
    keys = _measure_keys(profile)
    own, others = Counter(keys), defaultdict(list)
    for key, (section, each) in zip(keys, profile.measures, strict=True):
        if len(each.features) == own[key] == 1 < shared[key]:
            yield Column(key, "number"), each
        else:
            others[f"{section.title}: measures"].append(_spelled(each, profile.feature.name))
    yield from ((Column(title), "; ".join(texts)) for title, texts in others.items())


def _own_cells(profile: Any) -> Iterator[tuple[Column, Any]]:
    """The feature's cells in tables. Where a section has several tables, their captions tell the columns apart."""
    for row in profile.rows:
        is_alone = sum(isinstance(block, Table) for block in row.section.blocks) == 1
        source, seen = row.section.title if is_alone else f"{row.section.title}, {row.table.caption}", Counter[str]()
        for column, cell in row.cells:
            seen[column.title] += 1
            again = f" ({seen[column.title]})" if seen[column.title] > 1 else ""
            yield Column(f"{source}: {column.title}{again}", column.kind, column.decimals), cell


def _spelled(measure: Measure, feature: str) -> str:
    """A measure that has no column of its own: one of a pair, or of one term. The Measures sheet has its numbers."""
    partners = ", ".join(name for name in measure.features if name != feature)
    return f"{f'with {partners}' if partners else measure.name}: {number(measure.value)}"


def _is_within(series: SheetColumn, other: SheetColumn) -> bool:
    return all(value in (None, "", theirs) for value, theirs in zip(series.values, other.values, strict=True))


def _contents(document: Document, chapters: Sequence[Chapter], tables: set[str]) -> Sheet:
    rows = [("Report", "Title", document.record.title), *(("Report", *pair) for pair in cover(document))]
    for chapter in chapters:
        section = chapter.section
        lines = (
            [("Summary", section.summary)]
            if section.status == "ok"
            else [(section.status.capitalize(), section.reason or "")]
        )
        for item in chapter.items:
            if isinstance(block := item.block, Facts):
                lines += [
                    (fact.label, f"{fact.value} ({fact.detail})" if fact.detail else fact.value) for fact in block.facts
                ]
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
        (each.severity, each.code, first[each], ", ".join(each.features), each.statement, what_to_do(each))
        for each in sorted(found, key=lambda each: SEVERITIES.index(each.severity))
    ]
    titles = ("Severity", "Code", "Section", "Features", "Message", "Advice")
    return Sheet("Findings", _series([Column(title) for title in titles], rows))


def _measures(chapters: Sequence[Chapter]) -> Sheet:
    rows = [(c.title, each.name, ", ".join(each.features), each) for c in chapters for each in c.section.measures]
    columns = [Column("Section"), Column("Measure"), Column("Features"), Column("Value", "number")]
    return Sheet("Measures", _series(columns, rows))

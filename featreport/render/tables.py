"""Shares the page's width among a table's columns, so that none is ever clipped."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ..record.blocks import Table
from .cells import PrintedCell, spelled
from .fonts import figures_width, width
from .text import flowing

# Points, as print.css sets them. A browser scales the same proportions.
PAGE_WIDTH = 490.0
PHONE_WIDTH = 215.0
TEXT_SIZE = 8.0
INTERVAL_SIZE = 7.2
PADDING = 9.0
TAG_PADDING = 9.0
BAR_WIDTH = 60.0
# Between a column that is flush right and the next, if that is flush left.
GUTTER = 7.0
# A longer word or name may be broken.
LONGEST_WORD = 84.0
LONGEST_NAME = 135.0
# A cell that is wider holds a sentence.
SENTENCE = 150.0
# Any more space between two columns would make a row hard to follow.
MOST_SPARE = 110.0
# A browser that rounds each letter to whole pixels can set a word this much wider.
SLACK = 1.03


@dataclass(frozen=True)
class PrintedColumn:
    """A table's column as the page prints it, with a cell in `entries` for each row that is shown.

    Its `kind` is "text", "name", "tag", "figure", "interval" or "bar". It can wrap down to a width of `least` points,
    and needs no more than `most`.
    """

    title: str
    kind: str
    entries: Sequence[PrintedCell]
    least: float
    most: float

    @property
    def numeric(self) -> bool:
        """Whether the column is set flush right."""
        return self.kind in ("figure", "interval", "bar")


@dataclass(frozen=True)
class Band:
    """Columns that fit the page together, with their widths. Where cells hold sentences, a band is `wordy`."""

    fields: Sequence[PrintedColumn]
    widths: Sequence[float]
    wordy: bool

    @property
    def rows(self) -> list[list[tuple[PrintedColumn, PrintedCell]]]:
        """Each row's cells, with their columns."""
        rows = zip(*(field.entries for field in self.fields), strict=True)
        return [list(zip(self.fields, row, strict=True)) for row in rows]

    @property
    def cards(self) -> bool:
        """Whether a phone shows each row as a card, because the columns would not fit or read well."""
        return self.wordy or sum(field.least for field in self.fields) > PHONE_WIDTH


def fields(table: Table, titles: Mapping[str, str]) -> list[PrintedColumn]:
    """The columns of the rows that are shown. Intervals get columns of their own, unless sentences need the room."""
    wordy = _is_wordy(table)
    found: list[PrintedColumn] = []
    for place, column in enumerate(table.columns):
        entries = spelled(column, [row[place] for row in table.rows[: table.top]], titles)
        has_intervals = column.kind != "bar" and any(entry.interval for entry in entries)
        if has_intervals and not wordy:
            estimates = [replace(entry, interval="") for entry in entries]
            intervals = [PrintedCell(entry.interval, value=entry.value) for entry in entries]
            found += [_measured(column.title, "figure", estimates), _measured("95% interval", "interval", intervals)]
        elif has_intervals or column.kind in ("number", "count", "percent"):
            found.append(_measured(column.title, "figure", entries))
        else:
            gutter = GUTTER if found and found[-1].numeric else 0
            found.append(_measured(column.title, column.kind, entries, PADDING + gutter))
    return found


def bands(table: Table, columns: list[PrintedColumn]) -> list[Band]:
    """A table's `fields` as one band, or as several that each repeat the first column if they are too wide."""
    groups = [columns[:1]]
    for column in columns[1:]:
        group = groups[-1]
        group.append(column)
        # An interval moves on together with its estimate.
        moving = 2 if column.kind == "interval" else 1
        if len(group) > 1 + moving and sum(each.least for each in group) > PAGE_WIDTH:
            groups[-1:] = [group[:-moving], columns[:1] + group[-moving:]]
    return [Band(group, _widths(group), _is_wordy(table)) for group in groups if group]


def _is_wordy(table: Table) -> bool:
    texts = [place for place, column in enumerate(table.columns) if column.kind == "text"]
    cells = (row[place] for row in table.rows[: table.top] for place in texts)
    return any(isinstance(cell, str) and width(cell, TEXT_SIZE) > SENTENCE for cell in cells)


def _measured(title: str, kind: str, entries: list[PrintedCell], padding: float = PADDING) -> PrintedColumn:
    """A column, with the least and the most width that it needs."""
    title, texts = flowing(title), [entry.line for entry in entries]
    if kind in ("figure", "interval", "bar"):
        least = most = min(max((_figure_width(entry, kind) for entry in entries), default=0), SENTENCE)
    elif kind == "text":
        most = _widest(texts, bold=False)
        # A sentence should take no more than about five lines.
        least = min(most, max(_longest_word(texts), min(most / 5, SENTENCE)))
    else:
        most = _widest(texts) + (TAG_PADDING if kind == "tag" else 0)
        least = min(most, LONGEST_WORD)
    least = max(least, _longest_word([title]))
    most = max(most, least, min(_widest([title]), LONGEST_WORD))
    return PrintedColumn(title, kind, entries, least + padding, most + padding)


def _figure_width(entry: PrintedCell, kind: str) -> float:
    figure = figures_width(entry.text, TEXT_SIZE) + entry.indent * TEXT_SIZE
    if kind == "bar":
        return figure + BAR_WIDTH
    return max(figure, figures_width(entry.interval, INTERVAL_SIZE)) + 1


def _widest(texts: Iterable[str], *, bold: bool = True) -> float:
    return max((width(text, TEXT_SIZE, bold=bold) for text in texts), default=0) * SLACK


def _longest_word(texts: Iterable[str]) -> float:
    return min(_widest(set(" ".join(texts).split())), LONGEST_WORD)


def _widths(group: Sequence[PrintedColumn]) -> list[float]:
    """Spare room goes first to keep names and short phrases in one line, then to sentences, and then to titles."""
    widths = [field.least for field in group]
    words = [0 if field.numeric else field.most for field in group]
    short = [min(most, LONGEST_NAME) for most in words]
    for wanted in (short, words, [field.most for field in group]):
        lacks = [max(want - have, 0) for want, have in zip(wanted, widths, strict=True)]
        share = min(max(PAGE_WIDTH - sum(widths), 0) / (sum(lacks) or 1), 1)
        widths = [have + share * lack for have, lack in zip(widths, lacks, strict=True)]
    # What is left goes between columns. An interval stays close to its estimate, and leading figures to the margin.
    loose = [field.kind not in ("interval", "bar") for field in group]
    loose[0] = not group[0].numeric
    spare = min((PAGE_WIDTH - sum(widths)) / (sum(loose) or 1), MOST_SPARE)
    return [have + spare * is_loose for have, is_loose in zip(widths, loose, strict=True)]

"""Spells a table's cells and shares the page's width among its columns, so that none is ever clipped."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace

from ..record.blocks import Cell, Column, HeatMap, Interval, Table
from .charts.scale import Extent, Scale
from .digits import Digits, indents
from .fonts import figures_width, width
from .text import exact, flowing

# Points, as print.css sets them. A browser scales the same proportions.
PAGE_WIDTH = 490.0
PHONE_WIDTH = 215.0
TEXT_SIZE = 8.0
INTERVAL_SIZE = 7.2
PADDING = 9.0
TAG_PADDING = 9.0
LONGEST_WORD = 84.0
LONGEST_NAME = 135.0
LONGEST_LABEL = 170.0
PHRASE = 70.0
SENTENCE = 150.0
GUTTER = 7.0
# A browser that rounds each letter to whole pixels can set a word this much wider.
SLACK = 1.03
BAR_WIDTH = 60.0
MOST_SPARE = 110.0
SHORT_LINES = 9
NUMERIC = ("number", "count", "percent", "bar")
NO_TITLES: Mapping[str, str] = {}


@dataclass(frozen=True)
class CellBar:
    """Where a cell's bar starts and ends, and its whisker if it has one, as shares of the column's scale."""

    start: float
    end: float
    whisker: tuple[float, float] | None


@dataclass(frozen=True)
class PrintedCell:
    """A table's cell as the page prints it. `str(cell)` is all of its text, which a format must still escape.

    `text` is the value, rounded like the rest of its column, or a dash if it is `blank`. `interval` is the 95% interval
    that stands under it. `feature` is the title of the feature that the cell names, and `aside` is that feature's own
    name where `text` is a label. `indent` lines up the decimal points, in ems.
    """

    text: str
    interval: str = ""
    blank: bool = False
    indent: float = 0
    feature: str = ""
    aside: str = ""
    bar: CellBar | None = None

    def __str__(self) -> str:
        return f"{self.line} ({self.interval})" if self.interval else self.line

    @property
    def line(self) -> str:
        """The text, and after it the aside."""
        return f"{self.text} {self.aside}" if self.aside else self.text

    @property
    def clauses(self) -> list[str]:
        """The halves of a short phrase such as "kept by 3, rank 1", which should break only at its comma."""
        first, comma, second = self.text.partition(", ")
        halves = [f"{first},", second]
        return halves if comma and all(width(half, TEXT_SIZE) <= PHRASE for half in halves) else []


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

    @property
    def short(self) -> bool:
        """Whether the band is better moved to the next page than broken."""
        rows = self.rows
        return len(rows) <= SHORT_LINES and sum(map(self._lines, rows)) <= SHORT_LINES

    def _lines(self, row: list[tuple[PrintedColumn, PrintedCell]]) -> float:
        cells = zip(row, self.widths, strict=True)
        return max(width(entry.line, TEXT_SIZE) // room + 1 + bool(entry.interval) for (_, entry), room in cells)


def fields(table: Table, titles: Mapping[str, str] = NO_TITLES) -> list[PrintedColumn]:
    """The columns of the rows that are shown. Intervals get columns of their own, unless sentences need the room."""
    rows, wordy = table.rows[: table.top], _is_wordy(table)
    found: list[PrintedColumn] = []
    for place, column in enumerate(table.columns):
        entries = spelled(column, [row[place] for row in rows], titles)
        intervals = column.kind != "bar" and any(entry.interval for entry in entries)
        kind = "figure" if column.kind in ("number", "count", "percent") or intervals else column.kind
        apart = intervals and not wordy
        gutter = GUTTER if found and found[-1].numeric and kind != "figure" else 0
        found.append(
            _field(column.title, kind, [replace(e, interval="") for e in entries] if apart else entries, gutter)
        )
        if apart:
            found.append(_field("95% interval", "interval", [PrintedCell(entry.interval) for entry in entries], 0))
    return found


def bands(table: Table, titles: Mapping[str, str] = NO_TITLES) -> list[Band]:
    """The table as one band, or as several that each repeat the first column if it is too wide for a page."""
    columns = fields(table, titles)
    groups = [columns[:1]] if columns else []
    for place, field in enumerate(columns[1:], 2):
        needed = field.least + sum(each.least for each in columns[place : place + 1] if each.kind == "interval")
        if len(groups[-1]) > 1 and field.kind != "interval" and sum(f.least for f in groups[-1]) + needed > PAGE_WIDTH:
            groups.append(columns[:1])
        groups[-1].append(field)
    return [Band(group, _widths(group), _is_wordy(table)) for group in groups]


def cut(block: Table | HeatMap) -> str:
    """A sentence to say that some rows are not shown, or nothing."""
    if block.top is None or len(block.rows) <= block.top:
        return ""
    return f"Shows the first {block.top:,} of {len(block.rows):,} rows; the record holds them all."


def _is_wordy(table: Table) -> bool:
    cells = (pair for row in table.rows[: table.top] for pair in zip(table.columns, row, strict=True))
    return any(
        column.kind == "text" and width(str(cell), TEXT_SIZE) > SENTENCE
        for column, cell in cells
        if isinstance(cell, str)
    )


def spelled(column: Column, cells: Sequence[Cell], titles: Mapping[str, str]) -> list[PrintedCell]:
    """A column's cells, with the same decimals and on one scale."""
    percent = column.kind == "percent"
    if column.decimals is not None:
        digits = Digits(column.decimals, percent, fixed=True)
    else:
        values = [cell.value if isinstance(cell, Interval) else cell for cell in cells]
        digits = Digits.fitting((value for value in values if isinstance(value, int | float)), percent=percent)
    entries = [
        _name(cell, titles) if column.kind == "name" and isinstance(cell, str) else _entry(cell, digits, column)
        for cell in cells
    ]
    if column.kind == "bar":
        return [replace(entry, bar=bar) for entry, bar in zip(entries, _bars(cells), strict=True)]
    if column.kind not in NUMERIC or any(entry.interval for entry in entries):
        return entries
    return [replace(e, indent=ems) for e, ems in zip(entries, indents([e.text for e in entries]), strict=True)]


def _name(cell: str, titles: Mapping[str, str]) -> PrintedCell:
    """A feature's name, or a list of them, by their titles."""
    names = [cell] if cell in titles else cell.split(", ")
    text = ", ".join(titles[name] for name in names) if all(name in titles for name in names) else cell
    feature = titles.get(cell, "")
    return PrintedCell(
        exact(text), feature=feature, aside="" if text == cell or text.startswith(f"{cell} (") else exact(cell)
    )


def _bars(cells: Sequence[Cell]) -> list[CellBar | None]:
    numbers = [cell for cell in cells if isinstance(cell, int | float)]
    numbers += [number for cell in cells if isinstance(cell, Interval) for number in astuple(cell)]
    x = Scale(Extent.of([0, *numbers]), 0, 1)
    return [_bar(cell, x) for cell in cells]


def _bar(cell: Cell, x: Scale) -> CellBar | None:
    if isinstance(cell, Interval):
        return CellBar(x(min(cell.value, 0)), x(max(cell.value, 0)), (x(cell.low), x(cell.high)))
    if isinstance(cell, int | float):
        return CellBar(x(min(cell, 0)), x(max(cell, 0)), None)
    return None


def _entry(cell: Cell, digits: Digits, column: Column) -> PrintedCell:
    match cell:
        case None:
            return PrintedCell("–", blank=True)
        case str():
            return PrintedCell(flowing(cell))
        case Interval(value, low, high):
            # The interval shows how many digits count, so more are spent only where it would vanish.
            spell = digits if digits.rounded(low) == digits.rounded(high) and column.kind != "bar" else digits.rounded
            return PrintedCell(spell(value), f"{spell(low)} to {spell(high)}")
        case _:
            return PrintedCell(digits.rounded(cell) if column.kind == "bar" else digits(cell))


def _field(title: str, kind: str, entries: list[PrintedCell], gutter: float) -> PrintedColumn:
    texts = [entry.line for entry in entries]
    if kind == "bar":
        least = most = max((figures_width(text, TEXT_SIZE) for text in texts), default=0) + BAR_WIDTH
    elif kind in ("figure", "interval"):
        least = most = min(max(map(_figure_width, entries), default=0), SENTENCE)
    else:
        most = max((width(text, TEXT_SIZE, bold=kind != "text") for text in texts), default=0) * SLACK
        most += TAG_PADDING if kind == "tag" else 0
        least = min(most, LONGEST_WORD if kind != "text" else max(_longest_word(texts), min(most / 5, SENTENCE)))
        clauses = [clause for entry in entries for clause in entry.clauses if kind == "text"]
        least = max([least, *(width(clause, TEXT_SIZE) * SLACK for clause in clauses)])
    title = flowing(title)
    least = max(least, _longest_word([title]))
    most = max(most, least, min(width(title, TEXT_SIZE, bold=True), LONGEST_WORD))
    return PrintedColumn(title, kind, entries, least + PADDING + gutter, most + PADDING + gutter)


def _figure_width(entry: PrintedCell) -> float:
    figure = figures_width(entry.text, TEXT_SIZE) + entry.indent * TEXT_SIZE
    return max(figure, figures_width(entry.interval, INTERVAL_SIZE)) + 1


def _longest_word(texts: Iterable[str]) -> float:
    words = {word for text in texts for word in text.split()}
    return min(max((width(word, TEXT_SIZE, bold=True) for word in words), default=0) * SLACK, LONGEST_WORD)


def _name_room(field: PrintedColumn) -> float:
    return LONGEST_LABEL if any(entry.aside for entry in field.entries) else LONGEST_NAME


def _widths(group: Sequence[PrintedColumn]) -> list[float]:
    """Spare room goes to names, which read badly when broken, then to whatever wraps, and last between columns."""
    widths = [field.least for field in group]
    names = [min(field.most, _name_room(field)) if field.kind == "name" else 0 for field in group]
    phrases = [field.most if field.kind == "text" and field.most <= PHRASE else 0 for field in group]
    sentences = [field.most if field.kind in ("text", "name") else 0 for field in group]
    for wanted in (names, phrases, sentences, [field.most for field in group]):
        lacks = [max(want - have, 0) for want, have in zip(wanted, widths, strict=True)]
        share = min(max(PAGE_WIDTH - sum(widths), 0) / (sum(lacks) or 1), 1)
        widths = [have + share * lack for have, lack in zip(widths, lacks, strict=True)]
    # An interval stays close to its estimate, and leading figures close to the margin.
    loose = [
        field.kind not in ("interval", "bar") and (place > 0 or not field.numeric) for place, field in enumerate(group)
    ]
    spare = min((PAGE_WIDTH - sum(widths)) / (sum(loose) or 1), MOST_SPARE)
    return [have + spare * gets for have, gets in zip(widths, loose, strict=True)]

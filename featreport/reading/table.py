"""A table as its source holds it, and once it has been typed."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from ..errors import unknown
from ..record.record import Kind
from .words import trim


@dataclass(frozen=True)
class Reading:
    """One decision made in reading, for the auditor to see. `column` is None where it concerns the whole file."""

    column: str | None
    note: str

    @property
    def made_gaps(self) -> bool:
        """Whether it says that some cells were read as gaps."""
        return "Read as gaps" in self.note


@dataclass(frozen=True)
class SourceFile:
    """The name and the hash of the file or folder that a table came from. Standard input is named "-"."""

    name: str
    sha256: str


@dataclass(frozen=True)
class Cells:
    """An untyped table. `frame` has the user's labels, and its index is each row's line or row number in the source.

    A `spelled` source (text or a workbook) has no column types of its own, so the user's model gets ours.
    `decimal` is the decimal mark that the source as a whole shows, if it shows one.
    """

    frame: pd.DataFrame
    names: tuple[str, ...]
    readings: tuple[Reading, ...] = ()
    row_word: str = "row"
    spelled: bool = False
    decimal: str | None = None
    file: SourceFile | None = None


@dataclass(frozen=True)
class TypedTable:
    """The same rows twice, both with a RangeIndex: as featreport uses them, and as the user's model expects them.

    `names` spells every column as text, in the order of `own`, which keeps the user's labels, types and spellings.
    `tidy` holds the columns that were asked for, under those names: a number as float64, a date as float64 days since
    1970, and a category as a pandas Categorical of strings. A gap is NaN, and no value is infinite.
    A `spelled` table comes from text or a workbook, so the types in `own` are ours and not the user's.
    """

    names: tuple[str, ...]
    own: pd.DataFrame
    tidy: pd.DataFrame
    kinds: Mapping[str, Kind]
    readings: tuple[Reading, ...] = ()
    saved_index: tuple[str, ...] = ()
    spelled: bool = False
    file: SourceFile | None = None


def fold(name: str) -> str:
    """A name without what people vary in typing it."""
    return trim(name).casefold()


def find_column(typed: str, names: tuple[str, ...]) -> str:
    """The column that a user means, whatever its letter case and outer spaces."""
    if typed in names:
        return typed
    alike = {name for name in names if fold(name) == fold(typed)}
    if len(alike) != 1:
        raise unknown("column", typed, names)
    return alike.pop()

"""A table as its source holds it, before any column is typed."""

from dataclasses import dataclass

import pandas as pd

from .table import Reading, SourceFile


@dataclass(frozen=True)
class Cells:
    """`frame` has the user's labels, and its index is each row's line or row number in the source.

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

"""Which form of the table's cells a model was fitted on.

A file can be read in several ways: `01` as text or as 1, `NA` as a level or as a gap, a labelled code as its label or
its number, a date as text or as a date. What the model records decides, and then what the call says. Where two readings
remain and give different predictions, the run is refused. The target plays no part.
"""

import io
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ...data.rows import Array, Rows
from ...data.target import spell
from ...errors import InputError
from ...prose import listing
from ...reading import TypedTable
from .adapted import Adapted, ModelError
from .feed import Conversions, Feed, as_category, category_casts, sorted_levels

# The cells that a reading changes, each with what it becomes.
Spelling = Mapping[Any, Any]
AS_WRITTEN: Spelling = {}
MADE_UP_LEVEL = "a level that no model knows"


@dataclass(frozen=True, eq=False)
class Forms:
    """A model, and the forms in which it may take some `rows`: DATA's, then the test rows if any."""

    adapted: Adapted
    bare: Feed
    native: Mapping[str, pd.CategoricalDtype]
    rows: Sequence[Rows]
    probes: Sequence[Rows]
    is_file: bool

    def feed(self, spellings: Mapping[str, Spelling], as_categories: bool) -> Feed:
        """The feed with some columns spelled otherwise, and with its text as pandas categories if so asked."""
        feed = replace(self.bare, spellings={column: each for column, each in spellings.items() if each})
        casts, notes = self._native_casts(feed)
        if as_categories:
            casts = {**category_casts(feed, self.rows), **casts}
            notes += ("got its text as pandas categories",)
        return replace(feed, casts=casts, notes=notes)

    def answers(self, feed: Feed) -> Array:
        """What the model says of the probe rows. Raises ModelError if it does not take them in this form."""
        frames = [feed.given(feed.frame(each)) for each in self.probes]
        # A feed has notes just where it takes the order of some levels from DATA.
        self.adapted.check_inputs(frames[0], has_training_levels=len(self.rows) > 1 or not feed.notes)
        return np.concatenate([self.adapted.ask(each) for each in frames])

    def _native_casts(self, feed: Feed) -> tuple[Conversions, tuple[str, ...]]:
        """Casts to pandas categories for the columns that the model takes as such, and notes for the report.

        A model that has not recorded its levels knows them by their order in the training rows, so DATA's sorted levels
        are used, and a note says so. Numbers in a frame that could be either levels or their codes are refused.
        """
        dtypes = {}
        unrecorded: list[str] = []
        for column, dtype in self.native.items():
            if dtype.categories is None:
                cells = replace(feed, columns=(column,)).frame(self.rows[0]).iloc[:, 0]
                levels = sorted_levels(cells)
                dtype = pd.CategoricalDtype(levels)
                if pd.api.types.is_numeric_dtype(cells) and levels == list(range(len(levels))):
                    continue  # As codes and as levels they are the same.
                if pd.api.types.is_numeric_dtype(cells) and not self.is_file:
                    raise InputError(
                        f"The model has not recorded the levels of {column!r}, whose numbers may be levels or their "
                        "codes. Give that column as a pandas category, with the categories of training."
                    )
                if not isinstance(cells.dtype, pd.CategoricalDtype):
                    unrecorded.append(repr(column))
            dtypes[column] = dtype
        casts = {column: partial(as_category, dtype) for column, dtype in dtypes.items()}
        if not unrecorded:
            return casts, ()
        return casts, (f"has not recorded the levels of {listing(unrecorded)}, and got DATA's in sorted order",)


def find_feed(
    adapted: Adapted,
    bare: Feed,
    tables: Sequence[TypedTable],
    rows: Sequence[Rows],
    probes: Sequence[Rows],
    categorical: Collection[str],
) -> Feed:
    """The one form in which the model takes its columns. Raises ModelError if it takes none.

    It starts from any form that the model runs on, and then settles each column that has two readings, one at a time.
    """
    known = {bare.columns[position]: each for position, each in adapted.levels(bare.frame(probes[0])).items()}
    native = {column: each for column, each in known.items() if isinstance(each, pd.CategoricalDtype)}
    levels = {column: each for column, each in known.items() if isinstance(each, list)}
    levels |= {column: list(each.categories) for column, each in native.items() if each.categories is not None}
    forms = Forms(adapted, replace(bare, levels=levels), native, rows, probes, tables[0].spelled)

    readings = {column: _readings(column, tables, levels.get(column)) for column in bare.columns}
    chosen, as_categories = _first_that_runs(forms, readings, tables[0])
    for column, spellings in readings.items():
        if len(spellings) > 1 and _prefers_other(forms, chosen, as_categories, column, spellings, categorical):
            chosen[column] = _other(spellings, chosen[column])
    feed = forms.feed(chosen, as_categories)
    if respelled := [repr(column) for column in feed.spellings if column not in levels]:
        note = f"got {listing(respelled)} as the numbers, gaps or dates that the file's text stands for"
        feed = replace(feed, notes=(*feed.notes, note))
    return feed


def _first_that_runs(
    forms: Forms, readings: Mapping[str, list[Spelling]], table: TypedTable
) -> tuple[dict[str, Spelling], bool]:
    """The first reading of all columns on which the model runs, and whether its text must be pandas categories.

    Dates and other columns are each tried as written and as parsed, which with the categories makes up to eight tries.
    If all fail, the first error is raised.
    """
    tried, failures = [], []
    has_text = bool(category_casts(forms.bare, forms.probes))
    for of_dates, of_others, as_categories in product((0, -1), (0, -1), (False, True) if has_text else (False,)):
        chosen = {
            column: spellings[of_dates if table.kinds.get(column) == "date" else of_others]
            for column, spellings in readings.items()
        }
        if (chosen, as_categories) not in tried:
            tried.append((chosen, as_categories))
            try:
                forms.answers(forms.feed(chosen, as_categories))
            except ModelError as error:
                failures.append(error)
            else:
                return chosen, as_categories
    raise failures[0]


def _prefers_other(
    forms: Forms,
    chosen: Mapping[str, Spelling],
    as_categories: bool,
    column: str,
    spellings: list[Spelling],
    categorical: Collection[str],
) -> bool:
    """Whether the model was fitted on the reading of a column that is not the `chosen` one.

    It is not if that reading fails or predicts the same. Otherwise the reading that the model treats like a made-up
    level is the wrong one, and failing that `--categorical` decides. Where nothing tells, the model is refused.
    """

    def answers(spelling: Spelling) -> Array | None:
        try:
            return forms.answers(forms.feed({**chosen, column: spelling}, as_categories))
        except ModelError:
            return None

    other = _other(spellings, chosen[column])
    first, second = answers(chosen[column]), answers(other)
    if first is None or second is None or not _differ(first, second).any():
        return False
    # A model treats all levels that it does not know alike, which shows the reading that it has never met.
    disputed = _differ(first, second)
    unknown = answers(dict.fromkeys([*chosen[column], *other], MADE_UP_LEVEL))
    # One that knows its levels only by their order has no such answer.
    if unknown is not None and column not in forms.native:
        knows_first, knows_second = (_differ(each, unknown)[disputed].any() for each in (first, second))
        if knows_first != knows_second:
            return bool(knows_second)
    if column in categorical:
        return other is AS_WRITTEN
    raise InputError(
        f"The model has not recorded how {column!r} was read, and it predicts differently for the file's text and for "
        "the numbers, gaps or dates that this text stands for. If it was fitted on the text, name the column with "
        "--categorical. Otherwise give the table as a pandas frame or a Parquet file, with the types of training."
    )


def _other(spellings: list[Spelling], one: Spelling) -> Spelling:
    return spellings[1] if one is spellings[0] else spellings[0]


def _differ(first: Array, second: Array) -> Array:
    """The rows in which two sets of answers differ."""
    if first.dtype.kind == "f" and second.dtype.kind == "f":
        return np.asarray(~np.isclose(first, second, rtol=1e-9, atol=0, equal_nan=True).all(axis=1))
    return np.asarray((first != second).any(axis=1))


def _readings(column: str, tables: Sequence[TypedTable], levels: list[Any] | None) -> list[Spelling]:
    """The one or two ways in which a column may have been read for training, each as the cells that it changes.

    One is as written. The other is as parsed: labels as their codes, dates as dates, and other text as
    `pandas.read_csv` reads it. If the model has recorded its `levels`, each cell is matched with one of them, and only
    that reading is left.
    """
    files = [table for table in tables if table.spelled or column in table.codes]
    if not files:
        return [AS_WRITTEN]
    written = pd.concat([_cells(table, column) for table in files], ignore_index=True)
    if levels is None and pd.api.types.is_numeric_dtype(written):
        return [AS_WRITTEN]
    if all(column in table.codes for table in files):
        # The files store whole numbers as floats, which CatBoost refuses as levels.
        codes = pd.concat([table.codes[column] for table in files], ignore_index=True)
        meant = _paired(written, codes.convert_dtypes().astype(object))
    elif files[0].kinds.get(column) == "date":
        days = pd.concat([table.tidy[column] for table in files], ignore_index=True)
        meant = _paired(written, pd.to_datetime(days, unit="D").dt.round("ms"))
    else:
        meant = _as_pandas_reads(written)
    if levels is not None:
        known = {spell(level): level for level in levels if not pd.isna(level)}
        are_text = any(isinstance(level, str) for level in levels)
        for cell, value in meant.items():
            new_level = cell if are_text and not pd.isna(value) else value
            meant[cell] = known.get(spell(cell), known.get(spell(value), new_level))
    changed = {cell: value for cell, value in meant.items() if value != cell}
    if levels is not None or not changed:
        return [changed]
    return [AS_WRITTEN, changed]


def _cells(table: TypedTable, column: str) -> pd.Series:
    return table.own.iloc[:, table.names.index(column)]


def _paired(cells: pd.Series, values: pd.Series) -> dict[Any, Any]:
    """Each cell's value, or nothing if some cell has two, as a label that two codes share has."""
    pairs = pd.DataFrame({"cell": cells, "value": values}).dropna(subset="cell").drop_duplicates()
    return dict(zip(pairs["cell"], pairs["value"], strict=True)) if pairs["cell"].is_unique else {}


def _as_pandas_reads(cells: pd.Series) -> dict[Any, Any]:
    """Each distinct cell, with the value that `pandas.read_csv` makes of it in this column."""
    distinct = list(cells.dropna().unique())
    text = io.StringIO(pd.Series(distinct, dtype=object).to_csv(index=False))
    values = pd.read_csv(text, skip_blank_lines=False, low_memory=False).iloc[:, 0].tolist()
    return dict(zip(distinct, values, strict=True))

"""Read DATA, and the test table by DATA's decisions."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..prose import listing
from ..settings import Settings
from .columns import ColumnParser, Notation, Role, TypedColumn, narrow
from .header import is_unnamed, saved_index
from .margins import ends_in_sums
from .sources import frame_cells, load, load_whole, named_columns
from .table import Cells, Reading, TypedTable, find_column, fold
from .values import TEXT, Undecided
from .words import spell, trim


def read_tables(settings: Settings, data: Any) -> tuple[TypedTable, TypedTable | None]:
    """DATA, and `settings.test` if there is one. Each is a path, a pandas or Polars frame, or an Arrow table."""
    given = Notation(settings.decimal, settings.day_first)
    keys = [] if settings.group is None else [settings.group]
    cells = read_cells(settings, data)
    _check_rows(cells)
    roles = _roles(cells.names, settings.categorical, keys)
    used = _used(cells.names, settings)
    cells, columns = _type_cells(cells, roles, used, given, {})
    table = _assemble(cells, columns, used)
    if settings.test is None:
        return table, None
    try:
        as_text = {fold(name) for name, column in columns.items() if column.kind == "category"}
        test = load(settings.test, settings, as_text, cells)
        _check_rows(test)
        needed = [name for name in used if name not in table.saved_index and columns[name].form != "empty"]
        test = _align(test, cells, needed)
        test, test_columns = _type_cells(test, roles, needed, given, columns)
    except InputError as error:
        raise InputError(f"In the test table: {error}") from error.__cause__
    for name in used:
        if name not in test_columns:
            test_columns[name] = _gaps_like(columns[name], len(test.frame))
    return table, replace(_assemble(test, test_columns, used), kinds=table.kinds)


def read_cells(settings: Settings, data: Any) -> Cells:
    """DATA as its source holds it. Cells that were read before pass through."""
    codes = {fold(name) for name in (*settings.categorical, settings.group) if name is not None}
    return data if isinstance(data, Cells) else load(data, settings, codes)


def type_frame(frame: pd.DataFrame, categorical: Iterable[str] = ()) -> TypedTable:
    """Type every column of a frame, of any size."""
    cells = frame_cells(frame)
    cells, columns = _type_cells(cells, _roles(cells.names, categorical, ()), cells.names, Notation(), {})
    return _assemble(cells, columns, cells.names)


def read_text_table(source: Any, key: str, encoding: str | None = None) -> pd.DataFrame:
    """A small table whose header names `key`, with every cell as trimmed text and a gap as the empty text.

    The index is each row's line or row number in the source. Empty rows and empty unnamed columns are left out.
    """
    cells = load_whole(source, Settings(target=key, encoding=encoding), None)
    rows = [[trim(spell(cell)) for cell in row] for row in cells.frame.astype(object).to_numpy(na_value="")]
    texts = pd.DataFrame(rows, cells.frame.index, [trim(name) for name in cells.names])
    filled = texts.to_numpy() != ""
    columns = [at for at, name in enumerate(cells.names) if filled[:, at].any() or not is_unnamed(name)]
    return texts.iloc[np.flatnonzero(filled.any(axis=1)), columns]


def _check_rows(cells: Cells) -> None:
    if not len(cells.frame) or not cells.names:
        raise InputError("The table has no rows." if cells.names else "The table is empty.")


def _roles(names: tuple[str, ...], codes: Iterable[str], keys: Iterable[str]) -> dict[str, Role]:
    roles: dict[str, Role] = {find_column(name, names): "code" for name in codes}
    return roles | {find_column(name, names): "key" for name in keys}


def _used(names: tuple[str, ...], settings: Settings) -> list[str]:
    """The columns that the run looks at, in the table's order."""
    named = {find_column(name, names) for name in named_columns(settings)}
    dropped = {find_column(name, names) for name in settings.drop if name not in settings.together}
    return [name for name in names if name in named or not (settings.features or name in dropped)]


def _type_cells(
    cells: Cells, roles: Mapping[str, Role], used: Collection[str], given: Notation, models: Mapping[str, TypedColumn]
) -> tuple[Cells, dict[str, TypedColumn]]:
    """The typed columns, and the cells without a last row that turns out to hold their sums."""
    used = set(used)
    if twice := [repr(name) for name, amount in Counter(cells.names).items() if amount > 1 and name in used]:
        raise InputError(
            f"More than one column is named {listing(twice)}. Rename the duplicates, or leave them out with --drop."
        )
    columns = _type_columns(cells, roles, used, given, models)
    if cells.spelled and ends_in_sums([each.tidy for each in columns.values() if each.form == "number"]):
        note = Reading(None, "Skipped: the last row, which holds the sums of the rows above it.")
        cells = replace(cells, frame=cells.frame.iloc[:-1], readings=(*cells.readings, note))
        columns = _type_columns(cells, roles, used, given, models)
    return cells, columns


def _type_columns(
    cells: Cells, roles: Mapping[str, Role], used: set[str], given: Notation, models: Mapping[str, TypedColumn]
) -> dict[str, TypedColumn]:
    """Columns that read in two ways wait until the others have shown how the table is written."""
    series = {name: column for name, (_, column) in zip(cells.names, cells.frame.items(), strict=True)}
    index = saved_index(cells.names)
    # The user's model may take a column that the run does not, so a file's are all typed, but never refused.
    waiting = [name for name, amount in Counter(cells.names).items() if name in used or (cells.spelled and amount == 1)]
    columns: dict[str, TypedColumn] = {}
    parser = ColumnParser(cells.row_word, given, Notation(cells.decimal))
    for last_try in (False, True):
        for name in waiting:
            role = roles.get(name, "value")
            try:
                if name in models:
                    columns[name] = parser.parse_like(name, series[name], role, models[name])
                else:
                    columns[name] = parser.parse(name, series[name], role)
            except InputError as error:
                if name in index:
                    columns[name] = parser.parse(name, series[name], "key")
                elif name in used and (last_try or not isinstance(error, Undecided)):
                    raise
        waiting = [name for name in waiting if name not in columns]
        shown = _shared_notation(columns.values()).otherwise(_shared_notation(models.values()))
        parser = replace(parser, likely=parser.likely.otherwise(shown))
    return columns


def _shared_notation(columns: Collection[TypedColumn]) -> Notation:
    marks = {column.notation.decimal for column in columns} - {None}
    orders = {column.notation.day_first for column in columns} - {None}
    return Notation(marks.pop() if len(marks) == 1 else None, orders.pop() if len(orders) == 1 else None)


def _align(test: Cells, data: Cells, needed: Collection[str]) -> Cells:
    """The test table's columns under DATA's names and in DATA's order. Columns that DATA lacks are left out."""
    positions: dict[str, list[int]] = {}
    for at, name in enumerate(test.names):
        positions.setdefault(name, []).append(at)
    spare = tuple(name for name in positions if name not in set(data.names))
    pairs = []
    for at, name in enumerate(data.names):
        found = positions.get(name, [])
        if not found:
            with suppress(InputError):
                found = positions[find_column(name, spare)]
        pairs += [(at, there) for there in (found if name in needed else found[:1])]
    names = tuple(data.names[at] for at, _ in pairs)
    if absent := [repr(name) for name in needed if name not in names]:
        raise InputError(f"There is no column {listing(absent)}. It needs every column that the run uses.")
    frame = test.frame.iloc[:, [there for _, there in pairs]].set_axis(
        data.frame.columns[[at for at, _ in pairs]], axis=1
    )
    renamed = {test.names[there]: data.names[at] for at, there in pairs}
    readings = tuple(
        each if each.column is None else Reading(renamed[each.column], each.note)
        for each in test.readings
        if each.column is None or each.column in renamed
    )
    return replace(test, frame=frame, names=names, readings=readings)


def _gaps_like(column: TypedColumn, rows: int) -> TypedColumn:
    if column.kind == "category":
        return TypedColumn(column.form, pd.Categorical.from_codes(np.full(rows, -1), dtype=column.tidy.dtype))
    return TypedColumn(column.form, np.full(rows, np.nan))


def _assemble(cells: Cells, columns: Mapping[str, TypedColumn], used: Collection[str]) -> TypedTable:
    own = cells.frame.reset_index(drop=True)
    if cells.spelled:
        own = _own(own, [columns.get(name) for name in cells.names])
    tidy = pd.DataFrame({name: columns[name].tidy for name in used}, index=own.index, copy=False)
    readings = [each for each in cells.readings if each.column is None or each.column in tidy]
    readings += [Reading(name, note) for name in used for note in columns[name].notes]
    kinds = {name: columns[name].kind for name in used}
    return TypedTable(
        cells.names, own, tidy, kinds, tuple(readings), saved_index(cells.names), cells.spelled, cells.file
    )


def _own(frame: pd.DataFrame, columns: list[TypedColumn | None]) -> pd.DataFrame:
    """A file's columns as a model that was trained on the file expects them."""
    own: dict[int, Any] = {}
    usual_text = pd.Series([""]).dtype  # object before pandas 3
    for at, ((_, cells), column) in enumerate(zip(frame.items(), columns, strict=True)):
        if column is not None and column.own is not None:
            own[at] = column.own
        elif cells.dtype == TEXT:
            own[at] = cells.astype(usual_text)
        else:
            own[at] = narrow(cells.to_numpy()) if cells.dtype == np.float64 else cells
    return pd.DataFrame(own, copy=False).set_axis(frame.columns, axis=1)

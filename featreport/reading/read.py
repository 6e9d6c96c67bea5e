"""Read DATA, and the test table by DATA's decisions."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..prose import listing
from ..settings import Settings
from .columns import ColumnParser, Role
from .header import is_unnamed, saved_index
from .margins import ends_in_sums
from .numbers import narrow
from .sources import frame_cells, load, load_whole, named_columns
from .table import Cells, TypedTable, find_column, fold
from .typed_column import Notation, Reading, TypedColumn
from .values import TEXT, Undecided
from .words import spell, trim


def read_tables(settings: Settings, data: Any) -> tuple[TypedTable, TypedTable | None]:
    """DATA, and `settings.test` if there is one. Each is a path, a pandas or Polars frame, or an Arrow table."""
    given = Notation(settings.decimal, settings.day_first)
    cells = read_cells(settings, data)
    _check_rows(cells)
    roles = _roles(cells.names, settings.categorical, settings.group)
    table = _type_table(cells, roles, _used(cells.names, settings), given, {})
    if settings.test is None:
        return table, None
    try:
        return table, _read_test(settings, table, given)
    except InputError as error:
        raise InputError(f"In the test table: {error}") from error.__cause__


def _read_test(settings: Settings, data: TypedTable, given: Notation) -> TypedTable:
    training = {**data.columns, **data.unused}
    as_text = {fold(name) for name, column in training.items() if column.kind == "category"}
    cells = load(settings.test, settings, as_text, data.cells)
    _check_rows(cells)
    needed = [name for name, each in data.columns.items() if name not in data.saved_index and each.form != "empty"]
    test = _type_table(_align(cells, data.cells, needed), data.parser.roles, needed, given, training)
    columns = {name: test.columns.get(name) or _gaps_like(each, len(test.own)) for name, each in data.columns.items()}
    return replace(test, columns=columns)


def read_cells(settings: Settings, data: Any) -> Cells:
    """DATA as its source holds it. Cells that were read before pass through."""
    codes = {fold(name) for name in (*settings.categorical, settings.group) if name is not None}
    return data if isinstance(data, Cells) else load(data, settings, codes)


def type_frame(frame: pd.DataFrame, categorical: Iterable[str] = ()) -> TypedTable:
    """Type every column of a frame, of any size."""
    cells = frame_cells(frame)
    return _type_table(cells, _roles(cells.names, categorical, None), cells.names, Notation(), {})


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


def _roles(names: tuple[str, ...], categorical: Iterable[str], group: str | None) -> dict[str, Role]:
    roles: dict[str, Role] = {find_column(name, names): "code" for name in categorical}
    if group is not None:
        roles[find_column(group, names)] = "key"
    return roles


def _used(names: tuple[str, ...], settings: Settings) -> list[str]:
    """The columns that the run looks at, in the table's order."""
    named = {find_column(name, names) for name in named_columns(settings)}
    dropped = {find_column(name, names) for name in settings.drop if name not in settings.together}
    return [name for name in names if name in named or not (settings.features or name in dropped)]


def _type_table(
    cells: Cells, roles: Mapping[str, Role], used: Sequence[str], given: Notation, training: Mapping[str, TypedColumn]
) -> TypedTable:
    """Type the `used` columns, like those of `training` if this is the test table."""
    occurrences = Counter(cells.names)
    if twice := [repr(name) for name in dict.fromkeys(used) if occurrences[name] > 1]:
        raise InputError(
            f"More than one column is named {listing(twice)}. Rename the duplicates, or leave them out with --drop."
        )
    if cells.decimal_is_certain:
        given = given.otherwise(Notation(cells.decimal))
    parser = ColumnParser(cells.row_word, roles, given, Notation(cells.decimal))
    parser, columns = _type_columns(cells, parser, set(used), training)
    if cells.spelled and ends_in_sums([each.tidy for each in columns.values() if each.form == "number"]):
        note = Reading(None, "Skipped: the last row, which holds the sums of the rows above it.")
        cells = replace(cells, frame=cells.frame.iloc[:-1], readings=(*cells.readings, note))
        parser, columns = _type_columns(cells, parser, set(used), training)
    own = cells.frame.reset_index(drop=True)
    if cells.spelled:
        own = _own(own, [columns.get(name) for name in cells.names])
    asked_for = {name: columns.pop(name) for name in used}
    return TypedTable(cells, parser, asked_for, columns, own, saved_index(cells.names))


def _type_columns(
    cells: Cells, parser: ColumnParser, used: set[str], training: Mapping[str, TypedColumn]
) -> tuple[ColumnParser, dict[str, TypedColumn]]:
    """Columns that read in two ways wait until the others have shown the parser how the table is written."""
    series = {name: column for name, (_, column) in zip(cells.names, cells.frame.items(), strict=True)}
    index = saved_index(cells.names)
    # The user's model may take a column that the run does not, so a file's are all typed, but never refused.
    waiting = [name for name, amount in Counter(cells.names).items() if name in used or (cells.spelled and amount == 1)]
    columns: dict[str, TypedColumn] = {}
    for is_last_try in (False, True):
        for name in waiting:
            try:
                if name in training:
                    columns[name] = parser.parse_like(name, series[name], training[name])
                else:
                    columns[name] = parser.parse(name, series[name])
            except InputError as error:
                if name in index:
                    columns[name] = replace(parser, roles={name: "key"}).parse(name, series[name])
                elif name in used and (is_last_try or not isinstance(error, Undecided)):
                    raise
        waiting = [name for name in waiting if name not in columns]
        shown = _shared_notation(columns.values()).otherwise(_shared_notation(training.values()))
        parser = replace(parser, likely=parser.likely.otherwise(shown))
    return parser, columns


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
        each if each.column is None else replace(each, column=renamed[each.column])
        for each in test.readings
        if each.column is None or each.column in renamed
    )
    codes = {renamed[name]: stored for name, stored in test.codes.items() if name in renamed}
    return replace(test, frame=frame, names=names, readings=readings, codes=codes)


def _gaps_like(column: TypedColumn, rows: int) -> TypedColumn:
    if column.kind == "category":
        return TypedColumn(column.form, pd.Categorical.from_codes(np.full(rows, -1), dtype=column.tidy.dtype))
    return TypedColumn(column.form, np.full(rows, np.nan))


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

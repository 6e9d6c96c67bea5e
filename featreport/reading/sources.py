"""Get the cells of a table from a file or a frame, whichever it is."""

import zlib
from collections.abc import Collection
from dataclasses import replace
from lzma import LZMAError
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd
import pyarrow as pa

from ..errors import InputError
from ..prose import listing
from ..settings import Settings
from .cells import Cells
from .files import fingerprint, on_disk
from .limits import check_size
from .margins import trim_margins
from .table import Reading, fold

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
STATISTICAL = (".sas7bdat", ".xpt", ".dta", ".sav")
PARQUET = (".parquet", ".pq")
NOT_TABLES = (".json", ".jsonl", ".xml", ".html", ".pdf", ".pkl", ".pickle", ".rds", ".rdata", ".feather", ".tar")
DAMAGE = (OSError, EOFError, LZMAError, zlib.error, BadZipFile, pa.ArrowInvalid, NotImplementedError)


def load(source: Any, settings: Settings, as_text: Collection[str], data: Cells | None = None) -> Cells:
    """The cells of DATA, or those of the test table if DATA's are given. `as_text` holds folded column names."""
    cells = load_whole(source, settings, as_text, data)
    return trim_margins(cells) if cells.spelled else cells


def load_whole(source: Any, settings: Settings, as_text: Collection[str] | None, data: Cells | None = None) -> Cells:
    """Every cell under the header, with the totals and notes. Without `as_text`, all of a text file stays text."""
    try:
        if not isinstance(source, str | PathLike):
            return frame_cells(_as_pandas(source), named_columns(settings))
        with on_disk(Path(source).expanduser()) as path:
            return replace(_load_file(path, settings, as_text, data), file=fingerprint(path))
    except MemoryError:
        raise InputError("The table does not fit in memory. Save a sample of its rows, or fewer columns.") from None


def named_columns(settings: Settings) -> list[str]:
    """Every column that the settings ask for by name."""
    roles = (settings.target, settings.group, settings.time, settings.weight, settings.exposure)
    members = (name for names in settings.together.values() for name in names)
    listed = (
        name for name in (*settings.features, *settings.protected, *settings.segments) if name not in settings.together
    )
    return [*(name for name in roles if name is not None), *listed, *members]


def frame_cells(frame: pd.DataFrame, wanted: Collection[str] = (), readings: Collection[Reading] = ()) -> Cells:
    """A frame's cells. Its index is not data, except for a level that the settings name."""
    check_size(*frame.shape)
    missing = {fold(name) for name in wanted} - {fold(str(label)) for label in frame.columns}
    if levels := [level for level in frame.index.names if level is not None and fold(str(level)) in missing]:
        frame = frame.reset_index(levels)
    if unused := [f"“{level}”" for level in frame.index.names if level is not None]:
        readings = [*readings, Reading(None, f"The index {listing(unused)} is not read as a column.")]
    return Cells(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), tuple(map(str, frame.columns)), tuple(readings))


def _as_pandas(source: Any) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    if isinstance(source, pd.Series) or not hasattr(source, "__arrow_c_stream__"):
        raise InputError(
            f"The table must be a path, a pandas or Polars frame, or an Arrow table, not a {type(source).__name__}."
        )
    table = (
        source
        if isinstance(source, pa.Table)
        else source.to_arrow()
        if hasattr(source, "to_arrow")
        else pa.table(source)
    )
    check_size(*table.shape)
    return _from_arrow(table)


def _from_arrow(table: pa.Table) -> pd.DataFrame:
    frame: pd.DataFrame = table.to_pandas(date_as_object=False, split_blocks=True)
    # With a gap, whole numbers arrive as floats, which would merge long keys.
    for at, name in enumerate(frame.columns):
        if table.column_names.count(name) == 1 and pa.types.is_integer(table[name].type):
            column = frame.iloc[:, at]
            if column.dtype.kind == "f" and column.abs().max() >= 2**53:
                frame.isetitem(at, pd.arrays.ArrowExtensionArray(table[name]))
    return frame


def _load_file(path: Path, settings: Settings, as_text: Collection[str] | None, data: Cells | None) -> Cells:
    if path.suffix.lower() in NOT_TABLES:
        raise InputError(f"A {path.suffix} file cannot be read. Save the table as CSV, Excel or Parquet.")
    try:
        return _read_by_suffix(path, settings, as_text, data)
    except DAMAGE as error:
        raise InputError(f"The file {path.name!r} cannot be read: {str(error).rstrip('.')}.") from None


def _read_by_suffix(path: Path, settings: Settings, as_text: Collection[str] | None, data: Cells | None) -> Cells:
    """Each format's library is imported only for a file that needs it."""
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        from .workbook import read_workbook

        return read_workbook(path, settings.target, settings.sheet, must_have_sheet=data is None)
    if suffix in STATISTICAL:
        from .statistical import read_statistical

        frame, readings = read_statistical(path, settings.encoding)
        return frame_cells(frame, readings=readings)
    if path.is_dir():
        raise InputError(f"{path.name!r} is not a file.")
    if suffix in PARQUET:
        from pyarrow.parquet import ParquetFile

        with ParquetFile(path) as file:
            check_size(file.metadata.num_rows, len(file.schema_arrow))
            return frame_cells(_from_arrow(file.read()), named_columns(settings))
    from .delimited import read_delimited

    return read_delimited(path, settings, as_text, data.decimal if data else None)

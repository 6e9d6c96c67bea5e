"""Read the formats whose cells carry their own types: Parquet, Feather and JSON Lines."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from ..errors import InputError
from .files import parts_of
from .limits import check_size
from .text import TextFile, open_text
from .words import LARGEST_EXACT

JSON_BLOCK_LINES = 20_000


def from_arrow(table: pa.Table) -> pd.DataFrame:
    frame: pd.DataFrame = table.to_pandas(date_as_object=False, split_blocks=True)
    # With a gap, whole numbers arrive as floats, which would merge long keys.
    for at, name in enumerate(frame.columns):
        if table.column_names.count(name) == 1 and pa.types.is_integer(table[name].type):
            column = frame.iloc[:, at]
            if column.dtype.kind == "f" and column.abs().max() >= LARGEST_EXACT:
                frame.isetitem(at, pd.arrays.ArrowExtensionArray(table[name]))
    return frame


def read_arrow(path: Path, *, feather: bool) -> pd.DataFrame:
    """A Parquet or Feather file, or a folder of them in which a subfolder such as `year=2024` gives a column."""
    from pyarrow import dataset

    if (path / "_delta_log").exists() or (path / ".hoodie").exists():
        raise InputError(
            f"{path.name!r} is a Delta or Hudi table, whose files also hold deleted rows. Export it as Parquet."
        )
    parts = [str(part) for part in (parts_of(path) if path.is_dir() else [path])]
    if not parts:
        raise InputError(f"The folder {path.name!r} is empty.")
    # In nanoseconds, Spark's timestamps overflow after the year 2262.
    form = "feather" if feather else dataset.ParquetFileFormat(coerce_int96_timestamp_unit="ms")
    folders = {"partitioning": "hive", "partition_base_dir": str(path)} if path.is_dir() else {}
    found = dataset.dataset(parts, format=form, **folders)
    check_size(found.count_rows(), len(found.schema))
    # Left to itself, Arrow takes the first file's columns for those of all.
    schemas = [found.schema, *(part.physical_schema for part in found.get_fragments())]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    return from_arrow(dataset.dataset(parts, schema, form, **folders).to_table())


def read_json_lines(file: TextFile) -> pd.DataFrame:
    """One object a line. The keys of a nested object become columns such as `address.town`."""
    frames = []
    with open_text(file.path, file.encoding) as text:
        rows = (_row(line, number) for number, line in enumerate(text, 1) if line.strip())
        while block := list(islice(rows, JSON_BLOCK_LINES)):
            check_size(file.lines, len(set().union(*block)))
            frames.append(pd.DataFrame(block))
    return pd.concat(frames, ignore_index=True).infer_objects() if frames else pd.DataFrame()


def _row(line: str, number: int) -> dict[str, Any]:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise InputError(f"Line {number} is not a JSON object. A JSON Lines file has one whole object on each line.")
    return dict(_flatten(row)) if line.count("{") > 1 else row


def _flatten(row: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value

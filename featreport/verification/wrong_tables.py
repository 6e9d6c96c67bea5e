"""Tells a table that is not the report's from a wrong call, when the recorded run cannot even start."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..building import as_path
from ..errors import InputError
from ..prose import count, listing
from ..reading import Cells
from ..reading.sources import load, named_columns
from ..reading.table import fold
from ..record.record import Record
from ..settings import Settings
from .checks import Check
from .input_checks import spellings


def check_shapes(record: Record, data: Any, settings: dict[str, Any]) -> Iterator[Check]:
    """A check for each table that can be read, but lacks columns or rows that the report's had."""
    checked = Settings.of(settings)
    features = [feature.name for feature in record.study.features]
    needed = [name for name in (record.study.target, *features) if name not in checked.together]
    named = [name for name in (*named_columns(checked), *checked.drop) if name not in checked.together]
    for topic, source, recorded, columns, rows in (
        ("Data", data, record.provenance.data, [*needed, *named], record.study.rows),
        ("Test data", checked.test, record.provenance.test, needed, 0),
    ):
        path = as_path(source)
        if path is None or recorded is None:
            continue
        readings = list(_readings(path, settings))
        if any(cells.file and cells.file.sha256 == recorded.file_sha256 for cells in readings):
            continue  # It is the report's very file, however this release reads it.
        gaps = [_gap(cells, columns, rows) for cells in readings]
        if gaps and all(gaps):
            yield Check(topic, "changed", f"{path.name} is not the report's {topic.lower()}: {gaps[-1]}.")


def _readings(path: Path, settings: dict[str, Any]) -> Iterator[Cells]:
    """The file as read with the recorded sheet or separator, and without."""
    for spelling in spellings(settings):
        with suppress(InputError):
            yield load(path, Settings.of(spelling), set())


def _gap(cells: Cells, columns: list[str], rows: int) -> str:
    present = set(map(fold, cells.names))
    lacking = [repr(name) for name in dict.fromkeys(columns) if fold(name) not in present]
    if lacking:
        return f"it has no column {listing(lacking, 4, 'or')}"
    if len(cells.frame) < rows:
        return f"it has {count(len(cells.frame), 'row')}, where the report used {rows:,}"
    return ""

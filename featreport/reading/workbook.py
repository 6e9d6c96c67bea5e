"""Read one sheet of a workbook."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from ..errors import InputError, unknown
from ..prose import count, listing
from .header import HEAD_ROWS, check_header, find_header, labels_of
from .limits import MAX_UNPACKED_BYTES, check_size
from .table import Cells, fold
from .typed_column import Reading
from .words import spell, trim

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')


def read_workbook(path: Path, target: str, sheet_name: str | None, *, must_have_sheet: bool) -> Cells:
    """The cells under the header of the named sheet, else of the only sheet with a column for the target."""
    is_ods = False
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            _check_archive(archive)
            is_ods = "content.xml" in archive.namelist()
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            names = book.sheet_names
            named = [name for name in names if sheet_name and fold(name) == fold(sheet_name)]
            if sheet_name is not None and must_have_sheet and not named:
                raise unknown("sheet", sheet_name, names)
            candidates = named[:1] or _visible_sheets(book)
            sheets = [book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in candidates]
    except CalamineError as error:
        raise InputError(
            f"The file {path.name!r} cannot be read as a workbook: {error}. Save it again as .xlsx, without a "
            "password, or name it .csv if it is text."
        ) from None
    sheet = _sheet_with_target(sheets, target)
    readings = []
    if len(names) > 1:
        readings.append(Reading(None, f"Read from the sheet “{sheet.name}”, one of {len(names)}."))
    check_size(sheet.height, sheet.width)
    rows: list[list[Any]] = sheet.to_python(preserve_errors=True, empty_as_none=True)
    top, left = sheet.start or (0, 0)
    merged = _ods_merges(path, sheet.name) if is_ods else sheet.merged_cell_ranges
    if filled := _fill_merged(rows, merged, top, left):
        readings.append(Reading(None, f"Filled from the merged cell above: {count(filled, 'cell')}."))
    head = [list(map(spell, row)) for row in rows[:HEAD_ROWS]]
    header, skipped = find_header(head, target)
    check_header(head[header], head[header + 1 :], target)
    labels = labels_of(head[header])
    body = rows[header + 1 :]
    frame = pd.DataFrame({at: _column([row[at] for row in body]) for at in range(len(labels))})
    frame = frame.set_axis(labels, axis=1).set_axis(pd.RangeIndex(len(body)) + top + header + 2)
    return Cells(frame, tuple(map(trim, labels)), (*readings, *skipped), spelled=True)


def _check_archive(archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so its size is checked first, from the addresses of its cells."""
    unpacked = sum(part.file_size for part in archive.infolist())
    if unpacked > MAX_UNPACKED_BYTES:
        raise InputError(
            f"The workbook unpacks to {unpacked:,} bytes, past the limit of {MAX_UNPACKED_BYTES:,}. "
            "Save the sheet as CSV or Parquet."
        )
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            with archive.open(name) as part:
                columns, end = 0, b""
                while piece := part.read(1 << 22):
                    if cells := _FILLED_CELL.findall(end + piece):
                        columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
                        check_size(int(cells[-1][1]) - 1, columns)
                    end = piece[-200:]  # A cell's tag may lie across two pieces.


def _column_number(letters: bytes) -> int:
    """1 for A, 26 for Z and 27 for AA."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _visible_sheets(book: CalamineWorkbook) -> list[str]:
    worksheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    return [each.name for each in worksheets if each.visible == SheetVisibleEnum.Visible]


def _sheet_with_target(sheets: list[CalamineSheet], target: str) -> CalamineSheet:
    sheets = [sheet for sheet in sheets if sheet.start is not None]
    if not sheets:
        raise InputError("The sheet is empty.")
    if len(sheets) == 1:
        return sheets[0]
    with_target = [sheet for sheet in sheets if _has_column(sheet, target)]
    if len(with_target) == 1:
        return with_target[0]
    names = listing((repr(sheet.name) for sheet in with_target or sheets), most=12)
    problem = f"The sheets {names} each have a column" if with_target else f"None of the sheets {names} has a column"
    raise InputError(f"{problem} {target!r}. Choose one with --sheet.")


def _has_column(sheet: CalamineSheet, target: str) -> bool:
    head = [list(map(spell, row)) for row in sheet.to_python(nrows=HEAD_ROWS)]
    if not any(trim(cell) for row in head for cell in row):
        return False
    header, _ = find_header(head, target)
    # A sheet that describes the columns lists the target's name too, but below its own header.
    describes_columns = any(map(all, head[:header])) and sheet.height <= HEAD_ROWS
    return fold(target) in map(fold, head[header]) and not describes_columns


def _ods_merges(path: Path, sheet: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The first and last cell of each range that is merged over several rows. Calamine gives none for this format."""
    with zipfile.ZipFile(path) as archive:
        content = archive.read("content.xml")
    if not re.search(rb'number-rows-spanned="(?!1")', content):
        return
    name, row = None, 0
    for event, element in iterparse(io.BytesIO(content), ("start", "end")):
        if event == "start" and element.tag == f"{_ODS}table":
            name, row = element.get(f"{_ODS}name"), 0
        elif event == "end" and element.tag == f"{_ODS}table-row":
            column = 0
            for cell in element if name == sheet else ():
                if (span := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                    yield (row, column), (row + span - 1, column)
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            row += int(element.get(f"{_ODS}number-rows-repeated", 1))
            element.clear()


def _fill_merged(rows: list[list[Any]], ranges: Iterable[Any], top: int, left: int) -> int:
    """A cell merged over several rows holds its value only in the first."""
    filled = 0
    for (first, column), (last, _) in ranges:
        if 0 <= first - top < len(rows) and 0 <= column - left < len(rows[0]):
            value = rows[first - top][column - left]
            for row in rows[first - top + 1 : last - top + 1] if value is not None else ():
                if row[column - left] is not None:  # pandas writes ranges that run on into the next one
                    break
                row[column - left] = value
                filled += 1
    return filled


def _column(cells: list[Any]) -> pd.Series:
    """Cells keep their own types, since a total or a note may yet leave the column. An error becomes its text."""
    cells = [str(cell) if isinstance(cell, CellError) else cell for cell in cells]
    blank = (cell is None or (isinstance(cell, str) and not trim(cell)) for cell in cells)
    return pd.Series([np.nan if gap else cell for cell, gap in zip(cells, blank, strict=True)], dtype=object)

"""From a file or a frame to typed columns."""

from .read import read_cells, read_tables, read_text_table, type_frame
from .table import Cells, SourceFile, TypedTable, find_column
from .typed_column import Reading

__all__ = [
    "Cells",
    "Reading",
    "SourceFile",
    "TypedTable",
    "find_column",
    "read_cells",
    "read_tables",
    "read_text_table",
    "type_frame",
]

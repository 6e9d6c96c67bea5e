"""From a file or a frame to typed columns."""

from .read import read_tables, read_text_table, type_frame
from .table import Reading, SourceFile, TypedTable, find_column

Table = TypedTable

__all__ = [
    "Reading",
    "SourceFile",
    "Table",
    "TypedTable",
    "find_column",
    "read_tables",
    "read_text_table",
    "type_frame",
]

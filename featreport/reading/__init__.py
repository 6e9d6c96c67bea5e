"""From a file or a frame to typed columns."""

from .read import read_tables, type_frame
from .table import Reading, Table, find_column

__all__ = ["Reading", "Table", "find_column", "read_tables", "type_frame"]

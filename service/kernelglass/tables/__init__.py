"""The one reader of users' data files: CSV as people save it, .xlsx, JSON Lines and FASTA."""

from kernelglass.tables.rows import FileFault, Row
from kernelglass.tables.table import Dialect, Table, open_table

__all__ = ["Dialect", "FileFault", "Row", "Table", "open_table"]

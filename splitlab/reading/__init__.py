"""The one reader behind the Data page, the Predict page, `read_table` and the command line.

bytes → cells (`formats`, `delimited`, `arrow_csv`, `bitmaps`, `layout`)
→ typed `columns` (`numbers`, `dates`) → `Table`
"""

from splitlab.reading.cells import Note, ReadOptions
from splitlab.reading.table import Table, read_bytes, read_file, read_table

__all__ = ["Note", "ReadOptions", "Table", "read_bytes", "read_file", "read_table"]

"""What stands between the pages and the engine: files, the workspace, charts, links and the command line."""

from splitlab.problems import Problem, ReadingWarning
from splitlab.reading import read_table

__all__ = ["Problem", "ReadingWarning", "read_table"]

"""What stands between the pages and the engine: files, the workspace, charts, links and the command line."""

from typing import TYPE_CHECKING

from splitlab.problems import Problem, ReadingWarning

if TYPE_CHECKING:
    from splitlab.reading import read_table

__all__ = ["Problem", "ReadingWarning", "read_table"]


def __getattr__(name: str) -> object:
    """The reader is slow to import, and the command line must be ready for Ctrl-C before that."""
    if name != "read_table":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from splitlab.reading import read_table

    return read_table

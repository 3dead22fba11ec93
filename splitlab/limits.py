"""Every limit on input, in one place. docs/formats.md repeats the table, and a test keeps the two equal."""

import os
from dataclasses import dataclass

from engine.model_file.reading import MAX_NESTING
from engine.tree.split_rules import MAX_CELLS
from splitlab.problems import Problem

MB = 1 << 20
ENVIRONMENT_VARIABLE = "SPLITLAB_LIMITS"


@dataclass(frozen=True)
class Limits:
    file_bytes: int
    unpacked_bytes: int
    text_bytes: int
    rows: int
    columns: int
    cells: int
    classes: int
    categories: int
    tree_cells: int
    cache_bytes: int
    json_nesting: int = MAX_NESTING
    link_characters: int = 8000
    class_characters: int = 1000
    """In one class's name. NumPy gives every row's label the room of the longest."""

    def check(self, what: str, amount: float, subject: str = "The file") -> None:
        """Refuse an `amount` above the limit named `what`."""
        limit = getattr(self, what)
        if amount <= limit:
            return
        if what == "text_bytes":
            size = f"{subject} has more than {limit // MB:,} MB of text, counting every repeat"
        elif what.endswith("bytes"):
            size = f"{subject} {'unpacks to' if what == 'unpacked_bytes' else 'has'} more than {limit // MB:,} MB"
        else:
            size = f"{subject} has more than {limit:,} {what}"
        if self == HOSTED:
            raise Problem(f"{size}, the limit of this shared host. Use a part of it, or run Splitlab yourself.")
        raise Problem(f"{size}, which is Splitlab's limit. Use a part of it.")

    def check_shape(self, rows: int, columns: int) -> None:
        self.check("columns", columns)
        self.check("rows", rows)
        self.check("cells", rows * columns)


LOCAL = Limits(
    1024 * MB, 2048 * MB, 2000 * MB, 5_000_000, 5_000, 60_000_000, 200, 5_000, MAX_CELLS, cache_bytes=3072 * MB
)
HOSTED = Limits(
    10 * MB, 40 * MB, 25 * MB, 50_000, 1_100, 3_000_000, 50, 500, 3_000_000, cache_bytes=128 * MB, class_characters=200
)


def dashboard_limits() -> Limits:
    """`splitlab` and `make run` ask for the local limits; a bare `streamlit run` may be on a shared host."""
    return LOCAL if os.environ.get(ENVIRONMENT_VARIABLE) == "local" else HOSTED

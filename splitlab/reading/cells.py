"""What the reader is told, what it reports, and a file's cells before they have types."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

import msgspec
import numpy as np
import pyarrow as pa

from engine.arrays import Array
from engine.inputs import Kind
from splitlab.problems import listed


class Frozen(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """An immutable record that msgspec can write as JSON, and check on the way back."""


class ReadOptions(Frozen, frozen=True):
    """None means "detect it". `separator` " " is any run of blanks; `header_row` is a line number, or 0 for none.

    `missing` lists the marks that are missing in every column. `kinds` and `merge_case` override, column by
    column, the type and whether spellings that differ only in case are one value. `keep_totals` keeps rows that sum
    up the others. `unnamed_first` says which end lacks a name when the header is one short.
    """

    encoding: str | None = None
    separator: Annotated[str, msgspec.Meta(min_length=1, max_length=1)] | None = None
    header_row: Annotated[int, msgspec.Meta(ge=0)] | None = None
    decimal: Literal[".", ","] | None = None
    missing: tuple[str, ...] = ("?",)
    sheet: str | None = None
    day_first: bool | None = None
    kinds: tuple[tuple[str, Kind], ...] = ()
    merge_case: tuple[tuple[str, bool], ...] = ()
    keep_totals: bool = False
    unnamed_first: bool | None = None

    @property
    def marks_numbers(self) -> bool:
        """Whether a missing mark may look like a number."""
        return any(char.isdigit() for char in "".join(self.missing))


@dataclass(frozen=True)
class Note:
    """A report for the user. `offer` names the option that would answer or undo it."""

    text: str
    column: str | None = None
    offer: (
        Literal[
            "day_first",
            "merge_case",
            "keep_case",
            "encoding",
            "keep_totals",
            "drop_totals",
            "unnamed_first",
            "unnamed_last",
        ]
        | None
    ) = None


@dataclass
class Cells:
    """Columns of text, or typed where the format has types, and the line of the file that each row began on."""

    names: list[str]
    columns: list[pa.ChunkedArray]
    lines: Array
    detected: ReadOptions = field(default_factory=ReadOptions)
    notes: list[Note] = field(default_factory=list)
    verbatim: set[str] = field(default_factory=set)
    """Columns of categories that stay exactly as written."""
    orders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By column, the order that the file gives its categories."""
    sheets: list[str] = field(default_factory=list)
    is_test: Array | None = None
    passed_over: list[int] = field(default_factory=list)
    """The lines within the table that are empty or repeat the header."""
    declared_target: str | None = None
    declared_ignored: set[str] = field(default_factory=set)
    declared_weight: str | None = None
    """The roles that the format itself gives. A reader uses its own `names`, which `named_cells` makes final."""
    above: list[list[str]] = field(default_factory=list)
    """The rows of text before the first example, which a file of several pages repeats."""
    short_header: bool = False
    """Whether the header has one name too few. `named_cells` settles which end lacks it."""
    single_quotes: bool = False

    @classmethod
    def of_table(cls, table: pa.Table) -> "Cells":
        return cls(table.column_names, table.columns, np.arange(1, table.num_rows + 1))


def on_lines(lines: Array | list[int]) -> str:
    return f"{'line' if len(lines) == 1 else 'lines'} {listed(lines)}"

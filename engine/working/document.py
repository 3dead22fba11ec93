"""A worked solution as data. Markdown, HTML and workbooks are all written from it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

ROUNDING_NOTE = "Results come from unrounded figures. A line has ≈ where the rounded ones give other last digits."
PLACES = 3


class Formula:
    """A spreadsheet formula. Each {} of the `template` takes a cell, a span, a formula or a number, never a text."""

    __slots__ = ("parts", "template")

    def __init__(self, template: str, *parts: "Part") -> None:
        self.template, self.parts = template, parts

    @classmethod
    def joined(cls, sign: str, parts: Sequence["Part"]) -> "Formula":
        return cls(sign.join(["{}"] * len(parts)), *parts)


@dataclass(eq=False, slots=True)
class Cell:
    """The engine's `value` (None for a blank), the `text` that is printed, and the `formula` that gives it again."""

    value: float | str | None
    text: str
    formula: Formula | None = None
    places: int | None = None

    @classmethod
    def of(cls, name: object) -> "Cell":
        """Users' text."""
        return cls(str(name), str(name))

    @property
    def number(self) -> float:
        assert isinstance(self.value, float)
        return self.value


class Span(NamedTuple):
    """Cells side by side or one above another."""

    cells: Sequence[Cell]


Part = Cell | Span | Formula | float


class Heading(NamedTuple):
    """`name` may hold users' text."""

    level: int
    lead: str
    name: str = ""


class Equation(NamedTuple):
    """`sign` is = only if the `left` side, as it is printed, rounds to the result."""

    label: str
    left: str
    sign: str
    result: Cell

    @property
    def line(self) -> str:
        return f"{self.left} {self.sign} {self.result.text}"


class Table(NamedTuple):
    """`strong` rows are stressed. The last `n_helpers` columns serve formulas only, and are not printed."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    strong: Collection[int] = ()
    n_helpers: int = 0

    @property
    def n_printed(self) -> int:
        return len(self.header) - self.n_helpers


Block = str | Heading | Equation | Table


@dataclass
class Working:
    """`sheets` have what the formulas refer to, by name. Only a working made for a workbook has any."""

    title: str
    blocks: list[Block]
    sheets: dict[str, list[Block]] = field(default_factory=dict)


def check_fits_workbook(n_rows: int, n_columns: int) -> None:
    """Every formula goes through the data, so a spreadsheet of much more would take minutes to open."""
    if n_rows > 5000 or n_rows * n_columns > 150_000:
        raise ValueError(
            "A workbook of live formulas holds up to 5,000 training rows and 150,000 values. This table has"
            f" {n_rows:,} rows and {n_rows * n_columns:,} values. Use fewer, or print the solution instead."
        )

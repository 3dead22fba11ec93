"""An exercise's table, and the questions that are asked about it."""

from collections.abc import Iterator
from dataclasses import dataclass

Cell = str | float
Path = tuple[tuple[str, str], ...]
"""(column, value) for each branch from the root."""
TIE = 1e-9
CARRIED_DECIMALS = (3, 4)


@dataclass(frozen=True)
class Table:
    """A column holds only text or only numbers. `counts` says how many cases each row stands for."""

    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    target: str
    labels: tuple[str, ...]
    counts: tuple[float, ...] | None = None


@dataclass(frozen=True)
class Question:
    """It asks for the number `value`, or for one of `options`, of which those at the places `accepted` are right.

    `slips` has the number that each mistake gives. `working` leads to the answer, and only its last step gives it.
    `taken` is the option that later questions follow, and `grown` has the nodes that the answer adds or changes.
    `carried` has what the right method gives when the numbers on the way are rounded.
    """

    name: str
    prompt: str
    working: tuple[str, ...]
    rows: tuple[int, ...] = ()
    value: float = 0.0
    slips: tuple[tuple[str, float], ...] = ()
    options: tuple[str, ...] = ()
    accepted: tuple[int, ...] = ()
    taken: int = 0
    grown: tuple[tuple[Path, str], ...] = ()
    carried: tuple[float, ...] = ()

    @property
    def answer(self) -> str:
        if self.options:
            return self.options[self.taken]
        return shown(self.value) if abs(round(self.value, 4) - self.value) <= TIE else f"{self.value:.4f}"


def shown(cell: Cell) -> str:
    """Four decimals, without the zeros at the end."""
    return cell if isinstance(cell, str) else f"{round(cell, 4) + 0.0:.4f}".rstrip("0").rstrip(".")


def best(scores: list[float]) -> tuple[int, ...]:
    return tuple(place for place, score in enumerate(scores) if score >= max(scores) - TIE)


def followed(picks: Iterator[int], accepted: tuple[int, ...]) -> int:
    """The student's next pick if it is right, and otherwise the first right one."""
    pick = next(picks, accepted[0])
    return pick if pick in accepted else accepted[0]

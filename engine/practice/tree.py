"""Grow an ID3 tree by hand: a node's impurity, each column's score, the split, the next node."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, ratio
from engine.impurity import ENTROPY, ERROR, GINI, Impurity, Partition, entropy_of
from engine.practice.questions import CARRIED_DECIMALS, Path, Question, Table, best, followed, shown

CRITERIA = {"gain": ENTROPY, "gain_ratio": ENTROPY, "gini": GINI, "error": ERROR}
SLIPS = {
    "ln": "use natural logarithms in place of log₂",
    "log10": "use logarithms to base 10 in place of log₂",
    "sign": "drop the minus sign before the sum",
    "complement": "forget to subtract from 1",
    "unweighted": "take a plain mean of the branches, not one weighted by their sizes",
    "remainder": "give what remains after the split, without subtracting it from the node's impurity",
    "all rows": "count all the table's rows in place of this node's",
    "root": "subtract from the whole table's impurity in place of this node's",
    "shares": "weigh the branches by their share of the whole table, not of this node",
    "gain": "give the gain, without dividing by the split information",
    "ratio": "give the gain ratio in place of the gain",
    "classes": "take the split information over the classes, not over the branches",
    "mixed logs": "use natural logarithms for the gain, but log₂ for the split information",
}
_BASES = {"ln": math.log(2), "log10": math.log10(2)}


@dataclass(frozen=True)
class TreeExercise:
    table: Table
    criterion: str = "gain"

    @property
    def impurity(self) -> Impurity:
        return CRITERIA[self.criterion]

    @property
    def score_name(self) -> str:
        return "gain ratio" if self.criterion == "gain_ratio" else self.impurity.gain_name

    @property
    def task(self) -> str:
        return f"Grow the ID3 tree that predicts {self.table.target}, choosing each split by {self.score_name}."

    def questions(self, picks: Sequence[int] = ()) -> list[Question]:
        """All of them, following `picks`: the option that was chosen at each question that has options."""
        return list(_Growth(self).questions(iter(picks)))


def node_name(path: Path) -> str:
    return ", ".join(f"{column} = {value}" for column, value in path) or "the root"


class _Growth:
    def __init__(self, exercise: TreeExercise) -> None:
        self.exercise, self.table, self.impurity = exercise, exercise.table, exercise.impurity
        self.classes, self.labels = np.unique(self.table.labels, return_inverse=True)
        self.cells = np.array([[shown(cell) for cell in row] for row in self.table.rows])
        self.weights = np.array(self.table.counts or np.ones(len(self.labels)), dtype=float)
        self.everything = np.flatnonzero(self.weights > 0)

    def counts(self, rows: Array) -> Array:
        return np.bincount(self.labels[rows], self.weights[rows], len(self.classes))

    def split(self, rows: Array, column: int) -> tuple[list[str], Partition]:
        values, branches = np.unique(self.cells[rows, column], return_inverse=True)
        shape = len(self.classes), len(values)
        return values.tolist(), Partition.of(branches, self.labels[rows], shape, self.weights[rows])

    def candidates(self, rows: Array) -> list[int]:
        """The columns that can divide the rows; none at a leaf."""
        varies = (self.cells[rows] != self.cells[rows[0]]).any(axis=0)
        return np.flatnonzero(varies).tolist() if np.count_nonzero(self.counts(rows)) > 1 else []

    def tally(self, counts: Array) -> str:
        return ", ".join(f"{name}: {shown(n)}" for name, n in zip(self.classes, counts, strict=True) if n)

    def formula(self, counts: Array) -> str:
        shares = [f"{shown(n)}/{shown(counts.sum())}" for n in counts if n]
        if self.impurity is ENTROPY:
            return " ".join(f"− {share} log₂({share})" for share in shares)
        if self.impurity is GINI:
            return "1 − " + " − ".join(f"({share})²" for share in shares)
        return f"1 − {shown(counts.max())}/{shown(counts.sum())}"

    def questions(self, picks: Iterator[int]) -> Iterator[Question]:
        if not self.candidates(self.everything):
            raise ValueError("There is no tree to grow: the rows are of one class, or no column tells them apart.")
        ends: dict[Path, Array] = {(): self.everything}
        path: Path = ()
        while True:
            rows = ends.pop(path)
            columns = self.candidates(rows)
            yield self.ask_impurity(path, rows)
            scores = [self.ask_score(path, rows, column) for column in columns]
            yield from scores
            accepted = best([score.value for score in scores])
            taken = followed(picks, accepted)
            names, column = tuple(self.table.columns[each] for each in columns), columns[taken]
            children = {
                (*path, (names[taken], value)): rows[self.cells[rows, column] == value]
                for value in self.split(rows, column)[0]
            }
            listing = ", ".join(f"{name} {score.answer}" for name, score in zip(names, scores, strict=True))
            yield Question(
                f"Split at {node_name(path)}",
                f"Which column splits {node_name(path)}?",
                (f"Take the highest {self.exercise.score_name}: {listing}.", f"Split on {names[taken]}."),
                tuple(rows.tolist()),
                options=names,
                accepted=accepted,
                taken=taken,
                grown=tuple((child, self.ending(some)) for child, some in children.items()),
            )
            # The other nodes that were offered stay on offer only if they still need a split.
            ends = children | {end: some for end, some in ends.items() if self.candidates(some)}
            paths = list(ends)
            mixed = tuple(place for place, end in enumerate(paths) if self.candidates(ends[end]))
            if not mixed:
                return
            taken = followed(picks, mixed)
            path = paths[taken]
            yield Question(
                "Next node",
                "Which node still needs a split?",
                ("A node needs one if its classes are mixed and a column divides it.", f"Take {node_name(path)}."),
                options=tuple(map(node_name, paths)),
                accepted=mixed,
                taken=taken,
            )

    def ending(self, rows: Array) -> str:
        """A leaf's class, or a question mark at a node that needs a split."""
        counts = self.counts(rows)
        return "?" if self.candidates(rows) else " or ".join(self.classes[list(best(counts.tolist()))])

    def ask_impurity(self, path: Path, rows: Array) -> Question:
        counts, name = self.counts(rows), self.impurity.name
        value = float(self.impurity.of(counts))
        slips = {"all rows": float(self.impurity.of(self.counts(self.everything)))}
        if self.impurity.in_bits:
            slips |= {slip: value * factor for slip, factor in _BASES.items()} | {"sign": -value}
        else:
            slips["complement"] = 1 - value
        what = {"Entropy": "entropy, in bits,", "Gini": "Gini impurity", "Error": "misclassification error"}[name]
        return Question(
            f"{name} at {node_name(path)}",
            f"What is the {what} at {node_name(path)}?",
            (f"Count the classes. {self.tally(counts)}.", f"{name} = {self.formula(counts)}", f"= {shown(value)}"),
            tuple(rows.tolist()),
            value,
            _worded(slips),
        )

    def ask_score(self, path: Path, rows: Array, column: int) -> Question:
        of, name = self.impurity.of, self.table.columns[column]
        (values, part), (_, whole) = self.split(rows, column), self.split(self.everything, column)
        before, after, value, each = part.before(of), part.after(of), part.decrease(of), of(part.counts)
        total = part.sizes.sum()
        slips = {
            "unweighted": before - float(each.mean()),
            "remainder": after,
            "all rows": whole.decrease(of),
            "root": whole.before(of) - after,
            "shares": before - after * float(total / whole.sizes.sum()),
        }
        branches = list(zip(values, part.counts.T, each, strict=True))
        terms = " + ".join(f"{shown(n.sum())}/{shown(total)} × {shown(mixed)}" for _, n, mixed in branches)
        working = [
            "Count each branch. " + "; ".join(f"{branch} ({self.tally(n)})" for branch, n, _ in branches) + ".",
            f"{self.impurity.name} of each: " + "; ".join(f"{branch} {shown(mixed)}" for branch, _, mixed in branches),
            f"Weighted by size: {terms} = {shown(after)}",
            f"The {self.impurity.gain_name} is {shown(before)} − {shown(after)} = {shown(value)}",
        ]
        carried = [
            (decimals, round(gain, decimals))
            for decimals in CARRIED_DECIMALS
            for remainder in (after, float(part.sizes @ each.round(decimals) / total))
            for gain in (value, round(before, decimals) - round(remainder, decimals))
        ]
        if self.exercise.criterion == "gain_ratio":
            information = part.split_information
            carried = [(decimals, float(ratio(gain, round(information, decimals)))) for decimals, gain in carried]
            slips = {slip: gain / information for slip, gain in slips.items()} | {
                "all rows": whole.gain_ratio,
                "gain": value,
                "classes": float(ratio(value, entropy_of(self.counts(rows)))),
                "mixed logs": value * _BASES["ln"] / information,
            }
            working += [
                f"Split information = {self.formula(part.sizes)} = {shown(information)}",
                f"The gain ratio is {shown(value)} / {shown(information)} = {shown(part.gain_ratio)}",
            ]
            value = part.gain_ratio
        elif self.impurity.in_bits:
            slips |= {slip: value * factor for slip, factor in _BASES.items()} | {"ratio": part.gain_ratio}
        score = self.exercise.score_name
        return Question(
            f"{score[0].upper()}{score[1:]} of {name} at {node_name(path)}",
            f"What is the {score} of {name} at {node_name(path)}?",
            tuple(working),
            tuple(rows.tolist()),
            value,
            _worded(slips),
            carried=tuple(number for _, number in carried),
        )


def _worded(slips: dict[str, float]) -> tuple[tuple[str, float], ...]:
    return tuple((SLIPS[slip], value) for slip, value in slips.items())

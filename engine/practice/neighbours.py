"""Classify one row by hand: scale, measure, rank, vote."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array
from engine.encoding import Column
from engine.knn.space import Space
from engine.practice.questions import CARRIED_DECIMALS, Cell, Question, Table, best, followed, shown

SLIPS = {
    "root": "forget the square root",
    "scaling": "forget to scale the columns",
    "both": "forget both the scaling and the square root",
    "euclidean": "take the Euclidean distance in place of the Manhattan distance",
    "manhattan": "add the differences without squaring them",
    "origin": "forget to subtract the least value",
    "greatest": "divide by the greatest value in place of the range",
    "range": "forget to divide by the range",
}


@dataclass(frozen=True)
class NeighboursExercise:
    """`metric` is "euclidean" or "manhattan". Numbers are scaled from 0 to 1 by the table's rows."""

    table: Table
    query: tuple[Cell, ...]
    k: int = 3
    metric: str = "euclidean"

    @property
    def task(self) -> str:
        rule = " A category that differs counts 1." if any(isinstance(cell, str) for cell in self.query) else ""
        return (
            f"Predict {self.table.target} for the new row with k = {self.k}, by {self.metric.title()} distance."
            f" Scale numbers so that the numbered rows run from 0 to 1.{rule}"
        )

    def questions(self, picks: Sequence[int] = ()) -> list[Question]:
        """All of them, following `picks`: the option that was chosen at each question that has options."""
        if not 1 <= self.k <= len(self.table.rows):
            raise ValueError(f"k is {self.k}, but there are {len(self.table.rows)} rows to vote.")
        columns, encoded = self._encoded()
        points, query = encoded[:-1], encoded[-1:]
        space = Space(columns, points, self.metric, "minmax")
        distances = self._measuring(columns, points, query)
        return [*self._scaling(space), *distances, *self._voting([each.value for each in distances], iter(picks))]

    def _encoded(self) -> tuple[list[Column], Array]:
        """The new row comes last."""
        columns, values = [], []
        for name, cells in zip(self.table.columns, zip(*self.table.rows, self.query, strict=True), strict=True):
            if isinstance(cells[0], str):
                categories, codes = np.unique(cells, return_inverse=True)
                columns.append(Column(name, "category", tuple(categories)))
                values.append(codes)
            else:
                columns.append(Column(name, "number"))
                values.append(np.array(cells))
        return columns, np.array(values, dtype=float).T

    def _scaling(self, space: Space) -> Iterator[Question]:
        for name, cell, low, high in zip(
            self.table.columns, self.query, space.extent.low.tolist(), space.extent.high.tolist(), strict=True
        ):
            if isinstance(cell, str) or low == high:
                continue
            value = (cell - low) / (high - low)
            slips = {"origin": cell / (high - low), "range": cell - low}
            slips |= {"greatest": (cell - low) / high} if high else {}
            yield Question(
                f"Scaled {name}",
                f"What is the new row's {name}, once it is scaled?",
                (
                    f"The least {name} is {shown(low)}, and the greatest is {shown(high)}.",
                    f"Scaled = ({shown(cell)} − {shown(low)}) / ({shown(high)} − {shown(low)})",
                    f"= {shown(value)}",
                ),
                value=value,
                slips=tuple((SLIPS[slip], number) for slip, number in slips.items()),
            )

    def _measuring(self, columns: list[Column], points: Array, query: Array) -> list[Question]:
        def measured(metric: str, scale: str | None) -> Array:
            return Space(columns, points, metric, scale).distances(query, points)

        squares = self.metric == "euclidean"
        other = "manhattan" if squares else "euclidean"
        distances, raw = measured(self.metric, "minmax"), measured(self.metric, None)
        slips = {"scaling": raw, other: measured(other, "minmax")}
        slips |= {"root": distances**2, "both": raw**2} if squares else {}
        questions = []
        for row, gaps in enumerate(Space(columns, points, self.metric, "minmax").gaps(query, points)):
            differences = ", ".join(f"{name} {shown(gap)}" for name, gap in zip(self.table.columns, gaps, strict=True))
            terms = " + ".join(f"{shown(gap)}²" if squares else shown(gap) for gap in gaps)
            questions.append(
                Question(
                    f"Distance to row {row + 1}",
                    f"How far is row {row + 1} from the new row?",
                    (
                        f"The scaled differences are: {differences}.",
                        f"Distance = √({terms})" if squares else f"Distance = {terms}",
                        f"= {shown(distances[row])}",
                    ),
                    (row,),
                    float(distances[row]),
                    tuple((SLIPS[slip], float(values[row])) for slip, values in slips.items()),
                    carried=tuple(float(np.linalg.norm(gaps.round(n), 2 if squares else 1)) for n in CARRIED_DECIMALS),
                )
            )
        return questions

    def _voting(self, distances: list[float], picks: Iterator[int]) -> Iterator[Question]:
        left, nearest = list(range(len(distances))), list[int]()
        for rank in range(self.k):
            accepted = best([-distances[row] for row in left])
            taken = followed(picks, accepted)
            row = left[taken]
            yield Question(
                f"Neighbour {rank + 1}",
                "Which row is the next nearest?" if rank else "Which row is the nearest?",
                (f"The least distance that is left is {shown(distances[row])}.", f"That is row {row + 1}."),
                tuple(nearest),
                options=tuple(f"row {each + 1}" for each in left),
                accepted=accepted,
                taken=taken,
            )
            nearest.append(left.pop(taken))
        votes = Counter(self.table.labels[row] for row in nearest)
        classes = tuple(sorted(set(self.table.labels)))
        # As in KNN, the key gives a tie to the class with the nearest member.
        accepted = tuple(classes.index(name) for name, count in votes.items() if count == max(votes.values()))
        taken = followed(picks, accepted)
        tally = ", ".join(f"{name}: {count}" for name, count in votes.items())
        yield Question(
            "Vote",
            "Which class wins the vote?",
            (f"Each neighbour has one vote. {tally}.", f"The new row is {classes[taken]}."),
            tuple(nearest),
            options=classes,
            accepted=accepted,
            taken=taken,
        )

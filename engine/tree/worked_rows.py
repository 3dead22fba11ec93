"""The sheets behind a tree's workbook: its training rows, and the formulas that count them."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Array
from engine.interruption import checkpoint
from engine.tree.examples import Examples
from engine.tree.node_tests import ANY_VALUE, NodeTest
from engine.tree.routing import Flow
from engine.working.document import Block, Cell, Formula, Part, Span, Table
from engine.working.terms import datum, figure

Arrival = tuple[Sequence[Cell], NodeTest, int, Formula | None, Array]
"""(the parent's weights, its test, the branch, the share of a blank that takes it, the weights that this gives)"""


class RowSheets:
    """`values` (columns, rows) are encoded, but not cut into bins. Without them, the sheets have no rows.

    Texts are compared with EXACT, since COUNTIF and = ignore case, and COUNTIF acts on signs such as * and <.
    """

    def __init__(self, examples: Examples, classes: Sequence[object], values: Array | None = None) -> None:
        self.examples, self.columns, self.is_live = examples, examples.columns, values is not None
        self.classes = [Cell.of(label) for label in classes]
        self.data: list[list[Cell]] = [[] for _ in self.columns]
        self.names = [[Cell.of(name) for name in column.categories if self.is_live] for column in self.columns]
        self.labels: list[Cell] = []
        self.at_nodes: dict[str, list[Cell]] = {}
        if values is not None:
            for column, cells, known in zip(self.columns, self.data, values, strict=True):
                checkpoint()
                cells += [datum(column, value) for value in known.tolist()]
            self.labels = [Cell.of(classes[label]) for label in examples.labels]
        row_weights, class_weights = examples.row_weights if self.is_live else None, examples.class_weights
        self.row_weights = [] if row_weights is None else [Cell(float(w), "") for w in row_weights]
        self.class_weights = [] if class_weights is None else [figure(w) for w in class_weights]

    def missing(self, j: int, values: Part | None = None) -> Formula:
        return Formula('({}="")', Span(self.data[j]) if values is None else values)

    def known(self, j: int) -> Formula:
        return Formula('({}<>"")', Span(self.data[j]))

    def takes(self, test: NodeTest, branch: int, values: Part | None = None, at: Cell | None = None) -> Formula:
        """1 for the `values` that take a branch; by default the whole column. `at` holds the threshold."""
        j, column = test.column, self.columns[test.column]
        values = Span(self.data[j]) if values is None else values
        if column.kind == "category":
            codes = [branch] if test.threshold is None and test.groups is None else range(len(self.names[j]))
            names = [self.names[j][code] for code in codes if self.is_live and test.branch(code) == branch]
            met = Formula("({})", Formula.joined("+", [Formula("EXACT({},{})", values, n) for n in names] or [0]))
        else:
            bounds = [Formula(f"({{}}{sign}{{}})", values, at or bound) for sign, bound in self._bounds(test, branch)]
            met = Formula.joined("*", [Formula("ISNUMBER({})", values), *bounds])
            if test.threshold == ANY_VALUE:
                met = Formula("0") if branch else Formula("ISNUMBER({})", values)
        return Formula("({}+{})", met, self.missing(j, values)) if test.blank == branch else met

    def _bounds(self, test: NodeTest, branch: int) -> list[tuple[str, float]]:
        column = self.columns[test.column]
        if test.threshold is not None:
            return [(">" if branch else "<=", test.threshold)]
        if column.levels is not None:
            return [("=", column.levels[branch])]
        cuts = column.cuts or ()
        return [(">", cut) for cut in cuts[:branch][-1:]] + [("<=", cut) for cut in cuts[branch:][:1]]

    def count(self, weights: Sequence[Cell], meeting: Formula, label: int | None = None) -> Formula:
        if label is not None:
            meeting = Formula("{}*EXACT({},{})", meeting, Span(self.labels), self.classes[label])
        return Formula("SUMPRODUCT({}*{})", Span(weights), meeting)

    def weights_of(self, flow: Flow) -> Array:
        return np.bincount(flow.rows, flow.explicit_weights(), len(self.labels))

    def add_node(self, name: str, flow: Flow, arrival: Arrival | None) -> list[Cell]:
        """How much of each row is at a node. It is a formula, unless raising has changed the way there."""
        if not self.is_live:
            return []
        weights = self.weights_of(flow)
        cells = [Cell(float(w), "") for w in weights]
        if arrival and np.allclose(arrival[-1], weights, rtol=1e-9, atol=0):
            above, test, branch, blank_share, _ = arrival
            for cell, parent, value in zip(cells, above, self.data[test.column], strict=True):
                part = self.takes(test, branch, value)
                if blank_share is not None:
                    part = Formula("IF({},{},{})", self.missing(test.column, value), blank_share, part)
                cell.formula = Formula("{}*{}", parent, part)
        elif np.array_equal(weights, self.weights_of(self.examples.all_rows())):
            for i, cell in enumerate(cells):
                factors: list[Part] = [*self.row_weights[i : i + 1]]
                if self.class_weights:
                    names, by_class = Span(self.classes), Span(self.class_weights)
                    factors.append(Formula("SUMPRODUCT(EXACT({},{})*{})", names, self.labels[i], by_class))
                cell.formula = Formula.joined("*", factors) if factors else None
        self.at_nodes[name] = cells
        return cells

    def sheets(self) -> dict[str, list[Block]]:
        if not self.is_live:
            return {}
        data = [*zip((c.name for c in self.columns), self.data, strict=True), ("Class", self.labels)]
        names = [("Class", self.classes), ("Class weight", self.class_weights)]
        names += zip((c.name for c in self.columns), self.names, strict=True)
        return {
            "Data": [_side_by_side([*data, ("Row weight", self.row_weights)])],
            "Rows": [_side_by_side(list(self.at_nodes.items()))],
            "Names": [_side_by_side(names)],
        }


def _side_by_side(columns: Sequence[tuple[str, list[Cell]]]) -> Table:
    columns = [(name, cells) for name, cells in columns if cells]
    height = max((len(cells) for _, cells in columns), default=0)
    rows = [[cells[i] if i < len(cells) else "" for _, cells in columns] for i in range(height)]
    return Table([name for name, _ in columns], rows)

"""One row's prediction worked out: scaling, each distance, the ranking and the vote."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.decision import TIE_DIGITS, class_scores
from engine.interruption import checkpoint
from engine.knn.model import KNN
from engine.knn.voting import Neighbours
from engine.wording import show_value
from engine.working import terms
from engine.working.document import (
    ROUNDING_NOTE,
    Block,
    Cell,
    Formula,
    Heading,
    Span,
    Table,
    Working,
    check_fits_workbook,
)
from engine.working.terms import Term, datum, figure, term

MOST_COLUMNS = 100
PRINTED_ROWS = 200
WORKBOOK_ROWS = 1000
_MOST_CELLS = 20_000
_WRITTEN_OUT = 5
_PLACES = 4
_ALIKE = 1e-12
"""Distances this close differ only by the order of a sum, which is not the same in a spreadsheet."""
_DISTANCES = {
    "euclidean": "The Euclidean distance is the square root of the sum of their squares.",
    "manhattan": "The Manhattan distance is their sum.",
    "chebyshev": "The Chebyshev distance is the largest of them.",
}


def check_workable(model: KNN, *, for_workbook: bool = False) -> None:
    if len(model.columns_) > MOST_COLUMNS:
        raise ValueError(
            f"Distances are worked out for up to {MOST_COLUMNS} columns. This model has {len(model.columns_):,}."
        )
    if for_workbook:
        check_fits_workbook(*model.points_.shape)


def knn_working(
    model: KNN,
    row: Any,
    *,
    lines: Sequence[int] | None = None,
    place: int | None = None,
    groups: Array | None = None,
    most_rows: int | None = None,
    for_workbook: bool = False,
) -> Working:
    """Work out the distances from one `row` to the nearest training rows, which `lines` number.

    If it is itself the training row at `place`, it is left out, with the others of its group in `groups`.
    """
    check_workable(model, for_workbook=for_workbook)
    n_rows = len(model.points_)
    n_others = n_rows - (0 if place is None else 1 if groups is None else int((groups == groups[place]).sum()))
    most_rows = most_rows or (WORKBOOK_ROWS if for_workbook else PRINTED_ROWS)
    n = min(max(min(most_rows, _MOST_CELLS // len(model.columns_)), model.k), n_others)
    found = model.search(row, n) if place is None else model.search_among_others(np.array([place]), n, groups=groups)
    worked = _WorkedRow(model, model.encode(row)[:, 0], found, lines, for_workbook)
    blocks: list[Block] = [f"KNN with k = {model.k}, on {n_rows:,} training rows.", ROUNDING_NOTE]
    if place is not None:
        blocks.append(
            f"The row itself is left out of its neighbours{', with its copies' if n_others < n_rows - 1 else ''}."
        )
    if n < n_others:
        blocks.append(f"Of the {n_others:,} distances, the {n:,} smallest are shown. The others are left out.")
    if any(column.kind == "date" for column in model.columns_):
        blocks.append("Dates count in seconds since 1970.")
    blocks += [Heading(2, "1. Scaling"), *worked.scaling(), Heading(2, "2. Distances"), *worked.distances()]
    blocks += [Heading(2, "3. Ranking"), *worked.ranking(), Heading(2, "4. Vote"), *worked.vote()]
    return Working("Worked solution", blocks, {"Data": [worked.data_table()]} if for_workbook else {})


def _figure(value: float, formula: Formula | None = None) -> Cell:
    return figure(value, formula, _PLACES)


def _whole(value: float, formula: Formula | None = None) -> Cell:
    return Cell(float(value), str(int(value)), formula)


class _WorkedRow:
    """Each step refers to the cells of those before it, so they are taken in order."""

    def __init__(
        self, model: KNN, query: Array, found: Neighbours, lines: Sequence[int] | None, with_all_rows: bool
    ) -> None:
        self.model, self.space, self.columns, self.query, self.found = model, model.space_, model.columns_, query, found
        self.names, self.is_cosine = [column.name for column in self.columns], model.metric == "cosine"
        self.nearest: list[int] = found.rows[0].tolist()
        self.shown = sorted(self.nearest)
        listed = range(len(model.points_)) if with_all_rows else self.shown
        self.row_name = "Row" if lines is None else "Line"
        self.lines = {i: i + 1 if lines is None else int(lines[i]) for i in listed}
        self.data = {i: self._cells(model.points_[i]) for i in listed}
        self.labels = {i: Cell.of(model.classes_[model.labels_[i]]) for i in listed}
        self.asked = self._cells(query)

    def _cells(self, values: Array) -> list[Cell]:
        checkpoint()
        return [datum(column, value) for column, value in zip(self.columns, values.tolist(), strict=True)]

    def data_table(self) -> Table:
        rows = [[_whole(self.lines[i]), *cells, self.labels[i]] for i, cells in self.data.items()]
        return Table([self.row_name, *self.names, "Class"], rows)

    def scaling(self) -> list[Block]:
        scale = self.model.scale
        self.scales = [self._scale(j) for j in range(len(self.columns))]
        origin, unit = ("Mean", "Standard deviation") if scale == "standard" else ("Least", "Range")
        rows: list[list[Cell | str]] = [
            [Cell.of(name), asked, *(("", "") if is_category else scales)]
            for name, asked, scales, is_category in zip(
                self.names, self.asked, self.scales, self.space.categorical, strict=True
            )
        ]
        about = {
            "minmax": "A number becomes (value - least) / range, by the training rows.",
            "standard": "A number becomes (value - mean) / standard deviation, by the training rows. The variance"
            " divides by n, not by n - 1.",
            None: "Numbers are not scaled.",
        }[scale]
        if np.isinf(self.space.unit).any():
            about += " A column with only one value counts 0."
        if self.is_cosine:
            about += " A category is 1 on an axis of its own, and a missing value is 0."
        if np.isnan(self.query).any():
            about += " A category that training never saw counts as missing."
        self.scaled_query = self._scaled(self.query, self.asked)
        self.scaled = {i: self._scaled(self.model.points_[i], self.data[i]) for i in self.shown}
        scaled: list[list[Cell | str]] = [["This row", *self.scaled_query]]
        scaled += [[_whole(self.lines[i]), *cells] for i, cells in self.scaled.items()]
        return [
            about,
            Table(["Column", "This row", origin, unit], rows),
            "The rows as they are measured:",
            Table([self.row_name, *self.names], scaled, [0]),
        ]

    def _scale(self, j: int) -> tuple[Cell, Cell]:
        space, values = self.space, Span([cells[j] for cells in self.data.values()])
        if self.model.scale == "standard":
            unit = 0 if np.isinf(space.unit[j]) else space.unit[j]
            return (
                _figure(space.origin[j], Formula("IF(COUNT({0})>0,AVERAGE({0}),0)", values)),
                _figure(unit, Formula("IF(MAX({0})>MIN({0}),STDEVP({0}),0)", values)),
            )
        low, high = float(space.extent.low[j]), float(space.extent.high[j])
        column = self.columns[j]
        return (
            Cell(low, show_value(column, low) if column.kind == "date" else f"{low:z.10g}", Formula("MIN({})", values)),
            Cell(high - low, f"{high - low:.10g}", Formula("MAX({0})-MIN({0})", values)),
        )

    def _scaled(self, values: Array, cells: list[Cell]) -> list[Cell]:
        checkpoint()
        space, scaled = self.space, []
        for j, (value, cell) in enumerate(zip(values.tolist(), cells, strict=True)):
            is_category, blank = space.categorical[j], "0" if self.is_cosine else '""'
            formula = Formula("{}", cell)
            if is_category and self.is_cosine:
                formula = Formula("{}", float(space.penalty[j]))
            elif self.model.scale and not is_category:
                formula = Formula("IF({2}>0,({0}-{1})/{2},0)", cell, *self.scales[j])
            formula = Formula(f'IF({{}}="",{blank},{{}})', cell, formula)
            if value != value:
                scaled.append(_figure(0, formula) if self.is_cosine else Cell(None, cell.text, formula))
            elif not self.is_cosine and (is_category or not self.model.scale):
                scaled.append(Cell(cell.value, cell.text, formula))
            else:
                scaled.append(_figure((1 if is_category else value - space.origin[j]) / space.unit[j], formula))
        return scaled

    def distances(self) -> list[Block]:
        self.distance: dict[int, Cell] = {}
        blocks: list[Block] = [self._about_distances()]
        if self.is_cosine:
            left = terms.root(terms.total([terms.squared(terms.bracketed(term(c))) for c in self.scaled_query]))
            length = terms.equation("Length of this row", left, self._length(self.scaled_query).number, _PLACES)
            blocks.append(length)
            self.length = length.result
        parts, written_out = {}, []
        for rank, (i, distance) in enumerate(zip(self.nearest, self.found.distances[0], strict=True)):
            checkpoint()
            parts[i], left = self._by_angle(i) if self.is_cosine else self._by_differences(i)
            self.distance[i] = _figure(distance, left.formula)
            if rank < min(_WRITTEN_OUT, self.model.k):
                label = f"Distance to {self.row_name.lower()} {self.lines[i]}"
                written_out.append(terms.equation(label, left, distance, _PLACES))
        tie_order = self._tie_order()
        everyone, orders = Span([self.distance[i] for i in self.shown]), Span([tie_order[i] for i in self.shown])
        template = "1+SUMPRODUCT(({0}<{1}-{4}*(1+{1}))+(ABS({0}-{1})<={4}*(1+{1}))*({2}<{3}))"
        self.rank = {
            i: _whole(rank, Formula(template, everyone, self.distance[i], orders, tie_order[i], _ALIKE))
            for rank, i in enumerate(self.nearest, 1)
        }
        self.line = {i: _whole(self.lines[i]) for i in self.shown}
        self.label = {i: Cell(self.labels[i].value, self.labels[i].text, Formula("{}", self.labels[i])) for i in parts}
        rows = [
            [self.line[i], *parts[i], self.distance[i], self.rank[i], self.label[i], tie_order[i]] for i in self.shown
        ]
        header = [self.row_name, *self.names, *(["Sum", "Length"] if self.is_cosine else [])]
        strong = [place for place, i in enumerate(self.shown) if self.rank[i].number <= self.model.k]
        return [*blocks, Table([*header, "Distance", "Rank", "Class", "Order in a tie"], rows, strong, 1), *written_out]

    def _about_distances(self) -> str:
        if self.is_cosine:
            return (
                "Each cell is the product of the two rows' values; differing categories give 0. The cosine distance is"
                " 1 - sum / (length × length), or 1 if a length is 0."
            )
        about = "Each cell is the size of the difference from this row."
        if self.space.categorical.any():
            about += " A category counts 0 if it is the same, and 1 if not."
        if self.space.extent.blank.any() or np.isnan(self.query).any():
            about += (
                f" A missing value counts {'1' if self.model.scale else 'the range of a number, or 1 for a category'}."
            )
        return f"{about} {_DISTANCES[self.model.metric]}"

    def _by_differences(self, i: int) -> tuple[list[Cell], Term]:
        space, cells = self.space, []
        for j, gap in enumerate(space.gaps(self.query[None], self.model.points_[[i]])[0].tolist()):
            pair, unit = (self.scaled_query[j], self.scaled[i][j]), self.scales[j][1]
            if space.categorical[j]:
                formula = Formula('IF(AND({0}<>"",EXACT({0},{1})),0,{2})', *pair, float(space.penalty[j]))
            else:
                penalty = Formula("SIGN({})" if self.model.scale else "{}", unit)
                formula = Formula('IF(OR({0}="",{1}=""),{2},ABS({0}-{1}))', *pair, penalty)
            cells.append(_figure(gap, formula))
        gaps = [term(cell) for cell in cells]
        if self.model.metric == "euclidean":
            left, template = terms.root(terms.total([terms.squared(gap) for gap in gaps])), "SQRT(SUMSQ({}))"
        elif self.model.metric == "manhattan":
            left, template = terms.total(gaps), "SUM({})"
        else:
            left, template = terms.largest(gaps), "MAX({})"
        return cells, left._replace(formula=Formula(template, Span(cells)))

    def _length(self, scaled: list[Cell]) -> Cell:
        return _figure(
            np.hypot.reduce([0, *(cell.number for cell in scaled)]), Formula("SQRT(SUMSQ({}))", Span(scaled))
        )

    def _by_angle(self, i: int) -> tuple[list[Cell], Term]:
        cells = []
        for j, (a, b) in enumerate(zip(self.scaled_query, self.scaled[i], strict=True)):
            product, formula = a.number * b.number, Formula("{}*{}", a, b)
            if self.space.categorical[j]:
                product *= self.query[j] == self.model.points_[i, j]
                formula = Formula("{}*EXACT({},{})", formula, self.asked[j], self.data[i][j])
            cells.append(_figure(product, formula))
        dot = _figure(sum(cell.number for cell in cells), Formula("SUM({})", Span(cells)))
        length = self._length(self.scaled[i])
        lengths = terms.bracketed(terms.times(term(self.length), term(length)))
        cosine = term(dot).value / lengths.value if lengths.value else 0
        text = f"1 - {terms.bracketed(term(dot)).text if dot.number < 0 else dot.text} / {lengths.text}"
        formula = Formula("IF({1}>0,MAX(1-{0}/{1},0),1)", dot, lengths.formula)
        return [*cells, dot, length], Term(text if self.length.number * length.number else "1", 1 - cosine, formula)

    def _tie_order(self) -> dict[int, Cell]:
        """The order of the table, but for distances that only their last digits tell apart."""
        distances = self.found.distances[0]
        ties = np.split(self.found.rows[0], np.flatnonzero(np.diff(distances) > _ALIKE * (1 + distances[1:])) + 1)
        return {int(i): _whole(order + 1) for rows in ties for i, order in zip(rows, np.sort(rows), strict=True)}

    def ranking(self) -> list[Block]:
        model, ranks = self.model, Span([self.rank[i] for i in self.shown])
        is_exact = bool(self.found.distances[0, 0] == 0)
        self.voters: list[list[Cell]] = []
        for rank, i in enumerate(self.nearest[: model.k], 1):
            row = [_whole(rank)]
            for cells in (self.line, self.label, self.distance):
                formula = Formula("INDEX({},MATCH({},{},0))", Span([cells[j] for j in self.shown]), row[0], ranks)
                row.append(Cell(cells[i].value, cells[i].text, formula, cells[i].places))
            self.voters.append(row)
            distance, nearest = row[-1], self.voters[0][3]
            vote = float(distance.number == 0) if is_exact else 1 / distance.number
            by_distance = Formula("IF({0}>0,1/{1},IF({1}>0,0,1))", nearest, distance)
            row.append(_whole(1) if model.weights == "uniform" else _figure(vote, by_distance))
        about = f"The {model.k} nearest. Of equal distances, the earlier training row comes first. "
        if model.weights == "uniform":
            about += "Each has one vote."
        else:
            about += "Rows at distance 0 take the whole vote." if is_exact else "Each has a vote of 1 / distance."
        return [about, Table(["Rank", self.row_name, "Class", "Distance", "Vote"], self.voters)]

    def vote(self) -> list[Block]:
        model, found, k, is_empty = self.model, self.found, self.model.k, bool(self.found.empty[0])
        (chosen,), shares = found.judge(k, model.weights, model.threshold)
        scores = class_scores(shares, model.threshold)[0].round(TIE_DIGITS)
        ranks, _, labels, _, votes = (Span(cells) for cells in zip(*self.voters, strict=True))
        everyone = is_empty or model.threshold is not None
        classes = np.arange(len(model.classes_)) if everyone else np.unique(found.labels[0])
        n_votes = len(model.labels_) if is_empty else sum(cell.number for cell in votes.cells)
        names, tallies, parts, merits, standings = [Cell.of(model.classes_[c]) for c in classes], [], [], [], []
        for c, name in zip(classes, names, strict=True):
            formula = Formula("SUMPRODUCT(EXACT({},{})*{})", labels, name, votes)
            if is_empty:
                formula = Formula("SUMPRODUCT(EXACT({},{})*1)", Span(list(self.labels.values())), name)
            tally = shares[0, c] * n_votes
            tallies.append(_whole(round(tally), formula) if model.weights == "uniform" else _figure(tally, formula))
            parts.append(_figure(shares[0, c], Formula("{}/SUM({})", tallies[-1], Span(tallies))))
            needed = 0 if model.threshold is None else (1 - model.threshold, model.threshold)[c]
            merits.append(_figure(scores[c], Formula("ROUND({}-{},{})", parts[-1], needed, TIE_DIGITS)))
            template = "IF({0}=MAX({1}),1+SUMPRODUCT(MAX(EXACT({2},{3})*({4}-{5}))),0)"
            nearness = k - min(np.flatnonzero(found.labels[0, :k] == c), default=k)
            formula = Formula(template, merits[-1], Span(merits), labels, name, k + 1, ranks)
            standings.append(_whole((1 + nearness) * (scores[c] == scores.max()), formula))
        winner = Cell.of(model.classes_[chosen])
        winner.formula = Formula("INDEX({0},MATCH(MAX({1}),{1},0))", Span(names), Span(standings))
        blocks: list[Block] = []
        if is_empty:
            blocks.append(
                "The row has no known value, so no training row is nearer than another, and all of them vote."
            )
        if model.threshold is not None:
            blocks.append(f"{model.classes_[1]} wins if its share is above {model.threshold:.1%}.")
        if found.tied(k, model.weights, model.threshold)[0]:
            blocks.append("The vote is a tie. It goes to the tied class with the nearest member.")
        rows = list(zip(names, tallies, parts, merits, standings, strict=True))
        header = ["Class", "Votes", "Share", "Score", "Nearness of a leader"]
        return [
            *blocks,
            Table(header, rows, np.flatnonzero(classes == chosen).tolist(), 2),
            Table(["Prediction"], [[winner]]),
        ]

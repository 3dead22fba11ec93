"""One candidate worked out as in a textbook: its counts, its arithmetic and its column's thresholds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array
from engine.impurity import ENTROPY, ERROR, GINI, n_log_n
from engine.tree.inspection import Candidate, Division, Inspector
from engine.tree.node_tests import ANY_VALUE, NodeTest
from engine.tree.paths import branch_condition
from engine.tree.split_rules import SplitRules
from engine.tree.thresholds import Thresholds, every_threshold
from engine.tree.worked_rows import RowSheets
from engine.wording import show_branch, show_condition, show_weight
from engine.working import terms
from engine.working.document import PLACES, Block, Cell, Equation, Formula, Span, Table
from engine.working.terms import Term, equation, figure, share, term, weight

MOST_BRANCHES = 30
MOST_THRESHOLDS = 200
_MOST_THRESHOLD_COUNTS = 4000
_FORMULAS = {ENTROPY: terms.entropy, GINI: terms.gini, ERROR: terms.error}


def figure_names(rules: SplitRules) -> list[str]:
    """What a table of candidates holds."""
    gain = rules.impurity.gain_name
    return [gain[0].upper() + gain[1:], *(["Split information", "Gain ratio"] if rules.has_ratio else [])]


@dataclass(frozen=True)
class Tally:
    """Some rows by class, and their sum."""

    counts: list[Cell]
    size: Cell

    @classmethod
    def of(cls, counts: Array, formula: Callable[[int], Formula | None]) -> "Tally":
        cells = [weight(count, formula(place)) for place, count in enumerate(counts)]
        return cls(cells, weight(counts.sum(), Formula("SUM({})", Span(cells))))

    @property
    def cells(self) -> list[Cell]:
        return [*self.counts, self.size]


class WorkedSplit:
    """The arithmetic of one test. `count(branch, class)` gives a count's formula; the branch None is all of them."""

    def __init__(
        self,
        split: Division,
        rules: SplitRules,
        classes: Array,
        count: Callable[[int | None, int], Formula | None] = lambda branch, label: None,
        missing: Formula | None = None,
    ) -> None:
        def tally(counts: Array, branch: int | None) -> Tally:
            return Tally.of(counts[classes], lambda place: count(branch, int(classes[place])))

        self.split, self.rules, partition = split, rules, split.partition
        shown, self.others = np.split(np.flatnonzero(partition.sizes), [MOST_BRANCHES])
        self.branches = {b: tally(partition.counts[:, b], b) for b in shown.tolist()}
        self.known, self.missing = tally(partition.counts.sum(axis=1), None), weight(partition.missing, missing)
        self.rows = self.known.size
        if partition.missing:
            self.rows = weight(self.known.size.number + partition.missing, Formula("{}+{}", self.rows, self.missing))
        self.equations: list[Equation] = []
        self.figures: list[Cell] = []
        """Those of `figure_names` that there are."""
        if self.branches:
            self._work_out()

    def remarks(self) -> list[str]:
        if not self.branches:
            return ["The value is missing in every row here, so the split gains nothing."]
        known, rows = show_weight(self.known.size.number), show_weight(self.rows.number)
        return [f"The value is known for {known} of {rows} rows; only those count."] if self.missing.number else []

    def table(self, class_names: Sequence[str]) -> Table:
        column, conditions, empty = self.split.column, self.split.branches, [""] * len(class_names)
        rows: list[list[Cell | str]] = [
            [Cell.of(show_branch(column, conditions[b])), *tally.cells] for b, tally in self.branches.items()
        ]
        rows.append(["All known" if self.missing.number else "All", *self.known.cells])
        if self.missing.number:
            rows += [["Missing", *empty, self.missing], ["All", *empty, self.rows]]
        return Table([column.name, *class_names, "Rows"], rows)

    def _add(self, label: str, left: Term, result: float, places: int = PLACES) -> Cell:
        self.equations.append(equation(label, left, result, places))
        return self.equations[-1].result

    def drop(self, after: Cell) -> Term:
        """The gain of any test that has the same rows in its branches, and the impurity `after` it."""
        difference = terms.minus(term(self.before), term(after))
        if not self.missing.number:
            return difference
        return terms.times(share(self.known.size, self.rows), terms.bracketed(difference))

    def _work_out(self) -> None:
        split, impurity, known = self.split, self.rules.impurity, self.known
        partition, scored, name, formula = split.partition, split.scored, impurity.name, _FORMULAS[impurity]
        self.before = self._add(
            f"{name} before the split", formula(known.counts, known.size), partition.before(impurity.of)
        )
        within, weighted = impurity.of(partition.counts), []
        for b, tally in self.branches.items():
            label = f"{name} where {show_condition(split.column, split.branches[b])}"
            mixed = self._add(label, formula(tally.counts, tally.size), within[b])
            weighted.append(terms.times(share(tally.size, known.size), term(mixed)))
        if len(self.others):
            weighted.append(term(figure(partition.sizes[self.others] @ within[self.others] / known.size.number)))
        after = self._add(
            f"{name} after the split{self._about_last_term()}", terms.total(weighted), partition.after(impurity.of)
        )
        gain = self._add(figure_names(self.rules)[0], self.drop(after), partition.decrease(impurity.of))
        if scored.penalty:
            n, rows = scored.n_positions, term(self.rows)
            penalty = Term(f"log2({n})/{rows.text}", math.log2(n) / rows.value, Formula("LOG({},2)/{}", n, self.rows))
            label = f"Gain after the penalty for a choice of {n:,} thresholds"
            gain = self._add(label, terms.minus(term(gain), penalty), scored.gain)
        self.figures = [gain]
        if self.rules.has_ratio and scored.split_information > 0:
            self._work_out_ratio(gain)

    def _work_out_ratio(self, gain: Cell) -> None:
        scored, sizes = self.split.scored, [tally.size for tally in self.branches.values()]
        parts = [terms.entropy([*sizes, self.missing] if self.missing.number else sizes, self.rows)]
        if len(self.others):
            parts.append(term(figure(-n_log_n(self.split.partition.sizes[self.others] / self.rows.number).sum())))
        # A small divisor keeps three digits.
        places = max(PLACES, 2 - math.floor(math.log10(scored.split_information)))
        label = f"Split information{self._about_last_term()}"
        divisor = self._add(label, terms.total(parts), scored.split_information, places)
        ratio = self._add("Gain ratio", terms.over(term(gain, places), term(divisor)), scored.gain_ratio)
        self.figures += [divisor, ratio]

    def _about_last_term(self) -> str:
        return f" (the last term covers the branches after the first {MOST_BRANCHES})" if len(self.others) else ""


class WorkedNode:
    """The candidates of one node. `weights` are its column in the `sheets`."""

    def __init__(self, inspector: Inspector, node: int, sheets: RowSheets | None = None) -> None:
        self.inspector, self.rules, self.examples = inspector, inspector.rules, inspector.examples
        self.sheets = sheets or RowSheets(self.examples, inspector.model.classes_.tolist())
        self.report, self.flow = inspector.report(node), inspector.rows_at(node)
        self.classes = np.unique(self.examples.labels[self.flow.rows])
        self.class_names = [self.sheets.classes[label].text for label in self.classes]
        self.weights: list[Cell] = []

    def split(self, candidate: Candidate) -> WorkedSplit:
        sheets, test = self.sheets, candidate.test
        assert test is not None

        def count(branch: int | None, label: int) -> Formula:
            if branch is not None:
                return sheets.count(self.weights, sheets.takes(test, branch), label)
            return sheets.count(self.weights, sheets.known(test.column) if test.blank is None else Formula("1"), label)

        division = self.inspector.division(test, self.flow, candidate)
        missing = sheets.count(self.weights, sheets.missing(test.column))
        return WorkedSplit(division, self.rules, self.classes, count, missing)

    def steps(self, worked: WorkedSplit) -> list[Block]:
        return [worked.table(self.class_names), *worked.remarks(), *worked.equations]

    def alone(self, candidate: Candidate) -> list[Block]:
        """All that there is to say of one candidate."""
        worked = self.split(candidate) if candidate.possible else None
        return [*(self.steps(worked) if worked else []), *self.thresholds(candidate, worked)]

    def thresholds(self, candidate: Candidate, worked: WorkedSplit | None) -> list[Block]:
        """The table for the candidate's column, if that is split by thresholds."""
        if not candidate.column.has_thresholds:
            return []
        j = [column.name for column in self.examples.columns].index(candidate.column.name)
        found = every_threshold(self.examples, self.rules, self.flow, j, self.classes)
        if found is None:
            return ["The column has too many values, with so many classes, for a table of its thresholds."]
        if not len(found):
            return []
        verdicts = self._verdicts(found, j)
        most = max(min(MOST_THRESHOLDS, _MOST_THRESHOLD_COUNTS // len(self.classes) // 2), len(verdicts))
        merit = np.where(found.allowed, found.gain, found.gain - 1e3)
        merit[list(verdicts)] = np.inf
        shown = np.sort(np.argsort(-merit, kind="stable")[:most])
        at = self.rules.place_thresholds(self.examples.distinct[j], found.below[shown], found.above[shown])
        best, rows = found.gain[found.allowed].max(initial=-1), []
        for i, threshold in zip(shown.tolist(), at.tolist(), strict=True):
            tie = "as good" if found.gain[i] >= best - self.rules.tolerance else ""
            verdict = verdicts.get(i, tie if found.allowed[i] else "not allowed")
            test = NodeTest(j, 2, float(threshold), blank=None if found.blank[i] < 0 else int(found.blank[i]))
            rows.append(self._threshold_row(found, i, test, worked, verdict))
        name, header = self.rules.impurity.name, ["Threshold", *(["Blanks go"] if found.blank[0] >= 0 else [])]
        # The outcome comes first, since a narrow panel shows only the first columns.
        header += [f"{name} after", figure_names(self.rules)[0], "Verdict"]
        for sign in ("<=", ">"):
            header += [*(f"{sign} {label}" for label in [*self.class_names, "rows"]), f"{name} {sign}"]
        strong = [place for place, i in enumerate(shown.tolist()) if i in verdicts]
        return [self._about_thresholds(candidate, found, len(shown)), Table(header, rows, strong)]

    def _verdicts(self, found: Thresholds, j: int) -> dict[int, str]:
        """For the thresholds that the node's own candidates have."""
        verdicts, best = {}, found.gain[found.allowed].max(initial=-1)
        for candidate in self.report.candidates:
            if (test := candidate.test) is None or test.column != j or test.threshold is None:
                continue
            rank = self.examples.distinct[j].searchsorted(test.threshold, side="right") - 1
            same = (found.below <= rank) & (rank < found.above) & ((found.blank < 0) | (found.blank == test.blank))
            for i in np.flatnonzero(same).tolist():
                is_best = found.allowed[i] and found.gain[i] >= best - self.rules.tolerance
                verdicts[i] = "best" if is_best else candidate.verdict
        return verdicts

    def _threshold_row(
        self, found: Thresholds, i: int, test: NodeTest, worked: WorkedSplit | None, verdict: str
    ) -> list[Cell | str]:
        column, sheets, impurity = self.examples.columns[test.column], self.sheets, self.rules.impurity
        assert test.threshold is not None
        if test.threshold == ANY_VALUE or column.kind == "category":
            at = Cell.of(show_branch(column, branch_condition(column, test, 0)).removesuffix(" (or missing)"))
        else:
            at = terms.datum(column, test.threshold)
        row: list[Cell | str] = [at] if test.blank is None else [at, ("<=", ">")[test.blank]]

        def side(branch: int, counts: Array) -> tuple[Tally, Cell]:
            taking = sheets.takes(test, branch, at=at)
            tally = Tally.of(counts, lambda place: sheets.count(self.weights, taking, int(self.classes[place])))
            return tally, figure(float(impurity.of(counts)), _FORMULAS[impurity](tally.counts, tally.size).formula)

        (left, on_left), (right, on_right) = side(0, found.left[:, i]), side(1, found.right[:, i])
        after = figure(found.after[i], Formula("({0}*{1}+{2}*{3})/({0}+{2})", left.size, on_left, right.size, on_right))
        gain = figure(found.gain[i], worked.drop(after).formula if worked and worked.branches else None)
        return [*row, after, gain, verdict, *left.cells, on_left, *right.cells, on_right]

    def _about_thresholds(self, candidate: Candidate, found: Thresholds, n_shown: int) -> str:
        name = candidate.column.name
        sentences = [
            f"Every threshold of {name}."
            if n_shown == len(found)
            else f"The best {n_shown:,} of the {len(found):,} thresholds of {name}; the others are left out."
        ]
        if candidate.column.kind != "category":
            sentences.append(
                "Each lies midway between two neighbouring values."
                if self.rules.is_binary
                else "Each is the largest training value that does not pass the midpoint of two neighbouring values."
            )
        if not found.allowed.all():
            sentences.append(f"One is allowed if it leaves at least {show_weight(found.least)} rows on each side.")
        if self.rules.by_ratio:
            sentences.append("The gain, before any penalty, chooses among them.")
        return " ".join(sentences)

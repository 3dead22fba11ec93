"""A whole tree's answer key: every node, with every candidate worked out."""

from typing import Any

import numpy as np

from engine.arrays import Array
from engine.interruption import checkpoint
from engine.tree.inspection import Candidate, Division, Inspector
from engine.tree.paths import rule_of
from engine.tree.split_rules import SplitRules
from engine.tree.worked_rows import Arrival, RowSheets
from engine.tree.worked_splits import WorkedNode, WorkedSplit, figure_names
from engine.wording import show_rule, show_weight
from engine.working.document import ROUNDING_NOTE, Block, Cell, Formula, Heading, Table, Working, check_fits_workbook
from engine.working.markdown import to_markdown
from engine.working.terms import figure, share

MOST_NODES = 500
MOST_FIGURES = 30_000
"""After this many, only the test that each node uses is worked out."""
_MOST_ROW_WEIGHTS = 60_000
"""Rows × nodes in a workbook."""
_ABOUT_SHEETS = (
    "Counts and results are formulas. They refer to the sheet Data, and to Rows, which says how much of each row is at"
    " each node. The tests, verdicts and sentences are fixed: a change of the data does not regrow the tree."
)


def worked_split(split: Division, rules: SplitRules) -> list[str]:
    """Lines of plain text, with this node's numbers in the formulas. Those with arithmetic are indented."""
    worked = WorkedSplit(split, rules, np.flatnonzero(split.partition.counts.sum(axis=1)))
    return [*worked.remarks(), *(line for step in worked.equations for line in (step.label, f"  {step.line}"))]


def _values_of(candidate: Candidate, rules: SplitRules) -> tuple[float, ...]:
    return (candidate.gain, candidate.split_information, candidate.gain_ratio)[: len(figure_names(rules))]


def figures_of(candidate: Candidate, rules: SplitRules) -> list[str]:
    """A candidate's cells under `figure_names`."""
    return [figure(value).text if candidate.possible else "" for value in _values_of(candidate, rules)]


def worked_solution(inspector: Inspector) -> str:
    """Every node of the tree, in reading order, as Markdown."""
    return to_markdown(tree_working(inspector, most_nodes=inspector.model.n_nodes_))


def tree_working(
    inspector: Inspector, X: Any = None, sample_weight: Any = None, most_nodes: int = MOST_NODES
) -> Working:
    """The first nodes in reading order. With the rows that the tree was fitted on, it has a workbook's sheets."""
    model, examples, values = inspector.model, inspector.examples, None
    if X is not None:
        check_fits_workbook(*examples.values.shape[::-1])
        values = _rows_grown_on(inspector, X, sample_weight)
        most_nodes = min(most_nodes, _MOST_ROW_WEIGHTS // len(examples.labels))
    writer = _Writer(inspector, RowSheets(examples, model.classes_.tolist(), values))
    blocks: list[Block] = [f"{type(model).__name__} on {show_weight(model.tree_.weight[0])} training rows."]
    if model.threshold is not None:
        blocks.append(f"A leaf gives {model.classes_[1]} if its share is above {model.threshold:.1%}.")
    blocks.append(ROUNDING_NOTE)
    if X is not None:
        blocks.append(_ABOUT_SHEETS)
        if any(column.kind == "date" for column in examples.columns):
            blocks.append("Formulas count dates in seconds since 1970.")
    nodes = [writer.node(step, int(node)) for step, node in enumerate(model.fitted().reading_order[:most_nodes], 1)]
    if model.n_nodes_ > most_nodes:
        blocks.append(f"This has the first {most_nodes:,} of the tree's {model.n_nodes_:,} nodes.")
    if writer.first_short:
        blocks.append(
            f"To keep this short, from node {writer.first_short:,} on the arithmetic of the candidates that lost is"
            " left out, and so are the tables of thresholds."
        )
    return Working("Worked solution", blocks + [block for node in nodes for block in node], writer.sheets.sheets())


def _rows_grown_on(inspector: Inspector, X: Any, sample_weight: Any) -> Array:
    """The values of `X`, of which growing has left out the rows that weigh nothing."""
    values, n_rows = inspector.model.encode(X), len(inspector.examples.labels)
    if sample_weight is not None:
        values = values[:, np.flatnonzero(sample_weight)]
    if values.shape[1] != n_rows:
        raise ValueError(f"The tree grew on {n_rows:,} rows, not on these {values.shape[1]:,}.")
    return values


class _Writer:
    """Takes the nodes parents first."""

    def __init__(self, inspector: Inspector, sheets: RowSheets) -> None:
        self.inspector, self.model, self.rules, self.sheets = inspector, inspector.model, inspector.rules, sheets
        self.verdicts, self.n_figures, self.first_short = self.model.node_classes(), 0, 0
        self.parents: dict[int, tuple[WorkedNode, WorkedSplit, int]] = {}

    def node(self, step: int, node: int) -> list[Block]:
        checkpoint()
        model, tree, worked = self.model, self.model.tree_, WorkedNode(self.inspector, node, self.sheets)
        counts = zip(model.classes_, tree.counts[node], strict=True)
        tally = ", ".join(f"{show_weight(count)} {label}" for label, count in counts if count > 0)
        blocks: list[Block] = [
            Heading(2, f"{step}.", show_rule(model.columns_, rule_of(model.path_to(node)))),
            f"Rows: {tally or 'none'}.",
        ]
        if tree.is_leaf[node]:
            blocks.append(f"Leaf: {model.classes_[self.verdicts[node]]}.")
        blocks += worked.report.story
        is_mixed = len(worked.classes) > 1 and any(c.possible for c in worked.report.candidates)
        if worked.report.split or (is_mixed and self.n_figures < MOST_FIGURES):
            worked.weights = self.sheets.add_node(f"Node {step}", worked.flow, self._arrival(node))
            blocks += self._candidates(step, node, worked)
        return blocks

    def _arrival(self, node: int) -> Arrival | None:
        if node not in self.parents:
            return None
        parent, split, branch = self.parents[node]
        test = split.split.scored.test
        assert test is not None
        taken = self.inspector.examples.partition(test, parent.flow)[0]
        part, formula = 0.0, None
        if split.missing.number and branch in split.branches:
            size, known = split.branches[branch].size, split.known.size
            part, formula = size.number / known.number, share(size, known).formula
        weights = parent.flow.explicit_weights() * np.where(taken < 0, part, taken == branch)
        arriving = np.bincount(parent.flow.rows, weights, len(parent.weights))
        return parent.weights, test, branch, formula, arriving

    def _candidates(self, step: int, node: int, worked: WorkedNode) -> list[Block]:
        rows: list[list[Cell | str]] = []
        blocks: list[Block] = []
        tabled = set()
        for place, candidate in enumerate(worked.report.candidates):
            checkpoint()
            is_used, has_room = place == 0 and worked.report.split is not None, self.n_figures < MOST_FIGURES
            self.first_short = self.first_short or (0 if has_room else step)
            split = worked.split(candidate) if candidate.possible and (is_used or has_room) else None
            steps = worked.steps(split) if split else []
            if has_room and candidate.column.name not in tabled:
                tabled.add(candidate.column.name)
                steps += worked.thresholds(candidate, split)
            if steps:
                blocks += [Heading(3, "Candidate", candidate.name), *steps]
                self.n_figures += sum(len(b.rows) * len(b.header) if isinstance(b, Table) else 1 for b in steps)
            if split and is_used and self.sheets.is_live and not self.model.tree_.is_leaf[node]:
                children = self.model.tree_.children(node)
                self.parents |= {int(child): (worked, split, branch) for branch, child in enumerate(children)}
            figures = [figure(value) for value in _values_of(candidate, self.rules)]
            for cell, result in zip(figures, split.figures if split else [], strict=False):
                cell.formula = Formula("{}", result)
            cells = figures if candidate.possible else [""] * len(figures)
            rows.append([Cell.of(candidate.name), *cells, candidate.verdict])
        strong = [0] if worked.report.split else []
        return [Table(["Test", *figure_names(self.rules), "Verdict"], rows, strong), *blocks]

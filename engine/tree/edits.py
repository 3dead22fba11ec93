"""Apply a person's edits to the automatic tree.

An edit replaces one node of the pruned tree and regrows only what lies below it, so the rest of the
tree stays as the person saw it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array
from engine.tree.examples import Examples
from engine.tree.node_tests import EACH_VALUE, NodeTest
from engine.tree.paths import Edit, Path, child_where, follow
from engine.tree.pruning import Pruner, Pruning
from engine.tree.routing import Flow
from engine.tree.split_rules import SplitRules
from engine.tree.structure import Tree

Regrow = Callable[[Examples, Flow, NodeTest, int, int], Tree]


@dataclass(frozen=True)
class Stage:
    """One run of growing and pruning: the automatic tree, or what an edit put at `path`.

    `rows` are the training rows that it started with; None stands for all of them.
    """

    pruning: Pruning
    path: Path = ()
    rows: Flow | None = None


@dataclass(frozen=True)
class History:
    """Where a tree's nodes came from: node n is node `slot[n]` of `stages[stage[n]]`."""

    tree: Tree
    stages: tuple[Stage, ...]
    stage: Array
    slot: Array

    @classmethod
    def of(cls, stage: Stage) -> "History":
        tree, slot = stage.pruning.tree.compacted()
        return cls(tree, (stage,), np.zeros(len(tree), np.intp), slot)

    def grafted(self, node: int, stage: Stage) -> "History":
        graft = History.of(stage)
        joined = self.tree.joined(graft.tree)
        joined.copy_tests(node, len(self.tree))
        stages, slots = np.r_[self.stage, graft.stage + len(self.stages)], np.r_[self.slot, graft.slot]
        stages[node], slots[node] = len(self.stages), 0
        tree, former = joined.compacted()
        return History(tree, (*self.stages, stage), stages[former], slots[former])


def steer(
    history: History, edits: Sequence[Edit], examples: Examples, rules: SplitRules, pruner: Pruner, regrow: Regrow
) -> tuple[History, list[Edit]]:
    """Apply the edits, the highest first: (the new history, the edits whose place or column no longer exists)."""
    columns = examples.columns
    index = {column.name: position for position, column in enumerate(columns)}

    def apply(history: History, node: int, edit: Edit) -> History:
        rows = examples.router(history.tree).to_node(examples.all_rows(), node)
        rows = rows.moved_to(np.zeros(len(rows), np.intp))
        if edit.column is None:
            grown = Tree.of_leaves(history.tree.counts[[node]])
        else:
            test = _completed(edit.test_on(columns[index[edit.column]], index[edit.column]), examples, rules, rows)
            grown = regrow(examples, rows, test, len(edit.path), history.tree.leaves_beside(node))
        pruning = Pruning.start(grown, within=(history.tree, node))
        pruner.cut_back(pruning, (examples, rows))
        return history.grafted(node, Stage(pruning, edit.path, rows))

    def fits(edit: Edit) -> bool:
        if edit.column is None or edit.column not in index:
            return edit.column is None
        return edit.fits(columns[index[edit.column]])

    latest = {edit.path: edit for edit in edits}
    applied: set[Path] = set()
    for edit in sorted(filter(fits, latest.values()), key=lambda edit: len(edit.path)):
        node, rest = follow(history.tree, columns, edit.path)
        if rest and (edit.path[: -len(rest)] in applied or not _was_grown(history, examples, node, rest)):
            continue
        steered = history
        while rest and steered.tree.weight[node] > 0:
            # Pruning took the way to the edit, so put it back, a test at a time.
            test = Edit.leading_to(edit.path[: -len(rest)], rest[0], columns[index[rest[0].column]])
            steered = apply(steered, node, test)
            node, rest = follow(steered.tree, columns, edit.path)
        if not rest and steered.tree.weight[node] > 0:
            history = apply(steered, node, edit)
            applied.add(edit.path)
    return history, [edit for edit in latest.values() if edit.path not in applied]


def _completed(test: NodeTest, examples: Examples, rules: SplitRules, rows: Flow) -> NodeTest:
    """What an edit leaves open, the rules decide: how categories are grouped, and where blanks go."""
    column, chooser = examples.columns[test.column], examples.chooser(rules)
    if test.form == EACH_VALUE and (rules.is_binary or column.has_thresholds):
        counts = rows.class_counts(examples.labels, 1, examples.n_classes)
        best = chooser.best_tests(chooser.weigh(examples.batches(rows, counts), counts)[0])
        if test.column in best:
            return best[test.column]
        test = Edit(group=column.categories[:1]).test_on(column, test.column)
    branches, partition = examples.partition(test, rows)
    blanks = rows.where(branches < 0).class_counts(examples.labels, 1, examples.n_classes)[0]
    return rules.with_blank_side(test, partition.counts, blanks)


def _was_grown(history: History, examples: Examples, node: int, path: Path) -> bool:
    """Whether `path` led on from `node` before pruning, perhaps past tests that raising would skip."""
    grown = history.stages[history.stage[node]].pruning.grown
    stack = [(int(history.slot[node]), 0)]
    while stack:
        node, taken = stack.pop()
        if taken == len(path):
            return True
        child = child_where(grown, examples.columns, node, path[taken])
        if child is not None:
            stack.append((child, taken + 1))
        elif not grown.is_leaf[node]:
            stack.append((max(reversed(grown.children(node)), key=grown.weight.__getitem__), taken))
    return False

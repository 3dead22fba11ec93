"""Why a node is what it is, from the same counts and scores that the grower used."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Array, ratio
from engine.encoding import Column
from engine.impurity import Partition
from engine.tree.cost_complexity import over_budget
from engine.tree.examples import Examples
from engine.tree.models import TreeModel
from engine.tree.node_tests import NodeTest
from engine.tree.paths import Path, branch_condition, path_to, rule_of
from engine.tree.routing import Flow
from engine.tree.scoring import EPSILON, Candidates
from engine.tree.split_rules import Contest
from engine.tree.structure import Tree
from engine.wording import show_rule, show_test, show_weight

_REMEMBERED_LEVELS = 12
_OVERRULED = "best, but overruled by hand"
_TOO_LATE = "best, but growth had stopped"
_FOR_BELOW = "chosen for what it makes possible below"
_FOR_ACCURACY = "chosen for the tree's accuracy"
_SHORT_SIGHTED = "best on its own"


@dataclass(frozen=True)
class Candidate:
    """A column's best test at a node, or one set by hand. `gain` is net of `penalty`; `verdict` says how it fared."""

    column: Column
    test: NodeTest | None
    """None if the column has no test that leaves enough rows in two branches."""
    gain: float
    penalty: float
    n_positions: int
    split_information: float
    gain_ratio: float
    verdict: str

    @property
    def possible(self) -> bool:
        return self.test is not None

    @property
    def threshold(self) -> float | None:
        return self.test.threshold if self.test else None

    @property
    def name(self) -> str:
        return show_test(self.column, self.test)


@dataclass(frozen=True)
class Division:
    """A test with the rows that it was chosen on."""

    column: Column
    branches: Path
    partition: Partition
    scored: Candidate


@dataclass(frozen=True)
class NodeReport:
    """`split` is the node's test or, at a leaf, the test that pruning removed; it leads the `candidates`.

    `story` is plain sentences.
    """

    candidates: list[Candidate]
    split: Division | None
    story: list[str]


class Inspector:
    """Explains the nodes of a model that was fitted on `examples`."""

    def __init__(self, model: TreeModel, examples: Examples) -> None:
        if model.history_ is None:
            raise ValueError("A loaded model does not hold the rows that its splits were chosen on.")
        self.model, self.history, self.examples = model, model.history_, examples
        self.chooser = examples.chooser(model.rules())
        self.rules = self.chooser.rules
        self._on_last_way: dict[tuple[int, int], Flow] = {}

    def _rows_when_grown(self, stage: int, node: int) -> Flow:
        grown, flow = self.history.stages[stage].pruning.grown, self.history.stages[stage].rows
        flow = self.examples.all_rows() if flow is None else flow
        router, line = self.examples.router(grown), grown.ancestry(node)
        known, way = self._on_last_way, {}
        for depth, child in enumerate(line[1:]):
            flow = known[stage, child] if (stage, child) in known else router.step_to(flow, child)
            if depth < _REMEMBERED_LEVELS:
                way[stage, child] = flow
        self._on_last_way = way
        return flow.moved_to(np.zeros(len(flow), np.intp))

    def rows_at(self, node: int) -> Flow:
        """The rows that the node's candidates were scored on."""
        stage, slot = int(self.history.stage[node]), int(self.history.slot[node])
        return self._rows_when_grown(stage, int(self.history.stages[stage].pruning.origin[slot]))

    def report(self, node: int) -> NodeReport:
        stage, slot = int(self.history.stage[node]), int(self.history.slot[node])
        pruning = self.history.stages[stage].pruning
        grown, origin = pruning.grown, int(pruning.origin[slot])
        flow, counts = self._rows_when_grown(stage, origin), grown.counts[[origin]]
        by_hand = stage > 0 and slot == 0
        candidates: list[Candidate] = []
        if len(flow):
            scores, contest = self.chooser.weigh(self.examples.batches(flow, counts), counts)
            unused = _OVERRULED if by_hand else _TOO_LATE if grown.is_leaf[origin] else ""
            candidates = self._candidates(scores, contest, flow, unused)
        split = None
        if not grown.is_leaf[origin]:
            test = grown.test_at(origin)
            split = self.division(test, flow, candidates[test.column])
            searched = self.rules.looks_ahead and not by_hand
            is_columns_best = not (by_hand or searched) or self._divide_alike(test, split.scored.test, flow)
            if is_columns_best:
                del candidates[test.column]
            if searched and not (is_columns_best and split.scored.verdict == "chosen"):
                ends_here = grown.is_leaf[grown.children(origin)].all()
                split, greedy = self._rescored(split, test, _FOR_ACCURACY if ends_here else _FOR_BELOW), _SHORT_SIGHTED
                if not any(c.verdict == "chosen" and c.gain > split.scored.gain + EPSILON for c in candidates):
                    split, greedy = self._rescored(split, test, "chosen"), "a tie, which the search decided"
                candidates = [replace(c, verdict=greedy) if c.verdict == "chosen" else c for c in candidates]
            if by_hand:
                is_best = is_columns_best and split.scored.verdict == _OVERRULED
                verdict = "set by hand" if node in self.model.edited_nodes() else "kept for an edit below"
                split = self._rescored(split, test, f"{verdict}, and also the best" if is_best else verdict)
        story = self._raising(node, stage, slot) + self._outcome(node, stage, slot, split, candidates)
        if self.examples.class_weights is not None and candidates:
            story.append(_weighted(self.model, self.examples.class_weights))
        rivals = sorted(
            candidates, key=lambda c: (c.verdict not in (_OVERRULED, _SHORT_SIGHTED), not c.possible, -self._merit(c))
        )
        return NodeReport([split.scored, *rivals] if split else rivals, split, story)

    def _divide_alike(self, test: NodeTest, other: NodeTest | None, flow: Flow) -> bool:
        """Whether two tests on a column are one to these rows. A column without a best test has no second one."""
        divide = self.examples.partition
        return other is None or np.array_equal(divide(test, flow)[0], divide(other, flow)[0])

    def _rescored(self, split: Division, test: NodeTest, verdict: str) -> Division:
        """Score a test that the grower did not choose. It pays its column's penalty, to compare with its rivals."""
        partition = split.partition
        gain = partition.decrease(self.rules.impurity.of) - split.scored.penalty
        scored = replace(
            split.scored,
            test=test,
            gain=gain,
            split_information=partition.split_information,
            gain_ratio=float(ratio(gain, partition.split_information)),
            verdict=verdict,
        )
        return replace(split, scored=scored)

    def _merit(self, candidate: Candidate) -> float:
        return candidate.gain_ratio if self.rules.by_ratio else candidate.gain

    def division(self, test: NodeTest, flow: Flow, scored: Candidate) -> Division:
        column = self.examples.columns[test.column]
        branches = tuple(branch_condition(column, test, branch) for branch in range(test.n_branches))
        return Division(column, branches, self.examples.partition(test, flow)[1], scored)

    def _candidates(self, scores: Candidates, contest: Contest, flow: Flow, unused: str) -> list[Candidate]:
        winner, ratios, best = int(contest.winner[0]), scores.gain_ratio, self.chooser.best_tests(scores)

        def verdict(j: int) -> str:
            if j not in best:
                return self._why_impossible(j, flow)
            if j == winner:
                return unused or "chosen"
            if not contest.qualified[0, j]:
                return self.rules.why_unqualified(scores, self.chooser.shape, j)
            tied = contest.merit[0, winner] - contest.merit[0, j] <= self.rules.tolerance
            return "a tie, which the earlier column wins" if tied else f"lower {self.rules.merit_name}"

        return [
            Candidate(
                column,
                best.get(j),
                float(scores.gain[0, j]),
                float(scores.penalty[0, j]),
                int(scores.n_positions[0, j]),
                float(scores.split_information[0, j]),
                float(ratios[0, j]),
                verdict(j),
            )
            for j, column in enumerate(self.examples.columns)
        ]

    def _why_impossible(self, j: int, flow: Flow) -> str:
        values = self.examples.values[j, flow.rows]
        known = ~np.isnan(values)
        if not known.any() or values[known].min() == values[known].max():
            return "only one value here" if known.any() else "always missing here"
        if not (self.chooser.shape.numeric[j] or self.rules.is_binary):
            return f"too few rows: two branches need {self.rules.min_leaf:g} each"
        side = self.rules.least_side(flow.explicit_weights()[known].sum(), self.examples.n_classes)
        return f"too few rows: each side needs {show_weight(float(side))}"

    def _raising(self, node: int, stage: int, slot: int) -> list[str]:
        pruning, columns = self.history.stages[stage].pruning, self.examples.columns
        grown, origin = pruning.grown, int(pruning.origin[slot])
        story = []
        if origin != slot:
            _, as_subtree, as_branch = pruning.raising[slot]
            came_by = rule_of(path_to(grown, columns, origin)[grown.depth[slot] :])
            story.append(
                f"This node was raised. It grew further down, where {show_rule(columns, came_by)}. Pruning put it in"
                f" place of the test {_test_at(grown, self.examples, slot)}, expecting {as_branch:.2f} errors"
                f" against {as_subtree:.2f}."
            )
        if abs(grown.weight[origin] - self.history.tree.weight[node]) > EPSILON:
            story.append(
                f"Raising brought it more rows: it had {show_weight(grown.weight[origin])} when it grew, and has"
                f" {show_weight(self.history.tree.weight[node])} now. Its candidates are scored on the former."
            )
        return story

    def _outcome(
        self, node: int, stage: int, slot: int, split: Division | None, candidates: list[Candidate]
    ) -> list[str]:
        pruning = self.history.stages[stage].pruning
        grown, origin = pruning.grown, int(pruning.origin[slot])
        if stage > 0 and slot == 0:
            if node not in self.model.edited_nodes():
                return ["Pruning would remove this split. It is kept because an edit lies below it."]
            return [
                "This split was set by hand, and the tree regrown below it."
                if split
                else "This was made a leaf by hand."
            ]
        if split is None:
            depth = len(self.history.stages[stage].path) + grown.depth[origin]
            return [self._why_stopped(grown.counts[origin], depth, candidates)]
        if split.scored.verdict == _FOR_BELOW:
            return [
                "Another test separates these rows better on its own. The search chose this one for what it makes"
                f" possible below: it gave the better tree of up to {self.model.get_params()['max_leaves']} leaves."
            ]
        if split.scored.verdict == _FOR_ACCURACY:
            return ["Another test leaves purer branches. The search goes by the tree's accuracy, and chose this one."]
        test = _test_at(grown, self.examples, origin)
        removed = f"the split on {test}, with the {grown.leaves_below[origin]:,} leaves grown below it"
        return self.model.why_pruned(pruning, slot, removed)

    def _why_stopped(self, counts: Array, depth: Array, candidates: list[Candidate]) -> str:
        rules = self.rules
        if counts.sum() == 0:
            return "No training row took this branch while the tree grew. Without rows, it gives its parent's class."
        if rules.is_pure(counts):
            return "Growth stopped because all the rows had one class."
        if rules.is_too_small(counts):
            return (
                f"Growth stopped because {show_weight(counts.sum())} rows are too few for two branches"
                f" of {rules.min_leaf:g}."
            )
        if rules.is_too_deep(depth):
            return f"Growth stopped at the depth limit of {rules.max_depth}."
        if any(candidate.verdict == _TOO_LATE for candidate in candidates):
            most = self.model.get_params()["max_leaves"]
            if self.model.n_leaves_ < most:
                return "The search left this a leaf: no split of it gains more than chance would."
            return over_budget(most)
        return f"Growth stopped because {rules.why_none_qualified()}."


def _weighted(model: TreeModel, weights: Array) -> str:
    each = ", ".join(f"{label} as {weight:.3g}" for label, weight in zip(model.classes_, weights, strict=True))
    return f"Splits are chosen and worked out on weighted rows, each counting by its class: {each}."


def _test_at(tree: Tree, examples: Examples, node: int) -> str:
    return show_test(examples.columns[tree.column[node]], tree.test_at(node))

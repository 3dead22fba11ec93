"""Cut a grown tree back, and record why."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from engine.arrays import Array
from engine.decision import decide
from engine.tree.examples import Examples
from engine.tree.routing import Flow
from engine.tree.structure import Tree

TrainingRows = tuple[Examples, Flow]


class Fate(IntEnum):
    AS_GROWN = 0
    COLLAPSED = 1
    PRUNED = 2
    MERGED = 3
    OVER_BUDGET = 4
    BY_VALIDATION = 5


@dataclass(frozen=True)
class Checks:
    """How validation rows judged the `nodes` of `tree`, in order. `former` has each node's index in the grown tree.

    For each judged node: the rows that `arrived`, and their errors `as_leaf` and `with_split`.
    """

    tree: Tree
    former: Array
    nodes: Array
    arrived: Array
    as_leaf: Array
    with_split: Array
    is_kept: Array
    is_before_growth: bool
    n_rows: float
    errors_at_start: float


@dataclass(frozen=True)
class Pruning:
    """A tree being cut back. Nodes keep the indices that they have in `grown`.

    `origin` is the grown node whose test a node carries; it is another node's after raising.
    `estimates` (nodes, 3) has the errors expected of each node as a leaf, as it stood, and as its heaviest
    branch, when it was last judged; `raising` has the same for the moment at which a branch replaced it.
    `within` is (a tree, the node that this one is to replace), if the root's test was set by hand and so stays.
    """

    grown: Tree
    tree: Tree
    within: tuple[Tree, int] | None
    origin: Array
    fate: Array
    estimates: Array
    raising: Array
    checks: list[Checks] = field(default_factory=list)

    @classmethod
    def start(cls, grown: Tree, within: tuple[Tree, int] | None = None) -> "Pruning":
        n, (estimates, raising) = len(grown), np.full((2, len(grown), 3), np.nan)
        return cls(grown, grown.copy(), within, np.arange(n), np.zeros(n, np.int8), estimates, raising)

    @property
    def keep_root(self) -> bool:
        return self.within is not None

    @property
    def leaves_elsewhere(self) -> int:
        return 0 if self.within is None else self.within[0].leaves_beside(self.within[1])

    @property
    def total_weight(self) -> float:
        return float((self.grown if self.within is None else self.within[0]).counts[0].sum())

    def cut(self, nodes: Array, fate: Fate) -> None:
        nodes = nodes[nodes > 0] if self.keep_root else nodes
        self.tree.make_leaves(nodes)
        self.fate[nodes] = fate


@dataclass(frozen=True)
class Pruner:
    """An algorithm's way to cut back. This one leaves the tree as it grew."""

    @property
    def needs_rows(self) -> bool:
        """Whether class counts are not enough."""
        return False

    def cut_back(self, pruning: Pruning, rows: TrainingRows | None) -> None:
        pass

    def explain(self, pruning: Pruning, node: int, removed: str) -> list[str]:
        """What became of a node that grew a split, in sentences. `removed` names that split."""
        return []


@dataclass(frozen=True)
class MergeAgreeing(Pruner):
    """A subtree whose leaves all give the same class becomes a leaf."""

    def cut_back(self, pruning: Pruning, rows: TrainingRows | None) -> None:
        grown = pruning.grown
        verdict, dissent = decide(grown.probabilities), np.zeros(len(grown), np.intp)
        for level in grown.levels[:0:-1]:
            np.add.at(dissent, grown.parent[level], dissent[level] + (verdict[level] != verdict[grown.parent[level]]))
        pruning.cut(np.flatnonzero(~grown.is_leaf & (dissent == 0)), Fate.MERGED)

    def explain(self, pruning: Pruning, node: int, removed: str) -> list[str]:
        merged = pruning.fate[node] == Fate.MERGED
        return [f"Merging removed {removed}: they all had the same commonest class."] if merged else []

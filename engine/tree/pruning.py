"""Cut a grown tree back, and record why."""

from dataclasses import dataclass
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


@dataclass(frozen=True)
class Pruning:
    """A tree being cut back. Nodes keep the indices that they have in `grown`.

    `origin` is the grown node whose test a node carries; it is another node's after raising.
    `estimates` (nodes, 3) has the errors expected of each node as a leaf, as it stood, and as its heaviest
    branch, when it was last judged; `raising` has the same for the moment at which a branch replaced it.
    With `keep_root`, the root's test was set by hand and stays. The tree is then part of a larger one, which has
    `leaves_elsewhere` and a `total_weight`.
    """

    grown: Tree
    tree: Tree
    keep_root: bool
    leaves_elsewhere: int
    total_weight: float
    origin: Array
    fate: Array
    estimates: Array
    raising: Array

    @classmethod
    def start(cls, grown: Tree, within: tuple[Tree, int] | None = None) -> "Pruning":
        """`within` is (a tree, the node that this one is to replace)."""
        n, (whole, node) = len(grown), within or (grown, 0)
        elsewhere = whole.leaves_beside(node)
        return cls(
            grown,
            grown.copy(),
            within is not None,
            elsewhere,
            float(whole.counts[0].sum()),
            np.arange(n),
            np.zeros(n, np.int8),
            *np.full((2, n, 3), np.nan),
        )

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

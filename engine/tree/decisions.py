"""Every decision that validation rows made about a tree, in the order in which it was made."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from engine.decision import decide
from engine.tree.edits import Stage
from engine.tree.models import TreeModel
from engine.tree.paths import Path, path_to
from engine.tree.pruning import Checks
from engine.wording import show_test


@dataclass(frozen=True)
class Decision:
    """About the split `test` at `path`, where `label` is the training rows' commonest class.

    `accuracy` is the whole tree's on the validation rows, before and after it. A tree with edits has none.
    """

    path: Path
    test: str
    label: object
    n_rows: float
    errors_as_leaf: float
    errors_with_split: float
    is_kept: bool
    accuracy: tuple[float, float] | None


def decisions(model: TreeModel, most: int | None = None) -> list[Decision]:
    """The first so many. Those that an edit has overruled are left out."""
    stages = model.history_.stages if model.history_ else ()

    def standing() -> Iterator[Decision]:
        for number, stage in enumerate(stages):
            later = [other.path for other in stages[number + 1 :]]
            for checks in stage.pruning.checks:
                for decision in _decisions_of(model, stage, checks, is_whole=len(stages) == 1):
                    if not any(decision.path[: len(path)] == path for path in later):
                        yield decision

    return list(islice(standing(), most))


def _decisions_of(model: TreeModel, stage: Stage, checks: Checks, *, is_whole: bool) -> Iterator[Decision]:
    tree, columns, labels = checks.tree, model.columns_, model.classes_[decide(checks.tree.probabilities)]
    saved = checks.as_leaf - checks.with_split
    changes = np.where(checks.is_kept, -saved, 0) if checks.is_before_growth else np.where(checks.is_kept, 0, saved)
    errors = checks.errors_at_start + np.r_[0, changes.cumsum()]
    for at, node in enumerate(checks.nodes.tolist()):
        before, after = 1 - errors[at : at + 2] / checks.n_rows if is_whole else (0, 0)
        yield Decision(
            (*stage.path, *path_to(tree, columns, node)),
            show_test(columns[tree.column[node]], tree.test_at(node)),
            labels[node],
            float(checks.arrived[at]),
            float(checks.as_leaf[at]),
            float(checks.with_split[at]),
            bool(checks.is_kept[at]),
            (float(before), float(after)) if is_whole else None,
        )

"""A tree for people to read."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from engine.tree.paths import condition_at, depth_first, leaf_rules
from engine.wording import show_branch, show_condition, show_rule, show_weight

if TYPE_CHECKING:
    from engine.tree.models import TreeModel


def to_text(model: TreeModel) -> str:
    tree, columns, verdicts = model.tree_, model.columns_, model.node_classes()

    def outcome(node: int) -> str:
        weight = float(tree.weight[node])
        errors = weight - float(tree.counts[node, verdicts[node]])
        tally = f"{round(weight, 2)}/{round(errors, 2)}" if errors > 1e-6 else f"{round(weight, 2)}"
        return f": {model.classes_[verdicts[node]]} ({tally})" if tree.is_leaf[node] else ""

    lines = [
        "|   " * (tree.depth[node] - 1)
        + show_condition(columns[tree.column[tree.parent[node]]], condition_at(tree, columns, node))
        + outcome(node)
        for node in depth_first(tree)[1:]
    ]
    totals = f"\nNumber of Leaves  : \t{model.n_leaves_}\n\nSize of the tree : \t{len(tree)}\n"
    return "\n".join([*(lines or [outcome(0)]), totals])


def to_rules(model: TreeModel) -> str:
    tree, verdicts = model.tree_, model.node_classes()
    return "".join(
        f"IF {show_rule(model.columns_, rule, ' AND ')} THEN {model.classes_[verdicts[leaf]]}"
        f"  (support {show_weight(tree.weight[leaf])} rows, {tree.weight[leaf] / tree.weight[0]:.1%};"
        f" confidence {tree.probabilities[leaf, verdicts[leaf]]:.1%})\n"
        for leaf, rule in leaf_rules(tree, model.columns_).items()
        if tree.weight[leaf] > 0
    )


def to_nested_json(model: TreeModel) -> str:
    """Written piece by piece, because `json.dumps` recurses and a tree can be thousands of levels deep."""
    tree, columns, verdicts = model.tree_, model.columns_, model.classes_[model.node_classes()].tolist()

    def quote(value: object) -> str:
        return json.dumps(value, ensure_ascii=False, default=str)

    def new_line(depth: int) -> str:
        return "\n" + "  " * min(depth, 40)

    pieces, open_depth = [], 0
    for node in [*depth_first(tree), None]:
        depth = 0 if node is None else int(tree.depth[node])
        pieces += [new_line(level) + "}}" for level in reversed(range(depth, open_depth))]
        if node is None:
            break
        if node:
            parent = tree.parent[node]
            branch = show_branch(columns[tree.column[parent]], condition_at(tree, columns, node))
            pieces.append(f"{'' if node == tree.first_child[parent] else ','}{new_line(depth)}{quote(branch)}: ")
        pieces.append(
            quote(verdicts[node]) if tree.is_leaf[node] else f"{{{quote(columns[tree.column[node]].name)}: {{"
        )
        open_depth = depth + (not tree.is_leaf[node])
    return "".join(pieces) + "\n"

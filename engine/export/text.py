"""A tree or a rule set for people to read."""

import json

from engine.rules.structure import FittedRules
from engine.tree.fitted import FittedTree
from engine.tree.paths import leaf_rules, reading_order
from engine.wording import show_rule, show_weight


def to_text(fitted: FittedTree) -> str:
    tree, verdicts = fitted.tree, fitted.verdicts

    def outcome(node: int) -> str:
        weight = float(tree.weight[node])
        errors = weight - float(tree.counts[node, verdicts[node]])
        tally = f"{round(weight, 2)}/{round(errors, 2)}" if errors > 1e-6 else f"{round(weight, 2)}"
        return f": {fitted.classes[verdicts[node]]} ({tally})" if tree.is_leaf[node] else ""

    lines = [
        "|   " * (tree.depth[node] - 1) + fitted.edge_label(node, with_column=True, literally=True) + outcome(node)
        for node in reading_order(tree, None)[1:]
    ]
    totals = f"\nNumber of Leaves  : \t{tree.is_leaf.sum()}\n\nSize of the tree : \t{len(tree)}\n"
    return "\n".join([*(lines or [outcome(0)]), totals])


def to_rules(fitted: FittedTree) -> str:
    tree, verdicts = fitted.tree, fitted.verdicts
    return "".join(
        f"IF {show_rule(fitted.columns, rule, ' AND ')} THEN {fitted.classes[verdicts[leaf]]}"
        f"  {_tally(tree.weight[leaf], tree.weight[0], tree.probabilities[leaf, verdicts[leaf]])}\n"
        for leaf, rule in leaf_rules(tree, fitted.columns).items()
        if tree.weight[leaf] > 0
    )


def rules_to_text(fitted: FittedRules) -> str:
    weights, lines = fitted.counts.sum(axis=1), []
    for place, (rule, verdict) in enumerate(zip([*fitted.rules, ()], fitted.verdicts, strict=True)):
        opening = f"{place + 1}. {'ELSE IF' if place else 'IF'} {show_rule(fitted.columns, rule, ' AND ')} THEN"
        tally = _tally(weights[place], weights.sum(), fitted.probabilities[place, verdict])
        lines.append(f"{opening if rule else 'OTHERWISE'} {fitted.classes[verdict]}  {tally}\n")
    return "".join(lines)


def _tally(weight: float, total: float, confidence: float) -> str:
    return f"(support {show_weight(weight)} rows, {weight / total:.1%}; confidence {confidence:.1%})"


def to_nested_json(fitted: FittedTree) -> str:
    """Written piece by piece, because `json.dumps` recurses and a tree can be thousands of levels deep."""
    tree, columns, verdicts = fitted.tree, fitted.columns, fitted.classes[fitted.verdicts].tolist()

    def quote(value: object) -> str:
        return json.dumps(value, ensure_ascii=False, default=str)

    def new_line(depth: int) -> str:
        return "\n" + "  " * min(depth, 40)

    pieces, open_depth, opened = [], 0, False
    for node in [*fitted.reading_order, None]:
        depth = 0 if node is None else int(tree.depth[node])
        pieces += [new_line(level) + "}}" for level in reversed(range(depth, open_depth))]
        if node is None:
            break
        if node:
            branch = fitted.edge_label(node, literally=True)
            pieces.append(f"{'' if opened else ','}{new_line(depth)}{quote(branch)}: ")
        pieces.append(
            quote(verdicts[node]) if tree.is_leaf[node] else f"{{{quote(columns[tree.column[node]].name)}: {{"
        )
        opened = not tree.is_leaf[node]
        open_depth = depth + opened
    return "".join(pieces) + "\n"

"""The class of a row that matches no rule: a NULL follows every branch, weighted by its share of the training rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from engine.estimator import TIE_DIGITS, class_scores
from engine.export.sql.conditions import Value
from engine.export.sql.dialects import real
from engine.export.sql.steps import Steps
from engine.tree.paths import Path, branch_condition

if TYPE_CHECKING:
    from engine.tree.models import TreeModel

_TERMS_IN_A_ROW = 16

_WALK = """(
    -- A missing or unseen value follows every branch, weighted by the branch's share of the training rows.
    WITH RECURSIVE
    splitlab_branches(parent, child, test, branch, threshold, share) AS (VALUES
      {branches}),
    splitlab_scores(leaf, label, score) AS (VALUES
      {scores}),
    splitlab_walk(node, weight) AS (
      SELECT 0, CAST(1 AS {double})
      UNION ALL
      SELECT b.child, w.weight * CASE WHEN {branch} IS NULL THEN b.share ELSE 1 END
      FROM splitlab_walk AS w JOIN splitlab_branches AS b ON b.parent = w.node
      WHERE COALESCE({branch} = b.branch, b.share > 0))
    SELECT CASE s.label {labels} END
    FROM splitlab_walk AS w JOIN splitlab_scores AS s ON s.leaf = w.node
    GROUP BY s.label
    ORDER BY ROUND(SUM(w.weight * s.score) * 1e{digits}) DESC, s.label
    LIMIT 1)"""


def _leaf_scores(model: TreeModel) -> list[tuple[int, int, float]]:
    """(leaf, class, score), without the zeros that cannot win."""
    scores = class_scores(model.tree_.probabilities, model.threshold)
    counted = model.tree_.is_leaf[:, None] & ((scores != 0) | (model.threshold is not None))
    return [(int(leaf), int(label), scores[leaf, label]) for leaf, label in zip(*counted.nonzero(), strict=True)]


def by_walking(model: TreeModel, values: Mapping[str, Value], labels: Sequence[str], steps: Steps) -> str:
    """A recursive query over a table of the branches. It suits a tree of any size."""
    tree, columns = model.tree_, model.columns_

    def branch_row(child: int) -> str:
        parent = tree.parent[child]
        threshold = tree.threshold[parent] if columns[tree.column[parent]].has_thresholds else 0.0
        position = child - tree.first_child[parent]
        return f"({parent}, {child}, {tree.column[parent]}, {position}, {real(threshold)}, {real(tree.share[child])})"

    def position(value: Value) -> str:
        tests = (value.meets(branch_condition(value.column, 0, branch)) for branch in range(value.column.n_branches))
        return f"CASE {' '.join(f'WHEN {test} THEN {branch}' for branch, test in enumerate(tests))} END"

    used = {j: values[column.name] for j, column in enumerate(columns) if column.name in values}
    branches = {j: f"CAST({v.sql} > b.threshold AS INTEGER)" for j, v in used.items() if v.column.has_thresholds}
    if multiway := [j for j in used if j not in branches]:
        branches |= zip(multiway, steps.several(*(position(used[j]) for j in multiway), numbers=True), strict=True)
    taken = (f"\n        WHEN {j} THEN {branch}" for j, branch in branches.items())
    return _WALK.format(
        branches=",\n      ".join(map(branch_row, range(1, len(tree)))),
        scores=",\n      ".join(f"({leaf}, {label}, {real(score)})" for leaf, label, score in _leaf_scores(model)),
        branch=f"CASE b.test{''.join(taken)} END",
        labels=" ".join(f"WHEN {index} THEN {label}" for index, label in enumerate(labels)),
        digits=TIE_DIGITS,
        double=steps.dialect.double_type,
    )


def by_summing(
    model: TreeModel, rules: Mapping[int, Path], values: Mapping[str, Value], labels: Sequence[str], steps: Steps
) -> str:
    """Each class's score as a sum over the leaves, for databases in which a recursive query cannot see the row."""
    tree, scores = model.tree_, _leaf_scores(model)
    if sum(len(rules[leaf]) for leaf, _, _ in scores) > steps.dialect.most_factors:
        raise ValueError(
            f"With {model.n_leaves_:,} leaves, this tree is too large for {steps.dialect.title}. Limit its depth, or"
            " choose SQLite, DuckDB or PostgreSQL."
        )
    # For each node, the part of a row that reaches it on account of each column, if that column is NULL.
    shares: list[dict[str, float]] = [{}]
    for node in range(1, len(tree)):
        above, name = shares[tree.parent[node]], model.columns_[tree.column[tree.parent[node]]].name
        shares.append(above | {name: above.get(name, 1.0) * tree.share[node]})

    def weight(leaf: int) -> str:
        tests: dict[str, list[str]] = {}
        for condition in rules[leaf]:
            tests.setdefault(condition.column, []).append(values[condition.column].meets(condition))
        return " * ".join(
            f"CASE WHEN {values[name].sql} IS NULL THEN {real(shares[leaf][name])}"
            f" WHEN {' AND '.join(passed)} THEN 1 ELSE 0 END"
            for name, passed in tests.items()
        )

    terms: dict[int, list[str]] = {label: [] for label in sorted({label for _, label, _ in scores})}
    for leaf, label, score in scores:
        terms[label].append(f"{real(score)} * {weight(leaf)}")
    needed = " OR ".join(f"{value.sql} IS NULL" for value in values.values())
    totals = steps.several(
        *(f"CASE WHEN {needed} THEN ROUND({_sum(part)} * 1e{TIE_DIGITS}) END" for part in terms.values()), numbers=True
    )
    winners = " ".join(f"WHEN {total} THEN {labels[label]}" for label, total in zip(terms, totals, strict=True))
    return f"CASE GREATEST({', '.join([*totals, totals[0]])}) {winners} END"


def _sum(terms: list[str]) -> str:
    """In groups, since a long chain of additions would overflow the database's stack."""
    while True:
        groups = (terms[start : start + _TERMS_IN_A_ROW] for start in range(0, len(terms), _TERMS_IN_A_ROW))
        terms = ["(" + "\n      + ".join(group) + ")" for group in groups]
        if len(terms) == 1:
            return terms[0]

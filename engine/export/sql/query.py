"""A tree as one SQL SELECT.

Each leaf's rule is one WHEN, so nothing nests, however deep the tree. A row with a NULL or an unseen
value on its way matches no rule; a recursive query then mixes the branches, as the engine does.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from engine.encoding import Column, to_moment
from engine.estimator import TIE_DIGITS, check_choice, class_scores
from engine.export.sql.dialects import DIALECTS
from engine.tree.paths import Condition, leaf_rules

if TYPE_CHECKING:
    from engine.tree.models import TreeModel

# SQLite allows expressions 1,000 deep. Longer rules are left to the recursive query.
_LONGEST_RULE = 200

_MIXTURE = """(
    -- A missing or unseen value follows every branch, weighted by the branch's share of the training rows.
    WITH RECURSIVE
    splitlab_branches(parent, child, test, branch, threshold, share) AS (VALUES
      {branches}),
    splitlab_scores(leaf, label, score) AS (VALUES
      {scores}),
    splitlab_walk(node, weight) AS (
      SELECT 0, 1e0
      UNION ALL
      SELECT b.child, w.weight * CASE WHEN {branch} IS NULL THEN b.share ELSE 1 END
      FROM splitlab_walk AS w JOIN splitlab_branches AS b ON b.parent = w.node
      WHERE COALESCE({branch} = b.branch, b.share > 0))
    SELECT CASE s.label {labels} END
    FROM splitlab_walk AS w JOIN splitlab_scores AS s ON s.leaf = w.node
    GROUP BY s.label
    ORDER BY ROUND(SUM(w.weight * s.score), {digits}) DESC, s.label
    LIMIT 1)"""


def to_sql(model: TreeModel, table: str, dialect: str | None = None) -> str:
    check_choice("dialect", dialect, (*DIALECTS, None))
    tree, by_name = model.tree_, {column.name: column for column in model.columns_}
    labels = [_literal(label) for label in model.classes_.tolist()]
    verdicts = model.node_classes()
    if len(tree) == 1:
        return f"SELECT t.*, {labels[verdicts[0]]} AS prediction\nFROM {_identifier(table)} AS t"
    cases = "".join(
        f"\n  WHEN {' AND '.join(_test(by_name[c.column], c) for c in rule)} THEN {labels[verdicts[leaf]]}"
        for leaf, rule in leaf_rules(tree, model.columns_).items()
        if len(rule) <= _LONGEST_RULE
    )
    mixture = _mixture(model, labels)
    prediction = f"CASE{cases}\n  ELSE {mixture}\nEND" if cases else mixture
    needs = "-- Numbers must be stored as numbers, dates as dates or as year-month-day text, and blanks as NULL."
    return f"SELECT t.*,\n{needs}\n{prediction} AS prediction\nFROM {_identifier(table)} AS t"


def _mixture(model: TreeModel, labels: list[str]) -> str:
    tree = model.tree_
    used = sorted(set(tree.column[~tree.is_leaf].tolist()))
    # One column of the branch table cannot hold numbers and dates alike, so dates are looked up by node.
    dated = {j for j in used if model.columns_[j].kind == "date" and model.columns_[j].has_thresholds}

    def branch_row(child: int) -> str:
        parent = tree.parent[child]
        threshold = tree.threshold[parent] if model.columns_[tree.column[parent]].has_thresholds else 0.0
        position = child - tree.first_child[parent]
        return f"({parent}, {child}, {tree.column[parent]}, {position}, {_real(threshold)}, {_real(tree.share[child])})"

    def branch_taken(j: int) -> str:
        column = model.columns_[j]
        if not column.has_thresholds:
            return _branch_index(column)
        above = f"{_field(column)} > b.threshold"
        if j in dated:
            nodes = (tree.column == j).nonzero()[0]
            tests = (f"WHEN {node} THEN {_field(column)} > {_value(column, tree.threshold[node])}" for node in nodes)
            above = f"CASE b.parent {' '.join(tests)} END"
        return f"CAST({above} AS INTEGER)"

    scores = class_scores(tree.probabilities, model.threshold)
    return _MIXTURE.format(
        branches=",\n      ".join(map(branch_row, range(1, len(tree)))),
        scores=",\n      ".join(
            f"({leaf}, {label}, {_real(scores[leaf, label])})"
            for leaf in tree.is_leaf.nonzero()[0]
            for label in range(len(labels))
            if scores[leaf, label] or model.threshold is not None
        ),
        branch="CASE b.test" + "".join(f"\n        WHEN {j} THEN {branch_taken(j)}" for j in used) + " END",
        labels=" ".join(f"WHEN {index} THEN {label}" for index, label in enumerate(labels)),
        digits=TIE_DIGITS,
    )


def _branch_index(column: Column) -> str:
    if column.cuts is not None:
        tests = [f"{_field(column)} <= {_value(column, cut)}" for cut in column.cuts]
        tests.append(f"{_field(column)} IS NOT NULL")
    else:
        values = column.categories or column.levels or ()
        tests = [_test(column, Condition(column.name, equals=value)) for value in values]
    return f"CASE {' '.join(f'WHEN {test} THEN {index}' for index, test in enumerate(tests))} END"


def _test(column: Column, condition: Condition) -> str:
    field, value = _field(column), condition.equals
    if isinstance(value, str):
        codes = column.codes()
        spellings = [spelling for spelling, code in codes.items() if code == codes[value]]
        # A column of whole numbers that has blanks is often stored as floats.
        if value.removeprefix("-").isdecimal() and f"{value}.0" not in column.categories:
            spellings.append(f"{value}.0")
        return f"CAST({field} AS VARCHAR) IN ({', '.join(map(_literal, dict.fromkeys(spellings)))})"
    if value is not None and column.kind == "date":
        return f"{field} IN ({_value(column, value)}, {_value(column, value).replace(' 00:00:00', '')})"
    bounds = (("=", value), (">", condition.above), ("<=", condition.up_to))
    return " AND ".join(f"{field} {sign} {_value(column, at)}" for sign, at in bounds if at is not None)


def _field(column: Column) -> str:
    field = f"t.{_identifier(column.raw_name)}"
    for mark in column.missing_numbers:
        field = f"NULLIF({field}, {_real(mark)})"
    # As ISO text, dates sort rightly whether the database has a date type or not.
    return f"REPLACE(CAST({field} AS VARCHAR), 'T', ' ')" if column.kind == "date" else field


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _value(column: Column, value: float) -> str:
    return _literal(to_moment(value).isoformat(sep=" ")) if column.kind == "date" else _real(value)


def _real(value: float) -> str:
    """With an exponent, every database reads a double and not a decimal."""
    text = repr(float(value))
    return text if "e" in text else f"{text.removesuffix('.0')}e0"


def _literal(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return str(value) if isinstance(value, int) else _real(value)
    return "'" + str(value).replace("'", "''") + "'"

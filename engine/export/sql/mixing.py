"""The class of a row that matches no rule: a NULL follows every branch, weighted by its share of the training rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from engine.decision import TIE_DIGITS
from engine.encoding import Column
from engine.export.sql.conditions import Value
from engine.export.sql.dialects import real
from engine.export.sql.steps import Steps
from engine.tree.fitted import FittedTree
from engine.tree.paths import Condition, Path, bin_condition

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

_FOLD = """TRANSFORM(ARRAY(NAMED_STRUCT(
    {arrays})), tree ->
    -- One level at a time. A missing or unseen value follows each branch with that branch's share of it.
    AGGREGATE(SEQUENCE(1, {depth}), ARRAY(NAMED_STRUCT('node', 0, 'weight', 1e0)),
      (reached, depth) -> FLATTEN(TRANSFORM(reached, w -> CASE
        WHEN tree.n_children[w.node] = 0 THEN ARRAY(w)
        WHEN {cell} IS NULL THEN FILTER(
          TRANSFORM(SEQUENCE(tree.first_child[w.node], tree.first_child[w.node] + tree.n_children[w.node] - 1),
            child -> NAMED_STRUCT('node', child, 'weight', w.weight * tree.share[child])),
          part -> part.weight > 0)
        ELSE ARRAY(NAMED_STRUCT('node', tree.route[tree.first_route[w.node] + CASE
          WHEN tree.compared[w.node] = 1 THEN CAST({cell} > tree.threshold[w.node] AS INT)
          ELSE CAST({cell} AS INT) END], 'weight', w.weight)) END)),
      leaves -> ARRAY({labels})[ARRAY_MIN(TRANSFORM(SEQUENCE(0, {n_classes} - 1), label -> NAMED_STRUCT(
        'loss', -ROUND(1e{digits} *
          AGGREGATE(leaves, 0e0, (total, w) -> total + w.weight * tree.score[w.node * {n_classes} + label])),
        'label', label))).label]))[0]"""


def _leaf_scores(fitted: FittedTree) -> list[tuple[int, int, float]]:
    """(leaf, class, score), without the zeros that cannot win."""
    scores = fitted.scores
    counted = fitted.tree.is_leaf[:, None] & ((scores != 0) | (fitted.threshold is not None))
    return [(int(leaf), int(label), scores[leaf, label]) for leaf, label in zip(*counted.nonzero(), strict=True)]


def _is_compared(column: Column) -> bool:
    return column.has_thresholds and column.kind != "category"


def _outcomes(column: Column) -> list[Condition]:
    """Of a column that is not compared with thresholds: a condition for each of its bins or values."""
    if column.cuts is not None:
        return [bin_condition(column.name, column.cuts, index) for index in range(column.n_branches)]
    values: Sequence[str | float] = column.categories or column.levels or ()
    return [Condition(column.name, value) for value in values]


def _position(value: Value) -> str:
    """Which of its column's outcomes the value has."""
    tests = (value.meets(outcome) for outcome in _outcomes(value.column))
    return f"CASE {' '.join(f'WHEN {test} THEN {branch}' for branch, test in enumerate(tests))} END"


def by_walking(fitted: FittedTree, values: Mapping[str, Value], labels: Sequence[str], steps: Steps) -> str:
    """A recursive query over a table of the branches. It suits a tree of any size."""
    tree, columns = fitted.tree, fitted.columns

    def branch_rows(node: int) -> Iterator[str]:
        """A row for each outcome of the node's column. Of those that lead to one child, the first has its share."""
        test, shared = tree.test_at(node), set()
        compared = _is_compared(column := columns[test.column])
        for outcome in range(len(column.categories) or test.n_branches):
            child = tree.first_child[node] + (outcome if compared else test.branch(outcome))
            share = 0 if child in shared else tree.blank_share[child]
            shared.add(child)
            yield f"({node}, {child}, {test.column}, {outcome}, {real(test.threshold or 0)}, {real(share)})"
        # Only blanks take this side, so no outcome leads to it.
        for child in set(tree.children(node)) - shared:
            yield f"({node}, {child}, {test.column}, -1, 0e0, {real(tree.blank_share[child])})"

    used = {j: values[column.name] for j, column in enumerate(columns) if column.name in values}
    branches = {j: f"CAST({v.sql} > b.threshold AS INTEGER)" for j, v in used.items() if _is_compared(v.column)}
    if multiway := [j for j in used if j not in branches]:
        branches |= zip(multiway, steps.several(*(_position(used[j]) for j in multiway), numbers=True), strict=True)
    taken = (f"\n        WHEN {j} THEN {branch}" for j, branch in branches.items())
    return _WALK.format(
        branches=",\n      ".join(row for node in (~tree.is_leaf).nonzero()[0].tolist() for row in branch_rows(node)),
        scores=",\n      ".join(f"({leaf}, {label}, {real(score)})" for leaf, label, score in _leaf_scores(fitted)),
        branch=f"CASE b.test{''.join(taken)} END",
        labels=" ".join(f"WHEN {index} THEN {label}" for index, label in enumerate(labels)),
        digits=TIE_DIGITS,
        double=steps.dialect.double_type,
    )


def by_folding(fitted: FittedTree, values: Mapping[str, Value], labels: Sequence[str], steps: Steps) -> str:
    """A fold over the levels, in Spark's higher-order functions. The nodes are data, so the optimiser sees none."""
    tree, columns = fitted.tree, fitted.columns
    used = {j: values[column.name] for j, column in enumerate(columns) if column.name in values}
    places = {j: place for place, j in enumerate(used)}
    cells = (f"CAST({v.sql if _is_compared(v.column) else _position(v)} AS DOUBLE)" for v in used.values())
    tests = {node: tree.test_at(node) for node in (~tree.is_leaf).nonzero()[0].tolist()}
    # From `first_route`, `route` has the child for each outcome of the node's column.
    first_route, compared, route = [0] * len(tree), [0] * len(tree), list[int]()
    for node, test in tests.items():
        first_route[node], compared[node] = len(route), int(_is_compared(column := columns[test.column]))
        outcomes = range(len(column.categories) or test.n_branches)
        route += [tree.first_child[node] + (each if compared[node] else test.branch(each)) for each in outcomes]
    arrays = [
        _array("place", "INT", (places.get(j, 0) for j in tree.column.tolist())),
        _array("compared", "INT", compared),
        _array("threshold", "DOUBLE", (real(tests[n].threshold or 0) if n in tests else 0 for n in range(len(tree)))),
        _array("first_child", "INT", tree.first_child),
        _array("n_children", "INT", tree.n_children),
        _array("first_route", "INT", first_route),
        _array("route", "INT", route),
        _array("share", "DOUBLE", map(real, tree.blank_share)),
        _array("score", "DOUBLE", map(real, (fitted.scores * tree.is_leaf[:, None]).ravel())),
    ]
    row = steps.text(f"ARRAY({', '.join(cells)})")
    return _FOLD.format(
        arrays=",\n    ".join(arrays),
        depth=len(tree.levels) - 1,
        cell=f"{row}[tree.place[w.node]]",
        labels=", ".join(labels),
        n_classes=len(labels),
        digits=TIE_DIGITS,
    )


def _array(name: str, kind: str, numbers: Iterable[object]) -> str:
    """Written as one string, which Spark parses far faster than as many literals."""
    return f"'{name}', CAST(SPLIT('{','.join(map(str, numbers))}', ',') AS ARRAY<{kind}>)"


def by_summing(
    fitted: FittedTree, rules: Mapping[int, Path], values: Mapping[str, Value], labels: Sequence[str], steps: Steps
) -> str:
    """Each class's score as a sum over the leaves, for databases in which a recursive query cannot see the row."""
    tree, scores = fitted.tree, _leaf_scores(fitted)
    if sum(len(rules[leaf]) for leaf, _, _ in scores) > steps.dialect.most_factors:
        raise ValueError(
            f"With {len(rules):,} leaves, this tree is too large for {steps.dialect.title}. Limit its depth, or"
            " choose another database."
        )
    # For each node, the part of a row that reaches it on account of each column, if that column is NULL.
    shares: list[dict[str, float]] = [{}]
    for node in range(1, len(tree)):
        above, name = shares[tree.parent[node]], fitted.columns[tree.column[tree.parent[node]]].name
        shares.append(above | {name: above.get(name, 1.0) * tree.blank_share[node]})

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

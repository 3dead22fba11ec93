"""The router and the exports against `NodeTest.branch`, the plain definition, on trees with every form of test."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from engine.decision import decide
from engine.encoding import Column
from engine.export.python_code import to_python
from engine.export.sql import to_sql
from engine.tree.examples import Examples
from engine.tree.fitted import FittedTree
from engine.tree.node_tests import NodeTest, NodeTests
from engine.tree.paths import leaf_rules
from engine.tree.routing import Flow, Router
from engine.tree.structure import Tree

COLUMNS = [Column("x", "number"), Column("c", "category", tuple("abcd")), Column("d", "category", tuple("uvw"))]


def random_case(seed, blank_sides=(None, 0, 1)):
    """(a fitted tree with random tests and counts, encoded rows)"""
    rng, tree = np.random.default_rng(seed), Tree.of_leaves(np.zeros((1, 3)))
    for _ in range(10):
        blank = blank_sides[rng.integers(len(blank_sides))]
        tests = [
            NodeTest(0, 2, threshold=float(rng.integers(8)), blank=blank),
            NodeTest(1, 2, groups=bytes(rng.permutation([0, 1, 1, seed % 2]).tolist()), blank=blank),
            NodeTest(2, 3, blank=blank),
        ]
        tree = tree.with_children(rng.choice(np.flatnonzero(tree.is_leaf), 1), NodeTests.of(tests[rng.integers(3)]))
    tree = tree.compacted()[0]
    tree.counts = np.column_stack([tree.sum_over_leaves(rng.integers(1, 99, len(tree)) * 1.0) for _ in range(3)])
    values = np.array([rng.integers(n, size=200) for n in (9, 4, 3)], float)
    values[rng.random(values.shape) < 0.2] = np.nan
    return FittedTree(tree, COLUMNS, np.array(list("pqr"), object), None), values


def plain_leaves(tree, row, node=0, weight=1.0):
    if tree.is_leaf[node]:
        return {node: weight}
    test, children = tree.test_at(node), tree.children(node)
    branch = test.branch(row[test.column])
    ways = [(children[branch], 1.0)] if branch is not None else [(child, tree.share[child]) for child in children]
    return {leaf: w for child, share in ways for leaf, w in plain_leaves(tree, row, child, weight * share).items()}


def plain_classes(fitted, values):
    tree = fitted.tree
    mixed = [sum(w * tree.probabilities[leaf] for leaf, w in plain_leaves(tree, row).items()) for row in values.T]
    return fitted.classes[decide(np.array(mixed))].tolist()


def raw_rows(values):
    return [
        {
            c.name: None if v != v else c.categories[int(v)] if c.categories else v
            for c, v in zip(COLUMNS, row, strict=True)
        }
        for row in values.T.tolist()
    ]


@pytest.mark.parametrize("seed", range(12))
def test_values_ranks_and_python_follow_the_definition(seed):
    fitted, values = random_case(seed)
    tree, expected = fitted.tree, plain_classes(fitted, values)
    reached = sorted((i, leaf) for i, row in enumerate(values.T) for leaf in plain_leaves(tree, row))
    by_rank = Examples(COLUMNS, values, np.zeros(200, np.intp), 3).router(tree)
    by_rank.shares = tree.share
    for router in (Router.for_values(tree, values), by_rank):
        flow = router.to_leaves(Flow.at_root(200))
        assert sorted(zip(flow.rows.tolist(), flow.nodes.tolist(), strict=True)) == reached
    assert fitted.classes[fitted.judge(values)[0]].tolist() == expected
    exec(to_python(fitted), module := {})
    assert list(map(module["predict"], raw_rows(values))) == expected


@pytest.mark.parametrize("seed", range(6))
def test_a_row_meets_the_rule_of_its_leaf_and_no_other(seed):
    def meets(value, c):
        if value is None:
            return c.or_missing
        if isinstance(value, str):
            return value in (c.among if c.equals is None else [c.equals])
        return (c.above is None or value > c.above) and (c.up_to is None or value <= c.up_to)

    fitted, values = random_case(seed, blank_sides=(0, 1))
    rules = leaf_rules(fitted.tree, COLUMNS)
    for row, raw in zip(values.T, raw_rows(values), strict=True):
        met = [leaf for leaf, rule in rules.items() if all(meets(raw[c.column], c) for c in rule)]
        assert met == list(plain_leaves(fitted.tree, row))


@pytest.mark.parametrize("blank_sides", [(None, 0, 1), (0, 1)])
def test_sql_follows_the_definition(database, blank_sides):
    for seed in range(2):
        fitted, values = random_case(seed, blank_sides)
        found = database.predict(SimpleNamespace(to_sql=partial(to_sql, fitted)), pd.DataFrame(raw_rows(values)))
        assert found == plain_classes(fitted, values)

"""The test at a node: one at a time, as the definition, and side by side in arrays, as a tree holds them."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from engine.arrays import Array

LEAF, THRESHOLD, EACH_VALUE, GROUPS = range(4)
"""The forms of a test."""
NO_COLUMN = -1
ANY_VALUE = float(np.finfo(float).max)
"""The threshold of a test that only asks whether the value is known."""
SPREAD = -1
"""A missing value goes down every branch, in the shares of the training rows."""


@dataclass(frozen=True)
class NodeTest:
    """With a `threshold`, `x <= threshold` takes the first branch and `x > threshold` the second.

    Otherwise the value is the index of a category or a bin, and `groups` has the branch of each, or else each
    has its own. A missing value takes the branch `blank`, or without one is spread over all.
    """

    column: int
    n_branches: int
    threshold: float | None = None
    groups: bytes | None = None
    blank: int | None = None

    def branch(self, value: float) -> int | None:
        """The plain rule. The router and every export are tested against it.

        >>> NodeTest(0, 2, groups=bytes([1, 0, 1])).branch(2), NodeTest(0, 2, 0.5, blank=0).branch(float("nan"))
        (1, 0)
        """
        if value != value:
            return self.blank
        if self.threshold is not None:
            return int(value > self.threshold)
        return int(value) if self.groups is None else self.groups[int(value)]

    @property
    def form(self) -> int:
        return THRESHOLD if self.threshold is not None else EACH_VALUE if self.groups is None else GROUPS


@dataclass(eq=False)
class NodeTests:
    """`form` says which of `threshold` and `groups` counts; the other is NaN or None. `blank` may be `SPREAD`."""

    form: Array
    column: Array
    threshold: Array
    groups: Array
    blank: Array
    n_children: Array

    @staticmethod
    def none(n: int) -> "NodeTests":
        """As for leaves."""
        columns, blanks = np.full(n, NO_COLUMN), np.full(n, SPREAD, np.int8)
        return NodeTests(
            np.zeros(n, np.int8), columns, np.full(n, np.nan), np.empty(n, object), blanks, np.zeros(n, np.intp)
        )

    @staticmethod
    def of(*tests: NodeTest) -> "NodeTests":
        together = NodeTests.none(len(tests))
        for node, test in enumerate(tests):
            together.put(node, test)
        return together

    def __len__(self) -> int:
        return len(self.column)

    def arrays(self) -> list[Array]:
        return [getattr(self, name) for name in self.__dataclass_fields__]

    def take(self, nodes: Array) -> Self:
        return type(self)(*(array[nodes] for array in self.arrays()))

    def test_at(self, node: int) -> NodeTest:
        return NodeTest(
            int(self.column[node]),
            int(self.n_children[node]),
            float(self.threshold[node]) if self.form[node] == THRESHOLD else None,
            self.groups[node],
            None if self.blank[node] == SPREAD else int(self.blank[node]),
        )

    def put(self, node: int, test: NodeTest) -> None:
        self.form[node], self.column[node], self.n_children[node] = test.form, test.column, test.n_branches
        self.threshold[node] = np.nan if test.threshold is None else test.threshold
        self.groups[node], self.blank[node] = test.groups, SPREAD if test.blank is None else test.blank

    def set_tests(self, nodes: Array | int, tests: "NodeTests", sources: Array | slice | int = slice(None)) -> None:
        for name in _TEST_FIELDS:
            getattr(self, name)[nodes] = getattr(tests, name)[sources]

    def make_leaves(self, nodes: Array) -> None:
        self.set_tests(nodes, _NO_TEST, 0)


_TEST_FIELDS = [field.name for field in fields(NodeTests)]
_NO_TEST = NodeTests.none(1)

"""CART groups categories as R's rpart does."""

import json

import pytest

from engine import CART
from tests.fixtures.rpart.make import CASES, GROUPS, table
from tests.tables import checksum

RECORDED = json.loads(GROUPS.read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES)
def test_groups_are_rparts(case):
    rows, (*_, criterion, weights) = table(case), CASES[case]
    assert checksum(rows) == RECORDED[case]["checksum"], (
        "rpart saw other rows. Run python -m tests.fixtures.rpart.make."
    )
    model = CART(criterion, max_depth=1, class_weight=None if weights == "plain" else weights).fit(rows[["x"]], rows.y)
    categories = sorted(set(rows.x))
    leaves = model.apply({"x": categories})
    group = [name for name, leaf in zip(categories, leaves, strict=True) if leaf == leaves[0]]
    assert group == RECORDED[case]["group"].split()

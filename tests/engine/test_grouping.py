from functools import partial

import pytest

from engine import CART
from engine.tree import counting, examples
from tests.tables import with_j48s_answers


@pytest.mark.parametrize("name", ["car", "dermatology", "lymph", "soybean", "vowel"])
def test_classes_that_a_node_lacks_break_no_ties(name, monkeypatch):
    """Spark counts every class at every node, and must still grow the local tree."""
    X, y, *_ = with_j48s_answers(name)
    expected, with_all = CART().fit(X, y).to_json(), partial(counting.level_batches, keep_classes=True)
    monkeypatch.setattr(examples, "level_batches", lambda *arguments, keep_classes: with_all(*arguments))
    assert CART().fit(X, y).to_json() == expected

"""scikit-learn's own checks, on every estimator."""

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from engine import C45, CART, ID3, KNN, CompactTree, Majority, RuleSet

KNOWN = {
    "check_estimators_unfitted": "The engine cannot import scikit-learn, so its NotFittedError is its own.",
    "check_supervised_y_2d": "Labels in a table of one column are accepted, without scikit-learn's own warning.",
}
_PURE_LEAVES = {"check_class_weight_classifiers": "It grows pure leaves, whose class no weight can change."}
KNOWN_FOR = {
    CART: _PURE_LEAVES,
    CompactTree: _PURE_LEAVES,
    ID3: _PURE_LEAVES,
    KNN: {"check_classifiers_train": "A tied vote goes to the class with the nearest member, not to the first class."},
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", [C45(), CART(), CompactTree(), ID3(), KNN(), Majority(), RuleSet()], ids=repr)
def test_only_the_known_checks_fail(model):
    results = check_estimator(model, on_fail=None)
    failed = {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"}
    assert len(results) > 40
    assert failed.keys() == (KNOWN | KNOWN_FOR.get(type(model), {})).keys(), failed


def test_a_continuous_target_is_named():
    x = np.random.default_rng(0).random(50)
    with pytest.raises(ValueError, match="continuous, with 50 values"):
        C45().fit(x[:, None], x)

"""LIBSVM's sparse rows."""

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

from engine import C45
from splitlab.limits import LOCAL
from splitlab.reading import ReadOptions
from splitlab.results.prediction import predict_file
from tests.splitlab.formats import cells, given, values
from tests.tables import read, written


def test_libsvm():
    assert values(given("libsvm.txt")) == {
        "class": [1, -1, 1, -1],
        "feature 1": [0.5, 0.2, 0, 0.9],
        "feature 2": [0, 1, 0.1, 1],
        "feature 3": [1, 0, 1, 0],
    }
    assert cells(given("libsvm.txt")).declared_target == "class"
    assert values("1,2 1:1\n3 2:1\n")["class"] == ["1,2", "3"]


@pytest.mark.parametrize("options", [{}, {"zero_based": False, "comment": "a: b"}, {"query_id": range(30)}])
def test_libsvm_as_scikit_learn_writes_it(options):
    rng = np.random.default_rng(0)
    X, y = rng.integers(-99, 99, (30, 5)) / 8 * (rng.random((30, 5)) < 0.4), rng.integers(0, 3, 30)
    frame = read(written(lambda file: dump_svmlight_file(X, y, file, **options))).frame
    assert (frame.filter(like="feature").to_numpy() == X).all() and (frame["class"] == y).all()


def test_a_libsvm_file_to_predict_need_not_mention_every_feature():
    frame = read("a 3:1\nb 1:1\n" * 4).frame
    model = C45().fit(frame[["feature 3"]], frame["class"])
    assert predict_file(model, b"a 1:1\nb 1:2\n", ReadOptions(), LOCAL).table.prediction.tolist() == ["b", "b"]

"""Blanks multiply rows, and the work then goes in batches. Work can also be stopped."""

import threading
import tracemalloc
from itertools import count

import numpy as np
import pandas as pd
import pytest

from engine import C45, CART, ID3, KNN, CompactTree, best_cuts
from engine.arrays import map_threads
from engine.evaluation.validation import cross_validate
from engine.interruption import checkpoint, watched
from engine.knn import brute_force
from engine.tree.inspection import Inspector
from engine.tree.paths import Edit
from engine.tree.raising import DividedRowRaiser
from engine.tree.routing import CrowdedError
from tests.spies import spy
from tests.tables import SETS_AT_HAND, random_table, with_j48s_answers


def leave_room_for(monkeypatch, parts):
    monkeypatch.setattr("engine.tree.routing._SPARE_PARTS", parts)
    monkeypatch.setattr("engine.tree.routing._PARTS_PER_ROW", 0)


def assert_same_tree(ours, theirs):
    for name in ("column", "threshold", "n_children"):
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name))
    np.testing.assert_allclose(ours.counts, theirs.counts, atol=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_batches_give_the_same_tree_and_answers(monkeypatch, seed):
    X, y = random_table(seed, 300, missing=0.3)
    models = [C45(), C45(class_weight="balanced"), C45(edits=[Edit((), "shop")]), C45(min_leaf=1), ID3(max_depth=4)]
    model, weights = models[seed % 5], np.random.default_rng(seed).integers(1, 4, 300) if seed % 3 == 0 else None
    forks = spy(monkeypatch, "engine.tree.examples.Fork")
    whole = model.clone().fit(X, y, weights)
    probabilities, leaves = whole.predict_proba(X), whole.apply(X)
    assert not forks
    leave_room_for(monkeypatch, [40, 500][seed % 2])
    retraced = spy(monkeypatch, "engine.tree.raising.descend")
    batched = model.fit(X, y, weights)
    assert len(forks) > 1
    assert bool(retraced) == isinstance(model, C45)
    assert_same_tree(batched.tree_, whole.tree_)
    assert_same_tree(batched.history_.stages[-1].pruning.grown, whole.history_.stages[-1].pruning.grown)
    np.testing.assert_allclose(*(m.history_.stages[-1].pruning.estimates for m in (batched, whole)), atol=1e-9)
    np.testing.assert_allclose(batched.predict_proba(X), probabilities, atol=1e-12)
    np.testing.assert_array_equal(batched.apply(X), leaves)


@pytest.mark.parametrize("method", ["_try_with_kept_rows", "_recount_kept_rows"])
def test_raising_can_run_out_of_room_midway(monkeypatch, method):
    X, y = random_table(3, 600, missing=0.3)
    whole, original, calls = C45().fit(X, y), getattr(DividedRowRaiser, method), []

    def crowded_at_last(*arguments):
        calls.append(original(*arguments))
        if len(calls) == 2:
            raise CrowdedError
        return calls[-1]

    monkeypatch.setattr(DividedRowRaiser, method, crowded_at_last)
    assert_same_tree(C45().fit(X, y).tree_, whole.tree_)
    assert len(calls) == 2


@pytest.mark.parametrize("name", SETS_AT_HAND)
def test_batches_give_j48s_tree(monkeypatch, name):
    X, y, X_test, _, expected = with_j48s_answers(name)
    leave_room_for(monkeypatch, len(y) // 2)
    tree = C45().fit(X, y)
    theirs = np.array(expected["probabilities"])[:, [expected["classes"].index(c) for c in tree.classes_]]
    assert (tree.n_leaves_, tree.n_nodes_) == (expected["leaves"], expected["nodes"])
    np.testing.assert_allclose(tree.predict_proba(X_test), theirs, atol=1e-5, rtol=0)


def test_many_categories_with_blanks_take_little_memory():
    """At the second level alone, these rows have 2.4 million parts."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 40, (16_000, 3)).astype(str), columns=list("abc"))
    X, y = X.mask(rng.random(X.shape) < 0.3), rng.integers(0, 2, len(X))
    tracemalloc.start()
    try:
        model = C45(max_depth=2)
        growth = model.grow(X, y)
        model.finish(growth)
        unpruned = model.clone(prune=False).finish(growth)
        unpruned.predict(X)
        Inspector(unpruned, growth.examples).report(unpruned.n_nodes_ - 1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert unpruned.n_leaves_ > 1000
    assert peak < 60e6


@pytest.mark.parametrize("model", [C45(), CART(), CART("entropy", class_weight="balanced")])
def test_scoring_many_classes_in_parts_changes_nothing(monkeypatch, model):
    X, y = random_table(1, 400)
    y = y + X.tied.astype(str).fillna("")
    parted = spy(monkeypatch, "engine.tree.scoring.slices")
    whole = model.clone().fit(X, y)
    assert not parted
    for name, value in [("scoring._CACHED_CELLS", 90), ("counting._MOST_COUNTS", 2000)]:
        monkeypatch.setattr(f"engine.tree.{name}", value)
    assert_same_tree(model.fit(X, y).tree_, whole.tree_)
    assert parted


class StopError(Exception):
    pass


def stop_at(step):
    steps = count(1)

    def callback():
        if next(steps) >= step:
            raise StopError

    return callback


@pytest.mark.parametrize("model", [C45(), ID3(), CART(ccp_alpha=0.01), CompactTree(), C45(class_weight="balanced")])
def test_a_stopped_fit_leaves_the_model_as_it_was(model):
    X, y = random_table(1)
    other_X, other_y = random_table(3)
    before, steps = model.fit(X, y).to_json(), count()
    with watched(lambda: next(steps)):
        model.clone().fit(other_X.iloc[:, 1:], other_y)
    last = next(steps)
    for step in (1, last // 2, last):
        with pytest.raises(StopError), watched(stop_at(step)):
            model.fit(other_X.iloc[:, 1:], other_y)
        assert model.to_json() == before


def test_cuts_neighbours_and_validation_can_be_stopped():
    X, y = random_table(0, 2000)
    neighbours = KNN().fit(X, y)
    for work in (lambda: best_cuts(X.smooth, y), lambda: neighbours.predict(X), lambda: cross_validate(KNN(), X, y)):
        with pytest.raises(StopError), watched(stop_at(2)):
            work()
    checkpoint()


def test_a_watcher_is_heard_in_worker_threads(monkeypatch):
    monkeypatch.setattr("engine.arrays.THREADS", 2)
    both, heard = threading.Barrier(2, timeout=20), set()
    with watched(lambda: heard.add(threading.get_ident())):
        map_threads(lambda _: both.wait(), range(2))
    assert len(heard) == 2


def test_rows_that_are_all_equally_far_are_measured_in_batches(monkeypatch):
    monkeypatch.setattr("engine.knn.brute_force._PENDING_PAIRS", 2000)
    sizes, measure = [], brute_force.measure
    monkeypatch.setattr(brute_force, "measure", lambda *given: sizes.append(len(given[-1])) or measure(*given))
    X = pd.DataFrame({name: [f"v{row}" for row in range(900)] for name in "ab"})
    rows = KNN(3).fit(X[:800], np.arange(800) % 2).kneighbors(X[800:])[1]
    assert (rows.tolist(), max(sizes) < 5000) == ([[0, 1, 2]] * 100, True)

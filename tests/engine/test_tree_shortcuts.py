"""Each quicker way to rank, count and score is taken, and gives what the plain way gives."""

import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from engine import CART, CompactTree
from engine.tree.ranking import _rank
from tests.spies import spy
from tests.tables import random_table, sample


@pytest.mark.parametrize("blank", [0, 0.1, 1])
@pytest.mark.parametrize("lowest", [0, 0.01, 0.8, 1])
@pytest.mark.parametrize("n_rows", [1, 2, 3, 900])
def test_ranks_are_those_of_a_plain_sort(n_rows, lowest, blank):
    rng = np.random.default_rng(n_rows)
    values = np.where(rng.random(n_rows) < lowest, -0.5, rng.random(n_rows).round(3))
    values[rng.random(n_rows) < blank] = np.nan
    ranks, expected = np.full(n_rows, -1, np.int32), np.unique(values[~np.isnan(values)])
    assert _rank(values, ranks).tolist() == expected.tolist()
    assert ranks.tolist() == expected.searchsorted(values).tolist()


def test_one_blank_beside_one_lowest_value_is_ranked_last():
    ranks = np.empty(4, np.int32)
    assert _rank(np.array([2.5, np.nan, 0.5, 1.5]), ranks).tolist() == [0.5, 1.5, 2.5]
    assert ranks.tolist() == [2, 3, 0, 1]


@pytest.mark.parametrize("model", [CART(), CART(min_leaf=4), CompactTree(12)])
def test_narrow_integers_give_the_same_tree(monkeypatch, model):
    X, y = random_table(2, 800)
    sweeps = spy(monkeypatch, "engine.tree.binary_rules.Sweep")
    narrow = model.clone().fit(X, y).to_text()
    assert {call.result.running.itemsize for call in sweeps} == {4}
    sweeps.clear()
    monkeypatch.setattr("engine.tree.scoring._NARROW_LIMIT", 0)
    assert model.clone().fit(X, y).to_text() == narrow
    assert {call.result.running.itemsize for call in sweeps} == {8}


@pytest.mark.parametrize("weight", [4_634, 4_635, 20_000])
def test_counts_whose_squares_outgrow_narrow_integers_still_find_the_best_split(weight):
    X, y = {"x": np.arange(10)}, [0] * 9 + [1]
    assert CART(max_depth=1).fit(X, y, np.full(10, weight)).tree_.threshold[0] == 8.5


def test_a_level_of_many_nodes_is_counted_in_parts_that_fit_the_cache(monkeypatch):
    X, y = sample("digits")
    counted = spy(monkeypatch, "engine.tree.counting._count_all")
    monkeypatch.setattr("engine.tree.counting._SMALL_LEVEL_CELLS", 0)
    whole, n_batches = CART().fit(X, y).to_text(), len(counted)
    monkeypatch.setattr("engine.tree.counting._PART_COUNTS", 5000)
    assert CART().fit(X, y).to_text() == whole
    assert len(counted) > 3 * n_batches


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Other allocators have other habits.")
def test_temporaries_reuse_freed_memory():
    script = """
import resource, numpy
from engine.arrays import reuse_freed_memory
def faults():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(20):
        temporaries = [numpy.ones(100_000) for _ in range(10)]
        del temporaries
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before
print(faults(), reuse_freed_memory() or faults())"""
    ran = subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], capture_output=True, check=True)
    before, after = map(int, ran.stdout.split())
    assert after < before / 5

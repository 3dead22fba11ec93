from functools import partial

import numpy as np

from benchmarks import peers
from benchmarks.common import fresh, generated, header, ratio, reference_set, row, seconds
from engine import best_cuts
from engine.cuts import SortedColumn, estimated_seconds

NOISE_CASES = [(50, 2, "gini"), (50, 8, "gini"), (10, 2, "entropy"), (2, 8, "entropy"), (50, 8, "entropy")]


def cutting(*arguments):
    return partial(best_cuts, *arguments)


def compare(name, column, y):
    x, labels = column.to_numpy(float), y.factorize()[0]
    ours, _, cuts = fresh(cutting, x, labels)
    theirs, points = peers.optbinning(x, labels)
    their_gini = SortedColumn.of(x, labels, 2).cut_at(points).impurity
    assert cuts.impurity <= their_gini + 1e-12, name
    return row(
        f"{name}, {len(np.unique(x)):,} values",
        seconds(ours),
        ratio(theirs, ours),
        f"{cuts.impurity:.6f}",
        f"{their_gini:.6f}",
    )


def run():
    yield header("Two cuts", "Time", "Times as fast as optbinning", "Our Gini", "Its Gini")
    X, y = reference_set("hotel")
    for name in ("lead_time", "avg_price_per_room"):
        yield compare(name, X[name], y)
    X, y = reference_set("spambase")
    yield compare("spambase's mean run of capitals", X.iloc[:, -3], y)
    for n_rows, name, column in [(10_000, "signal", "x3"), (100_000, "signal", "x0"), (100_000, "pure noise", "x9")]:
        X, y = generated(n_rows)
        yield compare(name, X[column], y)
    yield ""
    yield header("37,500 values of noise", "Time", "The estimate that the page shows", "Peak memory")
    rng = np.random.default_rng(0)
    for n_classes, n_cuts, criterion in NOISE_CASES:
        x, labels = rng.random(37_500), rng.integers(0, n_classes, 37_500)
        ours, megabytes, _ = fresh(cutting, x, labels, n_cuts, criterion, budget=2)
        estimate = estimated_seconds(len(x), n_classes, n_cuts, criterion)
        yield row(
            f"{n_cuts} {criterion} cuts, {n_classes} classes", seconds(ours), seconds(estimate), f"{megabytes:.0f} MB"
        )

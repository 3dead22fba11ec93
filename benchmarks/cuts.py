import numpy as np

from benchmarks import peers
from benchmarks.common import generated, header, ratio, reference_set, row, seconds, timed
from engine import best_cuts
from engine.cuts import SortedColumn


def compare(name, column, y):
    x, labels = column.to_numpy(float), y.factorize()[0]
    ours, cuts = timed(lambda: best_cuts(x, labels))
    theirs, points = peers.optbinning(x, labels)
    their_gini = SortedColumn.of(x, labels, 2).cut_at(points).impurity
    assert cuts.impurity <= their_gini + 1e-12, name
    return row(
        f"{name}, {len(np.unique(x)):,} values",
        seconds(ours),
        ratio(theirs, ours, 2),
        f"{cuts.impurity:.6f}",
        f"{their_gini:.6f}",
    )


def run():
    yield header("Two cuts", "Splitlab", "optbinning", "Our Gini", "Its Gini")
    X, y = reference_set("hotel")
    for name in ("lead_time", "avg_price_per_room"):
        yield compare(name, X[name], y)
    X, y = reference_set("spambase")
    yield compare("spambase's mean run of capitals †", X.iloc[:, -3], y)
    for n_rows, name, column in [(10_000, "signal †", "x3"), (100_000, "signal", "x0"), (100_000, "pure noise", "x9")]:
        X, y = generated(n_rows)
        yield compare(name, X[column], y)

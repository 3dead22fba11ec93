import timeit
from statistics import geometric_mean

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.common import fresh, generated, header, ratio, reference_set, row, seconds
from engine import C45
from splitlab import read_table
from tests.conftest import REFERENCE

REAL = [
    *["letter", "spambase", "waveform5000", "mushroom", "page-blocks", "caravan", "default", "churn"],
    *["hypothyroid", "sick", "kr-vs-kp"],
]
"""Every real table at hand of 4,000 to 20,000 rows, then three a little smaller for their blanks and categories."""
LARGE = {
    "half categories, 5% blank": lambda: generated(100_000, 16, categories=8, missing=0.05, seed=2),
    "mostly categories": lambda: generated(100_000, categories=18),
    "whole numbers": lambda: whole_numbers(*generated(100_000, 12, classes=3, seed=1)),
    "continuous": lambda: generated(100_000),
}
OTHERS = [
    ("hotel", lambda: real_table("hotel")),
    ("20% blank", lambda: generated(10_000, missing=0.2)),
    ("wide", lambda: generated(4000, 500)),
    ("20 classes", lambda: generated(20_000, classes=20)),
    *LARGE.items(),
    ("continuous", lambda: generated(1_000_000)),
]
ENTROPY_TREE = {"criterion": "entropy", "min_samples_leaf": 2}
BUDGET = 1
"""Seconds after which work is not run again."""
_WEKA_BUDGET = 2.5
"""Longer, since the JVM needs some runs to warm up."""
_CHECKED_ROWS = 2000


def real_table(name):
    if (REFERENCE / "j48" / name).exists():
        return reference_set(name)
    rare = REFERENCE / "rare-class" / f"{name}.csv"
    table = read_table(rare if rare.exists() else peers.HERE.parent / "data" / f"{name}.csv")
    return table.iloc[:, :-1], table.iloc[:, -1]


def whole_numbers(X, y):
    """Skewed counts with a few hundred distinct values, as in a table of orders."""
    return np.exp(X + 2).astype(int), y


def scikit_parts(X, options):
    """(an encoder, a tree). Only the processes that time scikit-learn import it."""
    from sklearn.compose import make_column_transformer
    from sklearn.preprocessing import OrdinalEncoder
    from sklearn.tree import DecisionTreeClassifier

    encoder = make_column_transformer((OrdinalEncoder(), list(X.select_dtypes("str"))), remainder="passthrough")
    return encoder, DecisionTreeClassifier(random_state=0, **options)


def has_text(X):
    return bool(X.select_dtypes("str").shape[1])


def our_fit(model, X, y):
    return lambda: model.clone().fit(X, y).n_leaves_


def scikit_fit(X, y, options):
    """The work gives (the leaves, the seconds that encoding the text took beforehand)."""
    encoder, tree = scikit_parts(X, options)
    encoded, labels = encoder.fit_transform(X), y.factorize()[0]
    encoding = min(timeit.repeat(lambda: encoder.fit_transform(X), number=1, repeat=3)) if has_text(X) else 0
    return lambda: (tree.fit(encoded, labels).get_n_leaves(), encoding)


class Race:
    """One of our models beside scikit-learn's tree with these `options`, each in a process of its own."""

    HEADS = ("Splitlab", "Memory", "scikit-learn", "scikit-learn with its encoder")

    def __init__(self, name, model, X, y, options):
        self.name, self.title = name, f"{name}, {len(X):,} × {X.shape[1]}"
        self.ours = fresh(our_fit, model, X, y, budget=BUDGET)
        theirs = fresh(scikit_fit, X, y, options, budget=BUDGET)
        self.their_leaves, encoding = theirs.result
        self.scikit, self.with_encoder = theirs.seconds, theirs.seconds + encoding
        self.lead = self.scikit / self.ours.seconds

    def cells(self):
        time, megabytes, _ = self.ours
        leads = ratio(self.scikit, time), ratio(self.with_encoder, time)
        return self.title, seconds(time), f"{megabytes:.0f} MB", *leads


def mean_cells(races):
    with_encoder = geometric_mean(race.with_encoder / race.ours.seconds for race in races)
    return "Geometric mean", "", "", ratio(mean_lead(races), 1), ratio(with_encoder, 1)


def mean_lead(races):
    return geometric_mean(race.lead for race in races)


def mean_verdict(races, target):
    verdict = "met" if mean_lead(races) >= target else "missed"
    return f"The target is a geometric mean of {target:g}× scikit-learn without its encoder, and it is {verdict}."


def floor_verdict(races, floor):
    under = [race.name for race in races if race.lead < floor]
    verdict = f"missed on {'; '.join(under)}" if under else "met"
    return f"No table should be under {floor:g}×, which is {verdict}."


def beside_j48(race, X, y):
    """(J48's seconds, whether our tree is the same)"""
    if len(X) > 100_000:
        return None, "not run"
    # J48 takes values closer than 1e-5 as equal. A power of two moves them apart and changes nothing else.
    apart = X.apply(lambda column: column * 2.0**30 if column.dtype.kind == "f" else column)
    time, leaves, probabilities = peers.j48(apart, y, _WEKA_BUDGET)
    ours = C45().fit(X, y).predict_proba(X[:_CHECKED_ROWS])
    same = leaves == race.ours.result and np.allclose(probabilities, ours, atol=1e-5)
    return time, "yes" if same else f"no: {leaves:,} leaves"


def real_tables():
    yield header("C4.5 with pruning, real tables", *Race.HEADS, "Weka J48", "Leaves", "Same tree as J48")
    races, over_weka = [], []
    for name in REAL:
        X, y = real_table(name)
        races.append(race := Race(name, C45(), X, y, ENTROPY_TREE))
        weka, same = beside_j48(race, X, y)
        over_weka.append(weka / race.ours.seconds)
        yield row(*race.cells(), ratio(weka, race.ours.seconds), f"{race.ours.result:,}", same)
    yield row(*mean_cells(races), ratio(geometric_mean(over_weka), 1), "", "")
    yield f"\n{mean_verdict(races, 2.5)} {floor_verdict(races, 0.8)}"


def other_tables():
    yield header("C4.5, larger and generated tables", *Race.HEADS, "Weka J48", "C5.0", "Leaves", "Same tree as J48")
    for name, make in OTHERS:
        X, y = make()
        race = Race(name, C45(), X, y, ENTROPY_TREE)
        weka, same = beside_j48(race, X, y)
        c50 = peers.c50(X, y) if name == "continuous" and weka else None
        leads = (ratio(theirs, race.ours.seconds) for theirs in (weka, c50))
        yield row(*race.cells(), *leads, f"{race.ours.result:,}", same)


def prediction(is_ours, X, y):
    rows = pd.concat([X] * (1_000_000 // len(X) + 1), ignore_index=True)[:1_000_000]
    if is_ours:
        model = C45().fit(X, y)
        return lambda: len(model.predict(rows))
    encoder, tree = scikit_parts(X, ENTROPY_TREE)
    encode = encoder.fit(X).transform if has_text(X) else lambda table: table
    tree.fit(encode(X), y)
    return lambda: len(tree.predict(encode(rows)))


def predictions():
    yield header("Predicting 1,000,000 rows of a DataFrame", "Splitlab", "Memory", "scikit-learn with its encoder")
    for name, table in [("hotel", real_table("hotel")), ("continuous", generated(100_000))]:
        ours, theirs = (fresh(prediction, is_ours, *table, budget=BUDGET) for is_ours in (True, False))
        yield row(name, seconds(ours.seconds), f"{ours.megabytes:.0f} MB", ratio(theirs.seconds, ours.seconds))


def run():
    yield from real_tables()
    yield ""
    yield from other_tables()
    yield ""
    yield from predictions()

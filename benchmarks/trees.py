import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

from benchmarks import peers
from benchmarks.common import generated, header, ratio, reference_set, row, seconds, timed
from engine import C45

# (name, table, scikit-learn's target). Those with a dagger were kept out of all tuning.
TABLES = [
    ("hotel", lambda: reference_set("hotel"), 1),
    ("letter", lambda: reference_set("letter"), 1),
    ("spambase", lambda: reference_set("spambase"), None),
    ("waveform", lambda: reference_set("waveform5000"), None),
    ("mushroom", lambda: reference_set("mushroom"), None),
    ("page-blocks †", lambda: reference_set("page-blocks"), None),
    ("20% missing", lambda: generated(10_000, missing=0.2), None),
    ("wide †", lambda: generated(4000, 500), None),
    ("20 classes †", lambda: generated(20_000, classes=20), None),
    ("mostly categories", lambda: generated(100_000, categories=18), None),
    ("many duplicates", lambda: generated(100_000, distinct=5000), None),
    ("whole numbers †", lambda: whole_numbers(*generated(100_000, 12, classes=3, seed=1)), None),
    ("half categories, 5% missing †", lambda: generated(100_000, 16, categories=8, missing=0.05, seed=2), None),
    ("continuous", lambda: generated(100_000), 2),
    ("continuous", lambda: generated(1_000_000), 2),
]


def whole_numbers(X, y):
    """Skewed counts with a few hundred distinct values, as in a table of orders."""
    return np.exp(X + 2).astype(int), y


def entropy_tree():
    return DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)


def encoder(X):
    return make_column_transformer((OrdinalEncoder(), list(X.select_dtypes("str"))), remainder="passthrough")


def fit(name, X, y, target):
    encoded, labels = encoder(X).fit_transform(X), y.factorize()[0]
    fits = [lambda: C45().fit(X, y), lambda: entropy_tree().fit(encoded, labels)]
    (ours, tree), (scikit, _) = map(timed, fits)
    weka, same = None, "not run"
    if len(X) <= 100_000:
        # J48 takes values closer than 1e-5 as equal. A power of two moves them apart and changes nothing else.
        weka, leaves, probabilities = peers.j48(
            X.apply(lambda c: c * 2.0**30 if c.dtype.kind == "f" else c), y, budget=4
        )
        # The machine's pace drifts, so both are timed on each side of J48.
        ours, scikit = (min(before, timed(fit)[0]) for before, fit in zip((ours, scikit), fits, strict=True))
        same = (
            "yes"
            if leaves == tree.n_leaves_ and np.allclose(probabilities, tree.predict_proba(X[:2000]), atol=1e-5)
            else f"no: {leaves:,} leaves"
        )
    c50 = peers.c50(X, y) if name == "continuous" else None
    weka_target = 10 if name == "hotel" or len(X) >= 100_000 else 2
    shape = f"{name}, {len(X):,} × {X.shape[1]}"
    return row(
        shape,
        seconds(ours),
        ratio(weka, ours, weka_target),
        ratio(scikit, ours, target),
        ratio(c50, ours, 2),
        f"{tree.n_leaves_:,}",
        same,
    )


def predict(name, X, y):
    rows = pd.concat([X] * (1_000_000 // len(X) + 1), ignore_index=True)[:1_000_000]
    ours = C45().fit(X, y)
    theirs = (make_pipeline(encoder(X), entropy_tree()) if name == "hotel" else entropy_tree()).fit(X, y)
    time = timed(lambda: ours.predict(rows))[0]
    return row(name, seconds(time), ratio(timed(lambda: theirs.predict(rows))[0], time, 1))


def run():
    yield header("C4.5 fit, with pruning", "Splitlab", "Weka J48", "scikit-learn", "C5.0", "Leaves", "J48's tree")
    for name, make, target in TABLES:
        yield fit(name, *make(), target)
    yield "\n" + header("Predicting 1,000,000 rows of a DataFrame", "Splitlab", "scikit-learn, with its encoder")
    yield predict("hotel", *reference_set("hotel"))
    yield predict("continuous", *generated(100_000))

from sklearn.tree import DecisionTreeClassifier

from benchmarks.common import generated, header, ratio, reference_set, row, seconds, timed
from benchmarks.trees import encoder
from engine import CART, CompactTree

# (name, table, the target for CompactTree)
TABLES = [
    ("hotel", lambda: reference_set("hotel"), 0.2),
    ("letter", lambda: reference_set("letter"), None),
    ("spambase", lambda: reference_set("spambase"), None),
    ("half categories, 5% missing", lambda: generated(100_000, 16, categories=8, missing=0.05, seed=2), None),
    ("continuous", lambda: generated(100_000), None),
    ("continuous", lambda: generated(1_000_000), None),
]


def fit(name, X, y, target):
    encoded, labels = encoder(X).fit_transform(X), y.factorize()[0]
    scikit, theirs = timed(lambda: DecisionTreeClassifier(random_state=0).fit(encoded, labels))
    cart, ours = timed(lambda: CART().fit(X, y))
    compact = timed(lambda: CompactTree().fit(X, y))[0]
    return row(
        f"{name}, {len(X):,} × {X.shape[1]}",
        seconds(cart),
        ratio(scikit, cart),
        f"{ours.n_leaves_:,} and {theirs.get_n_leaves():,}",
        seconds(compact),
        ratio(scikit, compact, target),
    )


def run():
    yield header("Fit", "CART", "scikit-learn", "Leaves of each", "CompactTree", "scikit-learn's full tree")
    for name, make, target in TABLES:
        yield fit(name, *make(), target)

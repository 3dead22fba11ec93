"""Accuracy for a number of leaves. Nothing here is timed."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks import peers
from benchmarks.common import header, row
from engine import CART, CompactTree
from tests.tables import J48_SETS, REFERENCE, j48_set, split_target, train_and_test

SIZES = (4, 8, 16)
MODELS = (CART, CompactTree)
RARE = ("caravan", "default")


def rows_of(name):
    X, y, X_test, y_test, _ = j48_set(REFERENCE, name)
    features = X.columns[1:] if name == "splice" else X.columns  # Its first column is an identifier.
    return X[features], y, X_test[features], y_test


def accuracies(name, recorded):
    """(rpart and then `MODELS`, `SIZES`), in percent."""
    X, y, X_test, y_test = rows_of(name)
    if name in recorded.index:
        rpart = [recorded.loc[name, f"rpart_{size}"] for size in SIZES]
    else:
        rpart = peers.rpart_accuracies(X, y, X_test, y_test, SIZES)
    ours = [[100 * model(max_leaves=size).fit(X, y).score(X_test, y_test) for size in SIZES] for model in MODELS]
    return np.array([rpart, *ours])


def summary(title, scores):
    """`scores` is (sets, models, sizes)."""
    yield header(title, *(f"{size} leaves" for size in SIZES), "Lead over rpart", "Tables won, lost")
    yield row("rpart", *(f"{mean:.2f}" for mean in scores[:, 0].mean(axis=0)), "", "")
    for place, model in enumerate(MODELS, 1):
        leads = (scores[:, place] - scores[:, 0]).mean(axis=1)
        lead = f"{leads.mean():+.2f} ± {leads.std(ddof=1) / len(leads) ** 0.5:.2f}"
        yield row(
            model.__name__,
            *(f"{mean:.2f}" for mean in scores[:, place].mean(axis=0)),
            lead,
            f"{(leads > 0.01).sum()}, {(leads < -0.01).sum()}",
        )
    yield ""


def rare_class(name):
    train, test = train_and_test(pd.read_csv(REFERENCE / "rare-class" / f"{name}.csv"))
    (X, y), (X_test, y_test) = split_target(train), split_target(test)
    fitted = (model(max_leaves=8, class_weight="balanced").fit(X, y) for model in MODELS)
    areas = (roc_auc_score(y_test, model.predict_proba(X_test)[:, 1]) for model in fitted)
    share = y.value_counts(normalize=True).min()
    return row(f"{name}, {share:.1%} rare", *(f"{area:.3f}" for area in areas))


def run():
    recorded = pd.read_csv(REFERENCE / "peers.csv", index_col="set")
    scores = {name: accuracies(name, recorded) for name in J48_SETS}
    others = [name for name in J48_SETS if name not in recorded.index]
    names = [model.__name__ for model in MODELS]
    yield from summary(
        f"{len(recorded)} larger tables, not used in tuning", np.array([scores[name] for name in recorded.index])
    )
    yield from summary(f"{len(others)} tables used in tuning", np.array([scores[name] for name in others]))
    yield header(f"At {', '.join(map(str, SIZES))} leaves", "rpart", *names)
    for name in recorded.index:
        yield row(name, *(", ".join(f"{score:.1f}" for score in by_size) for by_size in scores[name]))
    yield "\n" + header("AUC with 8 leaves and balanced weights", *names)
    for name in RARE:
        yield rare_class(name)

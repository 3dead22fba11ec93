"""Rule sets beside C5.0's: accuracy, number of rules and time."""

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.common import fresh, header, ratio, row, seconds
from benchmarks.sizes import rows_of
from engine import RuleSet
from tests.tables import J48_SETS, REFERENCE

TIMED = ("hotel", "letter")


def fitting(X, y):
    return lambda: RuleSet().fit(X, y).n_rules_


def figures(name, recorded):
    """(accuracy in percent, rules) of C5.0 and then of RuleSet, and RuleSet's conditions per rule."""
    X, y, X_test, y_test = rows_of(name)
    if name in recorded.index:
        theirs = recorded.loc[name, ["c50", "c50_rules"]].tolist()
    else:
        theirs = peers.c50_rules(X, y, X_test, y_test)[:2]
    model = RuleSet().fit(X, y)
    length = sum(map(len, model.rules_)) / max(model.n_rules_, 1)
    return [*theirs, 100 * model.score(X_test, y_test), model.n_rules_, length]


def summary(title, found):
    their_scores, their_sizes, scores, sizes, lengths = np.array(found).T
    leads = scores - their_scores
    share = np.exp(np.log(sizes.clip(1) / their_sizes.clip(1)).mean())
    lead = f"{leads.mean():+.2f} ± {leads.std(ddof=1) / len(leads) ** 0.5:.2f}"
    fewer = f"{1 / share:.2f}×"
    means = (f"{their_scores.mean():.2f}", f"{scores.mean():.2f}")
    return row(title, *means, lead, fewer, f"{lengths.mean():.1f}")


def run():
    recorded = pd.read_csv(REFERENCE / "peers.csv", index_col="set")
    found = {name: figures(name, recorded) for name in J48_SETS}
    others = [found[name] for name in J48_SETS if name not in recorded.index]
    yield header("Tables", "C5.0", "RuleSet", "Lead", "C5.0's rules for each of ours", "Conditions per rule")
    yield summary(f"{len(recorded)} larger tables", [found[name] for name in recorded.index])
    yield summary(f"{len(others)} others", others)
    yield "\n" + header("Accuracy (rules)", "C5.0", "RuleSet", "RuleSet's fit", "Times as fast as C5.0")
    for name in recorded.index:
        their_score, their_size, score, size, _ = found[name]
        times = ["", ""]
        if name in TIMED:
            X, y, *test = rows_of(name)
            ours = fresh(fitting, X, y).seconds
            times = [seconds(ours), ratio(min(peers.c50_rules(X, y, *test)[2] for _ in range(3)), ours)]
        yield row(name, f"{their_score:.1f} ({their_size:.0f})", f"{score:.1f} ({size})", *times)

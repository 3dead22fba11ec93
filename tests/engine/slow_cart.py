"""CART's best test at a node as plainly as it can be written: try every division of the rows."""

import math
from collections import Counter
from itertools import combinations, pairwise


def total_impurity(labels, criterion, class_weight):
    weights = [n * class_weight.get(label, 1) for label, n in Counter(labels).items()]
    shares = [weight / sum(weights) for weight in weights]
    impurity = 1 - sum(p * p for p in shares) if criterion == "gini" else -sum(p * math.log2(p) for p in shares)
    return sum(weights) * impurity


def divisions(values):
    """Every set of values that a test can send left. None is a missing value."""
    known = sorted(set(values) - {None})
    if known and isinstance(known[0], str):
        found = list(set(values))
        return [set(group) for size in range(1, len(found)) for group in combinations(found, size)]
    prefixes = [{value for value in known if value <= low} for low, _ in pairwise(known)]
    return [*prefixes, *(prefix | {None} for prefix in prefixes), set(known)]


def least_cost(rows, labels, criterion="gini", min_leaf=1, class_weight=None):
    """Rows × impurity over both sides of the best test; infinite if there is none."""
    least = math.inf
    for name in rows[0]:
        values = [row[name] for row in rows]
        for left in divisions(values):
            sides = [[y for x, y in zip(values, labels, strict=True) if (x in left) == side] for side in (True, False)]
            if min(map(len, sides)) >= min_leaf:
                least = min(least, sum(total_impurity(side, criterion, class_weight or {}) for side in sides))
    return least

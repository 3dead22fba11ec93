import numpy as np

from engine.tree.node_tests import ANY_VALUE


def thresholds(model, j):
    if hasattr(model, "tree_"):
        return model.tree_.threshold[model.tree_.column == j]
    tests = [c for rule in model.rules_ for c in rule if c.column == model.columns_[j].name]
    return [bound for c in tests for bound in (c.above, c.up_to) if bound is not None]


def hard_rows(model, X, seed=0):
    """Rows with blanks and unseen categories, and with values at and next to each threshold."""
    rng = np.random.default_rng(seed)
    rows = X.sample(150, replace=True, random_state=seed).reset_index(drop=True)
    for j, column in enumerate(model.columns_):
        changed = rng.random(len(rows)) < 0.4
        if column.kind == "category":
            rows[column.name] = rows[column.name].mask(changed & (rng.random(len(rows)) < 0.3), "never seen")
        elif len(edges := np.array(column.cuts or column.levels or thresholds(model, j))):
            edges[edges == ANY_VALUE] = 1e300
            near = np.r_[edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf)]
            rows[column.name] = np.where(changed, rng.choice(near, len(rows)), rows[column.name])
    return rows.mask(rng.random(rows.shape) < 0.1)

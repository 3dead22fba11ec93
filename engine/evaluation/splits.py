"""Ways to divide rows: seeded and stratified, or by time. `groups`, where given, names rows that must stay together."""

import numpy as np

from engine.arrays import Array


def _shuffled_by_class(labels: Array, seed: int, groups: Array | None) -> tuple[Array, Array, Array]:
    """(each row's group; the groups ordered by class, and at random within it; each group's class)."""
    if groups is None:
        member, classes = np.arange(len(labels)), labels
    else:
        _, first, member = np.unique(groups, return_index=True, return_inverse=True)
        classes = labels[first]
    # RandomState's stream is frozen, so a saved link gives the same split under every NumPy.
    order = np.random.RandomState(seed).permutation(len(classes))
    return member, order[np.argsort(classes[order], kind="stable")], classes


def stratified_folds(labels: Array, folds: int, seed: int = 0, groups: Array | None = None) -> Array:
    """Each row's fold. Every class is dealt over the folds like cards."""
    member, order, _ = _shuffled_by_class(labels, seed, groups)
    if not 2 <= folds <= len(order):
        raise ValueError(f"folds must be from 2 to the number of distinct rows ({len(order):,}), not {folds}.")
    fold = np.empty(len(order), np.intp)
    fold[order] = np.arange(len(order)) % folds
    return fold[member]


def hold_out(labels: Array, test_share: float, seed: int = 0, groups: Array | None = None) -> Array:
    """Mark about `test_share` of each class for testing. Every class keeps a row for training."""
    member, order, classes = _shuffled_by_class(labels, seed, groups)
    sizes, classes = np.bincount(member)[order], classes[order]
    ends = np.bincount(classes, sizes).cumsum()
    wanted = np.diff(np.round(ends * test_share), prepend=0)
    through = sizes.cumsum() - np.r_[0, ends[:-1]][classes]
    last_of_class = np.r_[classes[1:] != classes[:-1], True]
    is_test = np.empty(len(order), bool)
    is_test[order] = (through - sizes / 2 < wanted[classes]) & ~last_of_class
    return is_test[member]


def _cuts_in_time(times: Array, shares: Array) -> Array:
    """For each rising share of the rows, the first time after it. Equal times stay together, and no part is empty."""
    distinct, counts = np.unique(times, return_counts=True)
    middles = counts.cumsum() - counts / 2
    steps = np.arange(1, len(shares) + 1)
    spare = np.maximum.accumulate(middles.searchsorted(shares * len(times)) - steps)
    return distinct[spare.clip(0, len(distinct) - 1 - len(shares)) + steps]


def later_rows(times: Array, test_share: float) -> Array:
    """Mark about the latest `test_share` of the rows."""
    if times.min() == times.max():
        return np.zeros(len(times), bool)
    return times >= _cuts_in_time(times, np.array([1 - test_share]))[0]


def forward_folds(times: Array, folds: int) -> Array:
    """Each row's period, counted back from the latest. The earliest is number `folds`, and is only trained on."""
    if not 1 <= folds < (n_times := len(np.unique(times))):
        raise ValueError(f"folds must be fewer than the different times ({n_times:,}), not {folds}.")
    return folds - _cuts_in_time(times, np.arange(1, folds + 1) / (folds + 1)).searchsorted(times, "right")


def sample(n_rows: int, at_most: int) -> Array:
    """All rows, or a fixed random choice of them, in order."""
    if n_rows <= at_most:
        return np.arange(n_rows)
    return np.sort(np.random.RandomState(0).permutation(n_rows)[:at_most])

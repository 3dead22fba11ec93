"""How long an exact search can take, for a caller that would rather ask first."""

_PER_CELL = 1.5e-7
"""Sorting and bounding, in seconds for each value and class."""
_PER_PAIR = {"gini": 1.6e-9, "entropy": 2e-9}
_PER_PAIR_AND_CLASS = {"gini": 0.04e-9, "entropy": 0.01e-9}
_PER_PAIR_AND_CUT = 0.35e-9


def estimated_seconds(n_values: int, n_classes: int, n_cuts: int = 2, criterion: str = "gini") -> float:
    """Roughly the longest that `best` takes on one core, for a column of so many distinct values, all noise.

    A column that says something about the classes is done far sooner, since bounds then rule out most positions.

    >>> estimated_seconds(500, 3) < 0.1 < 1 < estimated_seconds(50_000, 50, 8, "entropy")
    True
    """
    seconds = _PER_CELL * n_values * n_classes
    if n_cuts < 2 or n_classes < 2:
        return seconds
    boundaries = n_values * (1 - 1 / n_classes)
    per_pair = _PER_PAIR[criterion] + _PER_PAIR_AND_CLASS[criterion] * n_classes + _PER_PAIR_AND_CUT * (n_cuts - 1)
    return seconds + per_pair * boundaries**2 / 2

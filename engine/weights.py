"""Weights of rows and of classes. A row of weight 3 is three rows; a class's weight is the price of missing it."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.inputs import as_column

ClassWeight = str | Mapping[Any, float] | None

_MOST_ROWS = 1e15
_MOST_WHOLE_ROWS = 1 << 23
"""Up to this total, whole weights stay integers, which count faster."""


def row_weights(sample_weight: Any, n_rows: int) -> Array | None:
    """Checked, and None if every row weighs 1."""
    if sample_weight is None:
        return None
    try:
        weights = np.array(as_column(sample_weight), dtype=float) if np.ndim(np.asarray(sample_weight)) == 1 else None
    except (TypeError, ValueError):
        weights = None
    if weights is None or len(weights) != n_rows:
        raise ValueError(f"sample_weight needs one number for each of the {n_rows:,} rows.")
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise ValueError("sample_weight must be finite and not negative, with at least one non-zero weight.")
    if weights.sum() >= _MOST_ROWS:
        raise ValueError(f"sample_weight adds up to over {_MOST_ROWS:g} rows. Divide it by a constant.")
    # Limits such as min_leaf count rows, so shares that add up to 1 must not make the whole table one row.
    if (mean := weights[weights > 0].mean()) < 1:
        weights /= mean
    if (weights == 1).all():
        return None
    whole = (weights == np.rint(weights)).all() and weights.sum() < _MOST_WHOLE_ROWS
    return weights.astype(np.intp) if whole else weights


def check_class_weight(option: Any) -> None:
    usable = isinstance(option, Mapping) and all(isinstance(w, Real) and 0 < float(w) < np.inf for w in option.values())
    if not (usable or option is None or (isinstance(option, str) and option == "balanced")):
        raise ValueError(f"class_weight must be None, 'balanced' or a mapping to positive numbers, not {option!r}.")


def class_weights(option: ClassWeight, classes: Array, totals: Array) -> Array | None:
    """Each class's weight, or None if all are 1. `totals` has the rows of each.

    >>> class_weights("balanced", np.array(["no", "yes"]), np.array([90, 10])).round(2).tolist()
    [0.56, 5.0]
    """
    if option is None:
        return None
    if isinstance(option, str):
        weights = totals.sum() / (len(classes) * np.where(totals > 0, totals, totals.sum()))
    else:
        # JSON has turned a saved model's labels into text.
        given = [option.get(label, option.get(str(label))) for label in classes.tolist()]
        if None in given and len(option) > len(given) - given.count(None):
            raise ValueError(f"class_weight names {list(option)}, but the classes are {classes.tolist()}.")
        weights = np.array([1.0 if weight is None else weight for weight in given], dtype=float)
    return None if (weights == 1).all() else weights


def by_name(option: ClassWeight, classes: Array) -> ClassWeight:
    """A mapping cut down to these classes, under their names."""
    if option is None or isinstance(option, str):
        return option
    given = {str(label): option.get(label, option.get(str(label))) for label in classes.tolist()}
    return {name: weight for name, weight in given.items() if weight is not None}


def combined_weights(labels: Array, by_row: Array | None, by_class: Array | None) -> Array | None:
    if by_class is None:
        return by_row
    return by_class[labels] if by_row is None else by_class[labels] * by_row

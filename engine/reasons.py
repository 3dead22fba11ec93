"""Why each of many rows gets its class, in a sentence: its rule, or its nearest training rows."""

from typing import Any

import numpy as np

from engine.arrays import Array
from engine.knn.model import KNN
from engine.knn.voting import Neighbours
from engine.rules.listing import RuleListing
from engine.tree.models import TreeModel
from engine.tree.node_tests import SPREAD

_NAMED_NEIGHBOURS = 5


def rule_reasons(listing: RuleListing, X: Any) -> tuple[Array, Array]:
    """(each row's rule, numbered from 1; its sentence). Rows with the same reason share one text."""
    model, places = listing.model, listing.places(X)
    spreading = _spreading_columns(model, X) if isinstance(model, TreeModel) else np.full(len(places), -1)
    width = len(model.columns_) + 1
    cases, which = np.unique(places * width + spreading + 1, return_inverse=True)
    texts = []
    for place, column in (divmod(case, width) for case in cases.tolist()):
        text = listing.sentence(place)
        if column:
            text = (
                f"Spread over several leaves, which vote, as {model.columns_[column - 1].name} is blank or new."
                f" The largest part follows: {text}"
            )
        texts.append(text)
    return places + 1, np.array(texts, object)[which]


def _spreading_columns(model: TreeModel, X: Any) -> Array:
    """The first column that divides each row among branches, or -1. It is on the way to each of the row's leaves."""
    tree, blank = model.tree_, np.isnan(model.branch_values(X))
    found, rows = np.full(blank.shape[1], -1), np.flatnonzero(blank.any(axis=0))
    nodes = model.apply(X)[rows] if len(rows) else rows
    while (below_root := nodes > 0).any():
        rows, nodes = rows[below_root], tree.parent[nodes[below_root]]
        spreads = blank[tree.column[nodes], rows] & (tree.blank[nodes] == SPREAD)
        found[rows[spreads]] = tree.column[nodes[spreads]]
    return found


def neighbour_reasons(model: KNN, found: Neighbours, lines: Array | None = None) -> Array:
    """Training rows go by their `lines` in the training file or, without those, are counted from 1."""
    rows = found.rows[:, :_NAMED_NEIGHBOURS]
    start = "Nearest training rows" if lines is None else "Nearest training lines"
    end = f" and {model.k - _NAMED_NEIGHBOURS} more." if model.k > _NAMED_NEIGHBOURS else "."
    used, which = np.unique(rows, return_inverse=True)
    numbers, labels = used + 1 if lines is None else lines[used], model.classes_[model.labels_[used]]
    names = np.array([f"{number} ({label})" for number, label in zip(numbers, labels, strict=True)], object)
    texts = np.array([f"{start}: {', '.join(row)}{end}" for row in names[which.reshape(rows.shape)].tolist()], object)
    texts[found.empty] = "No value is known, so all training rows vote."
    return texts

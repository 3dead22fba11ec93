"""What a row's blanks do to its search for neighbours."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.encoding import Column
from engine.knn.model import KNN

_COMPARED_ROWS = 2000


@dataclass(frozen=True)
class Blanks:
    """The `columns` whose value is missing or unseen. If they `hide_all`, no training row is nearer than another."""

    columns: list[Column]
    hide_all: bool


def blanks_of(model: KNN, row: Any) -> Blanks:
    """Under Chebyshev distance one blank can hide all the other columns, so distances are measured, not assumed."""
    query = model.encode(row).T
    columns = [column for column, value in zip(model.columns_, query[0], strict=True) if np.isnan(value)]
    if not columns:
        return Blanks([], hide_all=False)
    spread_out = model.points_[:: -(-len(model.points_) // _COMPARED_ROWS)]
    distances = model.space_.distances(query.repeat(len(spread_out), axis=0), spread_out)
    return Blanks(columns, hide_all=bool(distances.max() <= model.search(row, 1).distances[0, 0]))

"""The order of a column's categories, and of a table's classes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Array
from engine.encoding import Recipe, category_column
from engine.ordering import natural_order
from splitlab.datasets.preparation import Prepared


def categories_in_order(prepared: Prepared, name: str, order: Sequence[str] = ()) -> tuple[str, ...]:
    """The categories that the column has now. A merged one stands where its first part did, and new ones come last."""
    recipe = replace(prepared.recipes.get(name, Recipe()), order=tuple(order))
    found = prepared.frame[name].dropna().unique()
    column, present = category_column(name, found, recipe), set(map(str, found))
    return tuple(filter(present.__contains__, (column.categories[code] for code in column.display_order)))


def class_order(classes: Array | Sequence[object]) -> list[int]:
    """The positions of sorted classes, as people expect to see them. Numbers are in that order already."""
    texts = [label for label in classes if isinstance(label, str)]
    return natural_order(texts) if len(texts) == len(classes) else list(range(len(classes)))


def class_sizes(classes: Array, *labels: Array) -> list[tuple[str, int]]:
    """Each class with its number of rows, in the order that people expect."""
    counts = np.bincount(np.concatenate(labels), minlength=len(classes))
    return [(str(classes[place]), int(counts[place])) for place in class_order(classes)]

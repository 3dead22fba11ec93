"""The dashboard's colours. The classes have the engine's."""

from collections.abc import Iterable, Sequence
from typing import Any

from engine.export.palette import NEUTRAL, colour

__all__ = ["ACCENT", "NEUTRAL", "class_colours", "colour"]

ACCENT = "#2f8fd8"


def class_colours(labels: Iterable[Any], among: Sequence[Any] | Any = ()) -> list[str]:
    """Colours for a model's classes. Training may lack some of the table's, so they are placed `among` those."""
    labels, position = list(labels), {label: index for index, label in enumerate(among)}
    known = all(label in position for label in labels)
    return [colour(position[label] if known else index) for index, label in enumerate(labels)]

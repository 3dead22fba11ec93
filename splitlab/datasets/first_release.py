"""The target of a workspace that holds no guesses: a sample's, or one saved in format 1.

This is the first release's guess. Saved work depends on it, so it never changes.
"""

import pandas as pd

from engine.inputs import kind_of

_TARGET_NAMES = ("class", "target", "label", "outcome", "species", "y")


def guess_target(frame: pd.DataFrame) -> str:
    """A column with a target's usual name; else the last, unless the first is clearly more like a class."""
    names = list(frame.columns)

    def likeness(name: str) -> int:
        distinct, rows = frame[name].nunique(), len(frame)
        if kind_of(frame[name]) == "category":
            return 2 * (distinct <= max(rows / 2, 4))
        if kind_of(frame[name]) == "date" or distinct < 2 or (frame[name].dropna() % 1 != 0).any():
            return 0
        return 2 if distinct <= min(10, max(rows / 2, 2)) else int(distinct <= min(30, rows / 4))

    named = [name for name in reversed(names) if name.casefold() in _TARGET_NAMES and likeness(name)]
    if named or likeness(names[-1]) or likeness(names[0]):
        return named[0] if named else max(names[-1], names[0], key=likeness)
    return max(reversed(names), key=likeness)

"""What format 1 left to the first release's guesses: the target, also a sample's, and parts of an upload's reading.

Saved work depends on these, so they never change.
"""

from collections.abc import Callable
from contextlib import suppress

import chardet
import pandas as pd
from msgspec.structs import replace

from engine.inputs import kind_of
from splitlab.problems import Problem
from splitlab.reading import ReadOptions, Table

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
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


def first_reading(read: Callable[[ReadOptions], Table], options: ReadOptions, data: bytes) -> ReadOptions:
    """The options that give the first release's encoding, its sheet, hidden or not, and its padded days as text."""
    table = read(options)
    if options.encoding is None and not (table.detected.encoding or "ascii").startswith(("ascii", "utf")):
        with suppress(UnicodeError):
            found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
            if found and data.decode(found):
                options = replace(options, encoding=found.lower())
    for sheet in table.sheets if options.sheet is None else ():
        with suppress(Problem):
            if read(replace(options, sheet=sheet)).frame.shape[1] > 1:
                options = replace(options, sheet=sheet)
                break
    numbers = read(options).frame.select_dtypes("number").drop(columns=list(dict(options.kinds)), errors="ignore")
    small = [name for name, column in numbers.items() if 0 <= column.min() < 10 and column.max() < 60]
    if not small:
        return options
    as_text = read(replace(options, kinds=(*options.kinds, *((name, "category") for name in small)))).frame
    padded = [name for name in small if as_text[name].str.fullmatch(r"0\d").any()]
    return replace(options, kinds=(*options.kinds, *((name, "category") for name in padded)))

"""Headers that are more or less than one row of names: Orange's three rows, units, groups, and a lacking name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa

from engine.cells import MISSING_WORDS
from splitlab.reading.numbers import is_figure

_ORANGE_TYPE = re.compile(r"d(iscrete)?|c(ontinuous)?|s(tring)?|t(ime|ext)?|basket|")
_ORANGE_ROLE = re.compile(r"c(lass)?|m(eta)?|i(gnore)?|w(eight)?|\S+=\S*")
_ORANGE_FLAGS = re.compile(r"(?=[cmiCDST])([cmi]?)([CDST]?)#(.+)")
_UNIT = re.compile(r"[(\[].*[)\]]|[%°$€£].{0,2}|[kcmµn]?[gmsl](/\w+|[23²³])?|years?|days?|min", re.IGNORECASE)
NO_UNIT = frozenset(["-", "--", "\u2013", "\u2014"])
_NAME_OF_FIRST = re.compile(r"(?i)(.*[_ ])?(id|no|nr|index|name)\.?")
_NAME_OF_LAST = re.compile(r"(?i)class|label|target|outcome|result|species|y")


@dataclass(frozen=True)
class Declared:
    """What Orange's rows of types and roles say, by the columns' names."""

    n_rows: int = 0
    target: str | None = None
    weight: str | None = None
    ignored: set[str] = field(default_factory=set)
    categories: set[str] = field(default_factory=set)
    names: list[str] = field(default_factory=list)
    """Set if the names themselves carried the types and roles."""


def orange_header(rows: list[list[str]]) -> Declared | None:
    """`rows` start with the names. A row of roles that is empty is not among them."""
    flagged = [found.groups() if (found := _ORANGE_FLAGS.fullmatch(name)) else ("", "", name) for name in rows[0]]
    if any(role and kind for role, kind, _ in flagged):
        roles, kinds, names = (list(part) for part in zip(*flagged, strict=True))
        return replace(_declared(names, [kind.lower() for kind in kinds], roles), names=names)
    if len(rows) < 3 or len(rows[1]) > len(rows[0]):
        return None
    names = rows[0]
    types, flags = (row + [""] * (len(names) - len(row)) for row in rows[1:3])
    # A type can also be the list of the column's values.
    keywords = [kind for kind in types if " " not in kind]
    if not all(map(_ORANGE_TYPE.fullmatch, keywords)) or not any(types):
        return None
    words = " ".join(flags).split()
    has_roles = all(map(_ORANGE_ROLE.fullmatch, words)) and ("" in flags or "class" in words)
    body = rows[2 + has_roles :]
    numeric = [j for j, kind in enumerate(types) if kind in ("c", "continuous")]
    below = [row[j] for row in body for j in numeric if j < len(row) and row[j].lower() not in MISSING_WORDS]
    spelled_out = {"discrete", "continuous"} & set(types) or (has_roles and "class" in words)
    if not (spelled_out or (below and all(map(is_figure, below)) and (has_roles or len(keywords) == len(types)))):
        return None
    return replace(_declared(names, types, flags if has_roles else []), n_rows=1 + has_roles)


def _declared(names: list[str], types: list[str], flags: list[str]) -> Declared:
    def having(letters: str) -> list[str]:
        given = zip(names, flags, strict=False)
        return [name for name, flag in given if any(word[0] in letters for word in flag.split() if "=" not in word)]

    typed = list(zip(names, types, strict=True))
    return Declared(
        0,
        next(iter(having("c")), None),
        next(iter(having("w")), None),
        {*having("mi"), *(name for name, kind in typed if kind in ("s", "string", "text", "basket"))},
        {name for name, kind in typed if kind in ("d", "discrete") or " " in kind},
    )


def is_unit(cell: str) -> bool:
    return _UNIT.fullmatch(cell) is not None and not is_figure(cell)


def joined_names(upper: list[str], lower: list[str]) -> list[str]:
    """The upper row's names, unless it only names groups of columns, which the lower row tells apart."""
    lower = ["" if own in NO_UNIT else own for own in lower]
    pairs = list(zip(upper + [""] * (len(lower) - len(upper)), lower + [""] * (len(upper) - len(lower)), strict=True))
    if not any(own and not is_unit(own) and (not group or upper.count(group) > 1) for group, own in pairs[1:]):
        return [group or own for group, own in pairs]
    names, current = [], ""
    for group, own in pairs:
        current = group or (current if own else "")
        names.append(" ".join(dict.fromkeys(filter(None, (current, own)))))
    return names


def _could_name_rows(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) > 1 and all(cell.isdecimal() or not is_figure(cell) for cell in cells)


def first_lacks_name(names: Sequence[str], columns: Sequence[pa.ChunkedArray]) -> bool:
    """With one name too few, the column without one holds row names, as R writes them, or else the class."""
    left, second, right = ([cell.strip() for cell in columns[j][:200].to_pylist()] for j in (0, 1, -1))
    if _NAME_OF_LAST.fullmatch(names[-1]):
        return True
    if _could_name_rows(left):
        return not _NAME_OF_FIRST.fullmatch(names[0]) or _could_name_rows(second)
    left_words, right_words = (2 * sum(map(is_figure, cells)) < len(cells) for cells in (left, right))
    if left_words != right_words:
        return left_words and not (len(set(right)) == 2 < len(set(left)) and len(right) > 10)
    return len(set(left)) < len(set(right)) and not _NAME_OF_FIRST.fullmatch(names[0])

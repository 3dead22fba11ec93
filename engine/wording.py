"""Values, conditions and rules in words. Thresholds keep every digit that tells them apart."""

import re
from collections.abc import Sequence

from engine.encoding import Column, to_moment
from engine.tree.node_tests import ANY_VALUE, NodeTest
from engine.tree.paths import Condition, Path, branch_condition, interval


def show_value(column: Column, value: float) -> str:
    """An encoded number, date or category, as a person would write it."""
    if value != value:
        return "missing"
    if column.kind == "category":
        return column.categories[int(value)]
    if column.kind == "date":
        return to_moment(value).isoformat(sep=" ").removesuffix(" 00:00:00")
    return repr(float(value) + 0.0).removesuffix(".0")


def show_weight(weight: float) -> str:
    """A number of rows, which missing values can make fractional."""
    return f"{weight:,.2f}".rstrip("0").removesuffix(".")


def _outcome(column: Column, condition: Condition) -> tuple[str, str]:
    """(the sign or verb, the values), for the known values that meet a condition; empty if none does."""
    if condition.equals is not None:
        return "=", condition.equals if isinstance(condition.equals, str) else show_value(column, condition.equals)
    if condition.among is not None:
        return _group(column, condition.among)
    low, high = interval(condition)
    if low >= ANY_VALUE:
        return "", ""
    if column.zero_one and (low < 0 <= high < 1 or 0 <= low < 1 <= high):
        return "=", "0" if low < 0 else "1"
    bounds = [f"{sign} {show_value(column, at)}" for sign, at in ((">", low), ("<=", high)) if abs(at) < ANY_VALUE]
    return ("", " and ".join(bounds)) if bounds else ("is", "known" if high == ANY_VALUE else "any value")


def _group(column: Column, among: tuple[str, ...]) -> tuple[str, str]:
    """Whichever is shorter: a stretch of ordered categories, the group, or what it leaves out."""
    names, inside = [column.categories[code] for code in column.display_order], set(among)
    places = [place for place, name in enumerate(names) if name in inside]
    if len(among) < 2:
        return ("=", among[0]) if among else ("", "")
    if len(places) == len(names) > 0:
        return "is", "known"
    if column.recipe.order and places and places[-1] - places[0] == len(places) - 1:
        first, last = names[places[0]], names[places[-1]]
        if places[0] == 0 or places[-1] == len(names) - 1:
            return "", f"<= {last}" if places[0] == 0 else f">= {first}"
        return "is", f"{first} to {last}"
    if len(among) > 2 and len(others := [name for name in names if name not in inside]) in range(1, len(among)):
        return "is", f"not {_either(others)}"
    return "is", _either([names[place] for place in places] or list(among))


def _either(names: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _with_blanks(column: Column, condition: Condition, known: str) -> str:
    """The side for blanks is worth naming only if training met some."""
    return f"{known} (or missing)" if condition.or_missing and column.has_blanks else known


def show_branch(column: Column, condition: Condition) -> str:
    """A condition without its column, as it stands on an edge."""
    sign, values = _outcome(column, condition)
    if not (sign or values):
        return "missing"
    return _with_blanks(column, condition, f"= {values}" if column.zero_one and sign == "=" else values)


def show_condition(column: Column, condition: Condition) -> str:
    (sign, values), (low, high) = _outcome(column, condition), interval(condition)
    if not (sign or values):
        return f"{column.name} is missing"
    if not sign and max(abs(low), abs(high)) < ANY_VALUE:
        known = f"{show_value(column, low)} < {column.name} <= {show_value(column, high)}"
    else:
        known = " ".join(filter(None, [column.name, sign, values]))
    return _with_blanks(column, condition, known)


def show_test(column: Column, test: NodeTest | None) -> str:
    """A test of two sides goes by its first. Any other goes by its column."""
    if test is None or (test.threshold is None and test.groups is None):
        return column.name
    return show_condition(column, branch_condition(column, test, 0))


def show_rule(columns: Sequence[Column], rule: Path, joiner: str = " and ") -> str:
    by_name = {column.name: column for column in columns}
    parts = (show_condition(by_name.get(c.column) or Column(c.column, "number"), c) for c in rule)
    return joiner.join(parts) or "all rows"


def code_span(text: object) -> str:
    """Markdown that shows `text` exactly as it is."""
    text = " ".join(str(text).splitlines()) or " "
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"{fence}{text}{fence}"


_HARMLESS_WORD = re.compile(
    r"""[("'“]*(?!www\.)(?:[^\W_]+(?:[-_'.,/][^\W_]+)*|-?\d[\d.,]*|[=<>±×·…])?[)"'”%]*[.,;:!?]?"""
)


def literal(text: object) -> str:
    """Markdown for a sentence that holds users' text: a word that Markdown might act on becomes a code span.

    Backslashes are not enough, because renderers still make links, emoji and arrows of escaped text.
    """
    words = str(text).split()
    starts_block = bool(words) and re.fullmatch(r"\d+[.)]|[>=]", words[0]) is not None
    return " ".join(
        word if _HARMLESS_WORD.fullmatch(word) and not (starts_block and position == 0) else code_span(word)
        for position, word in enumerate(words)
    )

"""Values, conditions and rules in words. Thresholds keep every digit that tells them apart."""

import re
from collections.abc import Sequence

from engine.encoding import Column, to_moment
from engine.tree.node_tests import NodeTest
from engine.tree.paths import Condition, Path, branch_condition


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


def show_branch(column: Column, condition: Condition) -> str:
    """A condition without its column, as it stands on an edge."""
    if condition.equals is not None:
        return condition.equals if isinstance(condition.equals, str) else show_value(column, condition.equals)
    bounds = ((">", condition.above), ("<=", condition.up_to))
    return " and ".join(f"{sign} {show_value(column, at)}" for sign, at in bounds if at is not None) or "any value"


def show_condition(column: Column, condition: Condition) -> str:
    if condition.above is not None and condition.up_to is not None:
        return f"{show_value(column, condition.above)} < {column.name} <= {show_value(column, condition.up_to)}"
    return f"{column.name} {'' if condition.equals is None else '= '}{show_branch(column, condition)}"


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

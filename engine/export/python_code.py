"""A tree or a rule set as a Python module that stands alone.

The tree is a table, not nested `if`s: Python allows only 100 levels of those, and a missing value has to
follow several branches.
"""

import inspect
import sys
from collections.abc import Iterable
from typing import Any

from engine.arrays import Array
from engine.cells import read_number
from engine.decision import TIE_DIGITS
from engine.encoding import Column
from engine.rules.structure import FittedRules, codes_of
from engine.tree.fitted import FittedTree
from engine.tree.paths import Condition

_MODULE = '''"""{title} made with Splitlab. Call predict({{"column": value, ...}}); a missing value is None."""

import bisect
{cells}

CLASSES = {classes!r}

COLUMNS = {{
{columns}
}}


def read(row, name):
    """The row's number, or the index of its branch; None if it is missing or was never seen."""
    column = COLUMNS[name]
    if name not in row:
        (place,) = find_columns([(name, column.get("source", name))], list(row))
        name = name if place is None else list(row)[place]
    value, comma, missing = row[name], column.get("decimal_comma", False), column.get("missing", ())
    value = unwrap(value, column.get("quoted", False), column.get("ended", False))
    if "categories" in column:
        return read_category(value, column["categories"], column["loosely"], comma, missing)
    try:
        if "date_format" in column:
            value = read_date(value, column["date_format"], missing)
        else:
            value = read_number(value, comma, missing)
    except ValueError:
        return None  # As in a file, a stray word counts as missing.
    if value is None or math.isinf(value):
        return None
    if "cuts" in column:
        return bisect.bisect_left(column["cuts"], value)
    return column["levels"].get(value) if "levels" in column else value


{model}'''

_TREE = """\
# A test is (column, threshold, the branch of each category, the branch for a missing value, branches), with None
# for what it lacks. A branch is (child, its share of the training rows).
# A leaf is a score for each class; the highest wins.
NODES = {{
{nodes}
}}


def predict(row: dict):
    totals = [0.0] * len(CLASSES)
    waiting = [(0, 1.0)]
    while waiting:
        node, weight = waiting.pop()
        if isinstance(NODES[node], list):
            totals = [total + weight * score for total, score in zip(totals, NODES[node])]
            continue
        name, threshold, groups, branch, branches = NODES[node]
        if (value := read(row, name)) is not None:
            branch = value > threshold if threshold is not None else groups[value] if groups else value
        if branch is None:
            waiting += [(child, weight * share) for child, share in branches]
        else:
            waiting.append((branches[branch][0], weight))
    totals = [round(total, {digits}) for total in totals]
    return CLASSES[totals.index(max(totals))]
"""

_RULES = """\
# A rule is (conditions, the index of its class). The first that a row meets decides, and the last takes every row.
# A condition is (column, the indices of its categories) or (column, above, up to), with None for no bound.
RULES = [
{rules}
]


def meets(row, name, *test):
    if (value := read(row, name)) is None:
        return False
    if len(test) == 1:
        return value in test[0]
    return (test[0] is None or value > test[0]) and (test[1] is None or value <= test[1])


def predict(row: dict):
    return next(CLASSES[label] for conditions, label in RULES if all(meets(row, *each) for each in conditions))
"""


def to_python(fitted: FittedTree) -> str:
    tree = fitted.tree
    scores, shares = fitted.scores.tolist(), tree.share.tolist()

    def entry(node: int) -> Any:
        if tree.is_leaf[node]:
            return scores[node]
        test, branches = tree.test_at(node), [(child, shares[child]) for child in tree.children(node)]
        return (
            fitted.columns[test.column].name,
            test.threshold,
            test.groups and tuple(test.groups),
            test.blank,
            branches,
        )

    used = [fitted.columns[j] for j in sorted(set(tree.column[~tree.is_leaf]))]
    nodes = "\n".join(f"    {node}: {entry(node)!r}," for node in range(len(tree)))
    return _module("A decision tree", fitted.classes, used, _TREE.format(nodes=nodes, digits=TIE_DIGITS))


def rules_to_python(fitted: FittedRules) -> str:
    used = {fitted.columns[j].name: fitted.columns[j] for j in fitted.used_columns}

    def entry(condition: Condition) -> tuple[Any, ...]:
        if (column := used[condition.column]).kind == "category":
            return column.name, codes_of(column, condition)
        return column.name, condition.above, condition.up_to

    rules = zip([*fitted.rules, ()], fitted.verdicts.tolist(), strict=True)
    lines = "\n".join(f"    {(list(map(entry, rule)), label)!r}," for rule, label in rules)
    return _module("A rule set", fitted.classes, used.values(), _RULES.format(rules=lines))


def _module(title: str, classes: Array, used: Iterable[Column], model: str) -> str:
    return _MODULE.format(
        title=title,
        model=model,
        classes=[label if isinstance(label, int | float) else str(label) for label in classes.tolist()],
        columns="\n".join(f"    {column.name!r}: {_describe(column)!r}," for column in used),
        cells=inspect.getsource(sys.modules[read_number.__module__]).split('"""', 2)[2].lstrip(),
    )


def _describe(column: Column) -> dict[str, Any]:
    facts = {
        "source": column.recipe.source,
        "categories": column.codes() if column.kind == "category" else None,
        "loosely": column.loose_codes() if column.kind == "category" else None,
        "date_format": (column.recipe.date_format or "") if column.kind == "date" else None,
        "decimal_comma": column.recipe.decimal_comma or None,
        "missing": column.recipe.missing or None,
        "quoted": column.recipe.quoted or None,
        "ended": column.recipe.ended or None,
        "cuts": column.cuts,
        "levels": None if column.levels is None else {level: code for code, level in enumerate(column.levels)},
    }
    return {name: fact for name, fact in facts.items() if fact is not None}

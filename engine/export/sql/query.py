"""Read each column that the tree uses, and give each leaf's rule one WHEN, so that nothing nests however deep it is."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from engine.encoding import Column
from engine.export.sql.conditions import Value
from engine.export.sql.dialects import DIALECTS, PORTABLE, Dialect, Field
from engine.export.sql.mixing import by_folding, by_summing, by_walking
from engine.export.sql.reading import read_column
from engine.export.sql.steps import Steps
from engine.rules.structure import FittedRules
from engine.tree.fitted import FittedTree
from engine.tree.paths import Path, leaf_rules

# SQLite allows expressions 1,000 deep. Longer rules are left to the recursive query.
_LONGEST_RULE = 200
# A few thousand conditions exhaust Spark's optimiser. A larger tree is left to the fold.
_MOST_SPARK_CONDITIONS = 500


def to_sql(fitted: FittedTree, table: str, dialect_name: str | None = None) -> str:
    dialect = PORTABLE if dialect_name is None else DIALECTS[dialect_name]
    tree, source, verdicts = fitted.tree, _table_name(table, dialect), fitted.verdicts
    labels = [dialect.literal(label) for label in fitted.classes.tolist()]
    if len(tree) == 1:
        return f"SELECT t.*, {labels[verdicts[0]]} AS prediction\nFROM {source} AS t"
    stages: list[list[Field]] = []
    values = _read_columns(fitted.columns, set(tree.column[~tree.is_leaf].tolist()), dialect, stages)
    rules = leaf_rules(tree, fitted.columns)
    if dialect.has_lambdas and sum(map(len, rules.values())) > _MOST_SPARK_CONDITIONS:
        rules = {}
    if rules and not tree.spreads_blanks and max(map(len, rules.values())) <= _LONGEST_RULE:
        mixture = labels[verdicts[rules.popitem()[0]]]
    elif dialect.has_lambdas:
        mixture = by_folding(fitted, values, labels, Steps(dialect, stages, "cells", taken=len(stages)))
    elif dialect.has_correlated_recursion:
        mixture = by_walking(fitted, values, labels, Steps(dialect, stages, "branch", taken=len(stages)))
        rules = {leaf: rule for leaf, rule in rules.items() if len(rule) <= _LONGEST_RULE}
    else:
        mixture = by_summing(fitted, rules, values, labels, Steps(dialect, stages, "score", taken=len(stages)))
    outcomes = [(rule, labels[verdicts[leaf]]) for leaf, rule in rules.items()]
    return dialect.select(source, stages, _first_match(outcomes, values, mixture))


def rules_to_sql(fitted: FittedRules, table: str, dialect_name: str | None = None) -> str:
    dialect = PORTABLE if dialect_name is None else DIALECTS[dialect_name]
    source, (*labels, default) = (
        _table_name(table, dialect),
        map(dialect.literal, fitted.classes[fitted.verdicts].tolist()),
    )
    if not fitted.rules:
        return f"SELECT t.*, {default} AS prediction\nFROM {source} AS t"
    stages: list[list[Field]] = []
    values = _read_columns(fitted.columns, fitted.used_columns, dialect, stages)
    return dialect.select(source, stages, _first_match(zip(fitted.rules, labels, strict=True), values, default))


def _first_match(outcomes: Iterable[tuple[Path, str]], values: dict[str, Value], otherwise: str) -> str:
    cases = "".join(
        f"\n  WHEN {' AND '.join(values[c.column].meets(c) for c in rule)} THEN {label}" for rule, label in outcomes
    )
    return f"CASE{cases}\n  ELSE {otherwise}\nEND" if cases else otherwise


def _table_name(table: str, dialect: Dialect) -> str:
    """A dot divides a schema from a table, except within double quotes."""
    parts = re.findall(r'(?:^|\.)(?:"((?:[^"]|"")+)"(?=\.|$)|([^.]*))', table)
    try:
        return ".".join(dialect.identifier(quoted.replace('""', '"') or bare) for quoted, bare in parts)
    except ValueError as problem:
        raise ValueError(f"The table cannot be named {table!r}. {problem}") from None


def _read_columns(
    columns: Sequence[Column], used: Collection[int], dialect: Dialect, stages: list[list[Field]]
) -> dict[str, Value]:
    spellings = Counter(name.lower() for name in {column.raw_name for column in columns})
    values = {}
    for j in sorted(used):
        column = columns[j]
        # The number makes the name unique, and no keyword.
        name = "_".join([*(re.findall("[a-z][a-z0-9]*", column.name[:30].lower()) or ["column"]), str(j + 1)])
        try:
            if dialect.names_ignore_case and spellings[column.raw_name.lower()] > 1:
                raise ValueError(f"Another name differs from it only in case, which {dialect.title} would ignore.")
            values[column.name] = Value(column, read_column(Steps(dialect, stages, name), column), dialect)
        except ValueError as problem:
            raise ValueError(f"Column {column.raw_name!r} cannot be exported as SQL. {problem}") from None
    return values

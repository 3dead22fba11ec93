"""Load a model file, trusting nothing in it."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.encoding import Column, Recipe, to_moment
from engine.inputs import as_classes
from engine.model_file.saved import (
    FORMAT,
    LATER_SETTINGS,
    NEWEST_VERSION,
    SETTINGS,
    SavedBody,
    SavedModel,
    SavedRows,
    SavedTree,
    checksum,
)
from engine.rules.structure import FittedRules
from engine.shares import ColumnShares, Shares
from engine.tree.fitted import FittedTree
from engine.tree.node_tests import ANY_VALUE, NodeTest
from engine.tree.paths import Condition, Edit
from engine.tree.structure import Tree

MAX_NESTING = 16
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_NUMBER = (int, float)


class ModelFileError(ValueError):
    """The text is not a model that this version can load."""


def read_model(text: str | bytes) -> SavedModel:
    document = _parse(text)
    with as_damage():
        model = _build(document)
        _need(document["checksum"] == checksum(document), "it was edited after it was saved")
    return model


@contextmanager
def as_damage() -> Iterator[None]:
    """Whatever goes wrong with a file's content is the file's fault."""
    try:
        yield
    except (KeyError, TypeError, ValueError, OverflowError, IndexError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ModelFileError(f"The model file is damaged: {cause}. Download or save it again.") from None


def _parse(text: str | bytes) -> dict[str, Any]:
    try:
        text = text.decode(json.detect_encoding(text)) if isinstance(text, bytes) else text.removeprefix("\ufeff")
        marks = np.frombuffer(_STRING.sub("", text).encode(errors="replace"), np.uint8) | 0x20  # [ ] become { }
        steps = (marks == ord("{")).view(np.int8) - (marks == ord("}")).view(np.int8)
        _need(steps[steps != 0].cumsum().max(initial=0) <= MAX_NESTING, f"it nests deeper than {MAX_NESTING} levels")
        document = json.loads(text, parse_constant=lambda word: _need(False, f"{word} is not allowed in JSON"))
    except ValueError as error:
        raise ModelFileError(
            f"The model file is cut short or is not a model's JSON ({error}). Download or save it again."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ModelFileError("This JSON is not a Splitlab model. Use the file that Download JSON or to_json gives.")
    version = document.get("version")
    if isinstance(version, int) and version > NEWEST_VERSION:
        raise ModelFileError(
            f"The model file has format version {version}, from a newer Splitlab; this one reads up to"
            f" {NEWEST_VERSION}. Upgrade Splitlab."
        )
    return document


def _need(holds: Any, problem: str) -> None:
    if not holds:
        raise ValueError(problem)


def _typed(value: Any, kinds: Any, what: str) -> Any:
    _need(isinstance(value, kinds), f"{what} has the wrong type")
    return value


def _ascending(values: Any, kinds: Any, what: str) -> tuple[Any, ...]:
    items = tuple(_typed(value, kinds, f"one of the {what}") for value in _typed(values, list, f"the list of {what}"))
    _need(all(a < b for a, b in pairwise(items)), f"the {what} are out of order or repeated")
    return items


def _flag(entry: dict[str, Any], name: str) -> bool:
    return _typed(entry.get(name, False), bool, name)


def _texts(values: Any, what: str) -> tuple[str, ...]:
    texts = tuple(_typed(value, str, f"one of the {what}") for value in _typed(values, list, f"the list of {what}"))
    _need(len(set(texts)) == len(texts), f"the {what} are repeated")
    return texts


def _finite(values: Any, what: str) -> Array:
    numbers = np.array(values)
    _need(numbers.dtype.kind in "iufO" and np.isfinite(numbers.astype(float)).all(), f"{what} must be numbers")
    return numbers.astype(float)


def _build(document: dict[str, Any]) -> SavedModel:
    _need(document["version"] in range(1, NEWEST_VERSION + 1), "its version is unknown")
    _need(document["model"] in SETTINGS, "its kind of model is unknown")
    columns = [_column(_typed(entry, dict, "a column")) for entry in _typed(document["columns"], list, "columns")]
    _need(0 < len(columns) == len({column.name for column in columns}), "its columns are absent or repeated")
    classes = _ascending(document["classes"], (str, *_NUMBER), "classes")
    _need(classes, "it has no classes")
    kind, settings, labels = (
        document["model"],
        _typed(document["settings"], dict, "settings"),
        as_classes(list(classes)),
    )
    _need(set(settings) <= {*SETTINGS[kind], *LATER_SETTINGS}, "it has a setting that its format lacks")
    bodies: dict[str, Callable[..., SavedBody]] = {"KNN": _rows, "RuleSet": _rules}
    return SavedModel(
        kind,
        settings,
        _typed(document["target"], str | None, "the target"),
        labels,
        _typed(document["named_columns"], bool, "named_columns"),
        columns,
        bodies.get(kind, _saved_tree)(document, columns, labels),
        _shares(document, columns) if "shares" in document else None,
        Recipe(_typed(document.get("target_source"), str | None, "target_source"), _merges(document, "target_merges")),
    )


def _merges(entry: dict[str, Any], name: str) -> dict[str, str]:
    return {raw: _typed(to, str, "a merge") for raw, to in _typed(entry.get(name, {}), dict, name).items()}


def _shares(document: dict[str, Any], columns: list[Column]) -> Shares:
    entries, n_rows = _typed(document["shares"], list, "shares"), _typed(document["sampled_rows"], int, "sampled_rows")
    _need(len(entries) == len(columns) and 0 < n_rows < 1e18, "its shares do not match its columns")
    return Shares(n_rows, tuple(map(_column_shares, entries, columns)))


def _column_shares(entry: Any, column: Column) -> ColumnShares:
    listed = _typed(_typed(entry, dict, "a column's shares").get("shares", []), list, "shares")
    blank, rare, *shares = (
        _typed(x, _NUMBER, "a share") for x in (entry.get("blank", 0), entry.get("rare", 0), *listed)
    )
    _need(all(0 <= share <= 1 for share in (blank, rare, *shares)), "a share is impossible")
    edges = tuple(_on_scale(column.kind, edge) for edge in _ascending(entry.get("edges", []), _NUMBER, "edges"))
    common = _texts(entry.get("common", []), "common categories")
    fits = len(shares) == len(common if column.kind == "category" else edges) and set(common) <= set(column.categories)
    _need(fits, "its shares do not match its columns")
    return ColumnShares(blank, tuple(shares), edges, common, rare)


def _saved_tree(document: dict[str, Any], columns: list[Column], classes: Array) -> SavedTree:
    tree = _tree(_typed(document["nodes"], list, "nodes"), columns, len(classes))
    edits = tuple(map(_edit, _typed(document["edits"], list, "edits")))
    inactive = [edit for edit, entry in zip(edits, document["edits"], strict=True) if not entry["active"]]
    return SavedTree(FittedTree(tree, columns, classes, document["settings"].get("threshold")), edits, inactive)


def _rows(document: dict[str, Any], columns: list[Column], classes: Array) -> SavedRows:
    points, labels = np.array(document["rows"], dtype=float), np.array(document["labels"])
    _need(labels.ndim == 1 and points.shape == (len(labels), len(columns)), "its rows do not match its columns")
    _need(labels.dtype.kind == "i" and np.isin(labels, range(len(classes))).all(), "a label is not one of its classes")
    for column, values in zip(columns, points.T, strict=True):
        if column.kind == "category":
            _need(np.isin(values[~np.isnan(values)], range(len(column.categories))).all(), "a category is unknown")
    return SavedRows(points, labels)


def _rules(document: dict[str, Any], columns: list[Column], classes: Array) -> FittedRules:
    entries = _typed(document["rules"], list, "rules")
    counts, by_name = _counts(entries, len(classes), "a rule"), {column.name: column for column in columns}
    *rules, default = (tuple(map(_condition, _typed(entry["conditions"], list, "conditions"))) for entry in entries)
    _need(all(rules) and not default, "only the last rule may lack conditions, and it must")
    _need(all(_fits(c, by_name.get(c.column)) for rule in rules for c in rule), "a condition does not fit its column")
    _need(all(column.cuts is None and (column.levels is None) for column in columns), "a rule's column has bins")
    return FittedRules(rules, counts, columns, classes, document["settings"].get("threshold"))


def _fits(condition: Condition, column: Column | None) -> bool:
    if column is None or condition.or_missing:
        return False
    bounds = [_on_scale(column.kind, bound) for bound in (condition.above, condition.up_to) if bound is not None]
    if column.kind != "category":
        return bool(bounds) and condition.equals is None and condition.among is None
    names = (condition.equals,) if condition.among is None else condition.among if condition.equals is None else ()
    return bool(names) and not bounds and all(name in column.exact_codes for name in names)


def _counts(entries: list[Any], n_classes: int, what: str) -> Array:
    counts = _finite([_typed(entry, dict, what)["counts"] for entry in entries], "class counts")
    _need(counts.shape == (len(entries), n_classes), f"{what} lacks a count for each class")
    _need(((counts >= 0) & (counts < 1e18)).all() and counts[0].sum() > 0, "its class counts are impossible")
    return counts


def _column(entry: dict[str, Any]) -> Column:
    def points(name: str) -> tuple[float, ...] | None:
        if name not in entry:
            return None
        _need(
            kind != "category" or entry[name] == list(range(len(order))) and name == "levels" and order,
            f"a category column has {name}",
        )
        return tuple(_on_scale(kind, value) for value in _ascending(entry[name], _NUMBER, name))

    kind = entry["type"]
    _need(kind in ("number", "date", "category"), "a column's type is unknown")
    _need("cuts" not in entry or "levels" not in entry, "a column has both cuts and levels")
    source, date_format = (_typed(entry.get(name), str | None, name) for name in ("source", "date_format"))
    order = _texts(entry["categories"], "categories") if _flag(entry, "ordered") and kind == "category" else ()
    return Column(
        _typed(entry["name"], str, "a column's name"),
        kind,
        order or _ascending(entry["categories"], str, "categories") if kind == "category" else (),
        points("cuts"),
        points("levels"),
        Recipe(
            source,
            _merges(entry, "merges"),
            date_format,
            _flag(entry, "decimal_comma"),
            tuple(_typed(mark, str, "a missing mark") for mark in _typed(entry.get("missing", []), list, "missing")),
            _typed(entry.get("file_width"), int | None, "file_width"),
            _typed(entry.get("position"), int | None, "position"),
            order,
            _flag(entry, "quoted"),
            _flag(entry, "ended"),
        ),
        _typed(entry.get("quantile_bins"), int | None, "quantile_bins"),
        _flag(entry, "has_blanks"),
        _flag(entry, "zero_one"),
    )


def _on_scale(kind: str, value: Any) -> float:
    number = float(_finite(_typed(value, _NUMBER, "a threshold"), "thresholds"))
    if kind == "date" and number != ANY_VALUE:
        to_moment(number)  # Raises for a date outside the calendar.
    return number


def _tree(nodes: list[Any], columns: list[Column], n_classes: int) -> Tree:
    counts = _counts(nodes, n_classes, "a node")
    tree, index, next_child = Tree.of_leaves(counts), {column.name: j for j, column in enumerate(columns)}, 1
    for node, entry in enumerate(nodes):
        _need(entry["id"] == node and node < next_child, f"node {node} is out of place or has no parent")
        if "children" not in entry:
            continue
        _need(entry["column"] in index, f"node {node} tests a column that the file does not list")
        test = _test(entry, index[entry["column"]], columns[index[entry["column"]]])
        children = range(next_child, next_child + test.n_branches)
        _need(
            children and entry["children"] == list(children) and children.stop <= len(nodes),
            f"the children of node {node} do not form a tree (a cycle, or a missing or shared node)",
        )
        total = counts[children.start : children.stop].sum()
        _need(abs(total - counts[node].sum()) < 1e-6 * total, f"the counts at node {node} do not add up; it was edited")
        tree.put(node, test)
        tree.first_child[node], next_child = next_child, children.stop
    return tree


def _test(entry: dict[str, Any], position: int, column: Column) -> NodeTest:
    blank = _typed(entry.get("missing"), int | None, "the side for missing values")
    _need(blank in (None, 0, 1), "the side for missing values is unknown")
    if "groups" in entry:
        groups = bytes(_typed(entry["groups"], list, "groups"))
        _need(0 < len(groups) == len(column.categories) and max(groups) < 2, "a node's groups do not fit its column")
        return NodeTest(position, 2, groups=groups, blank=blank)
    if column.has_thresholds:
        return NodeTest(position, 2, _on_scale(column.kind, entry["threshold"]), blank=blank)
    return NodeTest(position, column.n_branches)


def _number(value: Any) -> float | None:
    return None if value is None else _on_scale("number", value)


def _group(names: Any) -> tuple[str, ...] | None:
    return None if names is None else _texts(names, "categories of a group")


def _condition(step: Any) -> Condition:
    equals = step["equals"] if isinstance(step["equals"], str) else _number(step["equals"])
    bounds, among = (_number(step["above"]), _number(step["up_to"])), _group(step.get("among"))
    return Condition(_typed(step["column"], str, "a column"), equals, *bounds, among, _flag(step, "or_missing"))


def _edit(entry: Any) -> Edit:
    path = tuple(map(_condition, _typed(entry["path"], list, "an edit's path")))
    column = _typed(entry["column"], str | None, "a column")
    return Edit(path, column, _number(entry["threshold"]), _group(entry.get("group")))

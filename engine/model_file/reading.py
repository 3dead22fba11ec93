"""Load a model file, trusting nothing in it."""

import json
import re
from itertools import pairwise
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.encoding import Column, Recipe, to_moment
from engine.inputs import as_classes
from engine.knn.model import KNN
from engine.model_file.writing import FORMAT, MODELS, VERSION, checksum
from engine.tree.models import C45, ID3, TreeModel
from engine.tree.paths import Condition
from engine.tree.steering import Edit
from engine.tree.structure import Tree

MAX_NESTING = 16
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_NUMBER = (int, float)


class ModelFileError(ValueError):
    """The text is not a model that this version can load."""


def from_json(text: str | bytes) -> C45 | ID3 | KNN:
    """Load what `to_json` wrote. The model predicts exactly as the saved one did."""
    document = _parse(text)
    try:
        model = _build(document)
        _need(document["checksum"] == checksum(document), "it was edited after it was saved")
    except (KeyError, TypeError, ValueError, OverflowError, IndexError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ModelFileError(f"The model file is damaged: {cause}. Download or save it again.") from None
    return model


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
    if isinstance(version, int) and version > VERSION:
        raise ModelFileError(
            f"The model file has format version {version}, from a newer Splitlab; this one reads up to {VERSION}."
            " Upgrade Splitlab."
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


def _finite(values: Any, what: str) -> Array:
    numbers = np.array(values)
    _need(numbers.dtype.kind in "iufO" and np.isfinite(numbers.astype(float)).all(), f"{what} must be numbers")
    return numbers.astype(float)


def _build(document: dict[str, Any]) -> C45 | ID3 | KNN:
    _need(document["version"] == VERSION, "its version is unknown")
    _need(document["model"] in MODELS, "its kind of model is unknown")
    columns = [_column(_typed(entry, dict, "a column")) for entry in _typed(document["columns"], list, "columns")]
    _need(0 < len(columns) == len({column.name for column in columns}), "its columns are absent or repeated")
    classes = _ascending(document["classes"], (str, *_NUMBER), "classes")
    _need(classes, "it has no classes")
    recipes = {column.name: column.recipe for column in columns if column.recipe != Recipe()}
    model = MODELS[document["model"]](**_typed(document["settings"], dict, "settings"), recipes=recipes or None)
    named, target = _typed(document["named_columns"], bool, "named_columns"), document["target"]
    model.adopt(columns, as_classes(list(classes)), named=named, target=_typed(target, str | None, "the target"))
    if isinstance(model, TreeModel):
        model.tree_, model.history_ = _tree(_typed(document["nodes"], list, "nodes"), columns, len(classes)), None
        model.edits = tuple(map(_edit, _typed(document["edits"], list, "edits")))
        model.inactive_edits_ = [_edit(entry) for entry in document["edits"] if not entry["active"]]
        return model
    points, labels = np.array(document["rows"], dtype=float), np.array(document["labels"])
    _need(labels.ndim == 1 and points.shape == (len(labels), len(columns)), "its rows do not match its columns")
    _need(labels.dtype.kind == "i" and np.isin(labels, range(len(classes))).all(), "a label is not one of its classes")
    for column, values in zip(columns, points.T, strict=True):
        if column.kind == "category":
            _need(np.isin(values[~np.isnan(values)], range(len(column.categories))).all(), "a category is unknown")
    return model.remember(points, labels)


def _column(entry: dict[str, Any]) -> Column:
    def points(name: str) -> tuple[float, ...] | None:
        if name not in entry:
            return None
        _need(kind != "category", f"a category column has {name}")
        return tuple(_on_scale(kind, value) for value in _ascending(entry[name], _NUMBER, name))

    kind = entry["type"]
    _need(kind in ("number", "date", "category"), "a column's type is unknown")
    _need("cuts" not in entry or "levels" not in entry, "a column has both cuts and levels")
    merges = {raw: _typed(to, str, "a merge") for raw, to in _typed(entry.get("merges", {}), dict, "merges").items()}
    source, date_format = (_typed(entry.get(name), str | None, name) for name in ("source", "date_format"))
    return Column(
        _typed(entry["name"], str, "a column's name"),
        kind,
        _ascending(entry["categories"], str, "categories") if kind == "category" else (),
        points("cuts"),
        points("levels"),
        Recipe(
            source,
            merges,
            date_format,
            _typed(entry.get("decimal_comma", False), bool, "decimal_comma"),
            tuple(_typed(mark, str, "a missing mark") for mark in _typed(entry.get("missing", []), list, "missing")),
            *(_typed(entry.get(name), int | None, name) for name in ("file_width", "position")),
        ),
        _typed(entry.get("quantile_bins"), int | None, "quantile_bins"),
    )


def _on_scale(kind: str, value: Any) -> float:
    number = float(_finite(_typed(value, _NUMBER, "a threshold"), "thresholds"))
    if kind == "date":
        to_moment(number)  # Raises for a date outside the calendar.
    return number


def _tree(nodes: list[Any], columns: list[Column], n_classes: int) -> Tree:
    counts = _finite([_typed(node, dict, "a node")["counts"] for node in nodes], "class counts")
    _need(counts.shape == (len(nodes), n_classes), "a node lacks a count for each class")
    _need(((counts >= 0) & (counts < 1e18)).all() and counts[0].sum() > 0, "its class counts are impossible")
    tree, index, next_child = Tree.of_leaves(counts), {column.name: j for j, column in enumerate(columns)}, 1
    for node, entry in enumerate(nodes):
        _need(entry["id"] == node and node < next_child, f"node {node} is out of place or has no parent")
        if "children" not in entry:
            continue
        _need(entry["column"] in index, f"node {node} tests a column that the file does not list")
        column = columns[index[entry["column"]]]
        children = range(next_child, next_child + column.n_branches)
        _need(
            children and entry["children"] == list(children) and children.stop <= len(nodes),
            f"the children of node {node} do not form a tree (a cycle, or a missing or shared node)",
        )
        total = counts[children.start : children.stop].sum()
        _need(abs(total - counts[node].sum()) < 1e-6 * total, f"the counts at node {node} do not add up; it was edited")
        tree.column[node], tree.first_child[node], tree.n_children[node] = index[column.name], next_child, len(children)
        if column.has_thresholds:
            tree.threshold[node] = _on_scale(column.kind, entry["threshold"])
        next_child = children.stop
    return tree


def _edit(entry: Any) -> Edit:
    def number(value: Any) -> float | None:
        return None if value is None else _on_scale("number", value)

    def condition(step: Any) -> Condition:
        equals = step["equals"] if isinstance(step["equals"], str) else number(step["equals"])
        return Condition(_typed(step["column"], str, "a column"), equals, number(step["above"]), number(step["up_to"]))

    path = tuple(map(condition, _typed(entry["path"], list, "an edit's path")))
    return Edit(path, _typed(entry["column"], str | None, "a column"), number(entry["threshold"]))

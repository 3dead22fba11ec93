"""A fitted model as strict JSON, with one node, column or training row on each line."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.encoding import Column
from engine.model_file.saved import FIRST_KINDS, FORMAT, LATER_SETTINGS, SETTINGS, SavedModel, SavedTree, checksum
from engine.rules.structure import FittedRules
from engine.shares import ColumnShares
from engine.tree.fitted import FittedTree
from engine.tree.paths import Condition, Edit
from engine.wording import show_rule

_ONE_A_LINE = ("columns", "shares", "edits", "nodes", "rules", "rows")


def write_model(model: SavedModel) -> str:
    labels = model.classes
    if labels.dtype.kind in "Mm" or not all(isinstance(label, str | int | float) for label in labels.tolist()):
        raise ValueError("Only text, numbers and booleans can be saved as classes. Convert the labels to text.")
    later = [name for name, default in LATER_SETTINGS.items() if model.settings.get(name, default) != default]
    document = {
        "format": FORMAT,
        "version": _least_version(model, later),
        "model": model.kind,
        "settings": {name: _plain(model.settings[name]) for name in (*SETTINGS[model.kind], *later)},
        "target": model.target,
        "classes": _plain(model.classes),
        "named_columns": model.named,
        "columns": [_column(column) for column in model.columns],
    }
    if (recipe := model.target_recipe).source is not None:
        document["target_source"] = recipe.source
    if recipe.merges:
        document["target_merges"] = _plain(recipe.merges)
    if model.shares is not None:
        document["sampled_rows"], document["shares"] = model.shares.n_rows, list(map(_shares, model.shares.columns))
    if isinstance(body := model.body, SavedTree):
        document["edits"] = [_edit(edit, active=edit not in body.inactive_edits) for edit in body.edits]
        document["nodes"] = _nodes(body.fitted)
    elif isinstance(body, FittedRules):
        document["rules"] = _rules(body)
    else:
        document["labels"], document["rows"] = body.labels.tolist(), _cells(body.points)
    document["checksum"] = checksum(document)
    entries = (f" {_dump(name)}: {_lines(v) if name in _ONE_A_LINE else _dump(v)}" for name, v in document.items())
    return "{\n" + ",\n".join(entries) + "\n}\n"


def _least_version(model: SavedModel, later_settings: list[str]) -> int:
    """A file that holds nothing new stays format 1, which every release reads."""
    edits = model.body.edits if isinstance(model.body, SavedTree) else ()
    grouped = any(e.group is not None or any(step.among is not None for step in e.path) for e in edits)
    later_recipes = any(column.recipe.order or column.recipe.quoted or column.recipe.ended for column in model.columns)
    later_id3 = model.kind == "ID3" and (model.settings["min_gain"] is None or model.settings["criterion"] == "error")
    return 2 if model.kind not in FIRST_KINDS or later_settings or grouped or later_recipes or later_id3 else 1


def _dump(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def _lines(items: Any) -> str:
    return "[" + ",".join(f"\n  {_dump(item)}" for item in items) + ("\n ]" if items else "]")


def _plain(value: Any) -> Any:
    """Options as users pass them, in JSON's own types."""
    if isinstance(value, Mapping):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return value + 0.0 if isinstance(value, float) else value


def _cells(matrix: Array) -> list[list[Any]]:
    """Whole numbers without their .0, and null for missing."""
    cells = matrix.astype(object)
    whole = (matrix == np.floor(matrix)) & (np.abs(matrix) < 2**53)
    cells[whole], cells[np.isnan(matrix)] = matrix[whole].astype(np.int64), None
    return cells.tolist()


def _column(column: Column) -> dict[str, Any]:
    facts = {
        "name": column.name,
        "type": column.kind,
        "categories": column.categories if column.kind == "category" else None,
        "cuts": column.cuts,
        "levels": column.levels,
        "quantile_bins": column.quantile_bins,
        "ordered": bool(column.recipe.order) or None,
        "has_blanks": column.has_blanks or None,
        "zero_one": column.zero_one or None,
        "source": column.recipe.source,
        "merges": column.recipe.merges or None,
        "date_format": column.recipe.date_format,
        "decimal_comma": column.recipe.decimal_comma or None,
        "missing": column.recipe.missing or None,
        "quoted": column.recipe.quoted or None,
        "ended": column.recipe.ended or None,
        "file_width": column.recipe.file_width,
        "position": column.recipe.position,
    }
    return _plain({name: fact for name, fact in facts.items() if fact is not None})


def _shares(column: ColumnShares) -> dict[str, Any]:
    return _plain({name: fact for name, fact in vars(column).items() if fact})


def _edit(edit: Edit, *, active: bool) -> dict[str, Any]:
    path = list(map(_condition, edit.path))
    group = {} if edit.group is None else {"group": edit.group}
    return _plain({"path": path, "column": edit.column, "threshold": edit.threshold, **group, "active": active})


def _condition(step: Condition) -> dict[str, Any]:
    later = {"among": step.among, "or_missing": step.or_missing or None}
    first = {"column": step.column, "equals": step.equals, "above": step.above, "up_to": step.up_to}
    return first | {name: value for name, value in later.items() if value is not None}


def _rules(fitted: FittedRules) -> list[dict[str, Any]]:
    """The default is the last rule, and has no conditions."""
    outcomes = zip([*fitted.rules, ()], fitted.classes[fitted.verdicts].tolist(), _cells(fitted.counts), strict=True)
    return [
        {
            "when": show_rule(fitted.columns, rule) if rule else "otherwise",
            "class": label,
            "counts": counts,
            "conditions": _plain(map(_condition, rule)),
        }
        for rule, label, counts in outcomes
    ]


def _nodes(fitted: FittedTree) -> list[dict[str, Any]]:
    tree, nodes = fitted.tree, []
    counts, classes = _cells(tree.counts), fitted.classes[fitted.verdicts].tolist()
    for node in range(len(tree)):
        entry: dict[str, Any] = {"id": node}
        if node:
            entry["when"] = fitted.edge_label(node, with_column=True)
        entry |= {"class": classes[node], "counts": counts[node]}
        if not tree.is_leaf[node]:
            test = tree.test_at(node)
            entry["column"] = fitted.columns[test.column].name
            if test.threshold is not None:
                entry["threshold"] = test.threshold + 0.0
            if test.groups is not None:
                entry["groups"] = list(test.groups)
            if test.blank is not None:
                entry["missing"] = test.blank
            entry["children"] = list(tree.children(node))
        nodes.append(entry)
    return nodes

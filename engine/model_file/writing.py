"""A fitted model as strict JSON, with one node, column or training row on each line."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.encoding import Column
from engine.estimator import Classifier
from engine.knn.model import KNN
from engine.tree.models import C45, ID3, TreeModel
from engine.tree.paths import condition_at
from engine.wording import show_condition

FORMAT = "splitlab-model"
VERSION = 1
MODELS: dict[str, type[C45 | ID3 | KNN]] = {"C45": C45, "ID3": ID3, "KNN": KNN}
_ONE_A_LINE = ("columns", "edits", "nodes", "rows")


def to_json(model: Classifier) -> str:
    kind = next((name for name, known in MODELS.items() if isinstance(model, known)), None)
    if kind is None:
        raise TypeError(f"{type(model).__name__} has no file format.")
    labels = model.classes_
    if labels.dtype.kind in "Mm" or not all(isinstance(label, str | int | float) for label in labels.tolist()):
        raise ValueError("Only text, numbers and booleans can be saved as classes. Convert the labels to text.")
    settings = {name: value for name, value in model.get_params().items() if name not in ("edits", "recipes")}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "model": kind,
        "settings": _plain(settings),
        "target": model.target_,
        "classes": _plain(model.classes_),
        "named_columns": model.named_,
        "columns": [_column(column) for column in model.columns_],
    }
    if isinstance(model, TreeModel):
        document["edits"] = [_plain(asdict(e)) | {"active": e not in model.inactive_edits_} for e in model.edits]
        document["nodes"] = _nodes(model)
    elif isinstance(model, KNN):
        document["labels"] = model.labels_.tolist()
        document["rows"] = _cells(model.points_)
    document["checksum"] = checksum(document)
    entries = (f" {_dump(name)}: {_lines(v) if name in _ONE_A_LINE else _dump(v)}" for name, v in document.items())
    return "{\n" + ",\n".join(entries) + "\n}\n"


def checksum(document: Mapping[str, Any]) -> str:
    """SHA-256 of the content. Reformatting, reordering keys or writing 1.0 as 1 does not change it."""
    rest = {name: value for name, value in document.items() if name not in ("checksum", "rows")}
    digest = hashlib.sha256(json.dumps(json.loads(json.dumps(rest), parse_int=float), sort_keys=True).encode())
    digest.update(np.nan_to_num(np.array(document.get("rows", []), dtype="<f8"), nan=np.inf).tobytes())
    return digest.hexdigest()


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
        "source": column.recipe.source,
        "merges": column.recipe.merges or None,
        "date_format": column.recipe.date_format,
        "decimal_comma": column.recipe.decimal_comma or None,
        "missing": column.recipe.missing or None,
        "file_width": column.recipe.file_width,
        "position": column.recipe.position,
    }
    return _plain({name: fact for name, fact in facts.items() if fact is not None})


def _nodes(model: TreeModel) -> list[dict[str, Any]]:
    tree, columns = model.tree_, model.columns_
    counts, classes = _cells(tree.counts), model.classes_[model.node_classes()].tolist()
    nodes = []
    for node in range(len(tree)):
        entry: dict[str, Any] = {"id": node}
        if node:
            entry["when"] = show_condition(columns[tree.column[tree.parent[node]]], condition_at(tree, columns, node))
        entry |= {"class": classes[node], "counts": counts[node]}
        if not tree.is_leaf[node]:
            entry["column"] = columns[tree.column[node]].name
            if columns[tree.column[node]].has_thresholds:
                entry["threshold"] = float(tree.threshold[node]) + 0.0
            entry["children"] = list(tree.children(node))
        nodes.append(entry)
    return nodes

"""The first release saved a view's tabs and options by their labels. These are the keys that they stand for.

The labels here are those of that release, and stay as they are when a page is reworded.
"""

from typing import Any

from splitlab.state.workspace import MODEL_FILE, MOST_PINS, Workspace, with_value

_MODELS = {
    "ID3": "id3",
    "C4.5": "c45",
    "C4.5 on cuts": "c45 cuts",
    "KNN": "knn",
    "Majority class": "baseline",
    "Cheapest class": "baseline",
    **{f"Pin {number}": f"pin {number}" for number in range(1, MOST_PINS + 1)},
}
KEYS = {
    "data tab": {"Preview": "preview", "Columns": "columns", "Prepare": "prepare", "How it was read": "reading"},
    "explore tab": {
        "Gallery": "gallery",
        "Distributions": "distributions",
        "Scatter matrix": "scatter",
        "Missing values": "missing",
    },
    "cuts tab": {
        "Bins": "bins",
        "Curve and landscape": "impurity",
        "Rows of a bin": "rows",
        "Every column, and downloads": "columns",
    },
    "tree tab": {
        "Confusion matrix": "confusion",
        "Growth": "growth",
        "Pruning": "pruning",
        "Importance": "importance",
        "Export": "export",
    },
    "node tab": {"Why": "why", "Worked out": "working", "Rows": "rows", "Steer": "steer"},
    "neighbours tab": {
        "Confusion matrix": "confusion",
        "Explain a row": "explain",
        "Draw a digit": "draw",
        "Decision regions": "regions",
        "Scaling and metric": "metrics",
    },
    "compare tab": {
        "Head to head": "pair",
        "Confusion matrix": "confusion",
        "By class": "classes",
        "Curves": "curves",
        "Costs": "costs",
    },
    "predict tab": {"One row": "row", "A file": "file"},
    "export": {
        "Rules": "rules",
        "J48 text": "text",
        "Nested JSON": "nested",
        "Python": "python",
        "SQL": "sql",
        "DOT": "dot",
        "SVG": "svg",
        "Worked solution": "solution",
    },
    "model": {"Tree": "tree", "Neighbours": "knn", "Model file": MODEL_FILE},
    "row kind": {"A test row": "scored", "A training row": "scored", "A mistake": "mistake", "Type a row": "typed"},
    "step": {
        "Drop repeats": "repeats",
        "Filter": "filter",
        "Rename": "rename",
        "Merge": "merge",
        "Edit cells": "cells",
    },
    "style": {"Violins": "violins", "Histograms": "histograms"},
    "node rows": {"Training": "training", "Test": "test"},
    "rows decimal": {"Automatic": "detect", "Point": "point", "Comma": "comma"},
    "rows dates": {"As in training": "model", "Day first": "day", "Month first": "month"},
    "first": _MODELS,
    "second": _MODELS,
    "inspected": _MODELS,
}


def with_keys(workspace: Workspace) -> Workspace:
    def key(name: str, value: Any) -> Any:
        return KEYS.get(name, {}).get(value, value) if isinstance(value, str) else value

    return with_value(
        workspace, "view.choices", tuple((name, key(name, value)) for name, value in workspace.view.choices)
    )

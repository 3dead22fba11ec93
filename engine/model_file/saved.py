"""What a model file holds, as plain data, and the fields of the format."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.encoding import Column, Recipe
from engine.rules.structure import FittedRules
from engine.shares import Shares
from engine.tree.fitted import FittedTree
from engine.tree.paths import Edit

FORMAT = "splitlab-model"
NEWEST_VERSION = 2

SETTINGS = {
    "C45": ("confidence", "min_leaf", "prune", "subtree_raising", "max_depth", "cuts", "cut_criterion", "threshold"),
    "ID3": ("criterion", "min_gain", "max_depth", "cuts", "merge", "cut_criterion", "threshold"),
    "KNN": ("k", "metric", "scale", "weights", "threshold"),
    "CART": ("criterion", "max_leaves", "min_leaf", "max_depth", "ccp_alpha", "threshold"),
    "CompactTree": ("max_leaves", "threshold"),
    "RuleSet": ("max_rules", "threshold"),
}
"""The settings that each kind's file always has."""
FIRST_KINDS = ("C45", "ID3", "KNN")
LATER_SETTINGS = {"class_weight": None}
"""Written only where they differ from this default. A reader of format 1 would take them for damage."""


@dataclass(frozen=True)
class SavedTree:
    fitted: FittedTree
    edits: Sequence[Edit]
    inactive_edits: Sequence[Edit]


@dataclass(frozen=True)
class SavedRows:
    """Encoded training rows (rows, columns), and their class indices."""

    points: Array
    labels: Array


SavedBody = SavedTree | SavedRows | FittedRules


@dataclass(frozen=True)
class SavedModel:
    kind: str
    settings: Mapping[str, Any]
    target: str | None
    classes: Array
    named: bool
    columns: list[Column]
    body: SavedBody
    shares: Shares | None
    target_recipe: Recipe


def checksum(document: Mapping[str, Any]) -> str:
    """SHA-256 of the content. Reformatting, reordering keys or writing 1.0 as 1 does not change it."""
    rest = {name: value for name, value in document.items() if name not in ("checksum", "rows")}
    digest = hashlib.sha256(json.dumps(json.loads(json.dumps(rest), parse_int=float), sort_keys=True).encode())
    digest.update(np.nan_to_num(np.array(document.get("rows", []), dtype="<f8"), nan=np.inf).tobytes())
    return digest.hexdigest()

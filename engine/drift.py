"""Which columns of new rows differ from the training rows, by more than chance and by enough to matter."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from engine.arrays import Array
from engine.cells import as_text
from engine.encoding import Column, encode_column, locate
from engine.estimator import Classifier
from engine.inputs import as_inputs, factorise, take_rows
from engine.shares import ColumnShares, scattered
from engine.wording import show_value

_MOST_ROWS = 50_000
_FALSE_ALARMS = 0.001
"""For a whole file, however many columns it has."""
_LEAST_SHIFT, _LEAST_BLANKS, _LEAST_NEW = 0.1, 0.05, 0.01
_NAMED = 3


@dataclass(frozen=True)
class Drift:
    """A share that was `before` in training and is `now`, and a sentence that says so."""

    column: str
    kind: Literal["shifted", "new", "blanks"]
    before: float
    now: float
    text: str


def find_drift(model: Classifier, X: Any) -> list[Drift] | None:
    """The largest change first. None if the model has no shares of its training rows."""
    if (training := model.shares_of_training()) is None:
        return None
    inputs = as_inputs(X)
    if inputs.n_rows > _MOST_ROWS:
        inputs = as_inputs(take_rows(X, scattered(inputs.n_rows, _MOST_ROWS)))
    places = locate(model.columns_, inputs, by_name=model.named_)
    n_tests = sum(len(column.shares) + 3 for column in training.columns)
    needed = np.log(2 * n_tests / _FALSE_ALARMS)
    found = [
        drift
        for column, shares, place in zip(model.columns_, training.columns, places, strict=True)
        for drift in _of_column(column, shares, training.n_rows, inputs.columns[place], needed)
    ]
    return sorted(found, key=lambda drift: -abs(drift.now - drift.before))


def _evidence(before: Any, n_before: float, now: Any, n_now: float) -> Any:
    """The log likelihood ratio of two shares against one. By chance it passes t about once in exp(t) / 2 at most."""
    pooled = (before * n_before + now * n_now) / (n_before + n_now)

    def term(share: Any, expected: Any) -> Any:
        return share * np.log(np.maximum(share, 1e-12) / np.maximum(expected, 1e-12))

    return sum(n * (term(p, pooled) + term(1 - p, 1 - pooled)) for p, n in ((before, n_before), (now, n_now)))


def _of_column(column: Column, training: ColumnShares, n_rows: int, raw: Any, needed: float) -> Iterator[Drift]:
    if not len(values := encode_column(column, raw)):
        return
    name, known, n_known = f"“{column.name}”", values[~np.isnan(values)], n_rows * (1 - training.blank)
    new_names, n_new = _new_categories(column, raw) if column.kind == "category" else ([], 0)
    n_filled = len(known) + n_new

    before, now = training.blank, 1 - n_filled / len(values)
    if now - before >= _LEAST_BLANKS and _evidence(before, n_rows, now, len(values)) > needed:
        yield Drift(column.name, "blanks", before, now, f"{name} has more blanks: {now:.0%} of rows, {_was(before)}")
    if not n_filled:
        return

    before, now = training.rare, n_new / n_filled
    if now - before >= _LEAST_NEW and _evidence(before, n_known, now, n_filled) > needed:
        more = f" and {len(new_names) - _NAMED:,} more" if len(new_names) > _NAMED else ""
        listed = ", ".join(f"“{text[:60]}”" for text in new_names[:_NAMED]) + more
        yield Drift(column.name, "new", 0.0, now, f"{name} has new categories in {now:.0%} of its values: {listed}.")
    if not len(known) or not training.shares:
        return

    befores, nows = np.array(training.shares), _shares_now(column, training, known)
    if column.kind == "category":
        # The rarer categories count as one more.
        befores, nows = np.r_[befores, max(1 - befores.sum(), 0)], np.r_[nows, max(1 - nows.sum(), 0)]
    gaps = np.where(_evidence(befores, n_known, nows, len(known)) > needed, np.abs(nows - befores), 0)
    if gaps.max() >= _LEAST_SHIFT:
        # Of nearly equal changes, a rise is the easier to read.
        at = int(np.argmax(gaps + 0.002 * (nows > befores)))
        before, now, what = _described(column, training, at, float(befores[at]), float(nows[at]))
        yield Drift(column.name, "shifted", before, now, f"{name} has shifted: {now:.0%} of {what}, {_was(before)}")


def _was(share: float) -> str:
    return f"against {share:.0%} in training."


def _shares_now(column: Column, training: ColumnShares, known: Array) -> Array:
    if column.kind != "category":
        return np.sort(known).searchsorted(training.edges, "right") / len(known)
    counts = np.bincount(known.astype(np.intp), minlength=len(column.categories))
    return counts[[column.categories.index(name) for name in training.common]] / len(known)


def _described(column: Column, training: ColumnShares, at: int, before: float, now: float) -> tuple[float, float, str]:
    """Numbers and dates are told by the side of the edge that has grown."""
    if column.kind == "category":
        if at == len(training.common):
            return before, now, "its known values are in the rarer categories"
        return before, now, f"its known values are “{training.common[at]}”"
    low, high = ("before", "after") if column.kind == "date" else ("below", "above")
    edge = show_value(column, training.edges[at])
    if now > before:
        return before, now, f"its values are {low} {edge}"
    return 1 - before, 1 - now, f"its values are {high} {edge}"


def _new_categories(column: Column, raw: Any) -> tuple[list[str], int]:
    """(their names, the commonest first; their rows)"""
    codes, found = factorise(raw)
    counts, blanks = np.bincount(codes[codes >= 0], minlength=len(found)), ("", "?", *column.recipe.missing)
    new = [
        code
        for code in np.argsort(-counts, kind="stable").tolist()
        if counts[code] and np.isnan(column.read(found[code])) and as_text(found[code]).strip() not in blanks
    ]
    return [as_text(found[code]) for code in new], int(counts[new].sum())

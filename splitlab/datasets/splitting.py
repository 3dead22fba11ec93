"""Which rows test, and which of the others validate."""

import numpy as np

from engine.arrays import Array
from engine.evaluation.splits import hold_out, later_rows
from splitlab.problems import Problem
from splitlab.state.workspace import Split


def mark_test_rows(split: Split, labels: Array, groups: Array | None, from_file: Array | None) -> tuple[Array, str]:
    """(the mark, the split in words), for any split but that by time."""
    share = split.train_percent / 100
    if split.method == "file" and from_file is not None:
        return from_file, "Test rows from a separate file" if split.test_file else "The zip's train and test folders"
    if split.method in ("first", "last"):
        text = f"The {split.method} {split.train_percent - split.validation_percent}% for training"
        text += f", the next {split.validation_percent}% for validation" if split.validation_percent else ""
        return _after(split, len(labels), split.train_percent), text
    if split.method in ("stratified", "grouped"):
        together = ", identical rows together" if groups is not None else ""
        text = f"Random {share:.0%} for {split.purpose} (seed {split.seed}{together})"
        return hold_out(labels, 1 - share, split.seed, groups), text
    until = ", until a test file is chosen" if split.method == "file" else ""
    return np.zeros(len(labels), bool), f"All rows for {split.purpose}{until}"


def _after(split: Split, n_rows: int, percent: int) -> Array:
    places = np.arange(n_rows)
    return (places if split.method == "first" else places[::-1]) >= round(n_rows * (percent / 100))


def mark_validation_rows(
    split: Split, is_test: Array, labels: Array, groups: Array | None, times: Array | None
) -> Array:
    """They are taken as the test rows were, from the others, so that the test rows stay the same."""
    marks, rest = np.zeros(len(labels), bool), ~is_test
    if not split.validation_percent:
        return marks
    share = split.validation_percent / split.learning_percent
    if share >= 1:
        raise Problem("The validation rows would leave none for training. Validate on fewer.")
    if split.method in ("first", "last"):
        marks = rest & _after(split, len(labels), split.train_percent - split.validation_percent)
    elif times is not None:
        marks[rest] = later_rows(times[rest], share)
    else:
        marks[rest] = hold_out(labels[rest], share, split.seed, None if groups is None else groups[rest])
    if not marks.any():
        raise Problem(f"{split.validation_percent}% of this table is no row to validate on. Take a larger share.")
    return marks

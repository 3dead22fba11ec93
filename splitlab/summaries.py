"""Results in words and rows, for the pages and the report alike."""

import numpy as np

from engine import Edit
from engine.evaluation.metrics import Scores
from engine.evaluation.validation import CrossValidation, corrected_t_test
from engine.tree.inspection import show_test
from engine.tree.models import TreeModel
from engine.tree.paths import rule_of
from engine.wording import show_rule


def class_rows(scores: Scores) -> tuple[list[str], list[list[object]]]:
    figures = zip(scores.classes, scores.support.tolist(), scores.precision, scores.recall, scores.f1, strict=True)
    rows: list[list[object]] = [[str(label), n, f"{p:.3f}", f"{r:.3f}", f"{f:.3f}"] for label, n, p, r, f in figures]
    return ["Class", "Rows", "Precision", "Recall", "F1"], rows


def edit_text(model: TreeModel, edit: Edit) -> str:
    column = next((column for column in model.columns_ if column.name == edit.column), None)
    action = (
        "a leaf"
        if edit.column is None
        else f"a split on {show_test(column, edit.threshold) if column else edit.column}"
    )
    place = f"where {show_rule(model.columns_, rule_of(edit.path))}" if edit.path else "at the root"
    if edit in model.inactive_edits_:
        return f"Inactive, because its place or its test no longer exists: {action} {place}."
    return f"By hand: {action} {place}."


def verdict(names: tuple[str, str], first: CrossValidation, second: CrossValidation) -> str:
    """Whether two models really differ, in plain words."""
    test = corrected_t_test(first, second)
    better, worse = names if test.mean >= 0 else names[::-1]
    figures = f"corrected resampled t-test, {'p < 0.001' if test.p_value < 0.001 else f'p = {test.p_value:.3f}'}"
    gap = f"{100 * abs(test.mean):.1f} points"
    if test.p_value < 0.05:
        return (
            f"{better} really is more accurate than {worse} on this data: {gap} is more than luck explains ({figures})."
        )
    if abs(test.mean) < 5e-4:
        return f"{better} and {worse} are equally accurate on these folds ({figures})."
    return f"No real difference is shown: {better} leads {worse} by {gap}, which could well be luck ({figures})."


def disagreements(first: Scores, second: Scores) -> np.ndarray:
    return np.flatnonzero(first.predicted != second.predicted)

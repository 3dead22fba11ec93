"""Results in words and rows, for the pages and the report alike."""

import numpy as np

from engine.estimator import Classifier
from engine.evaluation.measure import Measure
from engine.evaluation.metrics import Scores
from engine.evaluation.validation import CrossValidation, corrected_t_test
from engine.wording import show_weight
from splitlab.datasets.orders import class_order
from splitlab.problems import counted
from splitlab.results.model_kinds.registry import kind_of_model


def class_rows(scores: Scores) -> tuple[list[str], list[list[object]]]:
    figures = zip(scores.classes, scores.support.tolist(), scores.precision, scores.recall, scores.f1, strict=True)
    rows: list[list[object]] = [[str(label), n, f"{p:.3f}", f"{r:.3f}", f"{f:.3f}"] for label, n, p, r, f in figures]
    return ["Class", "Rows", "Precision", "Recall", "F1"], [rows[k] for k in class_order(scores.classes)]


def decision_rule(classes: np.ndarray, threshold: float, interest: str | None = None) -> str:
    """In terms of the class of interest."""
    return (
        f"{classes[0]} from {1 - threshold:.3f}"
        if interest == str(classes[0])
        else f"{classes[1]} above {threshold:.3f}"
    )


def model_facts(name: str, model: Classifier) -> dict[str, str]:
    """What a model file says of itself."""
    kind = kind_of_model(model)
    facts = {
        "Model file": name,
        "Model": f"{kind.name}, {kind.headline(model)}",
        "Target": f"{model.target_ or 'unnamed'} ({counted(len(model.classes_), 'class', 'classes')})",
        "Trained on": f"{show_weight(kind.n_rows(model))} rows, {counted(len(model.columns_), 'column')}",
    }
    if model.threshold is not None:
        facts["Decision threshold"] = decision_rule(model.classes_, model.threshold)
    return facts


def verdict(names: tuple[str, str], first: CrossValidation, second: CrossValidation, measure: Measure) -> str:
    """Whether two models really differ, in plain words."""
    if not first.fold.any():
        scores = (
            f"{measure.show(measure.of(first))} for {names[0]} and {measure.show(measure.of(second))} for {names[1]}"
        )
        return f"The {measure.name} is {scores}. One period is too few to tell whether the difference is luck."
    p_value = corrected_t_test(first, second, measure).p_value
    test = f"corrected resampled t-test, {'p < 0.001' if p_value < 0.001 else f'p = {p_value:.3f}'}"
    values = [measure.of(first), measure.of(second)]
    (better, best), (worse, worst) = ((names[place], values[place]) for place in measure.ranking(values))
    if measure.show(best) == measure.show(worst):
        return f"{better} and {worse} have the same {measure.name} on these folds, {measure.show(best)} ({test})."
    gap = f"{measure.show_gap(best, worst)} ({measure.name} {measure.show(best)} against {measure.show(worst)})"
    if p_value < 0.05:
        superior = "cheaper" if measure.costs else "more accurate"
        return f"{better} really is {superior} than {worse} on this data: {gap} is more than luck explains ({test})."
    return f"No real difference is shown: {better} leads {worse} by {gap}, which could well be luck ({test})."


def disagreements(first: Scores, second: Scores) -> np.ndarray:
    return np.flatnonzero(first.predicted != second.predicted)

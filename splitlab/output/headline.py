"""The figures that head a model's page: each beside what it should be compared with."""

import numpy as np

from engine.evaluation.metrics import Scores
from splitlab.datasets.dataset import Rows
from splitlab.problems import counted
from splitlab.results.analysis import Analysis
from splitlab.results.profile import Profile
from splitlab.results.sizes import rare_class

Figure = tuple[str, str, str]
"""(name, value, remark)"""


def score_figures(analysis: Analysis, scores: Scores, rows: Rows, method: str) -> list[Figure]:
    """On the test rows or, without any, by `method`."""
    measure, n_tested = analysis.measure, len(analysis.dataset.test)
    where = "Test" if n_tested else method
    score, baseline = measure.show(measure.of(scores)), baseline_text(analysis, scores)
    found = _rare_class_figure(analysis, scores)
    if found and finds_none(analysis, scores):
        # A high accuracy would hide that the model is of no use.
        return [(f"{where} rows: {found[0]}", found[1], f"{measure.name} {score}, {baseline}; {found[2]}")]
    remarks = [f"accuracy {scores.accuracy:.1%}"] if measure.costs else []
    remarks.append(
        f"{counted(len(scores.mistakes), 'error')} in {len(rows):,}{' sampled' if len(rows) < n_tested else ''}"
    )
    figures = [(f"{where} {measure.name}", score, f"{', '.join(remarks)}; {baseline}")]
    return [*figures, *filter(None, [found, _fresh_figure(analysis, scores, rows)])]


def baseline_text(analysis: Analysis, scores: Scores) -> str:
    """What giving every row the training rows' commonest, or cheapest, class would score."""
    measure, dataset = analysis.measure, analysis.dataset
    label = dataset.trained_classes[np.argmax(dataset.trained_counts * measure.prices(dataset.trained_classes))]
    same = np.full(len(scores.actual), scores.classes.tolist().index(label))
    value = measure.of(Scores(scores.classes, scores.actual, same, scores.probabilities))
    return f"{'cheapest' if measure.costs else 'majority'} class {measure.show(value)}"


def _rare_index(analysis: Analysis, scores: Scores) -> int | None:
    name, names = rare_class(analysis), list(map(str, scores.classes))
    return names.index(name) if name in names and scores.support[names.index(name)] else None


def finds_none(analysis: Analysis, scores: Scores) -> bool:
    """Whether every row of the rare class is missed. Among many classes, one that nobody chose may be."""
    label = _rare_index(analysis, scores)
    return label is not None and analysis.interest is not None and not scores.confusion[label, label]


def _rare_class_figure(analysis: Analysis, scores: Scores) -> Figure | None:
    if (label := _rare_index(analysis, scores)) is None:
        return None
    found, predicted = scores.confusion[label, label], scores.confusion[:, label].sum()
    parts = [f"recall {scores.recall[label]:.0%}"]
    if predicted:
        parts.append(f"precision {scores.precision[label]:.0%}")
    if scores.support[label] < len(scores.actual):
        parts.append(f"AUC {scores.roc_area(label):.2f}")
    return f"{scores.classes[label]} found", f"{found:,} of {scores.support[label]:,}", ", ".join(parts)


def _fresh_figure(analysis: Analysis, scores: Scores, rows: Rows) -> Figure | None:
    """Only where repeated rows move the score by more than its standard error."""
    measure, fresh, title = (
        analysis.measure,
        Profile(analysis).fresh_scores(scores, rows),
        "On rows unlike any in training",
    )
    if fresh is None:
        return None
    if not len(fresh.actual):
        return title, "none", "every test row is a repeat"
    differs = abs(measure.of(fresh) - measure.of(scores)) > measure.standard_error(scores)
    return (title, measure.show(measure.of(fresh)), counted(len(fresh.actual), "row")) if differs else None

"""The figures that head a model's page: each beside what it should be compared with."""

from dataclasses import replace

import numpy as np

from engine.evaluation.metrics import Scores
from engine.export.cards import percent
from engine.wording import show_weight
from splitlab.datasets.dataset import Rows
from splitlab.problems import counted, quoted
from splitlab.results.analysis import Analysis, class_of_interest
from splitlab.results.profile import Profile
from splitlab.results.sizes import rare_class

Figure = tuple[str, str, str]
"""(name, value, remark)"""
_TELLING_ROWS = 10
"""With even classes, missing fewer rows than this may be bad luck."""


def score_figures(analysis: Analysis, scores: Scores, rows: Rows, method: str) -> list[Figure]:
    """On the test rows or, without any, by `method`."""
    measure, n_tested = analysis.measure, len(analysis.dataset.test)
    where = "Test" if n_tested else method
    score, baseline = measure.show(measure.of(scores)), baseline_text(analysis, scores)
    if (missed := _missed_index(analysis, scores)) is not None:
        # A high accuracy would hide that the model is of no use.
        found = _found_figure(scores, missed)
        return [(f"{where} rows: {found[0]}", found[1], f"{measure.name} {score}, {baseline}; {found[2]}")]
    remarks = [f"accuracy {scores.accuracy:.1%}"] if measure.costs else []
    sampled = " sampled" if len(rows) < n_tested else ""
    remarks.append(f"{counted(scores.n_mistakes, 'error')} in {show_weight(scores.n_rows)}{sampled}")
    figures = [(f"{where} {measure.name}", score, f"{', '.join(remarks)}; {baseline}")]
    return [*figures, *filter(None, [_watched_figure(analysis, scores), _fresh_figure(analysis, scores, rows)])]


def costs_text(analysis: Analysis) -> str:
    (dear, high), (cheap, low) = sorted(analysis.measure.costs, key=lambda pair: -pair[1])
    return f"a missed {quoted(dear)} costs {high:g}, {quoted(cheap)} {low:g}"


def baseline(analysis: Analysis, scores: Scores) -> tuple[object, Scores]:
    """(the training rows' commonest, or cheapest, class, what giving it to every row would score)"""
    measure, dataset = analysis.measure, analysis.dataset
    label = dataset.trained_classes[np.argmax(dataset.trained_counts * measure.prices(dataset.trained_classes))]
    return label, replace(scores, predicted=np.full(len(scores.actual), scores.classes.tolist().index(label)))


def baseline_text(analysis: Analysis, scores: Scores) -> str:
    measure = analysis.measure
    return (
        f"{'cheapest' if measure.costs else 'majority'} class {measure.show(measure.of(baseline(analysis, scores)[1]))}"
    )


def _scored_index(scores: Scores, name: str | None) -> int | None:
    names = list(map(str, scores.classes))
    return names.index(name) if name in names and scores.support[names.index(name)] else None


def _missed_index(analysis: Analysis, scores: Scores) -> int | None:
    """The class of interest, or the rarer of two, if none of its rows is found."""
    rarer = class_of_interest(analysis.dataset.trained_classes, analysis.dataset.trained_counts)
    fewest = _TELLING_ROWS if rare_class(analysis) is None else 1
    for name in (analysis.interest, rarer):
        label = _scored_index(scores, name)
        if label is not None and scores.support[label] >= fewest and not scores.confusion[label, label]:
            return label
    return None


def finds_none(analysis: Analysis, scores: Scores) -> bool:
    """Whether a class that matters is missed altogether. Among many classes, one that nobody chose may be."""
    return _missed_index(analysis, scores) is not None


def _watched_figure(analysis: Analysis, scores: Scores) -> Figure | None:
    """For the class that a person chose or, with uneven classes, the rare one."""
    chosen = analysis.interest if analysis.interest == analysis.workspace.interest else None
    label = _scored_index(scores, chosen or rare_class(analysis))
    return None if label is None else _found_figure(scores, label)


def _found_figure(scores: Scores, label: int) -> Figure:
    found, predicted = scores.confusion[label, label], scores.confusion[:, label].sum()
    parts = [f"recall {percent(scores.recall[label])}"]
    if predicted:
        parts.append(f"precision {percent(scores.precision[label])}")
    if np.count_nonzero(scores.support) > 1:
        parts.append(f"AUC {scores.roc_area(label):.2f}")
    return (
        f"{scores.classes[label]} found",
        f"{show_weight(found)} of {show_weight(scores.support[label])}",
        ", ".join(parts),
    )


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
    remark, baseline = counted(fresh.n_rows, "row"), baseline_text(analysis, fresh)
    if baseline != baseline_text(analysis, scores):
        remark += f"; {baseline}"
    return (title, measure.show(measure.of(fresh)), remark) if differs else None

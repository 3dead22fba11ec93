"""A scored file's summary in words, for the Predict page and the command line alike."""

from engine.drift import Drift
from splitlab.problems import counted, listed, quoted
from splitlab.results.file_summary import Summary
from splitlab.results.prediction import Predictions

_MOST_DRIFTS, _MOST_MATRIX_CLASSES = 6, 30


def counts_text(summary: Summary) -> str:
    total = int(summary.counts.sum())
    largest_first = sorted(zip(summary.classes, summary.counts.tolist(), strict=True), key=lambda pair: -pair[1])
    parts = (f"{count:,} {quoted(name)} ({count / total:.1%})" for name, count in largest_first)
    return f"Predicted {counted(total, 'row')}: {listed(parts, _MOST_MATRIX_CLASSES)}."


def score_text(summary: Summary) -> str:
    scores = summary.scores
    assert scores is not None
    verdict = "" if scores.accuracy > summary.baseline else " The model does no better than that."
    if not summary.aims_at_accuracy:
        verdict = " Its costs, threshold or class weights trade accuracy for one class, so go by the matrix."
    return (
        f"Accuracy {scores.accuracy:.1%} on {counted(len(scores.actual), 'labelled row')}, against"
        f" {summary.baseline:.1%} for always saying {quoted(summary.classes[summary.majority])}, the majority class"
        f" in training.{verdict}"
    )


def drift_texts(drift: list[Drift] | None) -> list[str]:
    """A heading, and then the findings if there are any."""
    if drift is None:
        return ["Drift cannot be checked: this model has no shares of its training rows. Train it again to add them."]
    if not drift:
        return ["No column differs clearly from the training rows."]
    columns = counted(len({found.column for found in drift}), "column has", "columns have")
    texts = [f"{columns} drifted from training, so the model may do worse than it did in testing."]
    texts += [found.text for found in drift[:_MOST_DRIFTS]]
    if rest := dict.fromkeys(found.column for found in drift[_MOST_DRIFTS:]):
        texts.append(f"Smaller changes: {listed(map(quoted, rest), 20)}.")
    return texts


def summary_lines(result: Predictions) -> list[str]:
    """The whole summary, for a terminal."""
    summary, (heading, *findings) = result.summary, drift_texts(result.drift)
    lines = [counts_text(summary)]
    if (scores := summary.scores) is not None:
        lines.append(score_text(summary))
        if len(scores.classes) <= _MOST_MATRIX_CLASSES:
            names = [name[:24] for name in scores.classes]
            rows = [["actual \\ predicted", *names]]
            rows += [[name, *(f"{n:,}" for n in row)] for name, row in zip(names, scores.confusion, strict=True)]
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            lines += ["  " + "  ".join(map(str.rjust, row, widths)) for row in rows]
    return [*lines, *summary.remarks, heading, *(f"  {text}" for text in findings)]

"""One model's scores on the training, validation and test rows."""

from dataclasses import dataclass

from engine.evaluation.metrics import Scores
from engine.evaluation.validation import CrossValidation
from splitlab.datasets.dataset import Rows
from splitlab.results.analysis import Analysis
from splitlab.results.searches import Search, scored_search, tuning_search
from splitlab.state.workspace import KnnSetup, TreeSetup

_MOST_SEARCHED = 2000


@dataclass(frozen=True)
class Part:
    """`remark` says what the score is good for."""

    key: str
    scores: Scores
    rows: Rows
    remark: str


_SEEN = "The model has seen these rows, so this flatters it."
_CHOOSE = "Choose settings by this."
_REPORT = "Report this, once you have chosen."


def _sample_note(scored: Rows, among: Rows) -> str:
    return f" A sample of the {len(among):,}." if len(scored) < len(among) else ""


def tree_parts(analysis: Analysis, setup: TreeSetup) -> list[Part]:
    dataset, validated = analysis.dataset, analysis.tree_validation(setup)
    if analysis.has_validation_rows:
        pruned = "The tree was pruned on these rows, so this flatters it a little."
        rows, remark = dataset.validation, _CHOOSE if setup.tree.validation_pruning == "none" else pruned
    else:
        assert isinstance(validated, CrossValidation)
        rows = dataset.train.take(validated.rows)
        remark = f"Training rows, each held out from a tree grown on others. {_CHOOSE}"
    parts = [
        Part("training", *analysis.scored_on(setup, "training"), _SEEN),
        Part("validation", validated, rows, remark),
    ]
    return [*parts, Part("test", *analysis.scored_on(setup, "test"), _REPORT)] if len(dataset.test) else parts


def neighbour_parts(analysis: Analysis) -> list[Part]:
    def part(key: str, search: Search, remark: str) -> Part:
        return Part(key, search.scores(), search.rows(), remark + _sample_note(search.rows(), search.all_rows))

    tuning = tuning_search(analysis)
    scores, rows = analysis.scored_on(KnnSetup(tuning.settings), "training", _MOST_SEARCHED)
    own = "Each row is its own nearest neighbour, so this flatters the model."
    method = "" if analysis.has_validation_rows else f"{tuning.method}, within the training rows. "
    parts = [
        Part("training", scores, rows, own + _sample_note(rows, analysis.dataset.train)),
        part("validation", tuning, method + _CHOOSE),
    ]
    return [*parts, part("test", scored_search(analysis), _REPORT)] if len(analysis.dataset.test) else parts

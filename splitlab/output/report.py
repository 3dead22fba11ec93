"""One HTML file, with no script and nothing to fetch, that holds the data summary, cuts, tree, scores and settings."""

from msgspec.structs import replace

from engine.estimator import Classifier
from engine.evaluation.metrics import Scores
from engine.tree.models import TreeModel
from splitlab.datasets.dataset import Rows
from splitlab.output import markup
from splitlab.output.edits import edit_text
from splitlab.output.headline import baseline_text
from splitlab.output.palette import class_colours
from splitlab.output.summaries import class_rows, decision_rule, model_facts
from splitlab.output.tree_picture import to_svg
from splitlab.reading.typed_values import show_points
from splitlab.results.analysis import Analysis
from splitlab.results.binning import cut_rows
from splitlab.results.model_kinds.registry import describe, is_hand_tuned, tree_of
from splitlab.results.profile import Profile
from splitlab.results.searches import scored_search
from splitlab.state.samples import title_of
from splitlab.state.workspace import KnnSetup

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; color: #222; }
table { border-collapse: collapse; margin: .8rem 0; }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #ddd; text-align: left; }
.figure { text-align: right; }
.splitlab-table, .tree { overflow: auto; }
.tree { max-height: 90vh; border: 1px solid #ddd; }
pre { white-space: pre-wrap; font-size: 13px; }
@media print { .tree { max-height: none; } }
"""
_MOST_DRAWN_NODES = 5000
_SHOWN_ELSEWHERE = ("cuts", "edits", "recipes", "threshold")


def _paragraphs(*texts: str) -> str:
    return "".join(f"<p>{markup.escape(text)}</p>" for text in texts)


def _data(profile: Profile) -> str:
    analysis, dataset = profile.analysis, profile.dataset
    blanks = dataset.train.X.isna().sum()
    columns = [
        [name, role, int(blanks[name]) if name in blanks else "", dataset.reasons.get(name, "")]
        for name, role in dataset.roles.items()
    ]
    split = f"{dataset.split_text}: {len(dataset.train):,} training and {len(dataset.test):,} test rows."
    notes = [
        *(note.text for note in analysis.table.notes),
        *analysis.prepared.reports,
        *dataset.notes,
        *profile.cautions(),
    ]
    balance = zip(map(str, dataset.classes), profile.class_counts().tolist(), strict=True)
    return (
        _paragraphs(f"Target: {dataset.target}. {split}", *notes)
        + markup.table(["Class", "Training rows"], balance)
        + markup.table(["Column", "Role", "Missing in training", "Remark"], columns)
    )


def _cuts(profile: Profile) -> str:
    return markup.table(*cut_rows(profile)) if profile.dataset.numeric else _paragraphs("No column is numeric.")


def _drawn(tree: TreeModel, analysis: Analysis) -> str:
    drawing = ""
    if tree.n_nodes_ <= _MOST_DRAWN_NODES:
        colours = class_colours(tree.classes_, analysis.dataset.classes)
        drawing = f'<div class="tree">{to_svg(tree, colours, interest=analysis.interest)}</div>'
    text = f"<details><summary>As text</summary><pre>{markup.escape(tree.to_text())}</pre></details>"
    return _paragraphs(*(edit_text(tree, edit) for edit in tree.edits)) + drawing + text


def _tree(analysis: Analysis) -> str:
    tree = analysis.tree()
    facts = [f"Settings: {describe(analysis.setup)}. It has {tree.n_leaves_:,} leaves and depth {tree.depth_}."]
    if analysis.threshold is not None:
        facts.append(f"Decision threshold: {decision_rule(tree.classes_, analysis.threshold, analysis.interest)}.")
    if is_hand_tuned(analysis.setup) and not len(analysis.dataset.test):
        facts.append("The parts placed by hand saw every row, so its score may be optimistic.")
    return _paragraphs(*facts) + _drawn(tree, analysis)


def _scores(profile: Profile, scores: Scores, rows: Rows, without_test_rows: str) -> str:
    (low, high), fresh = scores.interval, profile.fresh_scores(scores, rows)
    method = "held out" if len(profile.dataset.test) else without_test_rows
    facts = [
        f"Accuracy {scores.accuracy:.1%} (95% interval {low:.1%} to {high:.1%}) on {len(rows):,} rows, {method}.",
        f"Balanced accuracy {scores.balanced_accuracy:.1%}; kappa {scores.kappa:.3f}.",
        f"For comparison: {baseline_text(profile.analysis, scores)}.",
    ]
    measure = profile.analysis.measure
    if measure.costs:
        prices = " and ".join(f"{cost:g} for {label}" for label, cost in measure.costs)
        facts.append(f"Mean cost {measure.show(measure.of(scores))}, where a mistake on a row costs {prices}.")
    if fresh and len(fresh.actual):
        figure = f"{measure.name} {measure.show(measure.of(fresh))}"
        facts.append(f"On the {len(fresh.actual):,} rows unlike any in training: {figure}.")
    matrix = [[str(label), *row] for label, row in zip(scores.classes, scores.confusion.tolist(), strict=True)]
    return (
        _paragraphs(" ".join(facts))
        + markup.table(["Actual ↓ Predicted →", *scores.classes], matrix)
        + markup.table(*class_rows(scores))
    )


def _table_sections(analysis: Analysis) -> dict[str, str]:
    profile, search = Profile(analysis), scored_search(analysis)
    knn_settings = _paragraphs(f"Settings: {describe(KnnSetup(replace(analysis.workspace.knn, k=analysis.knn().k)))}.")
    return {
        "Data": _data(profile),
        "Cuts": _cuts(profile),
        "Tree": _tree(analysis),
        "Tree scores": _scores(profile, *analysis.tree_scores(), "cross-validated"),
        "Nearest neighbours": knn_settings + _scores(profile, search.scores(), search.rows(), "leave-one-out"),
    }


def _model_file_sections(analysis: Analysis, name: str, model: Classifier) -> dict[str, str]:
    facts = [f"{fact}: {value}." for fact, value in model_facts(name, model).items()]
    settings = [
        [option.replace("_", " "), "none" if value is None else str(value)]
        for option, value in model.get_params().items()
        if option not in _SHOWN_ELSEWHERE
    ]
    columns = [
        [column.name, column.kind, ", ".join(column.categories) or show_points(column, column.cuts or ())]
        for column in model.columns_
    ]
    sections = {
        "Model": _paragraphs(*facts, "A model file holds no test rows, so there are no scores.")
        + markup.table(["Class"], [[str(label)] for label in model.classes_])
        + markup.table(["Setting", "Value"], settings),
        "Columns": markup.table(["Column", "Type", "Categories or cuts"], columns),
    }
    tree = tree_of(model)
    return sections if tree is None else sections | {"Tree": _drawn(tree, analysis)}


def to_report(analysis: Analysis) -> str:
    """Of the model file, while one is chosen; otherwise of the table and its models."""
    if chosen := analysis.chosen_model_file():
        title, sections = chosen[0], _model_file_sections(analysis, *chosen)
    else:
        title, sections = title_of(analysis.workspace.data.source), _table_sections(analysis)
    body = "".join(f"<h2>{heading}</h2>{content}" for heading, content in sections.items())
    heading = f"Splitlab report: {markup.escape(title)}"
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>{heading}</title><style>{_STYLE}</style><body><h1>{heading}</h1>{body}</body></html>"
    )

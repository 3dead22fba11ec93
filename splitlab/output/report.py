"""One HTML file, with no script and nothing to fetch, about the model in use: a summary, and then the method."""

from itertools import islice

from msgspec.structs import replace

from engine import RuleSet
from engine.estimator import Classifier
from engine.evaluation.metrics import Scores
from engine.tree.models import TreeModel
from splitlab.datasets.dataset import Rows
from splitlab.output import markup, report_summary
from splitlab.output.edits import edit_text
from splitlab.output.headline import baseline_text
from splitlab.output.palette import class_colours
from splitlab.output.rule_figures import MARKS, figure_cells, how_to_read, rate_title
from splitlab.output.summaries import class_rows, decision_rule, model_facts
from splitlab.output.tree_picture import interest_of, to_svg
from splitlab.problems import counted, quoted
from splitlab.reading.typed_values import show_points
from splitlab.results.analysis import Analysis
from splitlab.results.model_kinds.registry import describe, setup_in_use
from splitlab.results.profile import Profile
from splitlab.results.rule_table import PARTS, RuleTable, rule_table, saved_rules
from splitlab.results.searches import scored_search
from splitlab.state.samples import title_of
from splitlab.state.workspace import KnnSetup, Setup

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 52rem; margin: 2rem auto; padding: 0 1rem; color: #222; }
h1 { font-size: 1.5em; overflow-wrap: anywhere; }
h2 { font-size: 1.25em; margin-top: 1.6em; padding-top: .6em; border-top: 1px solid #999; }
h3 { font-size: 1em; margin: 1em 0 .2em; }
p, ul { margin: .3em 0; }
table { border-collapse: collapse; margin: .5em 0; font-size: .93em; }
th, td { padding: .15em .6em; border-bottom: 1px solid #ddd; text-align: left; vertical-align: top; }
td:first-child, p, li { overflow-wrap: anywhere; }
td:first-child { min-width: 7em; }
td + td { white-space: nowrap; }
td:last-child { white-space: normal; }
small { display: block; color: #9a3f00; }
.figure { text-align: right; }
.splitlab-table { overflow: auto; }
.tree svg { max-width: 100%; height: auto; }
pre { white-space: pre-wrap; font-size: .87em; }
@page { size: A4; margin: 16mm; }
@media print {
  body { font-size: 9.5pt; max-width: none; margin: 0; padding: 0; }
  h2, h3 { break-after: avoid; }
  tr, .tree { break-inside: avoid; }
  .splitlab-table { overflow: visible; }
  .tree svg { max-height: 235mm; }
  details:not([open]) { display: none; }
}
"""
_MOST_DRAWN_LEAVES = 16
_TOP_LEAVES = 8
_MOST_IGNORED = 20
_MOST_LISTED_RULES = 60
_MOST_MATRIX_CLASSES = 15
_SHOWN_ELSEWHERE = ("cuts", "edits", "recipes", "threshold", "validation_pruning")


def _paragraphs(*texts: str) -> str:
    return "".join(f"<p>{markup.escape(text)}</p>" for text in texts)


def _tested_columns(model: Classifier) -> set[str]:
    if isinstance(model, RuleSet):
        return {model.columns_[j].name for j in model.fitted().used_columns}
    used = model.tree_.column[~model.tree_.is_leaf] if isinstance(model, TreeModel) else range(len(model.columns_))
    return {model.columns_[j].name for j in used}


def _data(profile: Profile, model: Classifier) -> str:
    analysis, dataset, used = profile.analysis, profile.dataset, _tested_columns(model)
    blanks = dataset.train.X.isna().sum()
    columns = [
        [column.name, column.kind, int(blanks[column.name]), show_points(column, column.cuts or ())]
        for column in model.columns_
        if column.name in used
    ]
    width = 4 if any(cuts for *_, cuts in columns) else 3
    split = f"{dataset.split_text}: {dataset.sizes_text} rows."
    notes = [*(note.text for note in analysis.table.notes), *analysis.prepared.reports, *dataset.notes]
    ignored = (name for name, role in dataset.roles.items() if role == "ignored")
    notes += [f"{quoted(name)} is ignored. {dataset.reasons.get(name, '')}" for name in islice(ignored, _MOST_IGNORED)]
    balance = zip(map(str, dataset.classes), profile.class_counts().tolist(), strict=True)
    header = ["Column", "Type", "Missing in training", "Cuts"]
    return (
        _paragraphs(f"Target: {dataset.target}. {split}", *notes)
        + markup.table(["Class", "Training rows"], balance)
        + _paragraphs(
            f"The model uses {len(used):,} of the {counted(len(model.columns_), 'column')} that it was given."
        )
        + (markup.table(header[:width], [row[:width] for row in columns]) if columns else "")
    )


def _as_text(text: str) -> str:
    return f"<details><summary>All of it, as text</summary><pre>{markup.escape(text)}</pre></details>"


def _drawn(tree: TreeModel, analysis: Analysis) -> str:
    colours, texts = class_colours(tree.classes_, analysis.dataset.classes), [edit_text(tree, e) for e in tree.edits]
    most = _TOP_LEAVES if tree.n_leaves_ > _MOST_DRAWN_LEAVES else None
    if most:
        texts.append(f"The drawing shows the top of the tree, which has {tree.n_leaves_:,} leaves.")
    drawing = to_svg(tree, colours, interest=interest_of(analysis, tree), most_leaves=most)
    return f'{_paragraphs(*texts)}<div class="tree">{drawing}</div>{_as_text(tree.to_text())}'


def _listed(table: RuleTable) -> str:
    places, header = table.reached[:_MOST_LISTED_RULES].tolist(), ["Rule"]
    rows = [[f"{place + 1}. {table.listing.sentence(place)}"] for place in places]
    for part, tally in table.tallies.items():
        header += [f"{PARTS[part]} rows", rate_title(table), "Lift"]
        for row, (n_rows, rate, interval, lift) in zip(rows, figure_cells(tally, places), strict=True):
            row += [n_rows, f"{rate} ({interval})" if rate else "", lift]
    listed = markup.table(header, rows, remarks=[MARKS[table.marks[place]] for place in places])
    if len(places) < len(table.reached):
        listed += _paragraphs(f"These are the first {len(places)} rules.") + _as_text(table.listing.model.to_rules())
    return _paragraphs(how_to_read(table)) + listed


def _model(analysis: Analysis, setup: Setup, table: RuleTable | None) -> str:
    model, facts = analysis.fitted(setup), [f"Settings: {describe(setup)}."]
    if model.threshold is not None:
        facts.append(f"Decision threshold: {decision_rule(model.classes_, model.threshold, analysis.interest)}.")
    shown = _drawn(model, analysis) if isinstance(model, TreeModel) else _listed(table) if table else ""
    return _paragraphs(*facts) + shown


def _scores(profile: Profile, scores: Scores, rows: Rows, without_test_rows: str) -> str:
    (low, high), fresh = scores.interval, profile.fresh_scores(scores, rows)
    method = "held out" if len(profile.dataset.test) else without_test_rows
    facts = [
        f"Accuracy {scores.accuracy:.1%} (95% interval {low:.1%} to {high:.1%})"
        f" on {counted(scores.n_rows, 'row')}, {method}.",
        f"Balanced accuracy {scores.balanced_accuracy:.1%}; kappa {scores.kappa:.3f}.",
        f"For comparison: {baseline_text(profile.analysis, scores)}.",
    ]
    measure = profile.analysis.measure
    if measure.costs:
        prices = " and ".join(f"{cost:g} for {label}" for label, cost in measure.costs)
        facts.append(f"Mean cost {measure.show(measure.of(scores))}, where a mistake on a row costs {prices}.")
    if fresh and len(fresh.actual):
        figure = f"{measure.name} {measure.show(measure.of(fresh))}"
        facts.append(f"On the {counted(fresh.n_rows, 'row')} unlike any in training: {figure}.")
    matrix = [[str(label), *row] for label, row in zip(scores.classes, scores.confusion.tolist(), strict=True)]
    return (
        _paragraphs(" ".join(facts))
        + (
            markup.table(["Actual ↓ Predicted →", *scores.classes], matrix)
            if len(matrix) <= _MOST_MATRIX_CLASSES
            else ""
        )
        + markup.table(*class_rows(scores))
    )


def _sections(sections: dict[str, str]) -> str:
    return "".join(f"<h3>{heading}</h3>{content}" for heading, content in sections.items() if content)


def _of_table(analysis: Analysis) -> str:
    profile, setup, table = Profile(analysis), setup_in_use(analysis.workspace), None
    if isinstance(setup, KnnSetup):
        setup, search = KnnSetup(replace(setup.knn, k=analysis.knn().k)), scored_search(analysis)
        scores, rows, method = search.scores(), search.rows(), "leave-one-out"
    else:
        (scores, rows), method, table = analysis.scores(setup), "cross-validated", rule_table(analysis, setup)
    cautions = report_summary.cautions(analysis, setup, scores, rows, table)
    summary = {
        "The question": _paragraphs(report_summary.question(analysis)),
        "How good the answer is": _paragraphs(report_summary.answer(analysis, setup, scores)),
        "The top rules": report_summary.top_rules(table) if table else "",
        "Cautions": f"<ul>{''.join(f'<li>{markup.escape(text)}</li>' for text in cautions)}</ul>",
    }
    details = {
        "Data": _data(profile, analysis.fitted(setup)),
        "Model": _model(analysis, setup, table),
        "Scores": _scores(profile, scores, rows, method),
    }
    return f'<section id="summary">{_sections(summary)}</section><h2>Method</h2>{_sections(details)}'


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
    if isinstance(model, RuleSet):
        sections["Rules"] = _listed(saved_rules(model, interest_of(analysis, model)))
    return sections | {"Tree": _drawn(model, analysis)} if isinstance(model, TreeModel) else sections


def to_report(analysis: Analysis) -> str:
    """Of the model that is chosen on Predict: the table's tree, rules or neighbours, or the model file."""
    if chosen := analysis.chosen_model_file():
        title, body = chosen[0], _sections(_model_file_sections(analysis, *chosen))
    else:
        title, body = title_of(analysis.workspace.data.source), _of_table(analysis)
    heading = f"Splitlab report: {markup.escape(title)}"
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>{heading}</title><style>{_STYLE}</style><body><h1>{heading}</h1>{body}</body></html>"
    )

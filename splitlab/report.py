"""One HTML file, with no script and nothing to fetch, that holds the data summary, cuts, tree, scores and settings."""

from engine.evaluation.metrics import Scores
from splitlab import markup
from splitlab.binning import cut_table
from splitlab.lab import Lab
from splitlab.palette import class_colours
from splitlab.profile import Profile
from splitlab.samples import title_of
from splitlab.searches import scored_search
from splitlab.setups import describe, is_hand_tuned
from splitlab.summaries import class_rows, edit_text
from splitlab.tree_picture import to_svg
from splitlab.workspace import KnnSetup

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


def _paragraphs(*texts: str) -> str:
    return "".join(f"<p>{markup.escape(text)}</p>" for text in texts if text)


def _scores(scores: Scores, fresh: Scores | None, method: str) -> str:
    low, high = scores.interval
    matrix = [[str(label), *row] for label, row in zip(scores.classes, scores.confusion.tolist(), strict=True)]
    return (
        _paragraphs(
            f"Accuracy {scores.accuracy:.1%} (95% interval {low:.1%} to {high:.1%}) on {len(scores.actual):,} rows,"
            f" {method}."
            f" Balanced accuracy {scores.balanced_accuracy:.1%}; kappa {scores.kappa:.3f}.",
            f"On the {len(fresh.actual):,} test rows whose features do not occur in training: {fresh.accuracy:.1%}."
            if fresh and len(fresh.actual)
            else "",
        )
        + markup.table(["Actual \\ predicted", *scores.classes], matrix)
        + markup.table(*class_rows(scores))
    )


def to_report(lab: Lab) -> str:
    workspace, dataset, profile, tree = lab.workspace, lab.dataset, Profile(lab), lab.tree()
    title, tested = title_of(workspace.data.source), len(dataset.test) > 0
    blanks = dataset.train.X.isna().sum()
    columns = [
        [name, role, int(blanks[name]) if name in blanks else "", dataset.reasons.get(name, "")]
        for name, role in dataset.roles.items()
    ]
    cuts = [
        [name, points, f"{impurity:.4f}", placed] for name, points, impurity, placed in cut_table(profile).to_numpy()
    ]
    (tree_scores, tree_rows), search = lab.tree_scores(), scored_search(lab)
    drawing = (
        f'<div class="tree">{to_svg(tree, class_colours(tree.classes_, dataset.classes))}</div>'
        if tree.n_nodes_ <= _MOST_DRAWN_NODES
        else ""
    )
    sections = {
        "Data": _paragraphs(
            f"Target: {dataset.target}. {dataset.split_text}: {len(dataset.train):,} training and"
            f" {len(dataset.test):,} test rows.",
            *(note.text for note in lab.table.notes),
            *lab.prepared.reports,
            *dataset.notes,
            *profile.cautions(),
        )
        + markup.table(
            ["Class", "Training rows"], zip(map(str, dataset.classes), profile.class_counts().tolist(), strict=True)
        )
        + markup.table(["Column", "Role", "Missing in training", "Remark"], columns),
        "Cuts": markup.table(["Column", "Cuts", workspace.cuts.criterion.capitalize(), "Placed"], cuts)
        if cuts
        else _paragraphs("No column is numeric."),
        "Tree": _paragraphs(
            f"Settings: {describe(lab.setup)}. It has {tree.n_leaves_:,} leaves and depth {tree.depth_}.",
            *(edit_text(tree, edit) for edit in tree.edits),
            ""
            if lab.threshold is None
            else f"It predicts {dataset.trained_classes[1]} above a probability of {lab.threshold:.3f}.",
        )
        + f"{drawing}<details><summary>As text</summary><pre>{markup.escape(tree.to_text())}</pre></details>",
        "Tree scores": _scores(
            tree_scores, profile.fresh_scores(tree_scores, tree_rows), "held out" if tested else "cross-validated"
        )
        + _paragraphs(
            "Parts placed by hand saw every row, so this may be optimistic." * (is_hand_tuned(lab.setup) and not tested)
        ),
        "Nearest neighbours": _paragraphs(f"Settings: {describe(KnnSetup(workspace.knn))}.")
        + _scores(
            search.scores(),
            profile.fresh_scores(search.scores(), search.rows()),
            "held out" if tested else "leave-one-out",
        ),
    }
    body = "".join(f"<h2>{heading}</h2>{content}" for heading, content in sections.items())
    heading = f"Splitlab report: {markup.escape(title)}"
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>{heading}</title><style>{_STYLE}</style><body><h1>{heading}</h1>{body}</body></html>"
    )

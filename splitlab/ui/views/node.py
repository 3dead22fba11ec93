"""The node inspector, and steering."""

import numpy as np
import streamlit as st

from engine import Edit
from engine.tree.inspection import Candidate, Inspector, NodeReport
from engine.tree.models import TreeModel
from engine.tree.paths import rule_of
from engine.tree.routing import Flow, Router
from engine.tree.worked_solution import ROUNDING_NOTE, figure_names, figures_of, worked_split
from engine.wording import show_rule, show_weight
from splitlab.datasets.dataset import Rows
from splitlab.output import markup
from splitlab.reading.typed_values import parse_point, show_point
from splitlab.results.analysis import Analysis
from splitlab.ui import widgets
from splitlab.ui.actions import with_edit
from splitlab.ui.session import session

_SHOWN_CANDIDATES = 60
_SHORT_NAMES = {"Split information": "Split\xa0info", "Gain ratio": "Ratio"}


def report_on(analysis: Analysis, node: int) -> NodeReport:
    return analysis.cached(
        ("report", analysis.setup, node),
        lambda: Inspector(analysis.tree(), analysis.growth(analysis.setup).examples).report(node),
    )


def _reaching(analysis: Analysis, rows: Rows, node: int) -> Flow:
    model, is_test = analysis.tree(), rows is analysis.dataset.test
    values = (
        analysis.cached(
            ("test values", analysis.setup.tree.algorithm, analysis.setup.tree.on_cuts, analysis.setup.cuts),
            lambda: model.branch_values(rows.X),
        )
        if is_test
        else analysis.growth(analysis.setup).examples.values
    )
    return Router.for_values(model.tree_, values).to_node(Flow.at_root(len(rows)), node)


def summary(model: TreeModel, node: int, analysis: Analysis | None) -> None:
    """The rule and the class counts. `analysis` is None for a model without its rows."""
    rule = show_rule(model.columns_, rule_of(model.path_to(node))) if node else "The root: all rows"
    outcome = f" → {model.classes_[model.node_classes()[node]]}" if model.tree_.is_leaf[node] else ""
    st.html(f'<b class="splitlab-rule">{markup.escape(rule + outcome)}</b>')
    columns = {"Training": dict(zip(model.classes_.tolist(), model.tree_.counts[node], strict=True))}
    if analysis and len(test := analysis.dataset.test):
        flow = _reaching(analysis, test, node)
        counts = np.bincount(test.labels[flow.rows], flow.weights, len(analysis.dataset.classes))
        columns["Test"] = dict(zip(analysis.dataset.classes.tolist(), counts, strict=True))
    present = sorted({label for counts in columns.values() for label, count in counts.items() if count > 0})
    with st.container(height=150 if len(present) > 5 else "content", border=False):
        widgets.table(
            ["Class", *columns],
            [[str(label), *(show_weight(counts.get(label, 0)) for counts in columns.values())] for label in present],
        )


def reasons(analysis: Analysis, node: int) -> None:
    report = report_on(analysis, node)
    rules = analysis.tree().rules()
    for sentence in report.story:
        widgets.remark(sentence)
    if analysis.tree().rules().is_pure(analysis.tree().tree_.counts[node]) and report.split is None:
        return
    shown = report.candidates[:_SHOWN_CANDIDATES]
    rows = [[c.name, *figures_of(c, rules)] for c in shown]
    header = ["Candidate", *(_SHORT_NAMES.get(name, name) for name in figure_names(rules))]
    widgets.table(header, rows, strong=[0] if report.split else [], remarks=[c.verdict for c in shown])
    if len(report.candidates) > len(rows):
        st.caption(
            f"The best {len(rows)} of {len(report.candidates):,} columns. The worked solution under Export has them"
            " all."
        )


def working(analysis: Analysis, node: int) -> None:
    split = report_on(analysis, node).split
    if split is None:
        st.caption("This leaf was never split, so there is nothing to work out.")
        return
    if analysis.tree().tree_.is_leaf[node]:
        st.caption("The split that was removed here:")
    lines = "\n".join(worked_split(split, analysis.tree().rules()))
    st.html(f'<pre class="splitlab-working">{markup.escape(lines)}</pre>')
    st.caption(ROUNDING_NOTE)


def rows(analysis: Analysis, node: int) -> None:
    parts = {"training": analysis.dataset.train, "test": analysis.dataset.test}
    labels = {key: key.capitalize() for key in parts if len(parts[key])}
    part = parts[widgets.keyed_choice(widgets.switch, "Rows", "node rows", labels, label_visibility="collapsed")]
    flow = _reaching(analysis, part, node)
    flow = flow.take(np.argsort(flow.rows))
    frame = part.take(flow.rows[:1000]).table()
    if flow.weights is not None:
        frame.insert(0, "share of the row", flow.weights[:1000].round(3), allow_duplicates=True)
    weights = flow.explicit_weights()
    n_divided = np.count_nonzero(weights < 1)
    in_part = f", {n_divided:,} of them only in part: {show_weight(weights.sum())} in all" if n_divided else ""
    st.caption(f"{len(flow):,} rows reach this node{in_part}.")
    widgets.rows(frame)


def steering(analysis: Analysis, node: int) -> None:
    model, state = analysis.tree(), session()
    path, report = model.path_to(node), report_on(analysis, node)
    # The node's own test comes first, so the fields open on it.
    candidates: dict[str, Candidate] = {}
    for candidate in report.candidates:
        if candidate.column.n_branches > 1:
            candidates.setdefault(candidate.column.name, candidate)
    if not candidates or not model.tree_.weight[node]:
        st.caption("No training row reaches this node, so it cannot be split.")
        return
    left, right = st.columns([3, 2])
    # New keys empty the fields of what was typed for another test, as after an undo.
    place = f"force.{hash((path, report.candidates[0].column.name, report.candidates[0].threshold))}"
    name = left.selectbox("Split on", list(candidates), key=place)
    column, best = candidates[name].column, candidates[name].threshold
    key = f"{place}.{name}.{best}"
    if column.has_thresholds:
        right.text_input("At", "" if best is None else show_point(column, best), key=key)

    def force() -> None:
        state.update(
            lambda workspace: with_edit(
                workspace,
                Edit(path, name, parse_point(column, st.session_state[key]) if column.has_thresholds else None),
            )
        )

    with st.container(horizontal=True, gap="xsmall"):
        st.button("Force this split", on_click=force, type="primary")
        st.button(
            "Make it a leaf",
            disabled=bool(model.tree_.is_leaf[node]),
            on_click=state.update,
            args=(lambda workspace: with_edit(workspace, Edit(path)),),
        )
        st.button("Reset all edits", disabled=not model.edits, on_click=state.set, args=("tree.edits", ()))
    st.caption("The tree regrows below a forced split, and pruning never removes it.")

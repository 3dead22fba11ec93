"""The node inspector, and steering."""

import numpy as np
import streamlit as st

from engine.tree.inspection import Inspector, NodeReport
from engine.tree.models import TreeModel
from engine.tree.paths import rule_of
from engine.tree.scoring import EPSILON
from engine.tree.worked_solution import figures_of
from engine.tree.worked_splits import WorkedNode, figure_names
from engine.wording import show_rule, show_weight
from engine.working.document import ROUNDING_NOTE
from splitlab.datasets.orders import class_order
from splitlab.output import markup
from splitlab.output.worked import fragment
from splitlab.problems import counted
from splitlab.results.analysis import Analysis
from splitlab.results.at_node import class_counts_at, parts_in_use, reaching
from splitlab.results.below import gain_below
from splitlab.ui import widgets
from splitlab.ui.views.steering import controls

_SHOWN_CANDIDATES = 60
_SHORT_NAMES = {"Split information": "Split\xa0info", "Gain ratio": "Ratio"}


def inspector_of(analysis: Analysis) -> Inspector:
    return Inspector(analysis.tree(), analysis.growth(analysis.setup).examples)


def report_on(analysis: Analysis, node: int) -> NodeReport:
    return analysis.cached(("report", analysis.setup, node), lambda: inspector_of(analysis).report(node))


def summary(model: TreeModel, node: int, analysis: Analysis | None) -> None:
    """The rule and the class counts. `analysis` is None for a model without its rows."""
    rule = show_rule(model.columns_, rule_of(model.path_to(node))) if node else "The root: all rows"
    outcome = f" → {model.classes_[model.node_classes()[node]]}" if model.tree_.is_leaf[node] else ""
    st.html(f'<b class="splitlab-rule">{markup.escape(rule + outcome)}</b>')
    columns = {"Training": dict(zip(model.classes_.tolist(), model.tree_.counts[node], strict=True))}
    if analysis:
        for part in parts_in_use(analysis)[1:]:
            counts = class_counts_at(analysis, part, node)
            columns[part.capitalize()] = dict(zip(analysis.dataset.classes.tolist(), counts, strict=True))
    present = sorted({label for counts in columns.values() for label, count in counts.items() if count > 0})
    present = [present[place] for place in class_order(present)]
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
    _looking_ahead(analysis.tree(), node, report)
    shown = report.candidates[:_SHOWN_CANDIDATES]
    rows = [[c.name, *figures_of(c, rules)] for c in shown]
    header = ["Candidate", *(_SHORT_NAMES.get(name, name) for name in figure_names(rules))]
    widgets.table(header, rows, strong=[0] if report.split else [], remarks=[c.verdict for c in shown])
    if len(report.candidates) > len(rows):
        st.caption(
            f"The best {len(rows)} of {len(report.candidates):,} columns. The worked solution under Export has them"
            " all."
        )


def _looking_ahead(model: TreeModel, node: int, report: NodeReport) -> None:
    """A test that loses on its own is shown with what it leads to."""
    below = gain_below(model, node)
    if report.split is None or not model.rules().looks_ahead or below.n_tests == 0 or node in model.edited_nodes():
        return
    own = report.split.scored
    best = max((c for c in report.candidates if c.possible), key=lambda candidate: candidate.gain)
    if best.gain > own.gain + EPSILON:
        widgets.remark(
            f"On its own, its {model.rules().impurity.gain_name} is {own.gain:.3f}, against {best.gain:.3f} for"
            f" {best.name}. With the {counted(below.n_tests, 'test')} below it, that becomes {below.gain:.3f}."
        )


def working(analysis: Analysis, node: int) -> None:
    report, tree = report_on(analysis, node), analysis.tree().tree_
    if report.split is None and (not report.candidates or analysis.tree().rules().is_pure(tree.counts[node])):
        st.caption("This leaf has no mix of classes, so there is nothing to work out.")
        return
    names = [candidate.name for candidate in report.candidates]
    bar = st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False)
    with bar:
        place = names.index(widgets.choice(st.selectbox, "Candidate", "candidate", list(dict.fromkeys(names))))
    candidate = report.candidates[place]
    is_removed = place == 0 and report.split is not None and tree.is_leaf[node]
    remarks = [f"Verdict: {candidate.verdict}.{' The split was later removed.' if is_removed else ''}"]
    if (weights := analysis.tree().class_weights_) is not None:
        each = ", ".join(f"{label} as {w:.3g}" for label, w in zip(analysis.tree().classes_, weights, strict=True))
        remarks.append(f"These counts are weighted. A row counts by its class: {each}.")
    steps = analysis.cached(
        ("working", analysis.setup, node, place),
        lambda: fragment(WorkedNode(inspector_of(analysis), node).alone(candidate)),
    )
    _show_working(remarks, steps)
    if bar.button("Enlarge", disabled=not steps):
        _enlarged([f"Candidate: {candidate.name}.", *remarks], steps)


def _show_working(remarks: list[str], steps: str) -> None:
    widgets.remark(" ".join(remarks))
    if steps:
        st.html(steps)
        st.caption(ROUNDING_NOTE)


@st.dialog("Worked out", width="large")
def _enlarged(remarks: list[str], steps: str) -> None:
    """The panel beside the tree is too small for a table of thresholds."""
    _show_working(remarks, steps)


def rows(analysis: Analysis, node: int) -> None:
    labels = {part: part.capitalize() for part in parts_in_use(analysis)}
    part = widgets.keyed_choice(widgets.switch, "Rows", "node rows", labels, label_visibility="collapsed")
    flow = reaching(analysis, part, node)
    flow = flow.take(np.argsort(flow.rows))
    frame = analysis.dataset.parts[part].take(flow.rows[:1000]).table()
    if flow.weights is not None:
        frame.insert(0, "share of the row", flow.weights[:1000].round(3), allow_duplicates=True)
    weights = flow.explicit_weights()
    n_divided = np.count_nonzero(weights < 1)
    in_part = f", {n_divided:,} of them only in part: {show_weight(weights.sum())} in all" if n_divided else ""
    st.caption(f"{len(flow):,} rows reach this node{in_part}.")
    widgets.rows(frame)


def steering(analysis: Analysis, node: int) -> None:
    controls(analysis, node, report_on(analysis, node))

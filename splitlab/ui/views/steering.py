"""Steering: a test of one's own at a node."""

from collections.abc import Callable

import streamlit as st

from engine import Edit
from engine.encoding import Column
from engine.tree.inspection import Candidate, NodeReport
from engine.tree.node_tests import ANY_VALUE, EACH_VALUE, NodeTest
from engine.tree.paths import Path, branch_condition
from splitlab.problems import Problem, counted, quoted
from splitlab.reading.typed_values import parse_point, show_point
from splitlab.results.analysis import Analysis
from splitlab.ui.actions import with_edit
from splitlab.ui.session import session


def controls(analysis: Analysis, node: int, report: NodeReport) -> None:
    model = analysis.tree()
    # The node's own test comes first, so the fields open on it.
    candidates: dict[str, Candidate] = {}
    for candidate in report.candidates:
        if candidate.column.n_branches > 1:
            candidates.setdefault(candidate.column.name, candidate)
    if not candidates or not model.tree_.weight[node]:
        st.caption("No training row reaches this node, so it cannot be split.")
        return
    path, whole = model.path_to(node), st.container()
    left, right = whole.columns([3, 2])
    # New keys empty the fields of what was typed for another test, as after an undo.
    place = f"force.{hash((path, report.candidates[0].column.name, report.candidates[0].test))}"
    chosen = candidates[left.selectbox("Split on", list(candidates), key=place)]
    column, key = chosen.column, f"{place}.{chosen.name}"
    asks_known = _asks_if_known(column, chosen.test)
    if column.has_blanks:
        asks_known = st.checkbox("Only ask whether it is known", asks_known, key=f"{key}.known")
    if asks_known:
        group = column.categories or None
        forced = _fixed(Edit(path, column.name, None if group else ANY_VALUE, group))
    elif column.kind == "category":
        with whole:
            forced = _group_field(path, column, chosen.test, model.rules().is_binary, key)
    elif column.has_thresholds:
        with right:
            forced = _threshold_field(path, column, chosen.threshold, key)
    else:
        forced = _fixed(Edit(path, column.name))

    def apply(edit: Callable[[], Edit]) -> None:
        session().update(lambda workspace: with_edit(workspace, edit(), model))

    with st.container(horizontal=True, gap="xsmall"):
        st.button("Force this split", on_click=apply, args=(forced,), type="primary")
        st.button(
            "Make it a leaf", disabled=bool(model.tree_.is_leaf[node]), on_click=apply, args=(_fixed(Edit(path)),)
        )
        st.button("Reset all edits", disabled=not model.edits, on_click=session().set, args=("tree.edits", ()))
    if node in model.edited_nodes() and (n_empty := sum(not model.tree_.weight[c] for c in model.tree_.children(node))):
        st.warning(f"This split leaves {counted(n_empty, 'branch', 'branches')} without a training row.")
    st.caption("The tree regrows below a forced split, and pruning never removes it.")


def _fixed(edit: Edit) -> Callable[[], Edit]:
    return lambda: edit


def _first_group(column: Column, test: NodeTest | None) -> tuple[str, ...]:
    if test is None or test.form == EACH_VALUE or column.kind != "category":
        return ()
    return branch_condition(column, test, 0).among or ()


def _asks_if_known(column: Column, test: NodeTest | None) -> bool:
    if test is None or not column.has_blanks:
        return False
    return test.threshold == ANY_VALUE or len(_first_group(column, test)) == len(column.categories) > 0


def _threshold_field(path: Path, column: Column, best: float | None, key: str) -> Callable[[], Edit]:
    st.text_input("At", "" if best in (None, ANY_VALUE) else show_point(column, best or 0), key=key)
    return lambda: Edit(path, column.name, parse_point(column, st.session_state[key]))


def _group_field(path: Path, column: Column, test: NodeTest | None, is_binary: bool, key: str) -> Callable[[], Edit]:
    names = [column.categories[code] for code in column.display_order]
    best = set(() if _asks_if_known(column, test) else _first_group(column, test))
    st.multiselect(
        "These on one side, the rest on the other",
        names,
        [name for name in names if name in best],
        key=key,
        placeholder="The best two groups" if is_binary or column.has_thresholds else "No groups: a branch for each",
    )

    def edit() -> Edit:
        group = tuple(filter(set(st.session_state[key]).__contains__, column.categories))
        if len(group) == len(names):
            raise Problem(f"That puts every category of {quoted(column.name)} on one side. Leave at least one out.")
        return Edit(path, column.name, group=group or None)

    return edit

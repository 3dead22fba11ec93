"""Choosing an exercise, and handing it to a class."""

import secrets
from functools import partial

import streamlit as st

from splitlab.output import practice as output
from splitlab.results.analysis import Analysis
from splitlab.results.practice import AMONG, METHODS, OWN_SEED, SEED, SEEDS, SOURCES, Exercise, Plan, class_token
from splitlab.state.samples import title_of
from splitlab.state.sharing import PARAMETER
from splitlab.ui import widgets
from splitlab.ui.session import session


def facts(analysis: Analysis) -> dict[str, str]:
    """For the sidebar. An exercise takes all the rows of its table, so no split is named."""
    plan, in_use = Plan.of(analysis.workspace), title_of(analysis.workspace.data.source)
    if plan.source == "table":
        return {"Exercise": METHODS[plan.method], "Table": in_use, "Target": analysis.dataset.target}
    table = f"Generated, number {plan.seed}" if plan.source == "new" else SOURCES[plan.source]
    return {"Exercise": METHODS[plan.method], "Table": table, "Other pages use": in_use}


def controls() -> Plan:
    state = session()
    if state.chosen(SEED) == OWN_SEED:
        state.choose(SEED, secrets.choice(SEEDS))
        st.rerun()  # The address must hold the new seed, for a refresh.
    plan = Plan.of(state.workspace)
    widgets.keyed_choice(st.selectbox, "Exercise", "practice method", METHODS, width=220)
    widgets.keyed_choice(st.selectbox, "Table", "practice source", SOURCES, width=170)
    numbers = {"seed": "Number", "rows": "Rows", "columns": "Columns"} if plan.source == "new" else {}
    for name, label in (numbers | ({} if plan.is_tree else {"k": "k"})).items():
        widgets.controlled(
            st.number_input,
            label,
            f"view.practice {name}",
            getattr(plan, name),
            partial(state.choose, f"practice {name}"),
            min_value=AMONG[name][0],
            max_value=AMONG[name][-1],
            width=90,
        )
    return plan


def for_teachers(analysis: Analysis, plan: Plan, exercise: Exercise) -> None:
    menu = st.popover("For a class", key="practice-class", on_change="rerun")
    if not menu.open:
        return
    with menu:
        links = {
            "The same exercise for everyone, without your answers": class_token(analysis, plan),
            "A generated exercise of their own for each student": class_token(analysis, plan, each_their_own=True),
        }
        for about, token in links.items():
            st.caption(about)
            if token:
                st.code(f"{st.context.url or ''}?{PARAMETER}={token}", language=None, width=380)
            else:
                st.warning("This table is too long for a link. Hand out the sheet instead.")
        if plan.source == "table":
            st.caption("Anyone with the first link can read the whole file.")
        with st.container(horizontal=True):
            widgets.download("Sheet", "exercise.html", lambda: output.sheet(plan.title, exercise))
            widgets.download("Key", "key.html", lambda: output.key(plan.title, exercise))

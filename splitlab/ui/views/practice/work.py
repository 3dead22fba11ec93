"""The table, the present question and the work so far."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from engine.practice.questions import Question
from engine.wording import literal
from splitlab.output.practice import table_html, tree_html
from splitlab.results.practice import PROGRESS, Attempt
from splitlab.ui import widgets
from splitlab.ui.session import session

_STYLE = Path(__file__).with_name("practice.css").read_text(encoding="utf-8")
_FOCUS = Path(__file__).with_name("focus.js").read_text(encoding="utf-8")
_ANSWER = "practice-answer"


def board(attempt: Attempt, is_tree: bool) -> None:
    st.html(f"<style>{_STYLE}</style>")
    table, asking, so_far = st.columns([5, 5, 4], gap="medium")
    with table, st.container(key="practice-table"):
        widgets.remark(attempt.exercise.task)
        st.html(table_html(attempt.exercise, attempt.present.rows if attempt.present else ()))
    with asking:
        if attempt.present:
            _question(attempt, attempt.present)
        else:
            widgets.say(f"Finished, in {len(attempt.done)} answers. {attempt.done[-1].working[-1]}", st.success)
    with so_far:
        if is_tree:
            tree = tree_html(attempt.done) or "<br>No split yet."
            st.html(f'<div class="splitlab-practice-tree"><b>The tree so far</b>{tree}</div>')
        if attempt.done:
            with st.container(key="practice-answers"):
                widgets.table(["Latest first", "Answer"], [(each.name, each.answer) for each in attempt.done[::-1]])


def _question(attempt: Attempt, question: Question) -> None:
    state = session()

    def answer(text: str | None = None) -> None:
        state.choose(PROGRESS, attempt.answered(st.session_state[_ANSWER] if text is None else text))

    with st.container(key="practice-question"):
        st.markdown(f"**Question {len(attempt.done) + 1}.** {literal(question.prompt)}")
    with (
        st.form("practice", clear_on_submit=True, border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        hint = "Type or press one" if question.options else "Such as 0.123 or 1/8"
        st.text_input("Your answer", key=_ANSWER, max_chars=200, placeholder=hint, autocomplete="off")
        st.form_submit_button("Check", on_click=answer, type="primary")
    with st.container(horizontal=True, gap="xsmall", key="practice-options"):
        for place, option in enumerate(question.options):
            st.button(literal(option), key=f"practice-option-{place}", on_click=answer, args=(option,))
    with st.container(key="practice-verdict"):
        if verdict := attempt.verdict:
            shows: dict[str, Callable[..., object]] = {"right": st.success, "slip": st.warning, "wrong": st.warning}
            typed = f"{attempt.progress.typed}: " if verdict.kind == "slip" else ""
            widgets.say(typed + verdict.message, shows.get(verdict.kind, st.info))
        for step in attempt.working:
            widgets.say(step)
    if len(attempt.working) < len(question.working):
        is_last = len(attempt.working) == len(question.working) - 1
        label = "Show the answer" if is_last else "Show the next step"
        st.button(label, key="practice-step", on_click=state.choose, args=(PROGRESS, attempt.helped()))
    else:
        st.caption("Enter the answer to go on.")
    focus = st.components.v2.component("splitlab_practice_focus", js=_FOCUS)
    focus(key="practice-focus", data=[len(attempt.done), attempt.progress.steps, attempt.progress.typed])

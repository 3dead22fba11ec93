import streamlit as st

from splitlab.results.practice import PROGRESS, Attempt, exercise_of
from splitlab.ui.session import session
from splitlab.ui.views.frame import page
from splitlab.ui.views.practice import setting, work
from splitlab.ui.views.sidebar import describing

with describing(setting.facts), page("practice", "Work it out by hand") as analysis:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        plan = setting.controls()
        actions = st.container(horizontal=True, width="content")
    attempt = Attempt(exercise_of(analysis, plan), session().chosen(PROGRESS))
    with actions:
        st.button("Start again", on_click=session().choose, args=(PROGRESS, None), disabled=not attempt.is_begun)
        setting.for_teachers(analysis, plan, attempt.exercise)
    work.board(attempt, plan.is_tree)
    st.caption("This is practice, not an exam. Nothing is stored on the server: your progress stays with this tab.")

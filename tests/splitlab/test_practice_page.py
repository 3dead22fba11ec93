"""Practice on the table in use, and on whatever a link holds."""

import pytest

from splitlab.output.practice import key, sheet
from splitlab.problems import Problem
from splitlab.results.practice import AMONG, PROGRESS, Attempt, Plan, class_token, exercise_of
from splitlab.state.sharing import from_token
from splitlab.ui.session import Session
from tests.splitlab.test_pages import started

TABLE = "sky,n,class\n" + "<b>,1,a\n<b>,2,a\nrain,3,b\nrain,1,b\nfog,2,a\nfog,3,b\n" * 2


def uploaded(text):
    state = Session()
    state.open_file("small.csv", text.encode())
    return state


@pytest.mark.parametrize("method", AMONG["method"])
@pytest.mark.parametrize("source", AMONG["source"])
def test_each_exercise_can_be_finished_with_its_key(method, source):
    exercise = exercise_of(uploaded(TABLE).analysis(), Plan(method, source))
    attempt = Attempt(exercise, None)
    for question in exercise.questions():
        attempt = Attempt(exercise, attempt.answered(question.answer))
        assert attempt.verdict.kind == "right"
    assert attempt.present is None
    assert "<td><b>" not in key("Title", exercise) + sheet("Title", exercise)


def test_the_table_in_use_is_whole_or_refused():
    plan = Plan(source="table")
    assert len(exercise_of(uploaded(TABLE).analysis(), plan).table.rows) == 12
    with pytest.raises(Problem, match="has blanks"):
        exercise_of(uploaded(TABLE + ",1,a\n").analysis(), plan)
    with pytest.raises(Problem, match="too large"):
        exercise_of(Session().analysis(), plan)


def test_weights_are_counts():
    state = uploaded(TABLE)
    state.set("data.roles", (("n", "weight"),))
    assert "a: 10, b: 14" in exercise_of(state.analysis(), Plan(source="table")).questions()[0].working[0]
    with pytest.raises(Problem, match="weights"):
        exercise_of(state.analysis(), Plan("euclidean", "table"))


def test_a_class_link_has_the_exercise_and_no_answers():
    state, plan = uploaded(TABLE), Plan("gini", "table")
    exercise = exercise_of(state.analysis(), plan)
    state.choose(PROGRESS, Attempt(exercise, None).answered("0.5"))
    student = Session()
    student.restore(*from_token(class_token(state.analysis(), plan), 10_000))
    assert exercise_of(student.analysis(), Plan.of(student.workspace)) == exercise
    assert student.chosen(PROGRESS) is None


@pytest.mark.parametrize("value", [True, -1, 2.0, "x", [1], {"exercise": []}, 10**15])
def test_any_value_from_a_link(value):
    state = Session()
    for name in [*AMONG, "progress"]:
        state.choose(f"practice {name}", value)
    state.choose("practice source", "new")
    app = started(state).switch_page("pages/practice.py").run()
    assert (list(app.exception), list(app.error), len(app.text_input)) == ([], [], 1)


def test_the_sidebar_describes_the_exercise_on_this_page_alone():
    app = started(Session()).switch_page("pages/practice.py").run()
    (facts,) = (html.proto.body for html in app.sidebar.get("html"))
    assert ("<dt>Table</dt><dd>Weather" in facts, "species" in facts) == (True, False)
    assert "species" in app.switch_page("pages/data.py").run().sidebar.get("html")[0].proto.body


def test_a_step_of_the_working_clears_every_verdict_but_a_slip():
    exercise = exercise_of(Session().analysis(), Plan())
    assert not Attempt(exercise, None).is_begun
    for typed, kind in (("0.652", "slip"), ("0.123", None), ("0.940", None)):
        answered = Attempt(exercise, Attempt(exercise, None).answered(typed))
        helped = Attempt(exercise, answered.helped())
        assert (helped.verdict and helped.verdict.kind, len(helped.working), helped.is_begun) == (kind, 1, True)

"""After any sequence of actions: no page fails, ignored columns stay out, undo is exact, and sharing loses nothing."""

import re
from random import Random

import pytest
import streamlit as st
from msgspec.structs import replace
from streamlit.testing.v1 import AppTest

from splitlab.limits import LOCAL
from splitlab.results import cache
from splitlab.state.samples import HOME
from splitlab.state.sharing import from_token, to_project, to_token
from splitlab.state.workspace import View
from splitlab.ui.navigation import PAGES
from splitlab.ui.session import Session
from tests.splitlab.user_actions import ACTIONS, MODELS, User, table

N_ACTIONS = 24
MOST_CHARACTERS = 10**6


def forget_results():
    """Otherwise a second session would be handed the first one's results, and could not differ."""
    cache.forget()
    st.cache_data.clear()


def settings(state):
    return replace(state.workspace, view=View())


def numbers(state):
    analysis = state.analysis()
    train, test = analysis.dataset.train, analysis.dataset.test
    rows = test if len(test) else train
    models = {name: fitted(analysis) for name, fitted in MODELS.items()}
    return (
        train.table().to_csv(),
        test.table().to_csv(),
        {name: (model.to_json(), model.predict_proba(rows.X).tolist()) for name, model in models.items()},
    )


def app_of(state):
    app = AppTest.from_file(str(HOME / "app.py"), default_timeout=120)
    app.session_state["splitlab"] = state
    return app


def shown(app, page):
    """A page's figures and tables, without timings."""
    app.switch_page(f"pages/{page}.py").run()
    assert [failure.value for failure in [*app.exception, *app.error]] == [], page
    return [re.sub(r"[\d,.]+ ms", "", html.proto.body) for html in app.get("html")]


def visit(user, page):
    """Open a page, and then one tab of each of its groups."""
    app = app_of(user.state)
    shown(app, page)
    for group, (labels, _) in user.state.tab_places.items():
        user.state.choose(group, user.pick(labels))
    return shown(app, page)


def assert_ignored_columns_stay_out(user):
    analysis = user.analysis
    for fitted in MODELS.values():
        assert not user.ignored & {analysis.prepared.raw_name(column.name) for column in fitted(analysis).columns_}


def act(user, log):
    """Yields after each action that changed a setting. A refused action must change nothing."""
    for _ in range(N_ACTIONS):
        action, before = user.pick(ACTIONS), user.state.workspace
        action(user)
        log.append(action.__name__)
        if user.state.problem:
            assert user.state.workspace == before
            user.state.problem = None
        elif settings(user.state) != replace(before, view=View()):
            yield


def started(seed):
    user = User(seed, Random(seed))
    user.state.open_file("mine.csv", table(seed))
    assert user.state.problem is None
    return user


@pytest.mark.parametrize("seed", range(30))
def test_ignored_columns_undo_links_and_projects(seed):
    user, log = started(seed), []
    state = user.state
    history = [(settings(state), numbers(state))]
    for _ in act(user, log):
        assert_ignored_columns_stay_out(user)
        history.append((settings(state), numbers(state)))

    by_link, by_project, asked = Session(), Session(), Session()
    by_link.restore(*from_token(to_token(state.workspace.in_use(), state.files), MOST_CHARACTERS))
    by_project.open_file("p.splitlab", project := to_project(state.workspace, state.files))
    asked.restore(*from_token(to_token(state.workspace), LOCAL.link_characters))
    asked.supply(state.workspace.data.source, "p.splitlab", project)
    for other in (by_link, by_project, asked):
        forget_results()
        assert (other.problem, numbers(other)) == (None, history[-1][1]), log

    forget_results()
    for step, stops in ((state.undo, history[-2::-1]), (state.redo, history[1:])):
        for expected in stops:
            step()
            assert (settings(state), numbers(state)) == expected, log


@pytest.mark.parametrize("seed", range(100, 106))
def test_no_page_fails_and_a_link_shows_the_same(seed):
    user, log = started(seed), []
    user.state.set("folds", 3)
    for number, _ in enumerate(act(user, log)):
        if number % 3 == 2:
            visit(user, user.pick(PAGES))

    for page in PAGES:
        expected = visit(user, page)
        other = Session()
        other.restore(*from_token(to_token(user.state.workspace.in_use(), user.state.files), MOST_CHARACTERS))
        forget_results()
        assert shown(app_of(other), page) == expected, (page, log)

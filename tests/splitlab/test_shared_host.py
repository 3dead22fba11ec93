"""Turns, the budget, uploads that are let go, and failures that stay in their place."""

import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from queue import Queue
from types import SimpleNamespace

import pandas as pd
import pytest
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.uploaded_file_manager import UploadedFileRec

from engine.cuts import SortedColumn
from engine.interruption import checkpoint
from splitlab.problems import Problem
from splitlab.results import budget, cache, profile, turns
from splitlab.results.analysis import Analysis
from splitlab.results.budget import Budget, NoRoom
from splitlab.state.workspace import with_value
from splitlab.ui import waiting
from splitlab.ui.session import Session
from splitlab.ui.views import explore
from tests.splitlab.test_pages import started

PATIENCE = 30


@pytest.fixture(autouse=True)
def fresh(monkeypatch):
    cache.forget()
    monkeypatch.setattr(turns, "POLL_SECONDS", 0.001)


def heavy(key, compute):
    return cache.remember(key, compute, lambda: True)


def endless():
    while True:
        checkpoint()


def table(n_rows, mark="a"):
    return ("x,y,class\n" + "".join(f"{i % 97},{i % 13},{mark}{i % 2}\n" for i in range(n_rows))).encode()


class Left(BaseException):
    pass


class Visitor(turns.Listener):
    def __init__(self):
        self.heard, self.has_left = Queue(), False

    def tell(self, text):
        self.heard.put(text)

    def check(self):
        if self.has_left:
            raise Left

    def ask(self, key, compute):
        with turns.visit(self):
            return heavy(key, compute)

    def hears(self, words):
        while words not in self.heard.get(timeout=PATIENCE):
            pass


def test_heavy_work_takes_turns_and_stops_when_its_visitor_leaves(monkeypatch):
    monkeypatch.setattr(budget, "BUDGET", Budget(waiting=2, seconds=PATIENCE))
    first, second, third = Visitor(), Visitor(), Visitor()
    with ThreadPoolExecutor(3) as pool:
        running = pool.submit(first.ask, "one", endless)
        first.hears("Working")
        given_up = pool.submit(second.ask, "two", lambda: pytest.fail("ran out of turn"))
        second.hears("1 large job ahead")
        queued = pool.submit(third.ask, "one", lambda: heavy("inner", lambda: 3))
        third.hears("2 large jobs ahead")
        with pytest.raises(NoRoom):
            heavy("four", lambda: 4)
        assert Session().analysis().tree().n_leaves_ > 1
        second.has_left = True
        assert isinstance(given_up.exception(PATIENCE), Left)
        assert not queued.done()
        first.has_left = True
        assert (type(running.exception(PATIENCE)), queued.result(PATIENCE)) == (Left, 3)
    assert heavy("four", lambda: 4) == 4


def test_light_work_is_done_once_for_all_who_ask():
    calls, began, go = [], threading.Event(), threading.Event()

    def compute():
        calls.append(began.set())
        return go.wait(PATIENCE)

    other = Visitor()

    def ask():
        with turns.visit(other):
            return cache.remember("key", compute)

    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(cache.remember, "key", compute)
        began.wait(PATIENCE)
        second = pool.submit(ask)
        other.hears("Working")
        go.set()
    assert (first.result(), second.result(), len(calls)) == (True, True, 1)


def test_old_results_make_room_and_work_that_outgrows_the_budget_is_stopped(monkeypatch):
    used = [0]
    monkeypatch.setattr(budget, "resident", lambda: used[0] + 10 * len(cache._HEAVY))
    monkeypatch.setattr(budget, "BUDGET", Budget(25, 40, 60, seconds=PATIENCE))
    cache.remember("sample", lambda: "kept")
    for key in "abcd":
        heavy(key, lambda: "old")
    assert [heavy(key, lambda: "new") for key in "dcba"] == ["old", "old", "old", "new"]

    def grow():
        used[0] = 61
        endless()

    with pytest.raises(NoRoom):
        heavy("greedy", grow)
    used[0] = 0
    assert (heavy("greedy", lambda: "fits now"), cache.remember("sample", lambda: "lost")) == ("fits now", "kept")


def test_work_that_takes_too_long_is_refused_and_not_begun_again_at_once(monkeypatch):
    monkeypatch.setattr(budget, "BUDGET", Budget(seconds=0.01))
    for compute in (lambda: heavy("part", endless), lambda: pytest.fail("begun again")):
        with pytest.raises(Problem, match=r"more than 0\.01 seconds"):
            heavy("whole", compute)
    assert heavy("part", lambda: 1) == 1


def test_a_refusal_loses_nothing(monkeypatch):
    state, other = Session(), Session()
    state.open_file("first.csv", table(50))
    before = state.workspace, list(state.past)
    monkeypatch.setattr(budget, "BUDGET", Budget(0, 0))
    state.open_file("large.csv", table(30_000))
    assert "no room" in state.problem
    assert (state.workspace, state.past) == before
    assert state.analysis().tree().n_leaves_

    monkeypatch.setattr(budget, "BUDGET", Budget(upload_bytes=state.held_bytes()))
    other.open_file("small.csv", table(20))
    assert ("no room for another file" in other.problem, other.files) == (True, {})


def test_uploads_that_nothing_uses_are_let_go():
    state = Session()
    for mark in "abc":
        state.open_file("one column.csv", f"x\n{mark}\n".encode())
        state.open_model("model.json", f'"{mark}"'.encode())
    assert list(state.files.values()) == [b"x\nc\n"]
    for mark in "ab":
        state.open_file("rows.csv", table(20, mark))
    assert list(state.files.values()) == [table(20, "a"), table(20, "b")]
    state.undo()
    state.set("folds", 3)
    assert list(state.files.values()) == [table(20, "a")]


def test_a_model_that_fails_fills_only_its_own_row(monkeypatch):
    validate = Analysis.validate

    def failing(self, setup, *arguments, **options):
        if setup is not None and setup.model_name == "ID3":
            raise Problem("The tree is too large.")
        return validate(self, setup, *arguments, **options)

    monkeypatch.setattr(Analysis, "validate", failing)
    app = started(Session()).switch_page("pages/compare.py").run()
    (standings,) = [html.proto.body for html in app.get("html") if "Kappa" in html.proto.body]
    failed = [row for row in standings.split("<tr") if "No result" in row]
    assert [("ID3" in row, "One rule" in row) for row in failed] == [(True, False), (False, True)]
    assert all("The tree is too large." in row for row in failed)
    assert ("C4.5" in standings, list(app.error), len(app.tabs)) == (True, [], 6)


def test_a_fault_shows_no_traceback_and_is_logged(monkeypatch, caplog):
    monkeypatch.setattr(explore, "class_balance", lambda profile: {}["secret"])
    state = Session()
    app = started(state).switch_page("pages/explore.py").run()
    state.update(lambda workspace: {}["secret"])
    assert (list(app.exception), [error.value for error in app.error]) == ([], [state.problem])
    assert "secret" not in state.problem
    assert [record.exc_info[0] for record in caplog.records if record.name == "splitlab"] == [KeyError, KeyError]
    caplog.clear()


@pytest.mark.parametrize("value", [True, 1.0])
def test_a_link_may_hold_any_value_for_a_node(value):
    state = Session()
    choices = (("peeked node", value), ("grown node", value), ("tree tab", "growth"))
    state.workspace = with_value(state.workspace, "view.choices", choices)
    app = started(state)
    for page in ("predict", "tree"):
        app.switch_page(f"pages/{page}.py").run()
        assert [*app.exception, *app.error] == []


@pytest.mark.parametrize(("page", "result"), [("explore", "Gain ratio"), ("cuts", "these cuts are optimal")])
def test_a_long_search_for_cuts_waits_for_a_button_beside_the_charts(monkeypatch, page, result):
    searches, best = [], SortedColumn.best
    monkeypatch.setattr(profile, "estimated_seconds", lambda *shape: 7)
    monkeypatch.setattr(SortedColumn, "best", lambda *arguments: searches.append(1) or best(*arguments))
    app = started(Session()).switch_page(f"pages/{page}.py").run()
    (button,) = [button for button in app.button if "exact cuts" in button.label]
    assert ("30 seconds" if page == "explore" else "10 seconds") in button.label
    assert (len(app.get("plotly_chart")) > 0, searches, list(app.error)) == (True, [], [])
    button.click().run()
    assert any(result in html.proto.body for html in app.get("html"))


def test_a_few_very_long_cells_make_a_table_heavy():
    assert [cache.is_heavy_table(pd.DataFrame({"x": ["a" * length] * 500})) for length in (10, 10_000)] == [False, True]


def test_a_visitor_who_waits_to_read_a_file_holds_nobody_up(monkeypatch):
    monkeypatch.setattr(budget, "BUDGET", Budget(seconds=2 * PATIENCE))
    first, second, state = Visitor(), Visitor(), Session()

    def upload():
        with turns.visit(second):
            state.open_file("large.csv", table(30_000))

    with ThreadPoolExecutor(3) as pool:
        pool.submit(first.ask, "one", endless)
        first.hears("Working")
        pool.submit(upload)
        second.hears("1 large job ahead")
        try:
            assert len(pool.submit(lambda: Session().analysis().dataset.train).result(PATIENCE))
        finally:
            first.has_left = True
    assert state.workspace.data.source.name == "large.csv"


def test_a_very_long_value_is_no_class():
    rows = "".join(f"{i % 7},{'ab'[i % 2]},{'x' * 1001 if i % 3 else 'y'}\n" for i in range(40))
    state = Session()
    state.open_file("long.csv", f"n,kind,class\n{rows}".encode())
    assert state.analysis().dataset.target == "kind"
    state.set("data.target", "class")
    assert "too long for a class" in state.problem


def test_on_a_shared_host_a_visitor_waits_without_a_large_result_in_hand(monkeypatch):
    monkeypatch.setattr(budget, "BUDGET", Budget(stop_above=1e15, seconds=PATIENCE))
    for key, size in (("small", 10), ("large", 6_000_000)):
        heavy(key, lambda size=size: bytes(size))
    first, second = Visitor(), Visitor()
    with ThreadPoolExecutor(2) as pool:
        pool.submit(first.ask, "one", endless)
        first.hears("Working")
        assert len(heavy("small", pytest.fail)) == 10
        queued = pool.submit(second.ask, "large", pytest.fail)
        second.hears("1 large job ahead")
        first.has_left = True
    assert len(queued.result()) == 6_000_000


def test_light_results_make_room_only_once_nobody_uses_them(monkeypatch):
    monkeypatch.setattr(budget, "resident", lambda: 10 * len(cache._LIGHT))
    monkeypatch.setattr(budget, "BUDGET", Budget(15, 40, 60, seconds=PATIENCE))
    for key in ("idle", "also idle", "in use"):
        cache.remember(key, lambda: "old")
        cache._LIGHT[key].used -= 100
    cache.remember("in use", pytest.fail)
    heavy("large", lambda: 1)
    assert list(cache._LIGHT) == ["in use"]


def test_long_work_on_a_small_table_keeps_to_the_time_limit_too(monkeypatch):
    monkeypatch.setattr(budget, "BUDGET", Budget(seconds=0.01))
    monkeypatch.setattr(turns, "_LIGHT_SECONDS", 0.02)
    with pytest.raises(Problem, match=r"more than 0\.01 seconds"):
        cache.remember("small", endless)


def test_a_page_that_has_been_drawn_does_not_keep_the_table():
    state = Session()
    state.open_file("rows.csv", table(200))
    app = started(state).switch_page("pages/cuts.py").run()
    dataset = weakref.ref(state.analysis().dataset)
    cache.forget()
    gc.collect()
    assert (dataset(), list(app.error)) == (None, [])


def test_of_the_files_that_no_uploader_took_only_the_newest_is_kept(monkeypatch):
    files = MemoryUploadedFileManager("")
    for visitor, name in (("one", "a"), ("other", "b"), ("one", "c"), ("one", "d")):
        files.add_file(visitor, UploadedFileRec(name, name, "text/csv", b"x"))
    monkeypatch.setattr(
        waiting, "get_script_run_ctx", lambda: SimpleNamespace(session_id="one", uploaded_file_mgr=files)
    )
    waiting.release_unclaimed_uploads()
    assert {visitor: list(own) for visitor, own in files.file_storage.items()} == {"one": ["d"], "other": ["b"]}


def test_work_that_found_no_room_after_long_is_not_begun_again_at_once(monkeypatch):
    monkeypatch.setattr(cache, "_COSTLY_SECONDS", 0)

    def outgrow():
        raise NoRoom

    for compute in (outgrow, pytest.fail):
        with pytest.raises(NoRoom, match="no room for this work"):
            heavy("greedy", compute)

"""Who has the processor, on a clock that the test moves."""

from types import SimpleNamespace

import pytest

from splitlab.results import pacing, turns
from splitlab.results.pacing import Claim


class Waits(Exception):
    pass


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    for name, value in (("time", clock), ("_POLL_SECONDS", 0), ("_claims", set())):
        monkeypatch.setattr(pacing, name, value)
    return clock


def refuse():
    raise Waits


def runs(claim):
    try:
        claim.give_way(refuse)
    except Waits:
        return False
    return True


def test_short_visits_go_in_order_and_before_a_long_one(clock):
    long, first, second = Claim(), Claim(), Claim()
    assert [runs(long), runs(first)] == [True, False]
    clock.now = 2
    assert [runs(long), runs(second), runs(first)] == [False, False, True]
    clock.now = 2.1
    first.withdraw()
    assert [runs(long), runs(second)] == [False, True]
    second.withdraw()
    assert runs(long)
    assert [long.seconds, first.seconds] == pytest.approx([2, 0.1])


def test_a_visit_that_never_gives_way_holds_nobody_for_long(clock):
    silent, other = Claim(), Claim()
    assert [runs(silent), runs(other)] == [True, False]
    clock.now = 0.31
    assert runs(other)


def test_heavy_work_starts_behind_and_one_who_waits_for_it_stands_aside(clock):
    heavy, light = Claim(), Claim()
    heavy.is_heavy = True
    assert [runs(light), runs(heavy)] == [True, False]
    with light.set_aside(refuse):
        assert runs(heavy)
    assert not runs(heavy)


def test_an_unbroken_stream_of_short_visits_does_not_starve_heavy_work(clock):
    heavy, n_runs = Claim(), 0
    heavy.is_heavy = True
    for step in range(300):
        clock.now, light = step / 5, Claim()
        assert runs(light)
        n_runs += runs(heavy)
        light.withdraw()
    assert 10 <= n_runs <= 20


def test_a_very_long_visit_that_is_stuck_on_a_lock_lets_its_holder_go_on(clock):
    stuck, holder = Claim(), Claim()
    assert runs(holder)
    clock.now = 50
    assert [runs(stuck), runs(holder)] == [True, False]
    clock.now = 150
    assert runs(holder)
    clock.now = 151
    assert runs(holder)


def test_a_visit_that_waits_to_begin_is_told_so(clock):
    class Listener(turns.Listener):
        def tell(self, text):
            heard.append(text)

        def check(self):
            other.withdraw()

    heard, other = [], Claim()
    with turns.visit(Listener()):
        assert heard == []
    assert runs(other)
    with turns.visit(Listener()):
        assert heard == [turns.WORKING]

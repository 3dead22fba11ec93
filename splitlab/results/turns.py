"""Heavy work takes turns, in the order of asking. Light work never waits for one, and goes first on the processor.

A `Visit` is one page's run, one change of settings or one download. It keeps its turn from one result to the next,
so that a page of many small results does not queue for each.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from engine.interruption import watched
from splitlab.problems import Problem, counted
from splitlab.results import budget

POLL_SECONDS = 0.05
_SHARE_SECONDS = 5.0
_LONGEST_PAUSE = 0.5
WORKING = "Working…"

_changed = threading.Condition()
_line: list["Visit"] = []
"""The first has the turn."""
_visits: set["Visit"] = set()
_current: ContextVar["Visit | None"] = ContextVar("visit", default=None)


class Listener:
    """The visitor's side of a visit. This one hears nothing, and never leaves."""

    def tell(self, text: str) -> None:
        """Show what is going on, in place of the last text."""

    def check(self) -> None:
        """Raise if the work is no longer wanted. The engine's worker threads call this too."""


class Visit:
    def __init__(self, listener: Listener) -> None:
        self.listener, self.has_turn, self.depth = listener, False, 0
        self._drop_result: Callable[[], bool] = lambda: False
        self._turn_began = self._checked = self._work_began = time.monotonic()
        self._checking = threading.Lock()

    @contextmanager
    def heavy_work(self, drop_result: Callable[[], bool]) -> Iterator[None]:
        """Wait for a turn and for room. Work inside this needs no further turn."""
        if not self.depth:
            if self.has_turn and len(_line) > 1 and time.monotonic() - self._turn_began > _SHARE_SECONDS:
                self.leave_line()
            self._wait_for_turn()
            self._drop_result = drop_result
            budget.make_room(budget.BUDGET.tidy_above, budget.BUDGET.start_below, drop_result)
            self.listener.tell(WORKING)
            self._work_began = time.monotonic()
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1

    def _wait_for_turn(self) -> None:
        if self.has_turn:
            return
        with _changed:
            if len(_line) > budget.BUDGET.waiting:
                raise budget.NoRoom
            _line.append(self)
        while ahead := _line.index(self):
            self.listener.tell(f"Waiting for a turn: {counted(ahead, 'large job')} ahead of yours…")
            self.listener.check()
            with _changed:
                _changed.wait_for(lambda: _line[0] is self, POLL_SECONDS)
        self.has_turn, self._turn_began = True, time.monotonic()

    def leave_line(self) -> None:
        with _changed:
            if self in _line:
                _line.remove(self)
            self.has_turn = False
            _changed.notify_all()

    def checkpoint(self) -> None:
        if time.monotonic() - self._checked < POLL_SECONDS:
            return
        with self._checking:
            self.listener.check()
            if self.depth:
                self._give_way(min(2 * (time.monotonic() - self._checked), _LONGEST_PAUSE))
                self._keep_to_budget()
            self._checked = time.monotonic()

    def _give_way(self, at_most: float) -> None:
        """Python runs one thread at a time, so a light page would crawl beside this work."""
        began = time.monotonic()
        with _changed:
            _changed.wait_for(lambda: _visits.issubset(_line), at_most)
        self._work_began += time.monotonic() - began

    def _keep_to_budget(self) -> None:
        allowed = budget.BUDGET
        budget.make_room(allowed.stop_above, allowed.stop_above, self._drop_result)
        if time.monotonic() - self._work_began > allowed.seconds:
            raise Problem(
                f"This needs more than {allowed.seconds:g} seconds, the limit of this shared host."
                " Use fewer rows, columns or classes, or run Splitlab on your own computer."
            )


def give_up_turn() -> None:
    """Call this before waiting for a lock, whose holder may be waiting for the turn."""
    if (current := _current.get()) is not None and not current.depth:
        current.leave_line()


@contextmanager
def visit(listener: Listener | None = None) -> Iterator[Visit]:
    """The visit that is under way in this thread, or else a new one."""
    if (current := _current.get()) is not None:
        yield current
        return
    current = Visit(listener or Listener())
    token = _current.set(current)
    with _changed:
        _visits.add(current)
    try:
        with watched(current.checkpoint):
            yield current
    finally:
        _current.reset(token)
        with _changed:
            _visits.remove(current)
        current.leave_line()

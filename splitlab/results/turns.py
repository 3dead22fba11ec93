"""Heavy work takes turns, in the order of asking. Light work never waits for one.

A `Visit` is one page's run, one change of settings or one download. It keeps its turn from one result to the next,
so that a page of many small results does not queue for each.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from engine.interruption import watched
from splitlab.problems import Problem, counted
from splitlab.results import budget
from splitlab.results.pacing import Claim

POLL_SECONDS = 0.05
_SHARE_SECONDS = 30.0
"""Long, since a visit that goes to the back of the line in the middle of a page waits with its table in memory."""
_LIGHT_SECONDS = 5.0
"""A result that has taken longer keeps to the budget, however small its table."""
WORKING = "Working…"

_changed = threading.Condition()
_line: list["Visit"] = []
"""The first has the turn."""
_current: ContextVar["Visit | None"] = ContextVar("visit", default=None)


class Listener:
    """The visitor's side of a visit. This one hears nothing, and never leaves."""

    def tell(self, text: str) -> None:
        """Show what is going on, in place of the last text."""

    def check(self) -> None:
        """Raise if the work is no longer wanted. The engine's worker threads call this too."""


class Visit:
    def __init__(self, listener: Listener) -> None:
        self.listener, self.has_turn, self.claim = listener, False, Claim()
        self.depth = self.heavy_depth = 0
        """How many results are under way, one inside the other; and how many of those are heavy."""
        self._drop_result: Callable[[], bool] = lambda: False
        self._turn_began = self._work_began = 0.0
        self._checked, self._checking = time.monotonic(), threading.Lock()

    @contextmanager
    def work(self, drop_result: Callable[[], bool], *, heavy: bool) -> Iterator[None]:
        """Heavy work first waits for a turn and for room. Work inside it needs no further turn."""
        self._drop_result = drop_result
        if heavy and not self.heavy_depth:
            if self.has_turn and len(_line) > 1 and self.claim.seconds - self._turn_began > _SHARE_SECONDS:
                self.leave_line()
            self._wait_for_turn()
            budget.make_room(budget.BUDGET.tidy_above, budget.BUDGET.start_below, drop_result)
        if not self.depth:
            self._work_began = self.claim.seconds
        self.listener.tell(WORKING)
        self.depth, self.heavy_depth = self.depth + 1, self.heavy_depth + heavy
        try:
            yield
        finally:
            self.depth, self.heavy_depth = self.depth - 1, self.heavy_depth - heavy

    def waiting(self) -> AbstractContextManager[None]:
        """For a wait on another visit."""
        return self.claim.set_aside(self.stand_by)

    def stand_by(self) -> None:
        """For a wait on the processor, in the visit's own thread."""
        self.listener.tell(WORKING)
        self.listener.check()

    def _wait_for_turn(self) -> None:
        if self.has_turn:
            return
        with _changed:
            if len(_line) > budget.BUDGET.waiting:
                raise budget.NoRoom
            _line.append(self)
        self.claim.is_heavy = True
        with self.waiting():
            while ahead := _line.index(self):
                self.listener.tell(f"Waiting for a turn: {counted(ahead, 'large job')} ahead of yours…")
                self.listener.check()
                with _changed:
                    _changed.wait_for(lambda: _line[0] is self, POLL_SECONDS)
        self.has_turn, self._turn_began = True, self.claim.seconds

    def leave_line(self) -> None:
        with _changed:
            if self in _line:
                _line.remove(self)
            self.has_turn = False
            _changed.notify_all()

    def checkpoint(self) -> None:
        if time.monotonic() - self._checked < POLL_SECONDS / 2:
            return
        with self._checking:
            self._check()
            self.claim.give_way(self._check)
            self._checked = time.monotonic()

    def _check(self) -> None:
        """Also while the work is paused, since it holds its memory then."""
        self.listener.check()
        allowed, spent = budget.BUDGET, self.claim.seconds - self._work_began
        if not self.heavy_depth and (not self.depth or spent < _LIGHT_SECONDS):
            budget.tidy(allowed.stop_above, self._drop_result)
            return
        budget.make_room(allowed.stop_above, allowed.stop_above, self._drop_result)
        if spent > allowed.seconds:
            raise Problem(
                f"This needs more than {allowed.seconds:g} seconds, the limit of this shared host."
                " Use fewer rows, columns or classes, or run Splitlab on your own computer."
            )


def has_turn() -> bool:
    return (current := _current.get()) is not None and current.has_turn


def give_up_turn() -> None:
    """Call this before waiting for a lock, whose holder may be waiting for the turn."""
    if (current := _current.get()) is not None and not current.heavy_depth:
        current.leave_line()


@contextmanager
def visit(listener: Listener | None = None) -> Iterator[Visit]:
    """The visit that is under way in this thread, or else a new one."""
    if (current := _current.get()) is not None:
        yield current
        return
    current = Visit(listener or Listener())
    token = _current.set(current)
    try:
        current.claim.give_way(current.stand_by)
        with watched(current.checkpoint):
            yield current
    finally:
        _current.reset(token)
        current.claim.withdraw()
        current.leave_line()

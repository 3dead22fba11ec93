"""Visits use the processor one at a time, and those that have had least of it go first.

Python runs one thread at a time anyway. Left to itself it shares the time equally and wastes much on switching, so a
page that needs 50 ms would take seconds beside long work. Nothing here is a lock: a visit that does not give way only
loses rank as its time adds up, until the others go ahead beside it.
"""

import itertools
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_FIRST_SLICE = 0.3
"""Seconds. Each later slice is twice as long, so long jobs seldom swap, and few stand half done."""
_POLL_SECONDS = 0.1

_changed = threading.Condition()
_claims: set["Claim"] = set()
_arrivals = itertools.count()


class Claim:
    """One visit's use of the processor."""

    def __init__(self) -> None:
        self._arrival, self._earlier = next(_arrivals), 0.0
        self._running_since: float | None = None

    @property
    def seconds(self) -> float:
        """The time that it has run, without its waits."""
        since = self._running_since
        return self._earlier + (0 if since is None else time.monotonic() - since)

    def _rank(self) -> tuple[int, int]:
        return int(self.seconds / _FIRST_SLICE).bit_length(), self._arrival

    def _is_first(self) -> bool:
        return min(_claims, key=Claim._rank) is self

    def give_way(self, check: Callable[[], None]) -> None:
        """Return once no other claim ranks before this one. Meanwhile, `check` may raise."""
        with _changed:
            _claims.add(self)
            if self._running_since is not None and self._is_first():
                return
            self._pause()
        while True:
            with _changed:
                if _changed.wait_for(self._is_first, _POLL_SECONDS):
                    self._running_since = time.monotonic()
                    return
            check()

    def _pause(self) -> None:
        self._earlier, self._running_since = self.seconds, None
        _changed.notify_all()

    def withdraw(self) -> None:
        with _changed:
            _claims.discard(self)
            self._pause()

    @contextmanager
    def set_aside(self, check: Callable[[], None]) -> Iterator[None]:
        """For a wait on another visit, which must be able to run meanwhile."""
        self.withdraw()
        yield
        self.give_way(check)

"""Visits use the processor one at a time, and those that have had least of it go first.

Python runs one thread at a time anyway. Left to itself it shares the time equally and wastes much on switching, so a
page that needs 50 ms would take seconds beside long work. Nothing here is a lock: a visit that does not give way only
loses rank as its time adds up, until the others go ahead beside it.
"""

import itertools
import threading
import time
from bisect import bisect
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SLICE_ENDS = (0.3, 0.8, *(6.0 * 2**doublings for doublings in range(20)))
"""Seconds. Within a slice the first to come goes first, so few jobs stand half done with their memory in use."""
_HEAVY_RANK = 3
"""Heavy work is known to be long, so it starts as if it had used this many slices."""
_LONGEST_WAIT, _GRANT_SECONDS = 10.0, 0.5
"""After this wait a visit runs briefly beside the others, or a stream of short visits could stop it for good."""
_POLL_SECONDS = 0.1

_changed = threading.Condition()
_claims: set["Claim"] = set()
_arrivals = itertools.count()


class Claim:
    """One visit's use of the processor."""

    def __init__(self) -> None:
        self._arrival, self._earlier = next(_arrivals), 0.0
        self._running_since: float | None = None
        self._waiting_since = self._granted_until = 0.0
        self.is_heavy = False

    @property
    def seconds(self) -> float:
        """The time that it has run, without its waits."""
        since = self._running_since
        return self._earlier + (0 if since is None else time.monotonic() - since)

    def _rank(self) -> tuple[int, int]:
        slices_used = bisect(_SLICE_ENDS, self.seconds)
        return max(slices_used, _HEAVY_RANK if self.is_heavy else 0), self._arrival

    def _is_first(self) -> bool:
        return min(_claims, key=Claim._rank) is self

    def _may_run(self) -> bool:
        now = time.monotonic()
        if now - self._waiting_since > _LONGEST_WAIT:
            self._granted_until = now + _GRANT_SECONDS
        return now < self._granted_until or self._is_first()

    def give_way(self, check: Callable[[], None]) -> None:
        """Return once no other claim ranks before this one, or after a long wait. Meanwhile, `check` may raise."""
        with _changed:
            if self._running_since is not None or self not in _claims:
                self._waiting_since = time.monotonic()
            _claims.add(self)
            if self._running_since is not None and self._may_run():
                return
            self._pause()
        while True:
            with _changed:
                if _changed.wait_for(self._may_run, _POLL_SECONDS):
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

"""One cache of results for the whole process, bounded in bytes. All work passes here, so here it takes its turn.

Results are shared and never copied, so nothing may change them. Keys hold the digest of an upload; `Analysis`
lets only a visitor who holds that upload form such a key.
"""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import cachetools
import numpy as np
import pandas as pd

from splitlab.limits import dashboard_limits
from splitlab.problems import Problem
from splitlab.results import budget, turns

Result = TypeVar("Result")
_LIGHT_BYTES = 200_000
_LIGHT_CELLS = 50_000
_LIGHT_TABLE_BYTES = 2_000_000
_LARGE_BYTES = 5_000_000
_REFUSAL_SECONDS, _NO_ROOM_SECONDS, _COSTLY_SECONDS = 300, 120, 2.0
_IDLE_SECONDS = 30


def size_of(value: Any) -> int:
    """Roughly the bytes that a result keeps alive."""
    total, seen, waiting = 0, set(), [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, np.ndarray) and isinstance(item.base, np.ndarray):
            item = item.base
        if id(item) in seen or callable(item):
            continue
        seen.add(id(item))
        total += 64
        if isinstance(item, np.ndarray | pd.Series):
            total += item.nbytes
        elif isinstance(item, pd.DataFrame):
            total += (
                sum(item.iloc[:, j].nbytes for j, dtype in enumerate(item.dtypes) if dtype == "str") + 8 * item.size
            )
        elif isinstance(item, str | bytes):
            total += len(item)
        elif isinstance(item, list | tuple):
            waiting += item
        else:
            waiting += (item if isinstance(item, dict) else getattr(item, "__dict__", {})).values()
    return total


def is_heavy_file(data: bytes) -> bool:
    """Only short text is surely light. A workbook or an archive of any size may unpack to much more."""
    return len(data) > _LIGHT_BYTES or b"\0" in data[:4096]


def is_heavy_table(frame: pd.DataFrame) -> bool:
    return frame.size > _LIGHT_CELLS or frame.memory_usage().sum() > _LIGHT_TABLE_BYTES


@dataclass
class _Entry:
    value: Any
    size: int
    used: float = field(default_factory=time.monotonic)


class _Refusal(NamedTuple):
    """Kept for a while, or every run of the page would spend a turn on being refused again."""

    error: Callable[[], ValueError]
    until: float


def _shelf(n_bytes: int) -> cachetools.LRUCache[Hashable, _Entry]:
    return cachetools.LRUCache(n_bytes, getsizeof=attrgetter("size"))


# Apart, so that one large upload cannot push out the samples' results.
_LIGHT, _HEAVY = _shelf(dashboard_limits().cache_bytes // 3), _shelf(dashboard_limits().cache_bytes)
_changed = threading.Condition()
_under_way: set[Hashable] = set()


def forget() -> None:
    with _changed:
        _LIGHT.clear()
        _HEAVY.clear()


def _drop_result() -> bool:
    """Drop the heavy result that has gone unused longest, or else all light ones that nobody uses any more."""
    with _changed:
        if _HEAVY:
            return bool(_HEAVY.popitem())
        # The cache's own look-up would count as a use.
        entries = {key: cachetools.Cache.__getitem__(_LIGHT, key) for key in _LIGHT}
        since = time.monotonic() - _IDLE_SECONDS
        idle = [key for key, entry in entries.items() if entry.used < since and not isinstance(entry.value, _Refusal)]
        for key in idle:
            del _LIGHT[key]
        return bool(idle)


def _find(key: Hashable) -> _Entry | None:
    with _changed:
        entry = _LIGHT.get(key) or _HEAVY.get(key)
    if entry is not None:
        entry.used = time.monotonic()
    if entry is None or not isinstance(entry.value, _Refusal):
        return entry
    if time.monotonic() < entry.value.until:
        raise entry.value.error()
    with _changed:
        _LIGHT.pop(key, None)
        return _HEAVY.get(key)


def _keep(shelf: cachetools.LRUCache[Hashable, _Entry], key: Hashable, value: Any) -> None:
    entry = _Entry(value, size_of(value))
    if entry.size <= shelf.maxsize:
        with _changed:
            shelf[key] = entry


def _keep_refusal(key: Hashable, error: ValueError, seconds_lost: float) -> None:
    """Lack of room may pass soon, so it is kept only briefly, and only if finding it out took long."""
    if type(error) in (ValueError, Problem):
        _keep(_LIGHT, key, _Refusal(partial(type(error), str(error)), time.monotonic() + _REFUSAL_SECONDS))
    elif type(error) is budget.NoRoom and seconds_lost > _COSTLY_SECONDS:
        _keep(_LIGHT, key, _Refusal(budget.NoRoom, time.monotonic() + _NO_ROOM_SECONDS))


@contextmanager
def working(*, heavy: bool) -> Iterator[turns.Visit]:
    """Work that its visitor can see and stop. If heavy, it waits for a turn and keeps to the budget."""
    with turns.visit() as visit, visit.work(_drop_result, heavy=heavy):
        yield visit


def _begin(key: Hashable) -> bool:
    with _changed:
        is_free = key not in _under_way
        _under_way.add(key)
    return is_free


def _has_ended(key: Hashable) -> bool:
    with _changed:
        return _changed.wait_for(lambda: key not in _under_way, turns.POLL_SECONDS)


@contextmanager
def _alone(key: Hashable, visit: turns.Visit) -> Iterator[None]:
    """Wait while another visit computes `key`. With the turn, go ahead: the other may be waiting for it."""
    if visit.has_turn:
        yield
        return
    while not _begin(key):
        with visit.waiting():
            while not _has_ended(key):
                visit.listener.check()
    try:
        yield
    finally:
        with _changed:
            _under_way.remove(key)
            _changed.notify_all()


def remember(key: Hashable, compute: Callable[[], Result], heavy: Callable[[], bool] = lambda: False) -> Result:
    """Compute once for each key, even when several visitors ask at the same moment.

    `heavy` says whether the work needs a turn. It is asked only if there is work to do.
    """
    entry = _find(key)
    # On a shared host a large result is handed out only with the turn, or all who wait would each hold one.
    if entry and (entry.size < _LARGE_BYTES or turns.has_turn() or not budget.BUDGET.bounds_memory):
        return entry.value
    del entry
    is_heavy = heavy()
    with working(heavy=is_heavy) as visit, _alone(key, visit):
        if entry := _find(key):
            return entry.value
        began = visit.claim.seconds
        try:
            value = compute()
        except ValueError as error:
            # Only the outermost: the time of the whole may have run out in a quick part.
            if is_heavy and visit.depth == 1:
                _keep_refusal(key, error, visit.claim.seconds - began)
            raise
        _keep(_HEAVY if is_heavy else _LIGHT, key, value)
        return value

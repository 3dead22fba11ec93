"""Let a caller hear that long work goes on, and stop it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_watchers: ContextVar[tuple[Callable[[], object], ...]] = ContextVar("watchers", default=())


def checkpoint() -> None:
    """Long loops call this every few tenths of a second at least, at a point where they can be abandoned."""
    for callback in _watchers.get():
        callback()


@contextmanager
def watched(callback: Callable[[], object]) -> Iterator[None]:
    """Call `callback` at each checkpoint of the work inside. What it raises stops the work, and reaches the caller.

    It may be called thousands of times a second, and from the engine's worker threads, several at once. An outer
    watcher keeps hearing too.

    >>> heard = []
    >>> with watched(lambda: heard.append("working")):
    ...     checkpoint()
    >>> heard
    ['working']
    """
    token = _watchers.set((*_watchers.get(), callback))
    try:
        yield
    finally:
        _watchers.reset(token)

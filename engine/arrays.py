"""Array types and the few NumPy idioms that the whole engine shares."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from engine.interruption import checkpoint

Array = NDArray[Any]
Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[int, int], None]
"""Called with (steps done, steps in all)."""

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Beyond a few threads the interpreter lock, not arithmetic, sets the pace.
THREADS = min(_CORES, 4)
_REUSED_BYTES = 8 << 20


def gather(values: Array, index: Array) -> Array:
    """`values[index]` for an index known to be in range, by whichever way is quicker at this size."""
    return values[index] if len(index) < 500 else values.take(index, mode="wrap")


def columns_at(values: Array, index: Array) -> Array:
    """`values[:, index]` for an index known to be in range, with each row in one piece."""
    return values.take(index, axis=1, mode="wrap")


def reuse_freed_memory() -> None:
    """Let temporary arrays of a few megabytes take each other's place, which saves a page fault for each 4 kB.

    glibc hands freed memory back to the system, unless it has seen a larger block freed: see M_MMAP_THRESHOLD in
    mallopt(3). This block is never touched, so it takes no memory itself, and elsewhere it has no effect.
    """
    np.empty(_REUSED_BYTES, np.uint8)


def ranges(starts: Array, sizes: Array) -> Array:
    """Join the ranges `start, ..., start + size - 1`.

    >>> ranges(np.array([5, 1]), np.array([2, 3])).tolist()
    [5, 6, 1, 2, 3]
    """
    ends = sizes.cumsum()
    joined = (starts - ends + sizes).repeat(sizes)
    joined += np.arange(len(joined))
    return joined


def run_starts(ordered: Array) -> Array:
    """Mark the first element of each run of equal values."""
    starts = np.empty(len(ordered), dtype=bool)
    starts[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def slices(total: int, size: int) -> list[slice]:
    """Cover `range(total)` with the fewest slices of at most `size`, all about as long."""
    count = -(-total // max(size, 1))
    return [slice(total * part // count, total * (part + 1) // count) for part in range(count)]


def ratio(top: Array | float, bottom: Array | float) -> Array:
    """Divide, with 0 wherever the divisor is 0."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=np.not_equal(bottom, 0))


def map_threads(work: Callable[[Item], Result], items: Iterable[Item], *, threaded: bool = True) -> list[Result]:
    """Like `map`, on several cores. It pays only where each item means large NumPy calls."""

    def step(item: Item) -> Result:
        checkpoint()
        return work(item)

    items = list(items)
    if not threaded or THREADS == 1 or len(items) < 2:
        return [step(item) for item in items]
    # The caller, whose core and memory are warm, works from the front, and helpers from the back until they meet.
    helpers = ThreadPoolExecutor(THREADS - 1)
    try:
        offers = [helpers.submit(copy_context().run, step, item) for item in reversed(items)]
        return [
            step(item) if offer.cancel() else offer.result() for item, offer in zip(items, offers[::-1], strict=True)
        ]
    finally:
        helpers.shutdown(cancel_futures=True)

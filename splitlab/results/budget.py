"""A shared host's memory, as one budget for the whole process: uploads, caches and running work.

The budget goes by the memory that the system says the process holds, so it misses nothing that an estimate would.
"""

import ctypes
import gc
import platform
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import inf

import psutil
import pyarrow as pa

from splitlab.limits import HOSTED, dashboard_limits
from splitlab.problems import Problem


@dataclass(frozen=True)
class Budget:
    """The first three are bytes of resident memory."""

    tidy_above: float = inf
    """Heavy work first drops old results, to start below this."""
    start_below: float = inf
    stop_above: float = inf
    upload_bytes: float = inf
    """What all visitors together may hold."""
    seconds: float = inf
    """For one result."""
    waiting: float = inf
    """Visitors in the line for a turn."""

    @property
    def bounds_memory(self) -> bool:
        return self.stop_above < inf


# Community Cloud promises 690 MB. The gap is for what work takes between two checkpoints.
SHARED = Budget(450e6, 560e6, 610e6, upload_bytes=100e6, seconds=30, waiting=12)
BUDGET = SHARED if dashboard_limits() is HOSTED else Budget()
_PROCESS = psutil.Process()


class NoRoom(Problem):
    """A refusal that other visitors may have caused, so the same request can succeed later."""

    def __init__(self, what: str = "this work") -> None:
        super().__init__(
            f"This shared host has no room for {what} just now. Your data and settings are as they were."
            " Try again in a few minutes, use fewer rows or columns, or run Splitlab on your own computer."
        )


def resident() -> int:
    return _PROCESS.memory_info().rss


@cache
def keep_heaps_small() -> None:
    """glibc gives each thread a heap whose free end, of up to 64 MB, even `malloc_trim` does not hand back.

    Arrow's own allocator keeps about as much, and where NumPy has asked for huge pages, one byte in use holds 2 MB.
    """
    if BUDGET.bounds_memory and platform.libc_ver()[0] == "glibc":
        libc, trim_threshold, mmap_threshold, arena_max, no_huge_pages = ctypes.CDLL(None), -1, -3, -8, 41
        for option, value in ((trim_threshold, 8 << 20), (mmap_threshold, 4 << 20), (arena_max, 2)):
            libc.mallopt(option, value)
        libc.prctl(no_huge_pages, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        pa.set_memory_pool(pa.system_memory_pool())


def _hand_back() -> None:
    """Allocators keep freed memory for later, and the host counts it as used."""
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def tidy(wanted: float, drop_result: Callable[[], bool]) -> None:
    """Drop results until memory is below `wanted`, or none is left."""
    if resident() > wanted:
        _hand_back()
    while resident() > wanted and drop_result():
        _hand_back()


def make_room(wanted: float, needed: float, drop_result: Callable[[], bool]) -> None:
    """Tidy, and refuse if memory stays above `needed`."""
    tidy(wanted, drop_result)
    if resident() > needed:
        gc.collect()
        _hand_back()
    if resident() > needed:
        raise NoRoom


def admit_upload(n_bytes: int, held: Callable[[], int]) -> None:
    if held() + n_bytes > BUDGET.upload_bytes:
        gc.collect()  # Visitors who have left may linger in cycles.
    if held() + n_bytes > BUDGET.upload_bytes:
        raise NoRoom("another file")

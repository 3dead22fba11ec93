"""One cache of results for the whole process, bounded in bytes.

Results are shared and never copied, so nothing may change them. Keys hold the digest of an upload; `Analysis`
lets only a visitor who holds that upload form such a key.
"""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import cachetools
import numpy as np
import pandas as pd

from splitlab.limits import dashboard_limits

Result = TypeVar("Result")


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


_RESULTS: cachetools.LRUCache[Hashable, Any] = cachetools.LRUCache(dashboard_limits().cache_bytes, getsizeof=size_of)


@cachetools.cached(_RESULTS, key=lambda key, compute: key, condition=threading.Condition())
def _remember(key: Hashable, compute: Callable[[], Any]) -> Any:
    return compute()


def remember(key: Hashable, compute: Callable[[], Result]) -> Result:
    """Compute once for each key, even when several visitors ask at the same moment."""
    return _remember(key, compute)

"""Large temporary arrays without the page faults, which can take as long as the arithmetic."""

import numpy as np
from numpy.typing import DTypeLike

from engine.arrays import Array

_HUGE_PAGE = 1 << 21


def scratch(n_rows: int, n_columns: int, dtype: DTypeLike = np.float32) -> Array:
    """An empty matrix. From a megabyte, it lies wholly on pages of 2 MB, where the system offers them.

    NumPy asks Linux for such pages only from 4 MB, and the ends of an array get none unless they are aligned.
    """
    size = n_rows * n_columns * np.dtype(dtype).itemsize
    if size < _HUGE_PAGE // 2:
        return np.empty((n_rows, n_columns), dtype)
    room = np.empty(size + -size % _HUGE_PAGE + _HUGE_PAGE, np.uint8)
    start = -room.ctypes.data % _HUGE_PAGE
    return room[start : start + size].view(dtype).reshape(n_rows, n_columns)

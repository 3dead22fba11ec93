"""How far a rate that was counted on few rows can be from the true one."""

from statistics import NormalDist
from typing import Any

import numpy as np

from engine.arrays import Array

_Z = NormalDist().inv_cdf(0.975)


def wilson(rate: Any, n_rows: Any) -> tuple[Array, Array]:
    """Wilson's 95% interval. Without rows it is 0 to 1."""
    centre, spread = rate * n_rows + _Z**2 / 2, _Z * np.sqrt(np.maximum(rate * (1 - rate) * n_rows, 0) + _Z**2 / 4)
    return np.maximum(centre - spread, 0) / (n_rows + _Z**2), np.minimum((centre + spread) / (n_rows + _Z**2), 1)

"""Between float64 and narrower types.

Narrow floats become the decimals that they stand for, so that 0.7 meets a threshold as 0.7 in every type.
"""

import numpy as np

from engine.arrays import Array, map_threads, slices

_CACHED_VALUES = 1 << 15
_TRIAL_ROWS = 8
_POWERS = 10.0 ** np.arange(23)
"""Those that a float64 holds exactly."""


def widened(values: Array) -> Array:
    """As float64. A float32 or float16 becomes its shortest decimal, as `float(str(value))` would make it.

    >>> widened(np.float32([0.7, 1 / 3])).tolist()
    [0.7, 0.33333334]
    """
    if values.dtype == np.float16:
        return values.astype(str).astype(np.float64)
    wide = values.astype(np.float64, copy=False)
    if values.dtype == np.float32:
        flat = wide.ravel("K")
        map_threads(lambda part: _shorten(flat[part]), slices(flat.size, _CACHED_VALUES))
    return wide


def _shorten(values: Array) -> None:
    """Round to 6, 7, 8 and 9 digits, until the result is the same float32."""
    places = np.flatnonzero((values != np.rint(values)) & (values == values) | (np.abs(values) > 1 << 24))
    size = np.abs(values[places])
    usual = (size > 1e-13) & (size < 1e6)
    odd, places = places[~usual], places[usual]
    values[odd] = values[odd].astype(np.float32).astype(str).astype(np.float64)
    scale = _POWERS[5 - np.floor(np.log10(size[usual])).astype(np.intp)]
    exact = values[places]
    while len(places):
        rounded = np.rint(exact * scale) / scale
        values[places] = rounded
        longer = np.flatnonzero(rounded.astype(np.float32) != exact)
        places, exact, scale = places[longer], exact[longer], scale[longer] * 10


def narrowed(rows: Array, chosen: Array | None = None) -> Array:
    """The `chosen` rows, or all: copied to bytes or 32 bits if they are whole numbers that fit, else as they are.

    >>> [narrowed(np.array([[0.0, last]])).dtype.name for last in (255, -1, 0.5, np.nan)]
    ['uint8', 'int32', 'float64', 'float64']
    """

    def pick(part: slice) -> Array:
        return rows[part if chosen is None else chosen[part]]

    def fits(some: Array, narrow: Array) -> bool:
        with np.errstate(invalid="ignore"):
            np.copyto(narrow, some, casting="unsafe")
        return bool((narrow == some).all())

    n_rows = len(rows if chosen is None else chosen)
    trial = pick(slice(None, None, max(n_rows // _TRIAL_ROWS, 1)))
    for dtype in (np.uint8, np.int32):
        if fits(trial, np.empty(trial.shape, dtype)):
            narrow = np.empty((n_rows, rows.shape[1]), dtype)
            if all(fits(pick(part), narrow[part]) for part in slices(n_rows, 2 * _CACHED_VALUES // rows.shape[1])):
                return narrow
    return rows if chosen is None else rows[chosen]

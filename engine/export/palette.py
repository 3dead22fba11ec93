"""One colour for each class, on every page and in every export."""

import colorsys

# Okabe and Ito's colours, which colour-blind readers can tell apart, then three of Paul Tol's.
_FIRST = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#d8c92e", "#8c8c8c", "#aa4499", "#6a5acd")
NEUTRAL = "#8a93a0"


def colour(index: int) -> str:
    if index < len(_FIRST):
        return _FIRST[index]
    channels = colorsys.hls_to_rgb(index * 0.381966 % 1, (0.42, 0.68, 0.55)[index % 3], 0.55)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)

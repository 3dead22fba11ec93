"""The order in which people expect categories: 2 before 10, and <5 before 5-9 before 10+."""

import re
from collections.abc import Sequence

_NUMBER = re.compile(r"((?<![\w)\]])-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\d+)", re.ASCII)
_BOUND = re.compile(
    r"(?i)\s*(?:(<=?|≤|under |below |less than |up to )|(>=?|≥|over |above |more than )|[(\[])?\s*[$€£]?(?=-?\d)"
)


def natural_key(text: str) -> tuple[object, ...]:
    """Runs of digits compare as numbers. A sign such as < before the first only settles a tie."""
    bound = _BOUND.match(text)
    parts = _NUMBER.split(text[bound.end() :] if bound else text)
    pieces = [float(part.replace(",", "")) if place % 2 else part for place, part in enumerate(parts)]
    side = 0 if bound is None else -1 if bound[1] else 1 if bound[2] else 0
    return pieces[:2], side, pieces[2:], text


def natural_order(texts: Sequence[str]) -> list[int]:
    """Positions in `texts`.

    >>> natural_order(["10-14", ">=15", "5-9", "<5", "none"])
    [3, 2, 0, 1, 4]
    """
    return sorted(range(len(texts)), key=lambda place: natural_key(texts[place]))

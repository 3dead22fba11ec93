"""What users are told when their input cannot be used as it is."""

from collections.abc import Iterable


class Problem(ValueError):
    """Bad input. The message names the cause and the remedy."""


class ReadingWarning(UserWarning):
    """Something that was changed or assumed while a table was read."""


def listed(items: Iterable[object], at_most: int = 5) -> str:
    texts = [str(item) for item in items]
    more = f" and {len(texts) - at_most:,} more" if len(texts) > at_most else ""
    return ", ".join(texts[:at_most]) + more


def quoted(text: object) -> str:
    text = str(text)
    return f"“{text if len(text) <= 60 else text[:59] + '…'}”"


def counted(n: float, one: str, many: str = "") -> str:
    return f"{round(n, 2):,} {one if n == 1 else many or one + 's'}"

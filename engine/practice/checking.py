"""Judge an answer as it was typed, within its own rounding."""

import re
from dataclasses import dataclass
from typing import Literal

from engine.practice.questions import TIE, Question, shown

_DECIMAL = r"(?:\d{1,15}[.,]?|\d{0,15}[.,]\d{1,20})"
_NUMBER = re.compile(rf"(-?{_DECIMAL})(?:/({_DECIMAL})|(%))?", re.ASCII)
_ENOUGH_DECIMALS = 3


@dataclass(frozen=True)
class Verdict:
    """`pick` is the place of the option that was meant."""

    kind: Literal["right", "slip", "wrong", "coarse", "unread"]
    message: str
    slips: tuple[str, ...] = ()
    pick: int | None = None


def read_number(text: str) -> tuple[float, int] | None:
    """(the number, its decimals). A fraction counts as three decimals.

    >>> read_number("0,25"), read_number("12.5%"), read_number("1/4"), read_number("a")
    ((0.25, 2), (0.125, 3), (0.25, 3), None)
    """
    match = _NUMBER.fullmatch(re.sub(r"\s*([/%])\s*", r"\1", text.strip()).replace("−", "-"))
    if not match:
        return None
    top, bottom, percent = (part.replace(",", ".") for part in match.groups(""))
    if bottom:
        return (float(top) / float(bottom), _ENOUGH_DECIMALS) if float(bottom) else None
    decimals = len(top.partition(".")[2])
    return (float(top) / 100, decimals + 2) if percent else (float(top), decimals)


def check(question: Question, text: str) -> Verdict:
    return _check_option(question, text) if question.options else _check_number(question, text)


def _check_number(question: Question, text: str) -> Verdict:
    if (read := read_number(text)) is None:
        return Verdict("unread", "Type a number, such as 0.247, 5/14 or 24.7%.")
    number, decimals = read
    unit, gap = 10.0**-decimals, abs(number - question.value)
    fits = gap <= unit / 2 + TIE
    slips = {
        name: value
        for name, value in question.slips
        if abs(number - value) <= unit / 2 + TIE and abs(value - question.value) > TIE
    }
    is_fine = (decimals >= 2 and number != 0) or abs(number) >= 100 * unit
    right = f"Right. {question.name}: {question.answer}."
    # 0.02 is also 0.020, with its last zero left off.
    is_clear = not slips or gap <= 10.0**-_ENOUGH_DECIMALS / 2
    if gap <= TIE or (fits and (decimals >= _ENOUGH_DECIMALS or (is_fine and is_clear))):
        return Verdict("right", right)
    named = tuple(name for name, value in slips.items() if is_fine or abs(number - value) <= TIE)
    if fits or (slips and not named):
        return Verdict("coarse", "That is rounded too far to judge. Give three decimals.")
    if named:
        lead = "That is what you get if you" if len(named) == 1 else "More than one slip gives that. You get it if you"
        return Verdict("slip", f"{lead} {', or if you '.join(named)}.", named)
    # Textbooks subtract rounded numbers: 0.940 - 0.694 gives 0.246 for 0.2467.
    is_carried = any(abs(number - value) <= unit / 2 + TIE for value in question.carried)
    if decimals >= _ENOUGH_DECIMALS and (gap <= unit + TIE or is_carried):
        return Verdict("right", f"{right} Yours differs a little, as it can after rounding on the way.")
    return Verdict("wrong", f"{shown(number)} is not right, and none of the usual slips gives it. Try the next step.")


def _check_option(question: Question, text: str) -> Verdict:
    """An option may be shortened to any part that no other option has, but "row 1" is no part of "row 10"."""
    options, typed = question.options, text.strip().casefold()
    part = re.compile(re.escape(typed) + (r"(?!\d)" if typed[-1:].isdigit() else ""))
    is_part = bool(typed) and not typed.isdigit()
    meant = (
        [place for place, option in enumerate(options) if option == text]
        or [place for place, option in enumerate(options) if option.casefold() == typed]
        or [place for place, option in enumerate(options) if option.casefold().endswith(f" {typed}")]
        or [place for place, option in enumerate(options) if is_part and part.search(option.casefold())]
    )
    if len(meant) != 1:
        return Verdict("unread", f"Choose one of: {'; '.join(options)}.")
    pick = meant[0]
    if pick not in question.accepted:
        return Verdict("wrong", f"It is not {options[pick]}. Try the next step.", pick=pick)
    others = "; ".join(options[place] for place in question.accepted if place != pick)
    tie = f" Equally right: {others}. The exercise follows your choice." if others else ""
    return Verdict("right", f"Right. {question.name}: {options[pick]}.{tie}", pick=pick)

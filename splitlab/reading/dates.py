"""Recognise dates, and notice when day and month could be either way round."""

import re
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from engine.arrays import Array

ISO = "ISO8601"
_DATE_LIKE = re.compile(
    r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[- ][A-Za-z]{3,9}[- ,]+\d{2,4}|[A-Za-z]{3,9} \d{1,2},? \d{4}|\d{4}年"
)
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_NUMERIC = [f"{{}}{mark}{{}}{mark}{year}" for mark in "/.-" for year in ("%Y", "%y")]
_DAY_FIRST = [form.format("%d", "%m") for form in _NUMERIC]
_MONTH_FIRST = [form.format("%m", "%d") for form in _NUMERIC]
_UNMISTAKABLE = ["%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日"] + [
    form.replace("M", month)
    for form in ("%d M %Y", "%d-M-%Y", "%d-M-%y", "M %d, %Y", "M %d %Y")
    for month in ("%b", "%B")
]
MONTH_OF_YEAR = r"^(0?[1-9]|1[0-2])\.(19|20)\d\d$"
_MONTH_WORDS = "month|mon|mo|mm|monat|mois|mes|mês|mese|maand|miesiąc|ay|bulan|tháng|месяц|月份?|월"
_MONTH_NAME = re.compile(f"(?:{_MONTH_WORDS}|period[eo]?|date|datum|fecha|zeitraum|дата|период)s?")
_TIME_NAME = re.compile(
    f"(?:{_MONTH_WORDS}|day|dd|tag|jour|d[ií]a|giorno|dag|dzień|gün|hari|tanggal|ngày|день|日|일|year|yy|yr|jahr|año|ano"
    "|week|woche|semaine|semana|hour|hh|hr|stunde|heure|hora|час|min|minute|sec|second|age)s?"
)
_CODE_NAME = re.compile("code?|c[oó]digo|id|key|type|class|label|state|region|district|county|province|dept?|zone|код")


@dataclass(frozen=True)
class Dates:
    """`values` is NaT where a text is no date in `format`. With `ambiguous`, the other order fits as well."""

    values: Array
    format: str
    ambiguous: bool = False

    @property
    def own_format(self) -> str | None:
        """For `strptime`; None where the year comes first, which needs no format."""
        return None if self.format == ISO else self.format


def _is_called(name: str, words: re.Pattern[str]) -> bool:
    return any(map(words.fullmatch, re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())))


def are_months(name: str, texts: pa.Array) -> bool:
    """Whether texts like 10.2024 are months. No amount is written 01.2024."""
    return any(text.startswith("0") for text in texts.to_pylist()) or _is_called(name, _MONTH_NAME)


def read_months(texts: list[str]) -> Dates:
    return Dates(pd.to_datetime(pd.Series(texts), format="%m.%Y", errors="coerce").to_numpy("M8[us]"), "%m.%Y")


def are_clock_or_calendar(name: str, texts: pa.Array) -> bool:
    """Whether 01, 02, … are padded days, months or hours, and not codes: by the name, or by ending as a month does."""
    if len(texts) > 110 or _is_called(name, _CODE_NAME):
        return False
    cells = texts.to_pylist()
    if not cells or not all(re.fullmatch("[0-9]{1,2}", cell) for cell in cells):
        return False
    return _is_called(name, _TIME_NAME) or (min(map(int, cells)) > 0 and max(map(int, cells)) in (30, 31))


def parse_dates(texts: list[str], date_format: str) -> Array:
    """Times with a zone become UTC."""
    candidates = pd.Series([text if _DATE_LIKE.match(text) else None for text in texts], dtype="str")
    parsed = pd.to_datetime(candidates, format=date_format, errors="coerce", utc=True)
    return parsed.dt.tz_localize(None).to_numpy("M8[us]")


def find_dates(texts: list[str], day_first: bool | None, *, insist: bool = False) -> Dates | None:
    """The format that reads most of these distinct texts, or None if they are not dates.

    `day_first` settles a tie; with `insist`, the other order is not tried at all.
    """
    sample = [text for text in texts[:: max(1, len(texts) // 50)] if _DATE_LIKE.match(text)]
    if 2 * len(sample) < min(len(texts), 50) or not sample:
        return None
    times = _TIMES[1:] if ":" in sample[0] else _TIMES[:1]
    orders = _MONTH_FIRST + _DAY_FIRST if day_first is False else _DAY_FIRST + _MONTH_FIRST
    orders = orders[: len(_DAY_FIRST)] if insist and day_first is not None else orders
    year_first = re.match(r"\d{4}", sample[0])
    forms = [date + time for date in (_UNMISTAKABLE if year_first else _UNMISTAKABLE + orders) for time in times]
    forms = [ISO, *forms] if year_first else forms
    fits = [Dates(parse_dates(texts, form), form) for form in forms if pd.notna(parse_dates(sample, form)).any()]
    fits.sort(key=lambda dates: pd.isna(dates.values).sum())
    if not fits:
        return None
    best = fits[0]
    rivals = [other for other in fits[1:] if pd.isna(other.values).sum() == pd.isna(best.values).sum()]
    differs = any((other.values != best.values)[pd.notna(best.values)].any() for other in rivals)
    return Dates(best.values, best.format, ambiguous=differs and day_first is None)

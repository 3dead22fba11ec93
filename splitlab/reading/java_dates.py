"""Dates in a declared pattern of Java's SimpleDateFormat, as ARFF files have them."""

import re

import pandas as pd

_PART = re.compile(r"'(?:[^']|'')*'|([A-Za-z])\1*|.", re.DOTALL)
_DIRECTIVES = {
    **{"y": "%Y", "Y": "%Y", "yy": "%y", "YY": "%y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "D": "%j"},
    **{"E": "%a", "EEEE": "%A", "H": "%H", "k": "%H", "h": "%I", "K": "%I", "m": "%M", "s": "%S", "S": "%f"},
    **{"a": "%p", "z": "%Z", "Z": "%z", "X": "%z", "G": "AD"},
}


def strptime_format(pattern: str) -> str | None:
    """None if the pattern has a letter that `strptime` lacks, such as the week.

    >>> strptime_format("yyyy-MM-dd'T'HH:mm:ss"), strptime_format("dd/mm/yy")
    ('%Y-%m-%dT%H:%M:%S', '%d/%m/%y')
    """
    parts = []
    for found in _PART.finditer(pattern):
        if not found[1]:
            literal = found[0][1:-1].replace("''", "'") or "'" if len(found[0]) > 1 else found[0]
            parts.append(literal.replace("%", "%%"))
        elif directive := _DIRECTIVES.get(found[0][:4]) or _DIRECTIVES.get(found[1]):
            parts.append(directive)
        else:
            return None
    # The usual slips: mm for the month, DD for its day, and hh for all 24 hours.
    if not {"%m", "%b", "%B"} & set(parts) and {"%d", "%j"} & set(parts) and "%M" in parts:
        parts[parts.index("%M")] = "%m"
    slips = {"%j": "%d" if {"%m", "%b", "%B"} & set(parts) else "%j", "%I": "%I" if "%p" in parts else "%H"}
    parts = [slips.get(part, part) for part in parts]
    directives = [part for part in parts if re.fullmatch("%[^%]", part)]
    return "".join(parts) if len(set(directives)) == len(directives) else None


def parse_declared(texts: pd.Series, form: str) -> pd.Series:
    """NaT where a text does not fit. Zones become UTC."""
    dates = pd.Series(pd.NaT, texts.index, "M8[us]")
    # Java takes a full year for yy, a zone's offset or its name, and any text after the date.
    others = (form.replace(*swap) for swap in (("%y", "%Y"), ("%Z", "%z"), ("%z", "%Z")))
    for each in dict.fromkeys([form, *others]):
        dates = _fill(dates, texts, each, exact=True)
    return _fill(dates, texts, form, exact=False) if "%y" not in form else dates


def _fill(dates: pd.Series, texts: pd.Series, form: str, *, exact: bool) -> pd.Series:
    left = texts[dates.isna() & texts.notna()]
    parsed = pd.to_datetime(left, format=form, exact=exact, errors="coerce", utc=True)
    return dates.fillna(parsed.dt.tz_localize(None).dt.as_unit("us"))

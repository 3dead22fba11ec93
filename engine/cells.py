"""What a cell means: the one definition behind files, typed values, Python's rows and the exports.

Exported Python carries this module's source, so it may use only the standard library.
"""

import datetime
import math
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from typing import Any

MISSING_WORDS = frozenset(
    ["", "?", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "none", "nil", "missing"]
    + ["-", "--", "\u2013", "\u2014", ".", "\\n"]
)
"""Missing among numbers and dates, in any case. Among categories, only an empty cell and ? are."""
UNITS = "$€£¥%"
EPOCH = datetime.datetime(1970, 1, 1)

_PLAIN_SIGNS = str.maketrans("\u2212\xa0\u202f\u2019０１２３４５６７８９．，－", "-  '0123456789.,-")
_NEGATIVE = re.compile(r"\((.*\d.*)\)|(\d[\d.,]*)-")
_UNIT = re.compile(r"^([-+]?)[$€£¥] ?| ?[$€£¥%]$")
_WITH_POINT = re.compile(
    r"[-+]?((\d+|[1-9]\d{0,2}([,' ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?|\.\d+)(e[-+]?\d+)?|[-+]?(inf|infinity|∞)",
    re.ASCII | re.IGNORECASE,
)
_WITH_COMMA = re.compile(r"[-+]?((\d+|[1-9]\d{0,2}([.' ]\d{3})+)(,\d*)?|,\d+)([eE][-+]?\d+)?", re.ASCII)
_POINT_TO_PLAIN = str.maketrans({",": "", "'": "", " ": "", "∞": "inf"})
_COMMA_TO_PLAIN = str.maketrans({".": "", "'": "", " ": "", ",": "."})
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ](\d\d?)(.*))?")
_TRUTHS = {"true": ("t", "yes", "y", "1"), "false": ("f", "no", "n", "0")}


def is_missing(value: Any) -> bool:
    # pandas.NA cannot be compared, and pandas cannot be imported here.
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def as_text(value: Any) -> str:
    """Name a category, so that 1 and 1.0 are the same one."""
    if not isinstance(value, str) and type(value).__name__.startswith("float") and float(value).is_integer():
        return str(int(value))
    return str(value)


def unwrap(value: Any, quoted: bool = False, ended: bool = False) -> Any:
    """Text without the full stop and |comment that end a row of C4.5's, and without single quotes around it.

    >>> unwrap("low.|11", ended=True), unwrap(" '20-29'", quoted=True)
    ('low', '20-29')
    """
    if not isinstance(value, str) or not (quoted or ended):
        return value
    text = (value.partition("|")[0].strip().removesuffix(".") if ended else value).strip()
    if quoted and len(text) > 1 and text[0] == text[-1] == "'":
        return text[1:-1].replace("\\'", "'").replace("''", "'")
    return text


def number_readings(text: str) -> tuple[float | None, float | None]:
    """(the number if the decimal mark is a point, if it is a comma); None where that mark does not fit.

    >>> number_readings("$1,500"), number_readings("(2,5)")
    ((1500.0, 1.5), (None, -2.5))
    """
    text = text.strip().translate(_PLAIN_SIGNS)
    if negative := _NEGATIVE.fullmatch(text):
        text = "-" + (negative[1] or negative[2])
    text = _UNIT.sub(r"\1", text)
    return (
        float(text.translate(_POINT_TO_PLAIN)) if _WITH_POINT.fullmatch(text) else None,
        float(text.translate(_COMMA_TO_PLAIN)) if _WITH_COMMA.fullmatch(text) else None,
    )


def _is_absent(value: Any, missing: Collection[str]) -> bool:
    return is_missing(value) or (text := as_text(value).strip()) in missing or text.lower() in MISSING_WORDS


def missing_numbers(missing: Collection[str]) -> list[float]:
    """The marks for missing that are numbers themselves, such as -999."""
    return [float(mark) for mark in missing if re.fullmatch(r"-?\d{1,20}(\.\d+)?|(?i:[-+]?inf(inity)?)", mark)]


def read_number(value: Any, decimal_comma: bool = False, missing: Collection[str] = ()) -> float | None:
    """None if it is missing; ValueError if it is no number. `decimal_comma` settles a text like 1.500.

    A duration is its seconds. A float32 is the shortest decimal that it stands for: 0.7, not 0.699999988.
    """
    if _is_absent(value, missing):
        return None
    if isinstance(value, str):
        with_point, with_comma = number_readings(value)
        number = with_comma if with_point is None or (decimal_comma and with_comma is not None) else with_point
        if number is None:
            raise ValueError(f"{value!r} is not a number.")
    elif isinstance(value, datetime.timedelta):
        number = value.total_seconds()
    elif type(value).__name__ == "timedelta64":
        number = float(value / type(value)(1, "s"))
    else:
        number = float(str(value) if type(value).__name__ in ("float32", "float16") else value)
    return None if missing and number in missing_numbers(missing) else number


def read_date(value: Any, date_format: str | None = None, missing: Collection[str] = ()) -> float | None:
    """Seconds since 1970, in UTC, of a date or of text in `date_format` or with the year first; None if missing."""
    if _is_absent(value, missing):
        return None
    moment = _moment(str(value).strip(), date_format)
    return (moment - EPOCH.replace(tzinfo=moment.tzinfo and datetime.UTC)).total_seconds()


def _moment(text: str, date_format: str | None) -> datetime.datetime:
    # The time of day can be left out.
    for form in dict.fromkeys([date_format, re.sub(r" %[HI].*", "", date_format)] if date_format else []):
        try:
            return datetime.datetime.strptime(text, form)
        except ValueError:
            continue
    if parts := _YEAR_FIRST.fullmatch(text):
        year, month, day, hour, rest = parts.groups("")
        text = f"{year}-{month:0>2}-{day:0>2} {hour:0>2}{rest}"
    return datetime.datetime.fromisoformat(text)


def loose_key(text: str, decimal_comma: bool = False) -> str:
    """What is left of a category when padding, case and the spelling of a number are set aside."""
    text = text.strip().casefold()
    if text[:1].isalpha():
        return text
    if re.fullmatch("[-+]?[0-9]{1,99}", text):
        return str(int(text))
    readings = () if set(text) & set(UNITS) else number_readings(text)[:: -1 if decimal_comma else 1]
    return next((as_text(number) for number in readings if number is not None and math.isfinite(number)), text)


def loose_codes(codes: Mapping[str, int]) -> dict[str, int]:
    """Categories by their `loose_key`, where that names only one. Loaders turn yes into True, and True into 1."""
    found: dict[str, set[int]] = {}
    for spelling, code in codes.items():
        found.setdefault(loose_key(spelling), set()).add(code)
    sides = {truth: set().union(*(found.get(word, ()) for word in (truth, *words))) for truth, words in _TRUTHS.items()}
    if sides["true"] | sides["false"] == set(codes.values()):
        for truth, words in _TRUTHS.items():
            found.setdefault(words[-1] if truth in found else truth, sides[truth])
    return {key: min(named) for key, named in found.items() if len(named) == 1}


def read_category(
    value: Any,
    codes: Mapping[str, int],
    loose: Mapping[str, int],
    decimal_comma: bool = False,
    missing: Collection[str] = (),
) -> int | None:
    """The category's index: as it is spelled, or else loosely. None if it is missing or was never seen."""
    if is_missing(value):
        return None
    text = as_text(value)
    for spelling in (text, text.strip()):
        if spelling in codes:
            return codes[spelling]
    return None if text.strip() in ("", "?", *missing) else loose.get(loose_key(text, decimal_comma))


def plain_name(name: object) -> str:
    """A column's name without padding or a byte-order mark."""
    return " ".join(str(name).lstrip("\ufeff").split())


def find_columns(wanted: Sequence[Sequence[str]], names: Sequence[object]) -> list[int | None]:
    """Where in `names` each column stands, given the names that it goes by. Padding and case count only at first."""
    exact = {str(name): place for place, name in enumerate(names)}
    found = [next((exact[name] for name in aliases if name in exact), None) for aliases in wanted]
    if None not in found:
        return found
    claimed = {name for aliases in wanted for name in aliases}
    for tidy in (
        plain_name,
        lambda name: unicodedata.normalize("NFC", unwrap(plain_name(name), quoted=True)).casefold(),
    ):
        free = {
            tidy(name): place for name, place in reversed(exact.items()) if name not in claimed and place not in found
        }
        for column, aliases in enumerate(wanted):
            if found[column] is None:
                found[column] = next((free.pop(tidy(name)) for name in aliases if tidy(name) in free), None)
    return found

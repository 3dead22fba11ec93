"""Text to seconds since 1970 in UTC, as `cells.read_date` reads it. Whatever is no date becomes NULL.

The databases' own parsers stop the query at a stray word, or accept 30 February, or follow the session's zone. So each
part is padded to a fixed place, the shape is checked, and the rest is arithmetic.
"""

import re

from engine.export.sql.steps import Steps

_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"
_TWO = "[0-9][0-9]"
_MIDNIGHT = {"%H": "00", "%I": "12", "%M": "00", "%S": "00", "%p": "AM"}
_DAYS_BEFORE_1970 = 719_469
"""Counted from 1 March of the year 0, as day 1."""


def parse_date(steps: Steps, text: str, date_format: str | None) -> str:
    """`text` is trimmed."""
    text = steps.text(f"UPPER({text})")
    return _seconds(steps, _year_first(steps, text, date_format) if date_format else text)


def _padded(steps: Steps, text: str, place: int) -> str:
    """With a 0 before the digit at `place`, if that stands alone."""
    dialect = steps.dialect
    digit = dialect.has_shape(f"SUBSTR({text}, {place}, 1)", "[0-9]")
    paired = dialect.has_shape(f"SUBSTR({text}, {place}, 2)", _TWO)
    longer = dialect.concat(f"SUBSTR({text}, 1, {place - 1})", "'0'", f"SUBSTR({text}, {place})")
    return steps.text(f"CASE WHEN {digit} AND NOT {paired} THEN {longer} ELSE {text} END")


def _year_first(steps: Steps, original: str, date_format: str) -> str:
    """Rewrite text in `date_format` as year-month-day, and leave other text as it is."""
    dialect, shape = steps.dialect, list[str]()
    text, places, day_ends = steps.replaced(original, {"  ": " "}), dict[str, int](), re.search(" %[HI]", date_format)
    for found in re.finditer(r"%.?|.", date_format, re.DOTALL):
        token, place = found[0], len(shape) + 1
        if day_ends and found.start() == day_ends.start():
            clock = re.sub("%.", lambda part: _MIDNIGHT.get(part[0], ""), date_format[found.start() :]).upper()
            ending = f"CASE WHEN SUBSTR({text}, {place}) = '' THEN {dialect.literal(clock)} ELSE '' END"
            text = steps.text(dialect.concat(text, ending))
        if token in ("%d", "%m", "%H", "%I", "%M", "%S"):
            text, places[token] = _padded(steps, text, place), place
            shape += ["[0-9]"] * 2
        elif token in ("%Y", "%y"):
            places[token] = place
            shape += ["[0-9]"] * (4 if token == "%Y" else 2)
        elif token in ("%b", "%B"):
            names = (name if token == "%B" else name[:3] for name in _MONTHS.split())
            text = steps.replaced(text, {name: f"#{month:02}" for month, name in enumerate(names, 1)})
            places["%m"] = place + 1
            shape += ["#", "[0-9]", "[0-9]"]
        elif token == "%p":
            places[token] = place
            shape += ["[AP]", "M"]
        elif token.isalnum() or token in " ,-/:_.":
            shape.append("[.]" if token == "." else token.upper())
        else:
            raise ValueError(f"SQL cannot read {token} in the date format {date_format!r}. Use year-month-day dates.")

    def part(token: str, otherwise: str = "00", width: int = 2) -> str:
        return f"SUBSTR({text}, {places[token]}, {width})" if token in places else f"'{otherwise}'"

    year, hour = part("%Y", "1900", 4), part("%H")
    if "%y" in places:
        year = dialect.concat(f"CASE WHEN {part('%y')} < '69' THEN '20' ELSE '19' END", part("%y"))
    if "%I" in places:
        hours = (f" WHEN '{h % 12 or 12:02}{'AM' if h < 12 else 'PM'}' THEN '{h:02}'" for h in range(24))
        hour = f"CASE {dialect.concat(part('%I'), part('%p', 'AM'))}{''.join(hours)} END"
    day = (year, "'-'", part("%m", "01"), "'-'", part("%d", "01"))
    rewritten = dialect.concat(*day, "' '", hour, "':'", part("%M"), "':'", part("%S"))
    return steps.text(f"CASE WHEN {dialect.has_shape(text, ''.join(shape))} THEN {rewritten} ELSE {original} END")


def _seconds(steps: Steps, text: str) -> str:
    dialect = steps.dialect
    text = steps.replaced(text, {"T": " ", "Z": "+00", ",": "."})
    for place in (6, 9, 12):
        text = _padded(steps, text, place)

    def filled(start: str, whole: str) -> str:
        return dialect.concat(start, f"SUBSTR('{whole}', LENGTH({start}) + 1)")

    time = f"SUBSTR({text}, 11)"
    zone_at = dialect.position(dialect.concat(dialect.replace(time, {"-": "+"}), "'+'"), "'+'")
    clock, zone = steps.several(
        f"RTRIM(SUBSTR({text}, 11, {zone_at} - 1))", dialect.replace(f"SUBSTR({text}, 10 + {zone_at})", {":": ""})
    )
    to_microseconds = f"SUBSTR({filled(clock, ' 00:00:00.000000')}, 1, 16)"
    text = steps.text(dialect.concat(f"SUBSTR({text}, 1, 10)", to_microseconds, filled(zone, "+000000")))
    shape = f"{_TWO * 2}[-./]{_TWO}[-./]{_TWO} [0-2][0-9]:[0-5][0-9]:[0-5][0-9][.]{_TWO * 3}[-+]{_TWO * 3}"
    text = steps.text(f"CASE WHEN {dialect.has_shape(text, shape)} THEN {text} END")

    def digits(place: int, width: int = 2) -> str:
        return dialect.as_integer(f"SUBSTR({text}, {place}, {width})")

    east = f"CASE SUBSTR({text}, 27, 1) WHEN '-' THEN -1 ELSE 1 END"
    offset = f"{east} * (3600 * {digits(28)} + 60 * {digits(30)} + {digits(32)})"
    year, month, day, hour, seconds, microseconds = steps.several(
        *(digits(1, 4), digits(6), digits(9), digits(12), f"60 * {digits(15)} + {digits(18)} - {offset}"),
        digits(21, 6),
        numbers=True,
    )

    def quotient(number: str, by: int) -> str:
        return f"({number} - {number} % {by}) / {by}"

    leap = f"{year} % 4 = 0 AND ({year} % 100 > 0 OR {year} % 400 = 0)"
    last = f"CASE WHEN {month} IN (4, 6, 9, 11) THEN 30 WHEN {month} <> 2 THEN 31 WHEN {leap} THEN 29 ELSE 28 END"
    valid = f"{year} > 0 AND {month} BETWEEN 1 AND 12 AND {day} BETWEEN 1 AND {last} AND {hour} < 24"
    # Years that begin in March end with their leap day.
    years, fifths = steps.several(
        f"CASE WHEN {valid} THEN {year} - CASE WHEN {month} < 3 THEN 1 ELSE 0 END END",
        f"153 * (({month} + 9) % 12) + 2",
        numbers=True,
    )
    leap_days = f"{quotient(years, 4)} - {quotient(years, 100)} + {quotient(years, 400)}"
    days = f"365 * {years} + {leap_days} + {quotient(fifths, 5)} + {day} - {_DAYS_BEFORE_1970}"
    whole = f"CAST(86400 * ({days}) + 3600 * {hour} + {seconds} AS {dialect.double_type})"
    return f"({whole} * 1000000 + {microseconds}) / 1000000"

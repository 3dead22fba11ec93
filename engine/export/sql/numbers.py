"""Text to a double, as `cells.read_number` reads it. Whatever is no number becomes NULL."""

from engine.cells import UNITS
from engine.export.sql.dialects import WithRegex
from engine.export.sql.steps import Steps

_PLAIN_SIGNS = dict(zip("\u2212\xa0\u202f\u2019０１２３４５６７８９．，－", "-  '0123456789.,-", strict=True))
_CURRENCIES = UNITS.replace("%", "")
_GROUP_MARKS = {".": ",' ", ",": ".' "}
"""For each decimal mark, what may stand between thousands."""
_DIGITS = "0123456789"


def parse_number(steps: Steps, text: str, comma_first: str | None) -> str:
    """`text` is trimmed. Where the condition `comma_first` holds, 1.500 is 1500, and elsewhere 1.5."""
    dialect, text = steps.dialect, steps.replaced(text, _PLAIN_SIGNS)
    sign, figure, exponent, fits = (
        _split_by_regex(steps, dialect, text) if isinstance(dialect, WithRegex) else _split_by_hand(steps, text)
    )
    by_point, by_comma = (fits["."], "."), (fits[","], ",")
    tries = [(f"{comma_first} AND {fits[',']}", ","), by_point] if comma_first else [by_point, by_comma]
    cases = "".join(f" WHEN {test} THEN {dialect.replace(figure, _to_plain(mark))}" for test, mark in tries)
    return dialect.as_double(steps.text(dialect.concat(sign, f"CASE{cases} END", *exponent)))


def _to_plain(mark: str) -> dict[str, str]:
    return dict.fromkeys(_GROUP_MARKS[mark], "") | ({",": "."} if mark == "," else {})


_Parts = tuple[str, str, list[str], dict[str, str]]
"""The sign, the figure, its exponent if that is apart, and for each decimal mark the test that the figure fits it."""


def _split_by_regex(steps: Steps, dialect: WithRegex, text: str) -> _Parts:
    currency, rest = f"[{_CURRENCIES}] ?", f"[0-9.,]([-+0-9.,' eE]*[0-9.,])?( ?[{UNITS}])?"
    wrapped = f"^(([-+]?({currency})?|{currency}[-+]){rest}|[(]({currency})?{rest}[)]|[0-9][0-9.,]*-)$"
    sign, figure = steps.several(
        f"CASE WHEN {dialect.matches(text, '^[^0-9]*[-(]|-$')} THEN '-' ELSE '' END",
        f"CASE WHEN {dialect.matches(text, wrapped)} THEN {dialect.without(text, '^[^0-9.,]+|[^0-9.,]+$')} END",
    )

    def fits(mark: str) -> str:
        lakhs = "|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
        whole = f"([0-9]+|[1-9][0-9]{{0,2}}([{_GROUP_MARKS[mark]}][0-9]{{3}})+{lakhs})"
        return dialect.matches(figure, f"^({whole}([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][-+]?[0-9]{{1,3}})?$")

    return sign, figure, [], {mark: fits(mark) for mark in _GROUP_MARKS}


def _split_by_hand(steps: Steps, text: str) -> _Parts:
    """SQLite has no regular expressions."""
    dialect = steps.dialect
    text = steps.text(
        f"CASE WHEN {text} LIKE '(%)' THEN '-' || SUBSTR({text}, 2, LENGTH({text}) - 2)"
        f" WHEN {text} GLOB '[0-9]*' AND LTRIM({text}, '{_DIGITS}.,') = '-' THEN '-' || RTRIM({text}, '-')"
        f" ELSE {text} END"
    )
    currencies = dialect.literals(_CURRENCIES)
    text = steps.text(
        f"CASE WHEN SUBSTR({text}, 1, 1) IN {currencies} THEN LTRIM(SUBSTR({text}, 2))"
        f" WHEN SUBSTR({text}, 1, 1) IN ('-', '+') AND SUBSTR({text}, 2, 1) IN {currencies}"
        f" THEN SUBSTR({text}, 1, 1) || LTRIM(SUBSTR({text}, 3)) ELSE {text} END"
    )
    text = steps.text(
        f"LOWER(CASE WHEN SUBSTR({text}, -1) IN {dialect.literals(UNITS)}"
        f" THEN RTRIM(SUBSTR({text}, 1, LENGTH({text}) - 1)) ELSE {text} END)"
    )
    sign, text = steps.several(
        f"CASE WHEN {text} LIKE '-%' THEN '-' ELSE '' END",
        f"CASE WHEN SUBSTR({text}, 1, 1) IN ('-', '+') THEN SUBSTR({text}, 2) ELSE {text} END",
    )
    after = f"LTRIM({text}, '{_DIGITS}.,'' ')"
    figure, exponent = steps.several(
        f"CASE WHEN {text} GLOB '[0-9]*' OR {text} GLOB '[.,][0-9]*'"
        f" THEN SUBSTR({text}, 1, LENGTH({text}) - LENGTH({after})) END",
        f"CASE WHEN {after} = '' OR {after} GLOB '*[0-9]' AND RTRIM({after}, '{_DIGITS}') IN ('e', 'e+', 'e-')"
        f" THEN {after} END",
    )

    def fits(mark: str) -> str:
        # With the decimal mark put after the figure, its last group ends like any other.
        marks = _GROUP_MARKS[mark]
        group, end = f"[{marks}]", f"[{marks}{mark}]"
        short = [f"*{group}{end}*", f"*{group}?{end}*", f"*{group}??{'.' if mark == '.' else end}*"]
        long = [f"*{group}{'[0-9]' * 4}*", f"{'[0-9]' * 4}*{group}*"]
        wrong = [f"*{mark}*{end}?*", f"{group}*", f"0*{group}*", *short, *long]
        closed = f"{figure} || '{mark}'"
        return f"NOT ({' OR '.join(f'{closed} GLOB {dialect.string(shape)}' for shape in wrong)})"

    return sign, figure, [exponent], {mark: fits(mark) for mark in _GROUP_MARKS}

"""One cleaned value for a column, as `engine.cells` reads it, whatever type the database stores it in.

A number is a double, a date is seconds since 1970, and a category is its name. NULL is missing or never seen.
"""

from collections.abc import Mapping

from engine.cells import UNITS, loose_key, number_readings
from engine.encoding import Column
from engine.export.sql.dates import parse_date
from engine.export.sql.numbers import parse_number
from engine.export.sql.steps import Steps

_EXACT_WHOLE = 2**53


def read_column(steps: Steps, column: Column) -> str:
    """Add the steps that read `column` from the table t, and return the SQL that refers to its value."""
    dialect = steps.dialect
    cell = f"t.{dialect.identifier(column.raw_name)}"
    if column.recipe.quoted or column.recipe.ended:
        cell = _unwrapped(steps, column, cell)
    if column.kind == "category":
        return steps.text(_category(steps, column, cell), last=True)
    value = _number(steps, column, cell) if column.kind == "number" else _date(steps, column, cell)
    if column.levels is not None:
        value = steps.number(value)
        value = f"CASE WHEN {value} IN {dialect.literals(column.levels)} THEN {value} END"
    return steps.number(value, last=True)


def _unwrapped(steps: Steps, column: Column, cell: str) -> str:
    dialect = steps.dialect
    as_text = {"number": dialect.number_as_text, "date": dialect.date_as_text, "category": dialect.as_text}
    text = steps.text(dialect.trim(as_text[column.kind](cell)))
    if column.recipe.ended:
        bar = dialect.position(dialect.concat(text, "'|'"), "'|'")
        text = steps.text(dialect.trim(f"SUBSTR({text}, 1, {bar} - 1)"))
        shortened = f"SUBSTR({text}, 1, {dialect.length(text)} - 1)"
        text = steps.text(dialect.trim(f"CASE WHEN {text} LIKE '%.' THEN {shortened} ELSE {text} END"))
    if column.recipe.quoted:
        inside = dialect.replace(f"SUBSTR({text}, 2, {dialect.length(text)} - 2)", {"\\'": "'", "''": "'"})
        in_quotes = dialect.string("'%'")
        text = steps.text(f"CASE WHEN {text} LIKE {in_quotes} THEN {inside} ELSE {text} END")
    return text


def _unmarked(steps: Steps, column: Column, text: str) -> str:
    """Trimmed, and NULL for a missing mark. One without a digit is no number or date anyway."""
    text = steps.dialect.trim(text)
    for mark in column.recipe.missing:
        if any(map(str.isdigit, mark)):
            text = f"NULLIF({text}, {steps.dialect.literal(mark)})"
    return text


def _number(steps: Steps, column: Column, cell: str) -> str:
    dialect = steps.dialect
    # SQLite would round a stored number on its way to text. No other database has types of these names.
    stored = f"TYPEOF({cell}) IN ('integer', 'real')"
    text = dialect.number_as_text(cell)
    if not dialect.has_regex:
        text = f"CASE WHEN NOT {stored} THEN {text} END"
    comma_first = dialect.is_text(cell) if column.recipe.decimal_comma else None
    value = parse_number(steps, _unmarked(steps, column, text), comma_first)
    if not dialect.has_regex:
        value = f"CASE WHEN {stored} THEN {dialect.as_double(cell)} ELSE {value} END"
    value = steps.number(value)
    marks = [mark for mark in column.missing_numbers if abs(mark) < float("inf")]
    unmarked = f" AND {value} NOT IN {dialect.literals(marks)}" if marks else ""
    return f"CASE WHEN ABS({value}) < 1e308{unmarked} THEN {value} END"


def _date(steps: Steps, column: Column, cell: str) -> str:
    return parse_date(steps, _unmarked(steps, column, steps.dialect.date_as_text(cell)), column.recipe.date_format)


def _category(steps: Steps, column: Column, cell: str) -> str:
    dialect, recipe, codes, loose = steps.dialect, column.recipe, column.codes(), column.loose_codes()
    written = dialect.as_text(cell)
    if any(spelling.endswith(".0") for spelling in codes):
        whole = f"NOT {dialect.is_text(cell)} AND {written} LIKE '%.0'"
        written = f"CASE WHEN {whole} THEN {dialect.replace(written, {'.0': ''})} ELSE {written} END"
    text = steps.text(dialect.trim(written))

    def named(value: str, found: Mapping[str, int] | Mapping[float, int]) -> list[str]:
        names = (
            f" WHEN {dialect.literal(key)} THEN {dialect.literal(column.categories[found[key]])}"  # type: ignore[index]
            for key in found
        )
        return [f"CASE {value}{''.join(names)} END"] if found else []

    blanks = [mark for mark in ("", "?", *recipe.missing) if loose_key(mark, recipe.decimal_comma) in loose]
    known = f"CASE WHEN {text} NOT IN {dialect.literals(blanks)} THEN {text} END" if blanks else text
    numbers = {number: code for key, code in loose.items() if (number := _as_number(key)) is not None}
    by_number = []
    if any(_as_number(loose_key(spelling)) is not None for spelling in codes):
        comma_first = dialect.is_text(cell) if recipe.decimal_comma else None
        without_unit = f"CASE WHEN {dialect.replace(text, dict.fromkeys(UNITS, ''))} = {text} THEN {known} END"
        by_number = named(parse_number(steps, steps.text(without_unit), comma_first), numbers)
    else:
        # Only TRUE and FALSE are left, which a column with blanks may hold as 1.0 and 0.0.
        loose = loose | {repr(number): code for number, code in numbers.items()}
    key = steps.replaced(f"LOWER({known})", _case_folds("".join([*codes, *loose])))
    # Most spellings need no exact test, since their lower case finds them.
    exact = {s: code for s, code in codes.items() if not s.isascii() or s in blanks or loose.get(s.lower()) != code}
    ways = [
        *named(dialect.exactly(written), exact),
        *named(text, {spelling: code for spelling, code in exact.items() if spelling == spelling.strip()}),
        *named(key, loose),
        *by_number,
    ]
    return ways[0] if len(ways) == 1 else f"COALESCE({', '.join(ways)})"


def _as_number(key: str) -> float | None:
    number = None if set(key) & set(UNITS) else number_readings(key)[0]
    return number if number is not None and abs(number) < _EXACT_WHOLE else None


def _case_folds(letters: str) -> dict[str, str]:
    """How to fold the cases of these letters, which LOWER may know only in ASCII."""
    forms = {form for letter in set(letters) for form in (letter, letter.upper(), letter.lower()) if len(form) == 1}
    forms |= {"ς"} if "Σ" in forms else set()
    return {form: form.casefold() for form in sorted(forms) if not form.isascii() and form != form.casefold()}

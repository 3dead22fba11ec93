"""How each database spells what the query needs. Arguments and results are pieces of SQL, unless they say otherwise."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_WIDE_BLANKS = "\xa0\u2009\u202f\u3000"
_BLANKS = " \t\n\r" + _WIDE_BLANKS


@dataclass(frozen=True)
class Field:
    """A value that is worked out once for each row."""

    name: str
    expression: str
    is_number: bool


Stage = Sequence[Field]
"""Fields that need only the table and earlier stages."""


def real(value: float) -> str:
    """With an exponent, every database reads a double and not a decimal."""
    text = repr(float(value))
    return text if "e" in text else f"{text.removesuffix('.0')}e0"


def _fields(stage: Stage) -> str:
    return ",".join(f"\n    {field.expression} AS {field.name}" for field in stage)


class Dialect:
    """What SQLite and DuckDB both understand. Each database overrides what it does otherwise, or better."""

    title = "SQLite and DuckDB"
    has_regex = False
    has_translate = False
    has_correlated_recursion = True
    has_lambdas = False
    most_factors = 30_000
    """Without such recursion, the most factors in the sums over the leaves."""
    names_ignore_case = True
    valid_name = r"[^\0]+"
    quote_mark = '"'
    text_type, integer_type, double_type = "VARCHAR", "BIGINT", "DOUBLE"
    # Without it, SQLite would paste each stage's expressions into the next, doubling them again and again.
    fence = " LIMIT 1"

    def identifier(self, name: str) -> str:
        if not re.fullmatch(self.valid_name, name):
            raise ValueError(f"That name is not allowed in {self.title}.")
        return self.quote_mark + name.replace(self.quote_mark, 2 * self.quote_mark) + self.quote_mark

    def literal(self, value: Any) -> str:
        if isinstance(value, bool):
            return str(value).upper()
        if isinstance(value, int | float):
            return str(value) if isinstance(value, int) else real(value)
        if "\0" in str(value):
            raise ValueError(f"{value!r} holds a NUL character.")
        return self.string(str(value))

    def literals(self, values: Iterable[Any]) -> str:
        return f"({', '.join(map(self.literal, values))})"

    def string(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def as_text(self, value: str) -> str:
        return f"CAST({value} AS {self.text_type})"

    def number_as_text(self, cell: str) -> str:
        """The shortest decimal that a stored number stands for; text stays as it is."""
        return self.as_text(cell)

    def date_as_text(self, cell: str) -> str:
        """A stored date with its year first, and with its offset if it has a zone; text stays as it is."""
        return self.as_text(cell)

    def as_integer(self, digits: str) -> str:
        return f"CAST({digits} AS {self.integer_type})"

    def as_double(self, plain: str) -> str:
        return f"CAST({plain} AS {self.double_type})"

    def is_text(self, cell: str) -> str:
        return f"TYPEOF({cell}) IN ('text', 'VARCHAR')"

    def exactly(self, text: str) -> str:
        """`text` in a form in which case, accents and trailing spaces count."""
        return text

    def concat(self, *texts: str) -> str:
        return f"({' || '.join(texts)})"

    def position(self, text: str, part: str) -> str:
        return f"INSTR({text}, {part})"

    def length(self, text: str) -> str:
        return f"LENGTH({text})"

    def trim(self, text: str) -> str:
        return f"TRIM({text}, {self.string(_BLANKS)})"

    def replace(self, text: str, replacements: Mapping[str, str]) -> str:
        if self.has_translate and {len(part) for pair in replacements.items() for part in pair} == {1}:
            old, new = ("".join(side) for side in zip(*replacements.items(), strict=True))
            return f"TRANSLATE({text}, {self.string(old)}, {self.string(new)})"
        for old, new in replacements.items():
            text = f"REPLACE({text}, {self.string(old)}, {self.string(new)})"
        return text

    def has_shape(self, text: str, shape: str) -> str:
        """Whether all of `text` fits `shape`, which is made of characters and [sets]."""
        return f"{text} GLOB {self.string(shape)}"

    def reference(self, stage: int, name: str) -> str:
        return name

    def select(self, table: str, stages: Sequence[Stage], prediction: str) -> str:
        """Every column of `table`, which the stages know as t, and the prediction."""
        parts, alive = [], list[str]()
        for k, stage in enumerate(stages):
            later = "".join([prediction, *(field.expression for rest in stages[k + 1 :] for field in rest)])
            words = set(re.findall(r"\w+", later))
            alive = [name for name in alive if name in words]
            source = f"\n    FROM s{k - 1}" if k else ""
            parts.append(f"\n  s{k} AS (SELECT{''.join(f' {n},' for n in alive)}{_fields(stage)}{source}{self.fence})")
            alive += [field.name for field in stage]
        inner = f"WITH{','.join(parts)}\nSELECT {prediction} FROM s{len(stages) - 1}"
        return f"SELECT t.*, ({inner}) AS prediction\nFROM {table} AS t"


class SQLite(Dialect):
    title = "SQLite"

    def trim(self, text: str) -> str:
        return f"TRIM({text}, CHAR{self.literals(map(ord, _BLANKS))})"


class WithRegex(Dialect):
    """Patterns are Python strings, in the syntax that all these databases share: no backslashes or back-references."""

    has_regex = True
    has_translate = True
    blank = "[:space:]"

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} RLIKE {self.string(pattern)}"

    def without(self, text: str, pattern: str) -> str:
        return f"REGEXP_REPLACE({text}, {self.string(pattern)}, '', 'g')"

    def trim(self, text: str) -> str:
        blanks = f"[{self.blank}{_WIDE_BLANKS}]+"
        return self.without(text, f"^{blanks}|{blanks}$")

    def has_shape(self, text: str, shape: str) -> str:
        return self.matches(text, f"^{shape}$")


class DuckDB(WithRegex):
    title = "DuckDB"
    fence = ""

    def matches(self, text: str, pattern: str) -> str:
        return f"REGEXP_MATCHES({text}, {self.string(pattern)})"


class WithJoins(WithRegex):
    """Each stage is joined to the table's row."""

    def join(self, alias: str, stage: Stage) -> str:
        raise NotImplementedError

    def reference(self, stage: int, name: str) -> str:
        return f"s{stage}.{name}"

    def select(self, table: str, stages: Sequence[Stage], prediction: str) -> str:
        joins = "".join(f"\n{self.join(f's{k}', stage)}" for k, stage in enumerate(stages))
        return f"SELECT t.*, {prediction} AS prediction\nFROM {table} AS t{joins}"


class PostgreSQL(WithJoins):
    title = "PostgreSQL"
    names_ignore_case = False
    text_type, double_type = "TEXT", "DOUBLE PRECISION"

    def string(self, text: str) -> str:
        return "E" + super().string(text.replace("\\", "\\\\")) if "\\" in text else super().string(text)

    def date_as_text(self, cell: str) -> str:
        # A cast would follow the session's DateStyle.
        return f"(TO_JSON({cell}) #>> '{{}}')"

    def as_double(self, plain: str) -> str:
        # A number out of range would stop the query.
        size = f"ABS(CAST({plain} AS NUMERIC))"
        return f"CASE WHEN {size} < 3e-324 THEN 0 WHEN {size} < 1e308 THEN {super().as_double(plain)} END"

    def is_text(self, cell: str) -> str:
        return f"JSON_TYPEOF(TO_JSON({cell})) = 'string'"

    def position(self, text: str, part: str) -> str:
        return f"STRPOS({text}, {part})"

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} ~ {self.string(pattern)}"

    def join(self, alias: str, stage: Stage) -> str:
        # OFFSET keeps the planner from pasting each stage's expressions into the next.
        return f"CROSS JOIN LATERAL (SELECT{_fields(stage)} OFFSET 0) AS {alias}"


class MySQL(WithJoins):
    title = "MySQL"
    has_translate = False
    has_correlated_recursion = False
    valid_name = r"[\x01-\uffff]{1,64}(?<! )"
    quote_mark = "`"
    integer_type = "SIGNED"

    def string(self, text: str) -> str:
        # What a backslash means depends on the session's sql_mode.
        return f"_utf8mb4 X'{text.encode().hex()}'" if "\\" in text else super().string(text)

    def as_text(self, value: str) -> str:
        return f"(CONVERT({value} USING utf8mb4) COLLATE utf8mb4_bin)"

    def number_as_text(self, cell: str) -> str:
        # A FLOAT is printed with six digits, and can need nine.
        shown = self.as_text(cell)
        *shorter, longest = (f"ROUND({cell} + 0e0, {more} - FLOOR(LOG10(ABS({cell}))))" for more in (6, 7, 8))
        fits = f"{self.is_text(cell)} OR {cell} IN ({self.as_double(shown)}, CAST({shown} AS FLOAT))"
        tries = "".join(f" WHEN CAST({number} AS FLOAT) = {cell} THEN {number}" for number in shorter)
        return f"CASE WHEN {fits} THEN {shown} ELSE {self.as_text(f'CASE{tries} ELSE {longest} END')} END"

    def is_text(self, cell: str) -> str:
        return f"CHARSET({cell}) <> 'binary'"

    def exactly(self, text: str) -> str:
        return f"CAST({text} AS BINARY)"

    def concat(self, *texts: str) -> str:
        return f"CONCAT({', '.join(texts)})"

    def length(self, text: str) -> str:
        return f"CHAR_LENGTH({text})"

    def without(self, text: str, pattern: str) -> str:
        return f"REGEXP_REPLACE({text}, {self.string(pattern)}, '')"

    def join(self, alias: str, stage: Stage) -> str:
        # MariaDB has no LATERAL, but a JSON_TABLE can see the tables before it.
        values = ",".join(f"\n    {field.expression}" for field in stage)
        kinds = {True: "DOUBLE", False: "LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"}
        columns = ",".join(f"\n    {f.name} {kinds[f.is_number]} PATH '$[{i}]'" for i, f in enumerate(stage))
        return f"CROSS JOIN JSON_TABLE(JSON_ARRAY({values}),\n  '$' COLUMNS ({columns})) AS {alias}"


class Spark(WithJoins):
    title = "Spark SQL"
    has_correlated_recursion = False
    has_lambdas = True
    # Spark fills in ${variables} before it reads a query.
    valid_name = r"(?s)(?!.*\$\{)[^\0]+"
    quote_mark = "`"
    text_type = "STRING"
    blank = r"\s"

    def string(self, text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("${", "$\\u007B") + "'"

    def date_as_text(self, cell: str) -> str:
        zoned = f"DATE_FORMAT(TRY_CAST({cell} AS TIMESTAMP), 'yyyy-MM-dd HH:mm:ss.SSSSSSxxxxx')"
        return f"CASE WHEN TYPEOF({cell}) = 'timestamp' THEN {zoned} ELSE {self.as_text(cell)} END"

    def is_text(self, cell: str) -> str:
        return f"TYPEOF({cell}) RLIKE 'string|char'"

    def without(self, text: str, pattern: str) -> str:
        return f"REGEXP_REPLACE({text}, {self.string(pattern)}, '')"

    def join(self, alias: str, stage: Stage) -> str:
        return f"LATERAL VIEW INLINE({self._uncompiled(f'STRUCT({_fields(stage)})')}) {alias}"

    def select(self, table: str, stages: Sequence[Stage], prediction: str) -> str:
        return super().select(table, stages, f"{self._uncompiled(prediction)}[0]")

    def _uncompiled(self, value: str) -> str:
        """An array of this one value. Spark interprets a lambda, and so need not compile a whole tree."""
        return f"TRANSFORM(ARRAY(0), splitlab_once -> {value})"


PORTABLE = Dialect()
DIALECTS = {"sqlite": SQLite(), "duckdb": DuckDB(), "postgresql": PostgreSQL(), "mysql": MySQL(), "spark": Spark()}

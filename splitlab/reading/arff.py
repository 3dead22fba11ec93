"""ARFF as Weka reads it, and KEEL's dialect of it. liac-arff and SciPy refuse many files that Weka takes."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Array
from engine.cells import MISSING_WORDS
from splitlab.limits import Limits
from splitlab.problems import Problem, counted, quoted
from splitlab.reading.cells import Cells, Note, ReadOptions
from splitlab.reading.java_dates import parse_declared, strptime_format
from splitlab.reading.typed_columns import TextBudget, cells_of

_START = re.compile(r"(?i)(?:\s++|[%#][^\n]*+)*+@(relation|attribute)(\s|['\"])")
_QUOTED = r"""'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+\""""
# Commas and blanks both divide values. A comment is found as an empty token.
_TOKEN = re.compile(rf"%.*|({_QUOTED}|[{{}}]|[^\0- ,%{{}}]+)")
# Beyond Weka: where a declaration needs it, as {10%,20%} does, a % within a word starts no comment.
_TOKEN_WITH_PERCENT = re.compile(rf"%.*|({_QUOTED}|[{{}}]|[^\0- ,{{}}]+)")
_BETWEEN_COMMAS = re.compile(rf"(?:^|,)\s*+({_QUOTED}|[^,]*)")
_DECLARATION = re.compile(r"(?im)^[ \t]*@(attribute|inputs?|outputs?|end|data)\b")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_MISSING = ("?", "", "<null>")
_KINDS = ("numeric", "real", "integer", "string", "date", "relational")
_BATCH_CELLS = 100_000

Values = list[str | None]


@dataclass
class _Attribute:
    """`listed` is the declared categories, or a date's pattern."""

    name: str
    kind: str
    listed: list[str] = field(default_factory=list)
    has_percent: bool = False

    @property
    def is_number(self) -> bool:
        return self.kind in _KINDS[:3]

    @property
    def zero(self) -> str | None:
        """What a sparse row leaves out."""
        return "0" if self.is_number else self.listed[0] if self.kind == "nominal" and self.listed else None


def is_arff(head: str) -> bool:
    return bool(_START.match(head))


def read_arff(text: str, options: ReadOptions, limits: Limits, expected: Collection[str]) -> Cells:
    attributes, roles, start = _read_header(text, limits)
    columns, lines, weights = _read_columns(_rows(text, start, attributes), attributes, limits, strict=not roles)
    notes: list[Note] = []
    kept = [(a, column) for a, column in zip(attributes, columns, strict=True) if a.kind != "relational"]
    cells = cells_of(
        [a.name for a, _ in kept],
        [_dates(a, column, lines, notes) if a.kind == "date" and a.listed else column for a, column in kept],
        [a.name for a in attributes if a.kind == "relational"],
    )
    cells.notes += notes
    cells.verbatim = {a.name for a in attributes if a.kind == "nominal"}
    outputs = [name for name in roles.get("output", []) if name in cells.names]
    cells.declared_target = next(iter(outputs or [name for name in cells.names if name.casefold() == "class"]), None)
    if outputs and set(roles.get("input") or [""]) <= set(cells.names):
        cells.declared_ignored = set(cells.names) - {*roles["input"], outputs[0]}
    if (weights != 1).any():
        name = "weight"
        while name in map(str.casefold, cells.names):
            name = f"row {name}"
        cells.names.insert(0, name)
        cells.columns.insert(0, pa.chunked_array([weights]))
        cells.declared_weight = name
        cells.notes.append(Note(f"The rows have weights, which are now the column {quoted(name)}.", name))
    return cells


def _invalid(line: int, cause: str) -> Problem:
    return Problem(f"The ARFF or KEEL file is not valid on line {line}: {cause}")


def _tokens(text: str, with_percent: bool) -> list[str]:
    return list(filter(None, (_TOKEN_WITH_PERCENT if with_percent else _TOKEN).findall(text)))


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), token[1:-1]) if "\\" in token else token[1:-1]


def _read_header(text: str, limits: Limits) -> tuple[list[_Attribute], dict[str, list[str]], int]:
    """(the attributes, KEEL's inputs and outputs, where the rows start)"""
    attributes: list[_Attribute] = []
    roles: dict[str, list[str]] = {}
    in_bag = False
    found = _DECLARATION.search(text)
    while found and (word := found[1].lower()) != "data":
        following = _DECLARATION.search(text, found.end())
        body = text[found.end() : following.start() if following else None]
        if word == "end":
            in_bag = False
        elif word != "attribute":
            roles[word.removesuffix("s")] = [_unquoted(name.strip()) for name in _BETWEEN_COMMAS.findall(body)]
        elif not in_bag:
            attribute = _attribute(body, with_percent=False) or _attribute(body, with_percent=True)
            if attribute is None:
                cause = "an attribute needs a name, and then numeric, string, date or {its values}. Mend that line."
                raise _invalid(text.count("\n", 0, found.end()) + 1, cause)
            attributes.append(attribute)
            limits.check("columns", len(attributes))
            in_bag = attribute.kind == "relational"
        found = following
    if not found or not attributes:
        raise Problem("The ARFF or KEEL file lacks its @attribute or @data lines. It may be cut short; get it again.")
    return attributes, roles, found.end()


def _attribute(declaration: str, *, with_percent: bool) -> _Attribute | None:
    tokens = _tokens(declaration, with_percent)
    # The type is the first word that can be one, since names with blanks are not always quoted.
    for at, token in enumerate(tokens[1:], 1):
        name, kind = " ".join(map(_unquoted, tokens[:at])), re.split(r"[\[(]", _unquoted(token))[0].lower()
        if token == "{" and "}" in tokens[at:]:
            inside = declaration.partition("{")[2].rpartition("}")[0]
            with_blanks = [value.strip() for value in _BETWEEN_COMMAS.findall(inside)]
            values = tokens[at + 1 : tokens.index("}")] + with_blanks
            return _Attribute(name, "nominal", list(map(_unquoted, values)), with_percent)
        if kind in _KINDS and tokens[at + 1 : at + 2] != ["{"] and (tokens[at + 1 :] or [""])[0].lower() not in _KINDS:
            pattern = " ".join(map(_unquoted, tokens[at + 1 :]))
            return _Attribute(name, kind, [pattern] if kind == "date" and pattern else [])
        if at > 20:
            break
    return None


def _rows(text: str, start: int, attributes: list[_Attribute]) -> Iterator[tuple[int, Values, float]]:
    """(line, values, weight)"""
    width, zeros = len(attributes), [attribute.zero for attribute in attributes]
    with_percent = any(attribute.has_percent for attribute in attributes)
    line, position = text.count("\n", 0, start) + 1, start
    for found in re.compile(r"[^\n]+").finditer(text, start):
        line, position = line + text.count("\n", position, found.start()), found.start()
        row, weight = found[0], 1.0
        plain = row.isascii() and not re.search(r"""[%{}'"\x1a]""", row)
        tokens = row.replace(",", " ").split() if plain else _tokens(row, with_percent)
        if not tokens:
            continue
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            weight, tokens, row = _weight(tokens[-2], line), tokens[:-3], row.rpartition("{")[0].rstrip(" ,")
        if tokens[0] == "{":
            yield line, _sparse(tokens, zeros, line), weight
            continue
        if len(tokens) != width:
            # Beyond Weka: nothing between two commas is missing, and a value with blanks may lack its quotes.
            between = [value.strip() for value in _BETWEEN_COMMAS.findall(row)]
            if len(between) != width:
                cause = f"it has {counted(len(tokens), 'value')} for {counted(width, 'attribute')}."
                raise _invalid(line, f"{cause} Mend that row. If it is the last, the file may be cut short.")
            tokens = between
        yield line, [None if token in _MISSING else token if plain else _unquoted(token) for token in tokens], weight


def _weight(token: str, line: int) -> float:
    if not re.fullmatch(r"\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?", token):
        raise _invalid(line, f"the weight {quoted(token)} is not a number of 0 or more. Mend that row.")
    return float(token)


def _sparse(tokens: list[str], zeros: Values, line: int) -> Values:
    places, values = tokens[1:-1:2], list(zeros)
    fits = all(place.isdecimal() and len(place) < 9 and int(place) < len(zeros) for place in places)
    if tokens[-1] != "}" or len(tokens) % 2 or not fits:
        cause = f"a sparse row is pairs of a position, from 0 to {len(zeros) - 1}, and a value, all in braces."
        raise _invalid(line, f"{cause} Mend that row. If it is the last, the file may be cut short.")
    for place, token in zip(places, tokens[2:-1:2], strict=True):
        values[int(place)] = None if token in _MISSING else _unquoted(token)
    return values


def _read_columns(
    rows: Iterator[tuple[int, Values, float]], attributes: list[_Attribute], limits: Limits, *, strict: bool
) -> tuple[list[pa.ChunkedArray], Array, Array]:
    """(columns, lines, weights). KEEL does not hold its rows to the declared categories, so it is not `strict`."""
    chunks: list[list[pa.Array]] = [[] for _ in attributes]
    lines: list[int] = []
    weights: list[float] = []
    budget = TextBudget(limits)
    while batch := list(islice(rows, _BATCH_CELLS // len(attributes) + 1)):
        own_lines, values, own_weights = zip(*batch, strict=True)
        lines += own_lines
        weights += own_weights
        limits.check_shape(len(lines), len(attributes))
        for attribute, chunk, texts in zip(attributes, chunks, zip(*values, strict=True), strict=True):
            if attribute.is_number:
                chunk.append(_numbers(attribute, texts, own_lines))
                continue
            budget.spend(sum(len(text.encode()) for text in texts if text))
            if strict and attribute.kind == "nominal" and (unknown := set(texts) - {None, "?", *attribute.listed}):
                row = min(map(texts.index, islice(unknown, 100)))
                cause = f"{quoted(texts[row])} is not among the values of {quoted(attribute.name)}."
                raise _invalid(own_lines[row], f"{cause} Mend it, or add it to that @attribute line.")
            chunk.append(pa.array(texts, pa.string()))
    if not lines:
        raise Problem("The file has a header but no rows. Add a row for each example.")
    return list(map(pa.chunked_array, chunks)), np.array(lines), np.array(weights)


def _numbers(attribute: _Attribute, texts: tuple[str | None, ...], lines: tuple[int, ...]) -> pa.Array:
    try:
        return pa.array(texts, pa.string()).cast(pa.float64())
    except pa.ArrowInvalid:
        numbers: list[float | None] = []
    for text, line in zip(texts, lines, strict=True):
        try:
            absent = text is None or text.casefold() in MISSING_WORDS
            numbers.append(None if absent else float(re.sub(r"(?<=[\d.])[dDfF]$", "", str(text))))  # As Java writes.
        except ValueError:
            cause = f"{quoted(attribute.name)} is declared as numbers, but has {quoted(text)}."
            raise _invalid(line, f"{cause} Mend it, or write ? for a missing value.") from None
    return pa.array(numbers, pa.float64())


def _dates(attribute: _Attribute, column: pa.ChunkedArray, lines: Array, notes: list[Note]) -> pa.ChunkedArray:
    """Written year first, which nothing later can mistake."""
    name, pattern = quoted(attribute.name), attribute.listed[0]
    form = strptime_format(pattern)
    if form is None:
        notes.append(Note(f"Column {name} is read without its date format {quoted(pattern)}.", attribute.name))
        return column
    if form == "%Y":
        return column  # A year is plainer as a number.
    texts = column.to_pandas()
    dates = parse_declared(texts, form)
    if (unfit := (dates.isna() & texts.notna()).to_numpy()).any():
        cause = f"{quoted(texts[unfit.argmax()])} does not fit {quoted(pattern)}, the date format of {name}."
        raise _invalid(lines[unfit.argmax()], f"{cause} Mend the date or the format.")
    if "%y" in form:
        notes.append(Note(f"Column {name} has years of two digits, read as 1969 to 2068.", attribute.name))
    written = pa.chunked_array([pa.array(dates)]).cast(pa.string())
    return pc.replace_substring_regex(written, r"( 00:00:00)?\.0+$", "")

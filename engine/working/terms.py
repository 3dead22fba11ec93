"""Pieces of arithmetic, each at once a printed text and a formula."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.encoding import Column
from engine.wording import show_value
from engine.working.document import PLACES, Cell, Equation, Formula, Span


class Term(NamedTuple):
    """`value` is what a calculator makes of that very `text`."""

    text: str
    value: float
    formula: Formula


def figure(value: float, formula: Formula | None = None, places: int = PLACES) -> Cell:
    return Cell(float(value), f"{value:z.{places}f}", formula, places)


def weight(value: float, formula: Formula | None = None) -> Cell:
    """A sliver of a row keeps three digits, since 0 can be neither divided by nor put in a logarithm."""
    value = float(value)
    text = np.format_float_positional(value, 2 if value >= 1 else 3, fractional=value >= 1, trim="-")
    return Cell(value, text, formula)


def datum(column: Column, value: float) -> Cell:
    """An encoded value as a sheet holds it."""
    text = show_value(column, value)
    return Cell(None if value != value else text if column.kind == "category" else float(value), text)


def term(cell: Cell, places: int | None = None) -> Term:
    text = cell.text if places is None else f"{cell.number:z.{places}f}"
    return Term(text, float(text), Formula("{}", cell))


def share(part: Cell, whole: Cell) -> Term:
    return Term(f"{part.text}/{whole.text}", float(part.text) / float(whole.text), Formula("{}/{}", part, whole))


def times(a: Term, b: Term) -> Term:
    return Term(f"{a.text} × {b.text}", a.value * b.value, Formula("{}*{}", a.formula, b.formula))


def over(a: Term, b: Term) -> Term:
    return Term(f"{a.text} / {b.text}", a.value / b.value, Formula("{}/{}", a.formula, b.formula))


def minus(a: Term, b: Term) -> Term:
    return Term(f"{a.text} - {b.text}", a.value - b.value, Formula("{}-{}", a.formula, b.formula))


def bracketed(a: Term) -> Term:
    return Term(f"({a.text})", a.value, Formula("({})", a.formula))


def squared(a: Term) -> Term:
    return Term(f"{a.text}²", a.value**2, Formula("{}^2", a.formula))


def root(a: Term) -> Term:
    return Term(f"√({a.text})", math.sqrt(a.value), Formula("SQRT({})", a.formula))


def total(terms: Sequence[Term]) -> Term:
    formula = Formula.joined("+", [t.formula for t in terms])
    return Term(" + ".join(t.text for t in terms), sum(t.value for t in terms), formula)


def largest(terms: Sequence[Term]) -> Term:
    formula = Formula("MAX({})", Formula.joined(",", [t.formula for t in terms]))
    return Term(f"max({', '.join(t.text for t in terms)})", max(t.value for t in terms), formula)


def entropy(counts: Sequence[Cell], whole: Cell) -> Term:
    shares = [share(count, whole) for count in counts if count.number > 0]
    parts = [Formula("IF({0}>0,{0}/{1}*LOG({0}/{1},2),0)", count, whole) for count in counts]
    return Term(
        "-" + " - ".join(f"{s.text} log2({s.text})" for s in shares),
        -sum(s.value * math.log2(s.value) for s in shares),
        Formula("-{}", Formula.joined("-", parts)),
    )


def gini(counts: Sequence[Cell], whole: Cell) -> Term:
    squares = [squared(bracketed(share(count, whole))) for count in counts]
    printed = [square for square, count in zip(squares, counts, strict=True) if count.number > 0]
    return Term(
        "1 - " + " - ".join(square.text for square in printed),
        1 - sum(square.value for square in printed),
        Formula("IF({}>0,1-{},0)", whole, Formula.joined("-", [square.formula for square in squares])),
    )


def error(counts: Sequence[Cell], whole: Cell) -> Term:
    """The counts stand side by side."""
    most = share(max(counts, key=lambda count: count.number), whole)
    formula = Formula("IF({0}>0,1-MAX({1})/{0},0)", whole, Span(counts))
    return Term(f"1 - {most.text}", 1 - most.value, formula)


def equation(label: str, left: Term, result: float, places: int = PLACES) -> Equation:
    """The result is the true one, whatever the rounded figures on the left give."""
    right = figure(result, left.formula, places)
    holds = abs(left.value - float(right.text)) <= 0.5 * 10**-places + 1e-12
    return Equation(label, left.text, "=" if holds else "≈", right)

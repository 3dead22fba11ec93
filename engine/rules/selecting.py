"""Choose the few candidates that are worth having. They keep their order, and the first that matches decides."""

from dataclasses import replace

import numpy as np

from engine.arrays import Array
from engine.interruption import checkpoint
from engine.rules.coverage import PackedRows
from engine.rules.simplifying import Candidates, with_each_left_out

LEAST_PRICE = 0.9
"""A rule must put right more rows than its price."""
NOISE_PRICE = 0.5
"""The price rises by this share of the errors that remain per rule, since on noisy rows chance alone mends some."""
CONDITION_PRICE = 0.25
"""A condition costs this share of a rule."""
_WARM_UP = (0.3, 0.6)
_STEPS = (*_WARM_UP, 1, 1, 1)
"""Raised by steps, the price takes the least useful rules first."""


def select(candidates: Candidates, rows: PackedRows, max_rules: int | None) -> Candidates:
    chosen = np.ones(len(candidates), bool)
    for share in _WARM_UP:
        chosen = _sweep(candidates, rows, chosen, share * LEAST_PRICE)
    price = LEAST_PRICE + NOISE_PRICE * _errors(candidates.take(chosen), rows) / max(chosen.sum(), 1)
    for share in _STEPS:
        chosen = _sweep(candidates, rows, chosen, share * price)
    found = candidates.take(chosen)
    if max_rules is not None and len(found) > max_rules:
        likely_defaults = np.argsort(-rows.class_counts(rows.everyone), kind="stable")[:2].tolist()
        lists = (_best_few(candidates, rows, max_rules, price, default) for default in likely_defaults)
        found, worth = min(lists, key=lambda pair: _errors(pair[0], rows))
        return _trimmed(found, rows, CONDITION_PRICE * worth)
    if not len(found):
        return found
    found = _trimmed(found, rows, CONDITION_PRICE * price)
    return found.take(_sweep(found, rows, np.ones(len(found), bool), price))


def _trimmed(chosen: Candidates, rows: PackedRows, price: float) -> Candidates:
    """Drop each condition that puts right no more than `price`, given the rules before and after its own."""
    table, taken = chosen.table.copy(), np.bitwise_or.accumulate(np.vstack([~rows.everyone, chosen.rows]))
    right = rows.of_class[_default_class(rows, taken[-1])]
    for rule in reversed(range(len(chosen))):
        own = rows.of_class[chosen.labels[rule]]
        mended, spoilt = own & ~right & ~taken[rule], right & ~own & ~taken[rule]
        while True:
            places = np.flatnonzero(table[rule])
            covered = with_each_left_out(chosen.meeting[table[rule, places]])
            gains = (rows.weight(covered & mended) - rows.weight(covered & spoilt)).round(9)
            if len(places) == 1 or gains[:-1].max() < gains[-1] - price:
                break
            table[rule, places[gains[:-1].argmax()]] = 0
        right = right & ~covered[-1] | covered[-1] & own
    return replace(chosen, table=table)


def _default_class(rows: PackedRows, covered: Array) -> int:
    left_over = rows.everyone & ~covered
    return int(rows.class_counts(left_over if left_over.any() else rows.everyone).argmax())


def _put_first(candidates: Candidates, rows: PackedRows, rule: int, right: Array) -> Array:
    """The rows that a list gets right once `rule` stands before it."""
    covered = candidates.rows[rule]
    return right & ~covered | covered & rows.of_class[candidates.labels[rule]]


def _errors(chosen: Candidates, rows: PackedRows) -> float:
    right = rows.of_class[_default_class(rows, np.bitwise_or.reduce(chosen.rows))]
    for rule in reversed(range(len(chosen))):
        right = _put_first(chosen, rows, rule, right)
    return float(rows.weight(rows.everyone & ~right))


def _sweep(candidates: Candidates, rows: PackedRows, chosen: Array, price: float) -> Array:
    """From the last rule to the first, keep or add each that pays, given all the others."""
    checkpoint()
    taken = np.bitwise_or.accumulate(np.where(chosen[:, None], candidates.rows, np.uint64(0)))
    reaching = candidates.rows.copy()
    reaching[1:] &= ~taken[:-1]
    hits = rows.weight(reaching & rows.of_class[candidates.labels])
    right, kept = rows.of_class[_default_class(rows, taken[-1])], np.zeros_like(chosen)
    for rule in np.flatnonzero(hits > price)[::-1].tolist():
        if hits[rule] - rows.weight(reaching[rule] & right) > price:
            kept[rule], right = True, _put_first(candidates, rows, rule, right)
    return kept


def _best_few(
    candidates: Candidates, rows: PackedRows, most: int, price: float, default: int
) -> tuple[Candidates, float]:
    """Add the most useful rule until there are `most`, and then try to exchange each.

    Also gives what one more rule would put right, which is the price that the limit sets.
    """

    def extended(chosen: list[int]) -> list[int]:
        checkpoint()
        gains = _gains(candidates, rows, chosen, default).round(9)
        return sorted([*chosen, int(gains.argmax())]) if gains.max() > price else chosen

    chosen: list[int] = []
    while len(chosen) < most and (longer := extended(chosen)) != chosen:
        chosen = longer
    for rule in chosen:
        chosen = extended([other for other in chosen if other != rule])
    return candidates.take(chosen), max(price, _gains(candidates, rows, chosen, default).max())


def _gains(candidates: Candidates, rows: PackedRows, chosen: list[int], default: int) -> Array:
    """The weight that each candidate would put right, if it joined `chosen` in its place."""
    free, right = [rows.everyone], [rows.of_class[default]]
    for early, late in zip(chosen, reversed(chosen), strict=True):
        free.append(free[-1] & ~candidates.rows[early])
        right.append(_put_first(candidates, rows, late, right[-1]))
    place = np.searchsorted(chosen, np.arange(len(candidates)))
    reaching = candidates.rows & np.array(free)[place]
    right_without = np.array(right[::-1])[place]
    return rows.weight(reaching & rows.of_class[candidates.labels]) - rows.weight(reaching & right_without)

"""From a tree's paths to candidate rules: drop each condition that does not earn its place."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Array, slices
from engine.interruption import checkpoint
from engine.rules.coverage import PackedRows
from engine.tree.fitted import FittedTree
from engine.tree.paths import Condition, Path, narrowed, rule_of

DOUBT = 3
"""A rule is judged as if it also covered this many right rows and this many wrong ones, which favours wide rules."""
_MOST_PATHS = 4000
_CACHED_WORDS = 1 << 16


@dataclass(frozen=True)
class Candidates:
    """Rules with their `labels`. Each line of `table` numbers one rule's `conditions` from 1, and 0 is none.

    `meeting` (conditions + 1, words) has the rows that meet each condition.
    """

    conditions: list[Condition]
    meeting: Array
    table: Array
    labels: Array

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, places: Array | list[int]) -> "Candidates":
        return replace(self, table=self.table[places], labels=self.labels[places])

    @cached_property
    def rows(self) -> Array:
        """(rules, words): the rows that each covers."""
        covered = np.tile(self.meeting[0], (len(self), 1))
        for place in self.table.T:
            covered &= self.meeting[place]
        return covered

    def rules(self) -> list[Path]:
        return [rule_of(tuple(self.conditions[c - 1] for c in line if c)) for line in self.table.tolist()]


def candidate_rules(fitted: FittedTree, rows: PackedRows) -> Candidates:
    """The most reliable come first."""
    paths, labels = _paths(fitted)
    conditions = list(dict.fromkeys(condition for path in paths for condition in path))
    number = {condition: place for place, condition in enumerate(conditions, 1)}
    meeting = np.array([rows.everyone, *map(rows.meeting, conditions)])
    table = np.zeros((len(paths), max(map(len, paths), default=0)), np.intp)
    for line, path in zip(table, paths, strict=True):
        line[: len(path)] = [number[condition] for condition in path]
    _drop_conditions(table, labels, meeting, rows)
    distinct = np.sort(np.unique(np.column_stack([np.sort(table), labels]), axis=0, return_index=True)[1])
    found = Candidates(conditions, meeting, table, labels).take(distinct)
    return found.take(np.argsort(_error_rates(found.rows, found.labels, rows), kind="stable"))


def _paths(fitted: FittedTree) -> tuple[list[Path], Array]:
    """The way to every node that has rows, or to the heaviest of very many, with each bound as its own condition."""
    tree = fitted.tree
    rules: dict[int, Path] = {0: ()}
    heaviest = np.sort(np.argsort(-tree.weight.round(6), kind="stable")[:_MOST_PATHS])
    nodes = heaviest[tree.weight[heaviest] > 0][1:].tolist()
    for node in nodes:
        rules[node] = narrowed(rules[tree.parent[node]], fitted.edge(node)[1])
    return [tuple(half for c in rules[node] for half in _halves(c)) for node in nodes], fitted.verdicts[nodes]


def _halves(condition: Condition) -> list[Condition]:
    if condition.above is None or condition.up_to is None:
        return [condition]
    return [Condition(condition.column, above=condition.above), Condition(condition.column, up_to=condition.up_to)]


def _error_rates(covered: Array, labels: Array, rows: PackedRows) -> Array:
    """Rounded, so that the order of a sum cannot break a tie."""
    weight = rows.weight(covered)
    return ((weight - rows.weight(covered & rows.of_class[labels]) + DOUBT) / (weight + 2 * DOUBT)).round(9)


def _drop_conditions(table: Array, labels: Array, meeting: Array, rows: PackedRows) -> None:
    """In each rule, blank the condition whose loss leaves the lowest rate, for as long as the rate does not rise."""
    waiting = np.arange(len(table))
    while len(waiting):
        checkpoint()
        table[waiting] = np.take_along_axis(table[waiting], np.argsort(table[waiting] == 0, 1, kind="stable"), 1)
        lengths, shortened = np.count_nonzero(table[waiting], axis=1), [waiting[:0]]
        for length in set(lengths.tolist()) - {0, 1}:
            alike = waiting[lengths == length]
            for part in slices(len(alike), _CACHED_WORDS // (length * meeting.shape[1]) + 1):
                some = alike[part]
                covered = with_each_left_out(meeting[table[some, :length].T])
                rates = _error_rates(covered, labels[some], rows)
                weakest = rates[:-1].argmin(axis=0)
                drop = rates[:-1].min(axis=0) <= rates[-1]
                table[some[drop], weakest[drop]] = 0
                shortened.append(some[drop])
        waiting = np.concatenate(shortened)


def with_each_left_out(sets: Array) -> Array:
    """(conditions, rules, words) to the rows that meet all but each condition, and last those that meet them all."""
    covered = np.empty((len(sets) + 1, *sets.shape[1:]), np.uint64)
    covered[0], covered[1] = ~np.uint64(0), sets[0]
    for place in range(1, len(sets)):
        np.bitwise_and(covered[place], sets[place], out=covered[place + 1])
    after = sets[-1].copy()
    for place in reversed(range(len(sets) - 1)):
        covered[place] &= after
        after &= sets[place]
    return covered

"""New exercises from a seed. Only `Random.random` is used, whose sequence Python keeps from version to version."""

from collections.abc import Sequence
from random import Random
from typing import TypeVar

from engine.practice.neighbours import NeighboursExercise
from engine.practice.questions import Question, Table
from engine.practice.tree import TreeExercise

Item = TypeVar("Item")
ROWS = range(6, 21)
COLUMNS = range(2, 5)
_CATEGORIES = {
    "soil": ("clay", "loam", "sand"),
    "light": ("shade", "sun"),
    "water": ("daily", "never", "weekly"),
    "pot": ("large", "small"),
}
_NUMBERS = {"height": (20, 10), "leaves": (4, 1), "days": (10, 5), "water": (100, 20)}
"""Each column's least value and its step. Ten steps make its range, so scaled values have one decimal."""
_CLASSES = ("no", "yes")
_TRIES = 5000
_CLEAR_LEAD = 0.01
"""A winner leads by this much, so that rounding on the way cannot change it."""


def _pick(random: Random, items: Sequence[Item]) -> Item:
    return items[int(random.random() * len(items))]


def _check_size(rows: int, columns: int) -> None:
    if rows not in ROWS or columns not in COLUMNS:
        raise ValueError(f"An exercise has {ROWS[0]} to {ROWS[-1]} rows and {COLUMNS[0]} to {COLUMNS[-1]} columns.")


def tree_exercise(seed: int, rows: int = 10, columns: int = 3, criterion: str = "gain") -> TreeExercise:
    """Its tree has two to four splits, each with a clear winner, and only pure leaves."""
    _check_size(rows, columns)
    random, names = Random(seed), tuple(_CATEGORIES)[:columns]
    for _ in range(_TRIES):
        cells = tuple(tuple(_pick(random, _CATEGORIES[name]) for name in names) for _ in range(rows))
        first = _pick(random, range(columns))
        second = {value: _pick(random, range(columns)) for value in _CATEGORIES[names[first]]}
        leaves = [(row[first], row[second[row[first]]]) for row in cells]
        classes = {leaf: _pick(random, _CLASSES) for leaf in dict.fromkeys(leaves)}
        labels = tuple(classes[leaf] for leaf in leaves)
        if min(map(labels.count, _CLASSES)) < rows // 3:
            continue
        exercise = TreeExercise(Table(names, cells, "flowers", labels), criterion)
        leads = _leads(exercise.questions())
        if 2 <= len(leads) <= 4 and min(leads) >= _CLEAR_LEAD:
            return exercise
    raise ValueError("No exercise of this size was found. Try another number.")


def _leads(questions: list[Question]) -> list[float]:
    """How far each split's winner is ahead of the next column, or of no split at all."""
    leads = []
    for place, question in enumerate(questions):
        if question.grown:
            scores = sorted([0.0, *(each.value for each in questions[place - len(question.options) : place])])
            leads.append(scores[-1] - scores[-2])
    return leads


def neighbours_exercise(
    seed: int, rows: int = 8, columns: int = 2, k: int = 3, metric: str = "euclidean"
) -> NeighboursExercise:
    """The k nearest rows are at clearly different distances, nearer than the rest, and their vote has a winner."""
    _check_size(rows, columns)
    random, names = Random(seed), tuple(_NUMBERS)[:columns]
    for _ in range(_TRIES):
        values = []
        for name in names:
            least, step = _NUMBERS[name]
            steps = sorted([0, 10, *(_pick(random, range(11)) for _ in range(rows - 2))], key=lambda _: random.random())
            values.append([float(least + step * each) for each in (*steps, _pick(random, range(1, 10)))])
        *cells, query = zip(*values, strict=True)
        labels = tuple(_pick(random, _CLASSES) for _ in cells)
        if len({*cells, query}) <= rows or min(map(labels.count, _CLASSES)) < rows // 3:
            continue
        exercise = NeighboursExercise(Table(names, tuple(cells), "flowers", labels), query, k, metric)
        questions = exercise.questions()
        nearest = sorted(each.value for each in questions[columns : columns + rows])[: k + 1]
        is_clear = all(far - near >= _CLEAR_LEAD for near, far in zip(nearest, nearest[1:], strict=False))
        if is_clear and len(questions[-1].accepted) == 1:
            return exercise
    raise ValueError("No exercise of this size was found. Try another number.")

"""Each slip is made on purpose, in plain arithmetic, on seeded tables."""

import itertools
import math
import random
from collections import Counter

import pytest

from engine import ID3, KNN
from engine.practice import neighbours, tree
from engine.practice.checking import check
from engine.practice.generating import neighbours_exercise, tree_exercise
from engine.practice.questions import Question, Table


def entropy(items, log=math.log2):
    return -sum(n / len(items) * log(n / len(items)) for n in Counter(items).values())


def as_columns(table, rows=None):
    return dict(zip(table.columns, map(list, zip(*(rows or table.rows), strict=True)), strict=True))


def slips_by_hand(table, rows, column, criterion):
    def parts(rows):
        values, labels = [table.rows[row][column] for row in rows], [table.labels[row] for row in rows]
        groups = [[label for v, label in zip(values, labels, strict=True) if v == value] for value in set(values)]
        return entropy(labels), sum(len(g) / len(rows) * entropy(g) for g in groups), entropy(values), groups

    before, after, information, groups = parts(rows)
    all_before, all_after, all_information, _ = parts(range(len(table.rows)))
    gain = before - after
    if criterion == "gain_ratio":
        return {"gain": gain, "classes": gain / before, "all rows": (all_before - all_after) / all_information}
    return {
        "ln": gain * math.log(2),
        "unweighted": before - sum(map(entropy, groups)) / len(groups),
        "remainder": after,
        "all rows": all_before - all_after,
        "ratio": gain / information,
    }


def is_named(question, number, wording):
    verdict = check(question, f"{number:.4f}")
    assert abs(number - question.value) < 2e-4 or wording in verdict.slips
    return verdict.kind == "slip"


@pytest.mark.parametrize(("criterion", "kinds"), [("gain", 5), ("gain_ratio", 3)])
def test_each_slip_in_a_tree_is_named(criterion, kinds):
    named = set()
    for seed in range(10):
        exercise = tree_exercise(seed, 12, 3, criterion)
        for question in exercise.questions():
            for column, name in enumerate(exercise.table.columns):
                if f" of {name} at" in question.name:
                    slips = slips_by_hand(exercise.table, question.rows, column, criterion)
                    named |= {slip for slip, number in slips.items() if is_named(question, number, tree.SLIPS[slip])}
    assert len(named) == kinds


@pytest.mark.parametrize("criterion", tree.CRITERIA)
@pytest.mark.parametrize("size", [(6, 2), (6, 4), (12, 3), (20, 2), (20, 4)])
def test_the_tree_is_id3s_and_right_answers_pass(criterion, size):
    for seed in range(3):
        exercise = tree_exercise(seed, *size, criterion)
        questions, table = exercise.questions(), exercise.table
        model = ID3(criterion, merge=False).fit(as_columns(table), table.labels)
        leaves = [(path, end) for question in questions for path, end in question.grown if end != "?"]
        for path, end in leaves:
            probes = [[dict(path).get(n, c) for n, c in zip(table.columns, row, strict=True)] for row in table.rows]
            assert set(model.predict(as_columns(table, probes))) == {end}
        for question in questions:
            assert check(question, question.answer).kind == "right"
            if not question.options:
                assert {check(question, f"{question.value:.{n}f}").kind for n in (3, 4, 9)} == {"right"}
                assert {check(question, f"{question.value:.{n}f}").kind for n in (0, 1, 2)} <= {"right", "coarse"}


@pytest.mark.parametrize("seed", range(10))
def test_neighbours_are_knns_and_their_slips_are_named(seed):
    exercise = neighbours_exercise(seed)
    table, questions = exercise.table, exercise.questions()
    model = KNN(3).fit(as_columns(table), table.labels)
    assert questions[-1].answer == model.predict(as_columns(table, [exercise.query]))[0]
    assert all(len(question.accepted) <= 1 for question in questions)
    spans = [max(cells) - min(cells) for cells in as_columns(table).values()]
    for row, question in zip(table.rows, questions[2:], strict=False):
        square = sum(((a - b) / span) ** 2 for a, b, span in zip(row, exercise.query, spans, strict=True))
        assert question.value == pytest.approx(math.sqrt(square))
        is_named(question, square, neighbours.SLIPS["root"])
        assert is_named(question, math.dist(row, exercise.query), neighbours.SLIPS["scaling"])


def test_answers_as_typed():
    question = Question("Gain", "", (), value=0.24675, slips=(("a", 0.171), ("b", 0.694), ("c", 0.6941)))
    kinds = {
        "right": ["0.25", ".247", "0,247", "24.7 %", "0.246", "247/1000"],
        "coarse": ["0", "1", "0.2"],
        "slip": ["0.17", "0.694"],
        "wrong": ["0.3", "0.249", "-0.247"],
        "unread": ["", "1/0", "nan", "1+1", "9" * 400],
    }
    assert {
        kind: [text for text in texts if check(question, text).kind == kind] for kind, texts in kinds.items()
    } == kinds
    assert check(question, "0.694").slips == ("b", "c")
    assert check(Question("Entropy", "", (), value=1.0), "1").kind == "right"


def test_a_tied_split_is_followed():
    rows = (("0", "0"), ("0", "1"), ("1", "0"), ("1", "1"))
    exercise = tree.TreeExercise(Table(("a", "b"), rows, "xor", ("no", "yes", "yes", "no")))
    assert [check(exercise.questions()[3], name).kind for name in "ab"] == ["right", "right"]
    assert exercise.questions([1, 1])[5].name == "Entropy at b = 1"


def test_a_seed_always_gives_the_same_exercise():
    table = tree_exercise(1, 6, 2).table
    assert ["/".join((*row, label)) for row, label in zip(table.rows, table.labels, strict=True)] == (
        ["clay/sun/yes", "sand/shade/no", "loam/shade/yes", "loam/sun/yes", "clay/shade/no", "sand/shade/no"]
    )
    exercise = neighbours_exercise(1, 6, 2)
    assert exercise.table.rows == ((90, 12), (50, 11), (20, 6), (70, 4), (120, 7), (30, 14))
    assert (exercise.table.labels, exercise.query) == (("no", "yes", "no", "no", "yes", "no"), (110, 13))


def test_a_last_zero_may_be_left_off():
    assert check(Question("Gain", "", (), value=0.01997, slips=(("ratio", 0.0206),)), "0.02").kind == "right"


def test_a_row_that_is_taken_is_not_read_as_a_longer_number():
    question = Question("Neighbour 2", "", (), options=("row 2", "row 10", "Große Straße"), accepted=(1,))
    assert [check(question, text).pick for text in ("row 1", "row 10", "10", "große")] == [None, 1, 1, 2]


@pytest.mark.parametrize("decimals", [3, 4])
def test_a_ratio_of_rounded_numbers_is_not_refused(decimals):
    for seed in range(10):
        exercise = tree_exercise(seed, 20, 3, "gain_ratio")
        for question in exercise.questions():
            for column, name in enumerate(exercise.table.columns):
                if f" of {name} at" in question.name:
                    gain = slips_by_hand(exercise.table, question.rows, column, "gain_ratio")["gain"]
                    information = entropy([exercise.table.rows[row][column] for row in question.rows])
                    typed = f"{round(gain, decimals) / round(information, decimals):.4f}"
                    assert check(question, typed).kind != "wrong"


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_each_metric_is_knns_and_each_of_its_slips_is_named(metric):
    named = set()
    for seed in range(10):
        draw = random.Random(seed)
        *rows, query = [tuple(float(draw.randint(5, 99)) for _ in "abc") for _ in range(9)]
        table = Table(("a", "b", "c"), tuple(rows), "y", tuple(draw.sample(["no", "yes"] * 4, 8)))
        questions = neighbours.NeighboursExercise(table, query, 3, metric).questions()
        model = KNN(3, metric=metric).fit(as_columns(table), table.labels)
        assert questions[-1].answer == model.predict(as_columns(table, [query]))[0]
        ends = [(min(cells), max(cells)) for cells in as_columns(table).values()]
        made = [
            {"origin": cell / (high - low), "range": cell - low, "greatest": (cell - low) / high}
            for cell, (low, high) in zip(query, ends, strict=True)
        ]
        for row, question in zip(rows, questions[3:], strict=False):
            raw = [abs(a - b) for a, b in zip(row, query, strict=True)]
            gaps = [gap / (high - low) for gap, (low, high) in zip(raw, ends, strict=True)]
            length = sum if metric == "manhattan" else lambda sides: math.hypot(*sides)
            assert question.value == pytest.approx(length(gaps))
            assert check(question, f"{length([round(gap, 3) for gap in gaps]):.4f}").kind == "right"
            squared = {"manhattan": sum(gaps), "root": length(gaps) ** 2, "both": length(raw) ** 2}
            other = {"euclidean": math.hypot(*gaps)} if metric == "manhattan" else squared
            made.append({"scaling": length(raw), **other})
        for question, slips in zip(questions, made, strict=False):
            named |= {slip for slip, number in slips.items() if is_named(question, number, neighbours.SLIPS[slip])}
    assert named == set(neighbours.SLIPS) - ({"euclidean"} if metric == "euclidean" else {"manhattan", "root", "both"})


def test_the_other_slips_in_a_tree_are_named():
    named = set()
    for seed, criterion in itertools.product(range(6), ("gain", "gain_ratio", "gini")):
        exercise = tree_exercise(seed, 12, 3, criterion)
        table = exercise.table
        for question in exercise.questions():
            labels, slips = [table.labels[row] for row in question.rows], {}
            if question.name.startswith("Entropy at"):
                slips = {"log10": entropy(labels, math.log10), "sign": -entropy(labels)}
            elif question.name.startswith("Gini at"):
                slips = {"complement": sum((n / len(labels)) ** 2 for n in Counter(labels).values())}
            for column, name in enumerate(table.columns):
                if f" of {name} at" in question.name and criterion != "gini":
                    by_hand = slips_by_hand(table, question.rows, column, "gain")
                    after, share = by_hand["remainder"], len(labels) / len(table.rows)
                    slips = {"root": entropy(table.labels) - after, "shares": entropy(labels) - share * after}
                    if criterion == "gain_ratio":
                        slips = {"mixed logs": by_hand["ratio"] * math.log(2)}
            named |= {slip for slip, number in slips.items() if is_named(question, number, tree.SLIPS[slip])}
    assert named == {"log10", "sign", "complement", "root", "shares", "mixed logs"}

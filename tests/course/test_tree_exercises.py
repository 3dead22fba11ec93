"""Textbook exercises on trees, set up as a student would in the dashboard. The tables and figures are the books'."""

import pytest

from engine import ID3
from engine.evaluation.metrics import evaluate
from engine.tree.decisions import decisions
from engine.tree.inspection import Inspector
from engine.tree.paths import Edit
from splitlab.results.model_kinds.registry import contenders
from splitlab.results.parts import neighbour_parts, tree_parts
from splitlab.results.profile import Profile
from splitlab.results.rule_table import rule_table
from splitlab.state.samples import sample_workspace
from splitlab.ui.actions import with_roles, with_shares, with_validation_pruning
from splitlab.ui.session import Session
from tests.conftest import REFERENCE
from tests.splitlab.test_pages import started
from tests.splitlab.test_target import by_link, change, opened
from tests.tables import skip_without_reference

# Zhou, Machine Learning, table 4.2: ten rows to train and then seven to validate. The book breaks a tie for the navel.
MELONS = b"""navel,colour,root,sound,texture,surface,melon
hollow,green,curly,muffled,clear,hard,good
hollow,dark,curly,dull,clear,hard,good
hollow,dark,curly,muffled,clear,hard,good
slightly hollow,green,slightly curly,muffled,clear,soft,good
slightly hollow,dark,slightly curly,muffled,slightly blurry,soft,good
flat,green,straight,crisp,clear,soft,poor
hollow,light,slightly curly,dull,slightly blurry,hard,poor
slightly hollow,dark,slightly curly,muffled,clear,soft,poor
flat,light,curly,muffled,blurry,hard,poor
slightly hollow,green,curly,dull,slightly blurry,hard,poor
hollow,green,curly,dull,clear,hard,good
hollow,light,curly,muffled,clear,hard,good
slightly hollow,dark,slightly curly,muffled,clear,hard,good
slightly hollow,dark,slightly curly,dull,slightly blurry,hard,poor
flat,light,straight,crisp,blurry,hard,poor
flat,light,curly,muffled,blurry,soft,poor
hollow,green,slightly curly,muffled,slightly blurry,hard,poor
"""
# Tan, Steinbach and Kumar, chapter 4, exercise 6: the rows of two classes at each X, Y, Z.
COUNTS = [(5, 40), (0, 15), (10, 5), (45, 0), (10, 5), (25, 0), (5, 20), (0, 15)]
# Shmueli and others, table 9.1: the income and lot size of twelve owners of a riding mower, and of twelve others.
INCOMES = "60 85.5 64.8 61.5 87 110.1 108 82.8 69 93 51 81 75 52.8 64.8 43.2 84 49.2 59.4 66 47.4 33 51 63"
LOTS = "18.4 16.8 21.6 20.8 23.6 19.2 17.6 22.4 20 20.8 22 20 19.6 20.8 17.2 20.4 17.6 17.6 16 18.4 16.4 18.8 14 14.8"


def root_of(analysis):
    report = Inspector(analysis.tree(), analysis.growth(analysis.setup).examples).report(0)
    return {candidate.column.name: candidate for candidate in report.candidates}


def melons(when):
    state = opened(MELONS)
    state.set("data.split.method", "first")
    state.set("tree.algorithm", "ID3")
    state.update(lambda workspace: with_validation_pruning(with_shares(workspace, 59, 41), when))
    assert state.problem is None
    return state


def test_gains_and_ratios_of_the_weather():
    root = root_of(Session(sample_workspace("weather")).analysis())
    figures = {name: (c.gain, c.gain_ratio) for name, c in root.items()}
    assert figures["outlook"] == pytest.approx((0.247, 0.156), abs=0.001)
    assert figures["windy"] == pytest.approx((0.048, 0.049), abs=0.001)


def test_one_rule_on_the_weather():
    analysis = Session(sample_workspace("weather")).analysis()
    (row,) = (c for c in contenders(analysis.workspace, analysis.dataset, analysis.measure) if c.name == "One rule")
    assert analysis.tree(row.setup).to_text().startswith("outlook = overcast: yes")
    assert (analysis.tree(row.setup).depth_, analysis.scored_on(row.setup, "training")[0].n_mistakes) == (1, 4)


def test_cart_on_the_riding_mowers():
    rows = zip(INCOMES.split(), LOTS.split(), ["owner"] * 12 + ["other"] * 12, strict=True)
    state = opened(("income,lot,class\n" + "".join(f"{','.join(row)}\n" for row in rows)).encode())
    state.set("tree.algorithm", "CART")
    income = root_of(state.analysis())["income"]
    assert (income.verdict, income.threshold, 0.5 - income.gain) == ("chosen", 59.7, pytest.approx(0.359, abs=0.001))


def test_error_on_a_table_of_counts():
    rows = [
        f"{place >> 2},{place >> 1 & 1},{place & 1},{count},{label}\n"
        for place, pair in enumerate(COUNTS)
        for count, label in zip(pair, ("C1", "C2"), strict=True)
    ]
    state = opened(("X,Y,Z,count,class\n" + "".join(rows)).encode())
    change(state, with_roles, {"count": "weight"})
    for path, value in (("algorithm", "ID3"), ("criterion", "error"), ("max_depth", 2)):
        state.set(f"tree.{path}", value)

    def training_scores():
        return tree_parts(state.analysis(), state.analysis().setup)[0].scores

    errors = {name: round(0.5 - candidate.gain, 9) for name, candidate in root_of(state.analysis()).items()}
    assert (errors, Profile(state.analysis()).class_counts().tolist()) == ({"X": 0.5, "Y": 0.4, "Z": 0.3}, [100, 100])
    assert (training_scores().n_mistakes, training_scores().n_rows) == (60, 200)
    state.set("tree.edits", (Edit((), "X"),))
    assert training_scores().confusion.tolist() == [[90, 10], [10, 90]]


def test_three_scores_on_the_melons():
    state = melons("none")
    analysis = by_link(state.workspace, state.files)
    training, validation = tree_parts(analysis, analysis.setup)
    assert (training.scores.confusion.tolist(), validation.scores.n_mistakes) == ([[5, 0], [0, 5]], 4)
    assert validation.rows.X.index.tolist() == list(range(12, 19))
    expected = evaluate(analysis.knn(), validation.rows.X, validation.rows.y).confusion
    assert neighbour_parts(analysis)[1].scores.confusion.tolist() == expected.tolist()


def test_pruning_the_melons_before_growth():
    tree = melons("before").analysis().tree()
    steps = [(step.test, step.is_kept, *(round(100 * share, 1) for share in step.accuracy)) for step in decisions(tree)]
    assert steps == [("navel", True, 42.9, 71.4), ("colour", False, 71.4, 71.4), ("root", False, 71.4, 71.4)]
    analysis = melons("before").analysis()
    story = Inspector(tree, analysis.growth(analysis.setup).examples).report(2).story
    assert story == [
        "Growth stopped, because the best split does no better on the validation rows. Validation rows here: 3. Wrong"
        " as a leaf: 1; with the split: 2."
    ]
    assert [(step.errors_as_leaf, step.errors_with_split) for step in decisions(tree)] == [(4, 2), (1, 2), (1, 1)]


def test_pruning_the_melons_after_growth():
    state = melons("after, keeping ties")
    steps = [(step.test, step.is_kept, round(100 * step.accuracy[1], 1)) for step in decisions(state.analysis().tree())]
    assert steps == [
        ("texture", False, 57.1),
        ("colour", True, 57.1),
        ("colour", False, 71.4),
        ("root", True, 71.4),
        ("navel", True, 71.4),
    ]
    assert (state.analysis().tree().n_leaves_, melons("after").analysis().tree().n_leaves_) == (7, 3)
    state.choose("tree tab", "validation")
    shown = "".join(html.proto.body for html in started(state).switch_page("pages/tree.py").run().get("html"))
    assert ("42.9%\xa0→\xa057.1%" in shown, shown.count("remove")) == (True, 2)


def test_xor_needs_a_split_that_gains_nothing():
    X, y = {"a": list("nnyy"), "b": list("nyny")}, list("0110")
    assert [ID3(criterion).fit(X, y).score(X, y) for criterion in ("gain", "gain_ratio", "gini", "error")] == [1] * 4
    assert ID3(min_gain=0).fit(X, y).n_leaves_ == 1


def test_id3_fits_the_first_monk_completely():
    skip_without_reference()
    state = opened((REFERENCE / "monks" / "monks-1.train").read_bytes())
    names = list(state.analysis().table.frame)
    state.set("data.target", names[0])
    change(state, with_roles, dict.fromkeys(names[1:7], "category"))
    state.open_test_file("monks-1.test", (REFERENCE / "monks" / "monks-1.test").read_bytes())
    state.set("tree.algorithm", "ID3")
    training, _, test = tree_parts(state.analysis(), state.analysis().setup)
    assert (training.scores.n_rows, training.scores.accuracy, test.scores.n_rows) == (124, 1, 432)


def test_rules_of_the_contact_lenses():
    analysis = Session(sample_workspace("contact-lenses")).analysis()
    table = rule_table(analysis, analysis.setup)
    tally = table.tallies["training"]
    assert sorted(zip(tally.rows.tolist(), tally.hits.tolist(), strict=True)) == [(3, 2), (3, 3), (6, 5), (12, 12)]

import itertools

import numpy as np
import pytest

from engine import C45, ID3, Condition, Edit, from_json
from engine.impurity import information_gain
from engine.tree.explanation import alternatives, journey
from engine.tree.inspection import Inspector
from engine.tree.paths import follow, rule_of
from engine.tree.worked_solution import worked_solution, worked_split
from engine.wording import show_rule
from tests.tables import random_table, sample


def inspect(model, X, y):
    growth = model.grow(X, y)
    return Inspector(model.finish(growth), growth.examples)


def test_the_weather_root():
    report = inspect(C45(), *sample("weather")).report(0)
    assert [(c.column.name, round(c.gain, 3), round(c.gain_ratio, 3), c.verdict) for c in report.candidates] == [
        ("outlook", 0.247, 0.156, "chosen"),
        ("humidity", 0.152, 0.152, "lower gain ratio"),
        ("windy", 0.048, 0.049, "below average gain (0.119)"),
        ("temperature", 0.029, 0.019, "below average gain (0.119)"),
    ]
    lines = worked_split(report.split, C45().rules())
    assert "  -5/14 log2(5/14) - 9/14 log2(9/14) = 0.940" in lines
    assert lines[-1] == "  0.247 / 1.577 ≈ 0.156"


def test_reports_agree_with_the_tree_and_give_every_reason():
    said = ""
    for seed in range(6):
        X, y = random_table(seed, 400)
        inspector = inspect(C45(), X.assign(twin=X.tied), y)
        tree = inspector.model.tree_
        for node in np.flatnonzero(~tree.is_leaf):
            report = inspector.report(node)
            best = report.candidates[0]
            assert (best.column, best.verdict) == (inspector.model.columns_[tree.column[node]], "chosen")
            assert best.threshold is None or best.threshold == tree.threshold[node]
            assert report.split.partition.gain - best.penalty == pytest.approx(best.gain)
        said += worked_solution(inspector)
    reasons = [
        "a tie",
        "threshold penalty",
        "too few rows",
        "below average",
        "was raised",
        "Pruning removed",
        "Collapsing removed",
        "one class",
        "too few for two",
    ]
    assert [reason for reason in reasons if reason not in said] == []


def test_rules_merge_repeated_tests():
    model = C45().fit({"x": np.arange(90)}, np.repeat(list("abc"), 30))
    rules = {show_rule(model.columns_, rule_of(model.path_to(leaf))) for leaf in np.flatnonzero(model.tree_.is_leaf)}
    assert rules == {"x <= 29", "29 < x <= 59", "x > 59"}


def test_a_forced_split_regrows_and_is_saved():
    X, y = sample("iris")
    model = C45(edits=[Edit((), "sepal width", 3.14)]).fit(X, y)
    assert model.to_text().startswith("sepal width <= 3.14\n")
    assert model.score(X, y) > 0.95
    assert from_json(model.to_json()).edited_nodes() == {0}


@pytest.mark.parametrize(
    ("column", "threshold", "verdicts"),
    [
        ("sepal width", 2.95, ["set by hand", "best, but overruled by hand"]),
        ("petal width", 1.7, ["set by hand", "best, but overruled by hand"]),
        ("petal width", 0.8, ["set by hand, and also the best", "lower gain ratio"]),
    ],
)
def test_a_forced_test_leads_the_candidates_with_its_own_figures(column, threshold, verdicts):
    X, y = sample("iris")
    first, second, *_ = inspect(C45(edits=[Edit((), column, threshold)]), X, y).report(0).candidates
    assert (first.column.name, first.threshold, [first.verdict, second.verdict]) == (column, threshold, verdicts)
    assert first.gain + first.penalty == pytest.approx(information_gain(X[column] > threshold, y))


def test_a_forced_category_is_listed_once():
    candidates = inspect(ID3("gini", edits=[Edit((), "windy")]), *sample("weather")).report(0).candidates
    assert [(c.column.name, round(c.gain, 3), c.verdict) for c in candidates] == [
        ("windy", 0.031, "set by hand"),
        ("outlook", 0.116, "best, but overruled by hand"),
        ("humidity", 0.092, "lower Gini decrease"),
        ("temperature", 0.019, "lower Gini decrease"),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_any_node_can_be_edited_and_pruning_spares_it(seed):
    X, y = random_table(seed, 300)
    growth = C45().grow(X, y)
    automatic = C45().finish(growth)
    for node in np.flatnonzero(automatic.tree_.weight > 0):
        path = automatic.path_to(node)
        as_leaf = C45(edits=[Edit(path)]).finish(growth)
        assert as_leaf.n_leaves_ == automatic.n_leaves_ - automatic.tree_.leaves_below[node] + 1
        harsh = C45(confidence=1e-6, edits=[Edit(path, "smooth", 0.25)]).finish(growth)
        reached, rest = follow(harsh.tree_, harsh.columns_, path)
        assert (rest, harsh.tree_.threshold[reached], harsh.inactive_edits_) == ((), 0.25, [])
        assert from_json(harsh.to_json()).n_leaves_ == harsh.n_leaves_


def test_an_edit_without_a_place_is_inactive():
    below = Edit((Condition("outlook", "sunny"),), "windy")
    assert ID3(edits=[below]).fit(*sample("weather")).inactive_edits_ == []
    for above in (Edit((), "humidity"), Edit(())):
        assert ID3(edits=[below, above]).fit(*sample("weather")).inactive_edits_ == [below]


def test_a_pinned_model_keeps_its_edit_on_other_rows():
    X, y = random_table(0, 400)
    path = (automatic := C45().fit(X, y)).path_to(automatic.tree_.levels[2][0])
    model = C45(edits=[Edit(path, "colour")]).fit(X, y)
    assert model.pinned().fit(*random_table(10, 400)).inactive_edits_ == []


def test_a_blank_spreads_a_row():
    X, y = sample("weather")
    way = journey(ID3().fit(X, y), X.iloc[[0]].assign(outlook="foggy"))
    assert [column.name for column in way.spread_by] == ["outlook"]
    assert sorted(way.leaves.values()) == pytest.approx([4 / 14, 5 / 14, 5 / 14])


def test_the_smallest_change():
    X, y = sample("iris")
    model = C45().fit(X, y)
    nearest = alternatives(model, X.iloc[[0]])[0]
    assert (nearest.changes, model.classes_[nearest.label]) == ({3: 0.7}, "Iris-versicolor")


@pytest.mark.parametrize("model", [C45(), C45(prune=False, threshold=0.3), ID3()], ids=repr)
@pytest.mark.parametrize("missing", [0, 0.4])
def test_alternatives_change_the_class_and_no_part_of_one_does(model, missing):
    model.fit(*random_table(5, 300))
    X, columns, n_with_several = random_table(3, 40, missing)[0], model.columns_, 0

    def predict(row, changes):
        raw = {columns[j].name: columns[j].categories[int(to)] if columns[j].categories else to for j, to in changes}
        return model.predict(row.assign(**raw))[0]

    for position in range(len(X)):
        row = X.iloc[[position]]
        found, current = alternatives(model, row), predict(row, ())
        assert found
        for other in found:
            changes = other.changes.items()
            assert predict(row, changes) == model.classes_[other.label] != current
            parts = (part for n in range(1, len(changes)) for part in itertools.combinations(changes, n))
            assert [part for part in parts if predict(row, part) != current] == []
            n_with_several += len(changes) > 1
    assert n_with_several


def test_importance():
    importances = ID3().fit(*sample("weather")).feature_importances_
    assert importances.round(3).tolist() == [0.262, 0, 0.369, 0.369]

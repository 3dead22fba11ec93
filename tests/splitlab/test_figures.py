"""Figures that stand together on a page agree."""

import html
import re
from decimal import Decimal

import numpy as np
import pytest

from engine import C45, KNN, Edit
from splitlab.output.report import to_report
from splitlab.results.profile import Profile
from splitlab.results.searches import Search
from splitlab.state.lessons import LESSONS, lesson_workspace
from splitlab.state.samples import sample_workspace
from splitlab.ui.session import Session
from splitlab.ui.views.cuts import move_cuts
from tests.splitlab.test_pages import started, tour
from tests.tables import random_table, sample


def opened(state, page):
    app = started(state).switch_page(f"pages/{page}.py").run()
    assert not app.exception
    return app


def bodies(block):
    return [element.proto.body for element in block.get("html")]


def figures(app):
    found = re.findall("<dt>([^<]*)</dt><dd><b>(.*?)</b> <small>(.*?)</small>", "".join(bodies(app.main)))
    return {name: (value, html.unescape(remark)) for name, value, remark in found}


def table(app, first_heading):
    """(the rows, by their headings; the positions of those in bold)"""
    body = next(body for body in bodies(app.main) if f"<tr><th>{first_heading}</th>" in body)
    header, *rows = re.findall("<tr.*?</tr>", body)
    names, *cells = ([html.unescape(c) for c in re.findall("<t[hd].*?>(.*?)</t[hd]>", row)] for row in (header, *rows))
    return [dict(zip(names, row, strict=True)) for row in cells], [i for i, row in enumerate(rows) if "strong" in row]


def number(text):
    return Decimal(text.removesuffix("%").replace(",", ""))


def with_costs():
    """One row in seven is ill, and missing one is dear."""
    X, y = random_table(3, 280, missing=0)
    state = Session()
    state.open_file(
        "ill.csv", X.assign(label=np.where((y == "c4") & (X.index % 4 > 0), "yes", "no")).to_csv(index=False).encode()
    )
    state.set("costs", (("yes", 20.0),))
    return state


def test_the_suggested_k_is_the_cheapest():
    state = with_costs()
    analysis, app = state.analysis(), opened(state, "neighbours")
    train, found = analysis.dataset.train, analysis.knn().search(None, 50)
    wrong = [analysis.knn().classes_[found.judge(k, "uniform", analysis.threshold)[0]] != train.y for k in range(1, 51)]
    costs = [np.where(train.y == "yes", 20, 1) @ mistakes / len(train) for mistakes in wrong]
    assert np.argmin(costs) != np.argmin(np.sum(wrong, axis=1))
    assert f"Use the suggested k = {np.argmin(costs) + 1}" in [button.label for button in app.button]
    assert Search(analysis, analysis.workspace.knn, "training").by_k(analysis.measure) == pytest.approx(costs)
    assert figures(app)["Leave-one-out mean cost on training rows"][0] == f"{costs[2]:.3f}"
    state.choose("neighbours tab", "metrics")
    assert table(app.run(), "Metric")[0][0]["Min-max"].startswith(f"{costs[2]:.3f} (")


def test_costs_that_keep_the_threshold_still_change_the_curves():
    state = with_costs()
    before = state.analysis().pruning_curve()[0].validated
    state.set("costs", (("no", 2.0), ("yes", 40.0)))
    assert state.analysis().pruning_curve()[0].validated == 2 * before


def test_every_page_runs_with_costs_and_the_tree_shows_its_cost():
    tour(state := with_costs())
    analysis, shown = state.analysis(), figures(opened(state, "tree"))
    test = analysis.dataset.test
    cost = np.mean(np.where(test.y == "yes", 20, 1) * (analysis.tree().predict(test.X) != test.y))
    assert shown["Test mean cost (a missed “yes” costs 20, “no” 1)"][0] == f"{cost:.3f}"
    assert f"Mean cost {cost:.3f}" in to_report(analysis)
    standing = next(row for row in table(opened(state, "compare"), "Model")[0] if row["Model"] == "C4.5")
    assert shown["Validation cost"][0] == standing["Mean cost"]


@pytest.mark.parametrize(
    ("state", "column", "best"),
    [(with_costs, "Mean cost", min), (lambda: Session(sample_workspace("weather")), "Accuracy", max)],
)
def test_the_highlight_and_the_head_to_head_follow_the_table(state, column, best):
    app = opened(state(), "compare")
    rows, bold = table(app, "Model")
    values = {row["Model"]: number(row[column]) for row in rows}
    assert bold == [place for place, value in enumerate(values.values()) if value == best(values.values())]
    first, second = (next(box for box in app.selectbox if box.label == f"{n} model") for n in ("First", "Second"))
    leader = first.value
    assert values[leader] == best(values.values())
    for rival in (name for name in values if values[name] != values[leader]):
        second.set_value(rival).run()
        (said,) = (text.value for text in app.markdown if "t-test" in text.value)
        assert f"{leader} leads {rival}" in said or said.startswith(f"{leader} really is")
        assert number(re.search(r"([\d.]+) (points|per row)", said)[1]) == abs(values[leader] - values[rival])


@pytest.mark.parametrize("points", [(0.6, 1.6), (0.6, 1.7), (0.3, 1.2)])
def test_a_cuts_change_is_the_change_in_its_figures(points):
    app = opened(state := Session(lesson_workspace("cuts")), "cuts")
    before = figures(app)
    state.set("cuts.columns", (("petal width", points),))
    after, score, gini = figures(app.run()), "Validation score of C4.5 on cuts", "Gini of the bins"
    assert number(after[score][1].split()[0]) == number(after[score][0]) - number(before[score][0])
    assert number(after["Above the optimum"][0]) == number(after[gini][0]) - number(before[gini][0])


def test_a_move_never_loses_a_cut():
    state = Session()
    for points, kept in [
        ((0.6, 1.5), (0.6, 1.5)),
        ((1.5, 1.5), (0.6, 1.5)),
        ((1.5, 1.6), (1.5, 1.6)),
        ((1.0,), (1.5, 1.6)),
    ]:
        move_cuts(state, "petal width", points, 0)
        assert Profile(state.analysis()).cuts("petal width").points == kept


def test_the_first_lesson_says_what_a_moved_cut_does():
    def tree_after(points, edits=()):
        state = Session(lesson_workspace("cuts"))
        state.set("cuts.columns", (("petal width", points),))
        state.set("tree.edits", edits)
        return state.analysis().tree().to_text()

    moves = [(n / 10, 1.7) for n in range(1, 17) if n != 6] + [(0.6, n / 10) for n in range(7, 25) if n != 17]
    assert tree_after((0.6, 1.7)).startswith("petal width")
    assert np.mean([tree_after(points).startswith("petal length") for points in moves]) > 0.75
    for low, high in moves:
        assert f"{low:g} < petal width <= {high:g}" in tree_after((low, high), (Edit((), "petal width"),))
    assert "petal length usually takes over" in LESSONS["cuts"].pages["tree"]


def test_why_and_steer_open_on_the_forced_test():
    state = Session()
    state.set("tree.edits", (Edit((), "sepal width", 2.95),))
    app = opened(state, "tree")
    rows, bold = table(app, "Candidate")
    assert (rows[0]["Candidate"], bold) == ("sepal width <= 2.95<small>set by hand</small>", [0])
    state.choose("node tab", "steer")

    def fields():
        app.run()
        return [field.value for field in (*app.selectbox, *app.text_input) if field.label in ("Split on", "At")]

    assert fields() == ["sepal width", "2.95"]
    state.undo()
    assert fields() == ["petal width", "0.6"]


@pytest.mark.parametrize(
    ("metric", "row", "is_guess"),
    [
        ("euclidean", {"sepal width": ""}, False),
        ("chebyshev", {"sepal width": ""}, True),
        ("euclidean", dict.fromkeys(["sepal length", "sepal width", "petal length", "petal width"], ""), True),
    ],
)
def test_neighbours_own_up_to_blanks(metric, row, is_guess):
    state = Session()
    state.set("knn.metric", metric)
    state.choose("model", "knn")
    state.choose("row", row)
    app = opened(state, "predict")
    assert "sepal width" in (app.warning if is_guess else app.info)[0].value
    assert ("%" not in figures(app)["Prediction"][1]) == is_guess


@pytest.mark.parametrize("model", [C45(threshold=0.2), KNN(5, threshold=0.2)], ids=repr)
def test_the_sidebar_and_the_report_describe_the_chosen_model_file(model):
    state = Session()
    state.open_file("golf.json", model.fit(*sample("weather")).to_json().encode())
    (sidebar,), report = bodies(opened(state, "predict").sidebar), to_report(state.analysis())
    for fact in ("golf.json", "play (2 classes)", "14 rows, 4 columns", "yes above 0.200"):
        assert (fact in sidebar, fact in report) == (True, True)
    assert ("outlook" in report, "petal" in report, "<svg" in report) == (True, False, isinstance(model, C45))
    state.choose("model", "tree")
    assert "golf.json" not in bodies(opened(state, "predict").sidebar)[0] + to_report(state.analysis())


def test_steer_offers_a_threshold_that_it_reads_back_on_a_decimal_comma_table():
    state = Session()
    state.open_file("comma.csv", ("x;class\n" + "1,125;a\n1,25;a\n2,5;b\n3,75;b\n" * 2).encode())
    state.choose("node tab", "steer")
    app = opened(state, "tree")
    assert [field.value for field in app.text_input if field.label == "At"] == ["1,25"]
    next(button for button in app.button if button.label == "Force this split").click().run()
    assert state.workspace.tree.edits == (Edit((), "x", 1.25),)

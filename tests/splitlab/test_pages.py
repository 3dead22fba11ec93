"""Every tab of every page runs, on every sample and on tables at the edge of usable."""

import re

import pytest
from streamlit.testing.v1 import AppTest

from splitlab.output.report import to_report
from splitlab.state.lessons import LESSONS, lesson_workspace
from splitlab.state.samples import HOME, SAMPLES, sample_workspace
from splitlab.ui.navigation import PAGES
from splitlab.ui.session import Session

EDGES = {
    "two rows": "x,class\n1,a\n2.5,b\n",
    "one leaf": "x,w,class\n" + "1,u,a\n1,v,b\n3,v,a\n3,u,b\n" * 10,
    "dates, blanks and a rare class": "day,n,none,class\n"
    + "".join(f"2024-01-{i % 28 + 1:02},{'' if i % 3 else i * 7},,{i % 2 if i else 9}\n" for i in range(50)),
}


def started(state):
    app = AppTest.from_file(str(HOME / "app.py"), default_timeout=120)
    app.session_state["splitlab"] = state
    return app.run()


def tour(state):
    app = started(state)
    for page in PAGES:
        state.tab_places.clear()
        app.switch_page(f"pages/{page}.py").run()
        assert (list(app.exception), page) == ([], page)
        tabs = [(group, *tab) for group, (labels, _) in state.tab_places.items() for tab in labels.items()]
        assert sorted(label for _, _, label in tabs) == sorted(tab.label for tab in app.tabs)
        for group, key, label in tabs:
            state.choose(group, key)
            app.run()
            assert ([error.value for error in [*app.exception, *app.error]], page, label) == ([], page, label)
            opened = [tab.label for tab in app.tabs if tab.children]
            assert label in opened, page
            assert len(opened) == len(state.tab_places), (page, label)
    assert "<svg" in to_report(state.analysis())


@pytest.mark.parametrize("name", SAMPLES)
def test_samples(name):
    tour(Session(sample_workspace(name)))


@pytest.mark.parametrize("name", EDGES)
def test_edges(name):
    state = Session()
    state.open_file("edge.csv", EDGES[name].encode())
    assert state.problem is None
    tour(state)


def test_a_mistyped_value_can_be_corrected():
    app = started(Session()).switch_page("pages/predict.py").run()
    app.text_input[0].set_value("five").run()
    assert "five" in app.error[0].value
    assert len(app.text_input) == 4
    app.text_input[0].set_value("5").run()
    assert not app.error


def test_fields_changed_in_one_go_are_all_kept():
    app = started(Session()).switch_page("pages/predict.py").run()
    for field, text in zip(app.text_input, "6352", strict=True):
        field.set_value(text)
    assert [field.value for field in app.run().text_input] == list("6352")


def test_the_pruning_curve_passes_through_the_validation_score():
    analysis = Session().analysis()
    (present,) = (point for point in analysis.pruning_curve() if point.confidence == 0.25)
    assert present.validated == pytest.approx(analysis.quick_score(analysis.setup))


def test_class_balance_shows_counts_and_keeps_names_as_text():
    state = Session()
    state.open_file("tags.csv", b"x,class\n" + b"1,<b>a\n2,c\n3,c\n" * 4)
    app = started(state).switch_page("pages/explore.py").run()
    (bars,) = (html.proto.body for html in app.get("html") if html.proto.body.startswith('<dl class="splitlab-bars'))
    assert re.findall(r"<dt>(.*?)</dt>.*?width:(.*?)%.*?</i>(\d+)", bars) == [
        ("&lt;b&gt;a", "37.5", "4"),
        ("c", "75.0", "8"),
    ]


def test_the_lessons_say_what_happens():
    analyses = {name: Session(lesson_workspace(name)).analysis() for name in LESSONS}

    def changed(name, path, value):
        state = Session(analyses[name].workspace)
        state.set(path, value)
        return state.analysis()

    def knn_errors(analysis):
        return round(
            (1 - analysis.knn().score(analysis.dataset.test.X, analysis.dataset.test.y)) * len(analysis.dataset.test)
        )

    by_ratio = changed("ratio", "tree.criterion", "gain_ratio")
    assert by_ratio.tree().tree_.n_children[0] < 5 < 40 < analyses["ratio"].tree().tree_.n_children[0]
    assert by_ratio.tree_scores()[0].accuracy > analyses["ratio"].tree_scores()[0].accuracy
    unpruned, *_, harshest = curve = analyses["pruning"].pruning_curve()
    assert unpruned.training > harshest.training
    assert unpruned.validated < max(point.validated for point in curve)
    assert knn_errors(changed("scaling", "knn.scale", "minmax")) <= 2 < 9 < knn_errors(analyses["scaling"])

"""Preparation, caching, links and project files."""

import io
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from msgspec.structs import replace

import engine.knn.model
import engine.tree.models
from engine import Edit, from_json
from splitlab import Problem
from splitlab.limits import LOCAL
from splitlab.output.spreadsheets import to_csv, to_xlsx
from splitlab.reading import ReadOptions
from splitlab.results.analysis import Analysis, MissingUpload
from splitlab.results.prediction import predict_file
from splitlab.results.profile import Profile
from splitlab.results.searches import Search
from splitlab.state.samples import sample_bytes, sample_workspace
from splitlab.state.sharing import from_project, from_token, to_project, to_token
from splitlab.state.workspace import (
    DataSettings,
    DropRepeats,
    Filter,
    KnnSettings,
    Merge,
    Rename,
    SetCells,
    Source,
    Split,
    Workspace,
    with_value,
)
from splitlab.ui.actions import with_roles, with_step, without_step
from splitlab.ui.session import Session
from tests.tables import random_table

FIXTURES = Path(__file__).parents[1] / "fixtures"


def analysis_of(workspace, *contents):
    return Analysis(workspace, {Source.of("", content).digest: content for content in contents}, LOCAL)


def uploaded(content, **settings):
    return analysis_of(Workspace(DataSettings(Source.of("mine.csv", content), **settings)), content)


def after(analysis, *steps):
    for step in steps:
        analysis = Analysis(with_step(analysis, step), analysis.files, LOCAL)
    return analysis


def counting(monkeypatch, module, name):
    calls, original = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments, **options: calls.append(1) or original(*arguments, **options))
    return calls


def test_steps_say_what_they_touched_and_can_be_undone():
    start = analysis_of(Workspace())
    analysis = after(
        start, DropRepeats(), Filter("sepal length", "is at least", ("5",)), SetCells(((2, "sepal width", None),))
    )
    assert [report.split()[-2:] for report in analysis.prepared.reports] == [
        ["repeated", "rows"],
        ["20", "rows"],
        ["1", "row"],
    ]
    assert (len(analysis.prepared.frame), analysis.prepared.frame["sepal width"].isna().sum()) == (127, 1)
    assert len(analysis_of(without_step(analysis.workspace, 1)).prepared.frame) == 147
    assert start.table.frame.notna().all().all()


def test_renames_and_merges_travel_with_the_model_and_filters_do_not():
    start = analysis_of(with_value(sample_workspace("penguins"), "tree.edits", (Edit((), "island"),)))
    analysis = after(
        start,
        Rename("island", "home"),
        Merge("home", ("Dream", "Torgersen"), "small"),
        Filter("year", "is at most", ("2008",)),
    )
    assert analysis.tree().to_text().startswith("home = Biscoe")
    for model in (analysis.tree(), analysis.knn()):
        raw = predict_file(from_json(model.to_json()), sample_bytes("penguins"), ReadOptions(), LOCAL)
        assert (len(raw.table), raw.notes) == (344, [])
        assert (
            raw.table.prediction[analysis.dataset.train.X.index].tolist()
            == model.predict(analysis.dataset.train.X).tolist()
        )


def test_roles():
    analysis = analysis_of(
        with_roles(analysis_of(sample_workspace("penguins")), {"year": "category", "sex": "ignored"})
    )
    assert analysis.tree().columns_[-1].categories == ("2007", "2008", "2009")
    assert "sex" not in analysis.dataset.features


def test_a_separate_test_file():
    test = b"PLAY;Windy;outlook;temperature;humidity\nYES;false;overcast;hot;high\nno;true;rainy;cool;high\n"
    analysis = analysis_of(
        with_value(sample_workspace("weather"), "data.split", Split("file", test_file=Source.of("t", test))), test
    )
    assert (len(analysis.dataset.train), len(analysis.dataset.test), analysis.tree_scores()[0].accuracy) == (14, 2, 1)


def test_identical_rows_can_stay_together():
    plain = analysis_of(sample_workspace("votes"))
    grouped = analysis_of(with_value(plain.workspace, "data.split.method", "grouped"))
    assert [Profile(analysis).is_repeat(analysis.dataset.test).any() for analysis in (plain, grouped)] == [True, False]


def test_cautions():
    X, y = random_table(0, 200)
    table = X.assign(leak=y + "!", label=y.mask(y.index < 1, "rare")).to_csv(index=False).encode()
    leak, rare = Profile(uploaded(table, split=Split("all"))).cautions()
    assert "“leak” alone" in leak
    assert "“rare”" in rare
    assert "looks like a quantity" in Profile(uploaded(table, target="rounded")).cautions()[-1]


def test_leave_one_out_leaves_out_identical_rows_when_they_are_kept_together():
    X, y = random_table(0, 100)
    table = pd.concat([X.assign(label=np.random.default_rng(0).permutation(y))] * 3).to_csv(index=False).encode()
    plain, grouped = (Search(uploaded(table, split=Split(m)), KnnSettings(), "training") for m in ("all", "grouped"))
    assert grouped.accuracy_by_k()[0] < 0.7 < plain.accuracy_by_k()[0]


def test_searches_run_once_and_follow_the_content(monkeypatch):
    searches = counting(monkeypatch, engine.knn.model, "nearest")
    points = np.random.default_rng(0).random((60_000, 2)).round(6)
    table = pd.DataFrame({"a": points[:, 0], "b": points[:, 1], "class": points[:, 0] > 0.5})

    def mistakes(knn):
        analysis = uploaded(table.to_csv(index=False).encode(), split=Split("first", 95))
        Search(analysis, knn, "training").best_k()
        return len(Search(analysis, knn, "test").scores().mistakes)

    before = mistakes(KnnSettings())
    mistakes(KnnSettings(k=9, weights="distance"))
    assert len(searches) == 2
    table.loc[59_000, "a"] = 0.9 if table.a[59_000] < 0.5 else 0.1
    assert mistakes(KnnSettings()) == before + 1
    assert len(searches) == 4


def test_pruning_and_costs_do_not_regrow(monkeypatch):
    growths = counting(monkeypatch, engine.tree.models, "grow")
    workspace = with_value(sample_workspace("churn"), "data.split.seed", 77)
    changes = [("tree.confidence", 0.5), ("tree.confidence", 0.001), ("costs", (("yes", 9.0),))]
    trees = [analysis_of(with_value(workspace, *change)).tree() for change in changes]
    assert (trees[0].n_leaves_ > trees[1].n_leaves_, trees[2].threshold, len(growths)) == (True, 0.1, 1)


def test_a_cost_follows_its_class():
    analysis = analysis_of(replace(sample_workspace("weather"), costs=(("yes", 9.0),)))
    assert (analysis.threshold, after(analysis, Merge("play", ("yes",), "aye")).threshold) == (0.1, 0.9)


def test_a_digest_alone_opens_nothing():
    mine = uploaded(b"secret,class\n1,a\n5,b\n")
    assert len(mine.dataset.train) == 2
    other = Session()
    other.restore(*from_token(to_token(mine.workspace), 8000))
    with pytest.raises(MissingUpload):
        other.analysis()


def test_bad_input_leaves_the_workspace_and_undo_goes_back():
    state = Session()
    state.set("tree.min_leaf", 5)
    before = state.workspace
    for name, content in [("a.csv", b""), ("b.csv", b"a,class\n1,x\n2,x\n"), ("m.json", b"{")]:
        state.problem = None
        state.open_file(name, content)
        assert state.problem
        assert state.workspace == before
    state.undo()
    assert state.workspace == Workspace()
    state.redo()
    assert state.workspace == before


@pytest.mark.parametrize(
    ("token", "message"),
    [
        ("1.abc", "damaged"),
        (to_token(Workspace())[:-3], "damaged"),
        ("3.abc", "newer"),
        ("1." + "A" * 9000, "longer"),
        ("色", "damaged"),
        (to_token(Workspace(folds=10**6)), "damaged"),
    ],
    ids=range(6),
)
def test_bad_links(token, message):
    with pytest.raises(Problem, match=message):
        from_token(token, LOCAL.link_characters)


def test_links_and_projects_restore_everything():
    analysis = after(uploaded(sample_bytes("penguins")), Rename("sex", "色"), Merge("island", ("Dream",), "D"))
    workspace = replace(
        with_value(analysis.workspace, "cuts.columns", (("year", (2008.0,)), ("body_mass_g", 3))), folds=4
    )
    assert from_token(to_token(workspace), 8000) == (workspace, {})
    assert from_token(to_token(workspace, analysis.files), 8000) == (workspace, analysis.files)
    assert from_project(to_project(workspace, analysis.files), LOCAL) == (workspace, analysis.files)
    with pytest.raises(Problem, match="damaged"):
        from_project(to_project(workspace, analysis.files)[:-40], LOCAL)


def test_files_of_format_1_open_whole():
    """These fixtures are never rewritten: every release must open them."""
    model = from_json((FIXTURES / "tree-1.json").read_bytes())
    project = Analysis(*from_project((FIXTURES / "project-1.splitlab").read_bytes(), LOCAL), LOCAL)
    link = Analysis(*from_token((FIXTURES / "link-1.txt").read_text().strip(), 8000), LOCAL)
    assert project.tree().to_text() == link.tree().to_text() == model.to_text()
    assert link.tree().node_at(link.workspace.view.node) == 1
    rows = project.dataset.test.X
    assert (
        from_json((FIXTURES / "knn-1.json").read_bytes()).predict(rows).tolist() == project.knn().predict(rows).tolist()
    )


def test_downloads_run_no_formulas():
    cells = ["=1+1", "@x", "+cmd", "-2+3", "-5", "-1.5e3", "+", "-", "色泽", "{=A1}", "http://x"]
    frame = pd.DataFrame({"=name": cells, "n": -1.5})
    assert to_csv(frame).startswith(b"\xef\xbb\xbf'=name,n\n")
    assert [line.split(",")[0] for line in to_csv(frame).decode().splitlines()[1:]] == [
        "'" + c for c in cells[:4]
    ] + cells[4:]
    text, numbers = openpyxl.load_workbook(io.BytesIO(to_xlsx(frame))).active.columns
    assert [(cell.value, cell.data_type) for cell in text] == [(value, "s") for value in ["=name", *cells]]
    assert numbers[1].value == -1.5

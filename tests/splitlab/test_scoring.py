import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from engine import C45, CART, KNN, RuleSet, from_json
from engine.encoding import Recipe
from splitlab.cli import main
from splitlab.datasets.target_cuts import as_classes
from splitlab.limits import LOCAL
from splitlab.output.scored_file import summary_lines
from splitlab.output.spreadsheets import to_csv, to_xlsx
from splitlab.reading import ReadOptions, read_table
from splitlab.results.prediction import predict_file
from splitlab.state.samples import sample_bytes
from splitlab.state.workspace import Merge, Rename
from splitlab.ui.actions import with_step
from splitlab.ui.session import Session

X = pd.DataFrame({"x": range(20)})
Y = pd.Series(["low"] * 14 + ["high"] * 6, name="kind")


def scored(model, content, **extras):
    return predict_file(from_json(model.to_json()), content, ReadOptions(), LOCAL, **extras)


def test_reasons():
    rows = b"id,x\na,1\nb,19\nc,\n"
    tree = scored(C45().fit(X, Y), rows, reasons=True).table
    assert tree.probability.tolist() == [1, 1, 0.7]
    assert tree.rule.tolist() == [1, 2, 1]
    assert tree.reason.iloc[1] == "If x > 13, then high."
    assert tree.reason.str.startswith("Spread over several leaves").tolist() == [False, False, True]
    assert b'b,19,high,1.0,2,"If x > 13, then high."' in to_csv(tree).replace(b",1,2,", b",1.0,2,")
    assert "Spread" not in scored(CART().fit(X, Y), rows, reasons=True).table.reason.iloc[2]
    assert scored(RuleSet().fit(X, Y), rows, reasons=True).table.reason.iloc[2] == "Otherwise low."
    near = scored(KNN(2).fit(X, Y), rows, reasons=True).table.reason
    assert near.iloc[1] == "Nearest training rows: 20 (high), 19 (high)."
    assert near.iloc[2].startswith("No value is known")
    assert list(scored(C45().fit(X, Y), rows).table) == ["id", "x", "prediction"]


@pytest.mark.parametrize(
    ("y", "recipe", "content"),
    [
        (Y, Recipe(), b"x,kind\n1,low\n2,high\n19,high\n3,\n"),
        (Y, Recipe(), b"1,low\n2,high\n19,high\n3,?\n"),
        (Y, Recipe("sort", {"top": "high"}), b"x,sort\n1,low\n2,top\n19,high\n3,\n"),
        (as_classes(X.x.rename("kind"), [13.5]), Recipe(), b"x;kind\n1;13,5\n2;13,6\n19;40\n3;\n"),
        (as_classes(X.x.rename("kind"), [13.5]), Recipe(), b"x,kind\n1,<= 13.5\n2,> 13.5\n19,> 13.5\n3,\n"),
        (Y.map({"low": 0, "high": 1}), Recipe(), b"x,kind\n1,0.0\n2,1.0\n19,1.0\n3,\n"),
    ],
)
def test_the_score_follows_the_target(y, recipe, content):
    result = scored(C45(recipes={"kind": recipe}).fit(X, y), content)
    assert (result.summary.scores.accuracy, result.summary.baseline) == pytest.approx((2 / 3, 1 / 3))
    assert sorted(result.summary.counts) == [1, 3]
    assert "The score leaves out 1 row without a label." in summary_lines(result)


@pytest.mark.parametrize(
    ("content", "why"),
    [(b"x\n1\n", "no column “kind”"), (b"x,kind\n1,low\n2,top\n", "“top”"), (b"x,kind\n1,?\n", "no row has a label")],
)
def test_says_why_there_is_no_score(content, why):
    summary = scored(C45().fit(X, Y), content).summary
    assert summary.scores is None
    assert why in summary.remarks[0]


def test_images_keep_their_names():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for digit in "10":
            archive.writestr(f"scans/{digit}_7.txt", "\n".join([digit * 32] * 32))
    table = read_table(content.getvalue())
    result = scored(KNN(1).fit(table.drop(columns="label"), table.label), content.getvalue(), reasons=True)
    assert result.table.file.tolist() == ["scans/0_7.txt", "scans/1_7.txt"]
    np.testing.assert_array_equal(result.summary.scores.confusion, np.eye(2))


def test_the_command_keeps_its_summary_out_of_the_table(tmp_path, capfd):
    (model := tmp_path / "model.json").write_text(C45().fit(X, Y).to_json())
    (rows := tmp_path / "rows.csv").write_text("x,kind\n" + "19,high\n" * 100)
    assert main(["predict", str(model), str(rows)]) == 0
    out, err = capfd.readouterr()
    assert out.splitlines() == ["x,kind,prediction", *["19,high,high"] * 100]
    assert "Accuracy 100.0% on 100 labelled rows, against 0.0%" in err
    assert "“x” has shifted: 100% of its values are above" in err
    main(["predict", str(model), str(rows), "--reasons"])
    assert capfd.readouterr().out.splitlines()[0] == "x,kind,prediction,probability,rule,reason"


def test_notes_are_not_said_twice():
    model = C45().fit(X.assign(town=["a", "b"] * 10), Y)
    few, many = (scored(model, b"Title\n\nx,town\n" + b"1,c\n15,c\n" * n) for n in (1, 100))
    title, unseen = few.notes
    assert few.notes_besides({title.text}) == [unseen]
    assert many.notes_besides(set()) == [title]


def test_an_empty_row_and_a_threshold():
    result = scored(C45(threshold=0.9).fit(X, Y), b"x,kind\n1,low\n,\n19,low\n", reasons=True)
    assert to_csv(result.table).splitlines()[2] == b",,,,,"
    assert pd.read_excel(io.BytesIO(to_xlsx(result.table)), engine="calamine").rule.iloc[2] == 2
    assert result.lines_in(1, 0).tolist() == [4]
    assert "trade accuracy" in summary_lines(result)[1]


def test_a_saved_model_scores_a_file_whose_target_it_renamed_and_merged():
    state = Session()
    target, (first, second, _) = state.analysis().dataset.target, state.analysis().dataset.classes
    for step in (Merge(target, (first, second), "other"), Rename(target, "kind")):
        state.update(lambda _, step=step: with_step(state.analysis(), step))
    model = from_json(state.analysis().tree().to_json())
    result = predict_file(model, sample_bytes("iris"), ReadOptions(), LOCAL)
    assert (result.summary.scores.support.tolist(), result.summary.scores.accuracy > 0.9) == ([50, 100], True)

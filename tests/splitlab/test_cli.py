import io
import subprocess
import sys

import pandas as pd
import pytest

from engine import from_json
from splitlab.cli import main
from splitlab.state.samples import HOME

PENGUINS = str(HOME / "data" / "penguins.csv")


@pytest.mark.parametrize(
    "options", [[], ["--model", "id3", "--cuts", "3"], ["--model", "knn", "-k", "5", "--scale", "standard"]]
)
def test_train_then_predict(tmp_path, capfd, options):
    model = str(tmp_path / "model.json")
    assert main(["train", PENGUINS, "-o", model, *options]) == main(["predict", model, PENGUINS]) == 0
    table = pd.read_csv(io.StringIO(capfd.readouterr().out))
    assert table.drop(columns="prediction").equals(pd.read_csv(PENGUINS))
    assert (table.prediction == table.species).mean() > 0.97


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "absent.csv", "-o", "m.json"], "absent.csv: No such file"),
        (["train", PENGUINS, "-o", "m.json", "--target", "kind"], "no column “kind”"),
        (["train", PENGUINS, "-o", "m.json", "-k", "3"], "not an option of c45"),
        (["train", PENGUINS, "-o", "m.json", "--model", "knn", "-k", "999"], "Lower k"),
        (["predict", PENGUINS, PENGUINS], "not a model"),
    ],
)
def test_errors_are_one_line(capfd, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert main(arguments) == 1
    [line] = capfd.readouterr().err.splitlines()
    assert message in line


def test_reports_go_to_standard_error_and_streamlit_stays_out(tmp_path):
    (tmp_path / "t.csv").write_text("x,class\n1,a\n3,a\noops,b\n7,b\n9,b\n")
    code = "import sys; from splitlab.cli import main; main(sys.argv[1:]); print('streamlit' in sys.modules)"
    arguments = ["train", tmp_path / "t.csv", "-o", tmp_path / "m.json"]
    run = subprocess.run([sys.executable, "-c", code, *arguments], cwd=HOME, capture_output=True, text=True)
    assert (run.stdout.strip(), "on line 4" in run.stderr) == ("False", True)


def test_a_failed_write_leaves_the_old_model(tmp_path):
    pytest.importorskip("resource")
    (model := tmp_path / "m.json").write_text("the old model")
    full_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    code = f"import sys; from splitlab.cli import main; {full_disk}; sys.exit(main(sys.argv[1:]))"
    command = [sys.executable, "-B", "-c", code, "train", PENGUINS, "-o", model]
    run = subprocess.run(command, cwd=HOME, capture_output=True, text=True)
    assert (run.returncode, model.read_text(), list(tmp_path.iterdir())) == (1, "the old model", [model])
    assert "m.json: File too large" in run.stderr


def test_saving_keeps_a_link_and_the_permissions(tmp_path):
    (model := tmp_path / "m.json").touch(0o640)
    (link := tmp_path / "latest.json").symlink_to(model)
    assert main(["train", PENGUINS, "-o", str(link)]) == 0
    assert (link.is_symlink(), model.stat().st_mode & 0o777, "Gentoo" in model.read_text()) == (True, 0o640, True)


def test_a_total_row_can_be_kept(tmp_path, capsys):
    rows = "".join(f"r{i % 3},{i},{2 * i},{'ab'[i % 2]}\n" for i in range(1, 9))
    (table := tmp_path / "sales.csv").write_text(f"shop,sold,paid,class\n{rows}Total,36,72,a\n")
    for flags, n_rows in (([], 8), (["--keep-totals"], 9)):
        assert not main(["train", str(table), "-o", str(model := tmp_path / "model.json"), *flags])
        assert from_json(model.read_text()).tree_.weight[0] == n_rows
        assert ("--keep-totals" in capsys.readouterr().err) == (n_rows == 8)

"""The layers, and the docs' examples and figures."""

import ast
import doctest
import graphlib
import re
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

from splitlab.limits import HOSTED, LOCAL, MB

ROOT = Path(__file__).parents[1]
LAYERS = ["problems", "limits", "reading", "state", "datasets", "results", "output", "ui"]
BESIDE = {"spark": {"problems", "limits", "reading"}, "cli": set(LAYERS) - {"ui"}}


def syntax(path):
    return ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def imported_names(path):
    """In full, and wherever they stand: inside functions and under TYPE_CHECKING too."""
    for node in syntax(path):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        yield from ((path.relative_to(ROOT).as_posix(), name.split(".")[0]) for name in imported_names(path))


def import_graph(package):
    """For each module, the modules of its own package that it imports."""
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / package).rglob("*.py")
    }

    def module_of(name):
        return name if name in paths else name.rpartition(".")[0]

    return {module: set(map(module_of, imported_names(path))) & set(paths) for module, path in paths.items()}


@pytest.mark.parametrize("package", ["engine", "splitlab"])
def test_no_modules_import_in_a_circle(package):
    graph = import_graph(package)
    assert any(graph.values())
    graphlib.TopologicalSorter(graph).prepare()  # A CycleError names the circle.


def test_each_folder_uses_only_those_before_it():
    allowed = {layer: set(LAYERS[:place]) for place, layer in enumerate(LAYERS)} | BESIDE
    allowed |= {"": {"problems", "reading"}, "__main__": {"cli"}}

    def layer(module):
        return module.partition(".")[2].partition(".")[0]

    against = [
        (module, used)
        for module, uses in import_graph("splitlab").items()
        for used in uses
        if layer(used) not in {layer(module), *allowed[layer(module)]}
    ]
    assert against == []


def test_widgets_are_only_in_ui():
    used = set()
    for path in set((ROOT / "splitlab").rglob("*.py")) - set((ROOT / "splitlab" / "ui").rglob("*.py")):
        names = [name for name in imported_names(path) if name.startswith("streamlit")]
        names += [
            f"st.{node.attr}"
            for node in syntax(path)
            if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in ("st", "streamlit")
        ]
        used |= {(path.name, name) for name in names}
    assert used == {
        ("searches.py", "streamlit"),
        ("searches.py", "st.cache_data"),
        ("cli.py", "streamlit.web.cli"),
        ("cli.py", "st.main"),
    }


def test_train_and_predict_do_not_import_streamlit(tmp_path):
    table, model = str(ROOT / "data" / "iris.csv"), str(tmp_path / "model.json")
    code = (
        "import sys; from splitlab.cli import main;"
        f"assert main(['train', {table!r}, '-o', {model!r}]) == main(['predict', {model!r}, {table!r}]) == 0;"
        "assert 'streamlit' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True, capture_output=True)


def test_imports_run_one_way():
    outside = {pair for pair in imports("engine") if pair[1] not in {*sys.stdlib_module_names, "numpy", "engine"}}
    assert outside == {("engine/estimator.py", "sklearn")}
    assert not {name for _, name in imports("splitlab")} & {"pages", "app", "tests", "sklearn"}
    assert {name for _, name in imports("pages")} <= {"streamlit", "splitlab", "engine", "functools"}
    assert all(path.startswith("splitlab/spark/") for path, name in imports("splitlab") if name == "pyspark")


def test_the_python_examples_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    result = doctest.testfile(str(ROOT / "docs" / "python.md"), module_relative=False, encoding="utf-8")
    assert result.attempted > 10
    assert not result.failed


@pytest.mark.parametrize("name", asdict(LOCAL))
def test_the_docs_state_each_limit(name):
    local, hosted = (
        f"{getattr(limits, name) // MB:,} MB" if name.endswith("bytes") else f"{getattr(limits, name):,}"
        for limits in (LOCAL, HOSTED)
    )
    assert f"| {local} | {hosted} |" in (ROOT / "docs" / "formats.md").read_text(encoding="utf-8")


def test_the_docs_link_to_files_and_tests_that_exist():
    pages = [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]
    link = re.compile(r'\]\((?!http)([^)#\s]+)[^)\s]*(?: "(\w+)")?\)')
    found = [(page.parent / path, test) for page in pages for path, test in link.findall(page.read_text("utf-8"))]
    assert [path for path, _ in found if not path.exists()] == []
    tests = [(path, test) for path, test in found if test]
    assert len(tests) > 15
    assert [test for path, test in tests if f"def {test}(" not in path.read_text("utf-8")] == []

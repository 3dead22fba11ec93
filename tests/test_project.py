"""The layers, and the docs' examples and figures."""

import ast
import doctest
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

from splitlab.limits import HOSTED, LOCAL, MB

ROOT = Path(__file__).parents[1]


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
                yield from ((path.relative_to(ROOT).as_posix(), name.split(".")[0]) for name in names)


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

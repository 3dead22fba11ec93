import os

import pytest

from splitlab.results import budget
from tests.tables import REFERENCE, skip_without_reference

pytest_plugins = ["tests.databases"]


@pytest.fixture(scope="session")
def reference():
    skip_without_reference()
    return REFERENCE


@pytest.fixture(scope="session")
def tutorials(reference):
    return reference / "tutorials"


@pytest.fixture(autouse=True)
def like_one_visitor_on_a_host(monkeypatch, caplog):
    """The tests' own memory is no host's. And the dashboard catches its faults, so only its log shows them."""
    monkeypatch.setattr(budget, "BUDGET", budget.Budget())
    yield
    assert [record.exc_info for record in caplog.get_records("call") if record.name == "splitlab"] == []


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("SPLITLAB_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Nothing may skip under SPLITLAB_NO_SKIPS: {report.longrepr}"
    return report

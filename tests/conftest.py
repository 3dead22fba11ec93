import os

import pytest

from tests.tables import REFERENCE, skip_without_reference

pytest_plugins = ["tests.databases"]


@pytest.fixture(scope="session")
def reference():
    skip_without_reference()
    return REFERENCE


@pytest.fixture(scope="session")
def tutorials(reference):
    return reference / "tutorials"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("SPLITLAB_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Nothing may skip under SPLITLAB_NO_SKIPS: {report.longrepr}"
    return report

import os
from pathlib import Path

import pytest

pytest_plugins = ["tests.databases"]

REFERENCE = Path(os.environ.get("SPLITLAB_REFERENCE", Path(__file__).parents[2] / "shared" / "reference"))


@pytest.fixture(scope="session")
def reference():
    if not REFERENCE.is_dir():
        pytest.skip(f"The reference data is not at {REFERENCE}; set SPLITLAB_REFERENCE.")
    return REFERENCE


@pytest.fixture(scope="session")
def tutorials(reference):
    return reference / "tutorials"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Nothing may skip in CI: {report.longrepr}"
    return report

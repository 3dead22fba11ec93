import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import FLAGS, Visitor, chromium_path, server


@pytest.fixture(scope="package")
def browser():
    if chromium_path() is None:
        pytest.skip("The browser tests need Chromium on the PATH, or SPLITLAB_CHROMIUM.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path(), args=FLAGS)


@pytest.fixture(scope="package")
def address(browser):
    with server() as (address, _, log):
        yield address
        assert "Traceback" not in log.read_text()


@pytest.fixture
def visit(browser, address):
    """Opens a page as a new visitor. No visit may cause a script error, or a request to another host."""
    visitors = []

    def visit(path=""):
        visitors.append(Visitor(browser, address))
        return visitors[-1].open(path)

    yield visit
    for visitor in visitors:
        visitor.context.close()
        assert (visitor.errors, visitor.outside_requests) == ([], [])

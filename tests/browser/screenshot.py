"""Make the README's picture of the tree studio."""

from playwright.sync_api import sync_playwright

from tests.browser.driver import FLAGS, ROOT, Visitor, chromium_path, server
from tests.tables import REFERENCE

if __name__ == "__main__":
    with sync_playwright() as playwright, server() as (address, _, _):
        user = Visitor(playwright.chromium.launch(executable_path=chromium_path(), args=FLAGS), address).open()
        user.upload(REFERENCE / "tutorials" / "Hotel Reservations.csv").go("Tree").click("Use the tree of")
        user.page.mouse.move(0, 0)
        user.page.screenshot(path=ROOT / "docs" / "tree-studio.png")

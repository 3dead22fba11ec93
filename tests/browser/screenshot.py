"""Make the README's picture of the tree studio."""

from playwright.sync_api import sync_playwright

from tests.browser.driver import FLAGS, ROOT, Visitor, chromium_path, server

if __name__ == "__main__":
    with sync_playwright() as playwright, server() as (address, _, _):
        user = Visitor(playwright.chromium.launch(executable_path=chromium_path(), args=FLAGS), address).open()
        user.select("Sample", "Penguins").go("Tree").click("split on bill_length_mm", "treeitem")
        user.page.mouse.move(0, 0)
        user.page.screenshot(path=ROOT / "docs" / "tree-studio.png")

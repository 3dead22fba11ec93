"""Make the pictures of the README, and of the guide's walk by taking its steps."""

from playwright.sync_api import sync_playwright

from tests.browser.driver import FLAGS, ROOT, Visitor, chromium_path, server
from tests.tables import REFERENCE


def save(user, name):
    user.page.mouse.move(0, 0)
    user.page.wait_for_timeout(500)
    user.page.screenshot(path=ROOT / "docs" / "pictures" / f"{name}.png")


def walk(user):
    save(user.upload(ROOT / "data" / "churn.csv"), "walk-data")
    save(user.click("Yes, predict this").go("Explore"), "walk-explore")
    save(user.go("Tree").click("Use the tree of"), "walk-tree")
    save(user.go("Compare"), "walk-compare")
    save(user.go("Rules").press("Simplified set").type("Most rules", 5), "walk-rules")


if __name__ == "__main__":
    with sync_playwright() as playwright, server() as (address, _, _):
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=FLAGS)
        hotel = Visitor(browser, address).open().upload(REFERENCE / "tutorials" / "Hotel Reservations.csv")
        save(hotel.go("Tree").click("Use the tree of"), "tree-studio")
        walk(Visitor(browser, address).open())

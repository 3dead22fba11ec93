from playwright.sync_api import expect

from tests.browser.test_controls import table_row


def test_use_a_model_and_adopt_a_threshold(visit):
    user = visit().select("Sample", "Congress votes").go("Compare").click("Use this model: CART")
    expect(user.main.get_by_role("row").filter(has_text="In use")).to_contain_text("CART")
    assert user.main.locator(".splitlab-table").first.evaluate("table => table.scrollWidth <= table.clientWidth")
    expect(user.click("Undo").main.get_by_role("row").filter(has_text="In use")).to_contain_text("C4.5")

    user.click("Use this model: CART").tab("Threshold")
    user.main.get_by_role("button", name="Best F1").click()
    user.settle()
    promised = (
        user.main.locator(".splitlab-table").last.get_by_role("row", name="Recall").locator("td").last.inner_text()
    )
    expect(user.click("Adopt this threshold").sidebar).to_contain_text("Decision threshold")
    assert table_row(visit(user.link()), "CART")["Recall"] == promised

from playwright.sync_api import expect


def test_two_clicks_to_a_readable_hotel_tree_and_then_any_size(visit, tutorials):
    user = visit().upload(tutorials / "Hotel Reservations.csv").go("Tree").click("Use the tree of")
    assert int(user.figure("Leaves").locator("b").inner_text()) <= 16
    assert float(user.figure("Test accuracy").inner_text()[:4]) >= 83

    slider = user.page.get_by_role("slider", name="Leaves")
    slider.press("Home")
    expect(user.slide("Leaves", 3).figure("Leaves").locator("b")).to_have_text("4")
    expect(user.page.locator(".sizes header")).to_contain_text(user.figure("Validation score").inner_text().strip())
    marked = user.page.locator(".sizes footer button")
    size = marked.inner_text().split()[2]
    marked.click()
    expect(user.settle().figure("Leaves").locator("b")).to_have_text(size)
    user.click("Undo")
    expect(slider).to_have_value("4")

    user.tab("Steer").click("Force this split")
    expect(user.page.locator(".sizes header")).to_contain_text("without edits")
    interest = user.click("Settings").page.get_by_test_id("stSelectbox").filter(has_text="Class of interest")
    expect(interest.get_by_role("combobox")).to_be_visible()
    expect(interest.get_by_role("button", name="Clear")).to_have_count(0)

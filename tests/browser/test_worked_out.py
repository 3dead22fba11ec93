from playwright.sync_api import expect


def test_a_lesson_leads_to_every_threshold_and_to_one_name_for_the_validation_score(visit):
    student = visit()
    student.type("Validation, %", 20)
    expect(student.go("Neighbours").figure("Validation score")).to_contain_text("%")

    student.go("Data").click("CART, a leaf at a time").tab("Worked out").click("Enlarge")
    dialog = student.page.get_by_role("dialog")
    expect(dialog).to_contain_text("Every threshold of flipper_length_mm")
    table, window = dialog.locator("table").last.bounding_box(), dialog.bounding_box()
    assert table["x"] + table["width"] <= window["x"] + window["width"]
    student.escape().click("Close")
    expect(dialog).to_have_count(0)
    expect(student.main).not_to_contain_text("a leaf at a time")
    expect(student.click("Undo").main).to_contain_text("CART, a leaf at a time. CART always")

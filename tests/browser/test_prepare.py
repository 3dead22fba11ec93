"""Prepare's steps and the roles under Columns, on a table with semicolons and decimal commas."""

import re

from playwright.sync_api import expect

TABLE = """size;price;day;class
1,5;1.200;2024-11-01 09:00;a
2,25;900;2024-11-02 09:00;b
3,125;1.700;2024-11-03 15:30;a
10,5;2.000;2024-11-03 18:00;b
4,5;2.500;2024-11-04 00:00;a
0,5;800;2024-11-01 12:00;b
"""


def cell(user, column, row):
    """The grid is a canvas, with a copy of its cells for screen readers."""
    return user.main.get_by_test_id(f"glide-cell-{column}-{row}")


def select(user, column, row):
    user.main.get_by_test_id("data-grid-canvas").focus()
    expect(cell(user, 0, 0)).to_have_attribute("aria-selected", "true")
    for key in ["ArrowRight"] * column + ["ArrowDown"] * row:
        user.page.keyboard.press(key, delay=60)
    expect(cell(user, column, row)).to_have_attribute("aria-selected", "true")
    return user.page.keyboard


def edit(user, column, row, text):
    select(user, column, row).press("Enter")
    user.page.locator("#portal textarea").fill(text)
    user.page.keyboard.press("Enter", delay=100)
    return user.settle()


def keep(user, column, comparison, value):
    user.select("Keep rows where", column).select("Comparison", comparison).type("Value", value).click("Filter rows")


def test_steps_mean_what_was_typed_and_outlast_a_change_of_role(visit, tmp_path):
    (path := tmp_path / "commas.csv").write_text(TABLE)
    user = visit().upload(path).tab("Prepare").press("Edit cells")
    steps = user.main.get_by_text(re.compile(r"^Step \d"))
    edit(user, 1, 0, "2,7")
    edit(user, 2, 1, "1.500")
    expect(edit(user, 1, 1, "big").main).to_contain_text("“size” needs a number like 2,5, not “big”")
    expect(cell(user, 1, 1)).to_have_text("2,25")
    select(user, 2, 2).press("Delete")
    user.settle().press("Filter")
    keep(user, "size", "is at least", "2,125")
    keep(user, "day", "is at most", "2024-11-03")
    made = [
        "Step 1: Set “size” on line 2 to “2,7”: changed 1 row.",
        "Step 2: Set “price” on line 3 to “1500”: changed 1 row.",
        "Step 3: Set “price” on line 4 to missing: changed 1 row.",
        "Step 4: Kept rows where “size” is at least 2,125: dropped 1 row.",
        "Step 5: Kept rows where “day” is at most 2024-11-03: dropped 1 row.",
    ]
    expect(steps).to_have_text(made)

    select(user.tab("Columns"), 1, 0).press("Enter")
    user.click("category", "option")
    expect(cell(user, 1, 0)).to_have_text("category")
    user.tab("Preview")
    assert [cell(user, 1, row).text_content() for row in range(4)] == ["2.7", "2.25", "3.125", "10.5"]

    user.tab("Prepare").click("Undo this step")
    expect(steps).to_have_count(4)
    expect(steps.nth(2)).to_contain_text("dropped 2 rows")

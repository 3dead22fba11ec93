"""Pasting, reading options, costs, pins and the keys on cuts."""

import pytest
from playwright.sync_api import expect


def table_row(user, name):
    """The cells of a model's row in the first table, by heading."""
    table = user.main.locator(".splitlab-table").first
    header, *rows = (row.locator("th, td").all_text_contents() for row in table.locator("tr").all())
    return next(dict(zip(header, row, strict=True)) for row in rows if row[0] == name)


def test_paste_a_table_and_change_how_it_is_read(visit):
    rows = [f"{size},5\t{'none' if size % 3 else 'red'}\t{'big' if size > 10 else 'small'}" for size in range(1, 21)]
    user = visit().click("Paste a table")
    user.page.get_by_label("Cells copied from a spreadsheet").fill("\n".join(["size\tcolour\tkind", *rows]))
    expect(user.click("Use this table").sidebar).to_contain_text("kind (2 classes)")
    user.select("Split", "All rows for training").go("Tree")
    expect(user.page.get_by_role("tree")).to_contain_text("> 10.5")

    user.go("Data").tab("How it was read").type("Header line (0: none)", 0)
    expect(user.sidebar).to_contain_text("21 training")
    expect(user.click("Undo").sidebar).to_contain_text("20 training")
    expect(user.page.get_by_label("Header line (0: none)").and_(user.page.locator("input"))).to_have_value("1")

    expect(user.select("Decimal mark", "Point").go("Tree").main).not_to_contain_text("> 10.5")
    expect(user.click("Undo").page.get_by_role("tree")).to_contain_text("> 10.5")


def test_costs_and_pins_survive_a_link(visit):
    user = visit().select("Sample", "Congress votes").go("Compare").click("Pin C4.5")
    expect(user.page.get_by_role("button", name="Pin C4.5", exact=True)).to_be_disabled()
    before = table_row(user, "C4.5")
    user.go("Tree").click("Settings").type("Greatest depth", 1).escape().go("Compare")
    assert table_row(user, "C4.5")["Mean size"] == "2 leaves" != before["Mean size"]
    assert all(table_row(user, "Pin 1")[name] == before[name] for name in ("Accuracy", "Mean size", "Settings"))

    user.tab("Costs").type("Cost of predicting republican when it is democrat", 9)
    expect(user.figure("Predict republican above").locator("b")).to_have_text("0.900")
    pinned = table_row(user, "Pin 1")
    assert pinned["Accuracy"] != before["Accuracy"]

    other = visit(user.link())
    assert table_row(other, "Pin 1")["Mean cost"] == pinned["Mean cost"]
    expect(other.click("Unpin 1").main).not_to_contain_text("Pin 1")
    expect(other.go("Tree").figure("Validation cost")).to_be_visible()


def test_keys_move_a_cut_by_one_step_or_ten(visit):
    user = visit("cuts").select("Column, best first", "petal length").type("Cuts: drag the lines, or type", "3, 5")
    field = user.page.get_by_label("Cuts: drag the lines, or type", exact=True).and_(user.page.locator("input"))

    def after(*keys):
        for key in keys:
            user.page.keyboard.press(key)
        user.settle()
        return [float(cut) for cut in field.input_value().split(",")]

    user.page.get_by_role("slider", name="Cut 1").focus()
    step = 3 - after("ArrowLeft")[0]
    assert step > 0
    assert after("Shift+ArrowLeft") == pytest.approx([3 - 11 * step, 5])
    assert after("Tab", "Shift+ArrowRight") == pytest.approx([3 - 11 * step, 5 + 10 * step])
    expect(user.page.get_by_role("slider", name="Cut 2")).to_be_focused()

"""Quick hands, refreshes and the Back button lose nothing."""

import json
import re

import pytest
from playwright.sync_api import expect

from splitlab.state.samples import sample_bytes
from splitlab.state.sharing import to_project, to_token
from splitlab.state.workspace import Filter
from splitlab.ui.actions import with_step
from splitlab.ui.session import Session

CUTS = "Cuts: drag the lines, or type"


def field(user, label):
    return user.page.get_by_label(label, exact=True).and_(user.page.locator("input"))


def cuts(user):
    return [float(number) for number in re.findall(r"\d+(?:\.\d+)?", field(user, CUTS).input_value())]


def slow_double_click(user, name):
    """The second click comes when the page has been drawn again, as on a quick server."""
    user.page.get_by_role("button", name=name).first.hover()
    for count in (1, 2):
        user.page.mouse.down(click_count=count)
        user.page.mouse.up(click_count=count)
        user.settle()
    return user


def test_a_click_straight_after_typing_uses_what_was_typed(visit):
    user = visit("tree").click("Settings")
    field(user, "Greatest depth").fill("1")
    assert len(json.loads(user.download("Download JSON"))["nodes"]) == 3
    user.settle().tab("Export").press("SQL")
    for name in ("flowers", "plants"):
        field(user, "Table name").fill(name)
        assert name in user.download("Download tree.sql").decode()

    user.settle().go("Data").tab("Prepare").press("Rename").type("New name", "first")
    field(user, "New name").fill("second")
    expect(user.click("Rename column").main).to_contain_text("to “second”")

    user.go("Cuts").tab("Every column")
    field(user, CUTS).fill("1.25")
    assert b"1.25" in user.download("Cut table (CSV)")
    field(user, CUTS).fill("oops")
    assert b"1.25" in user.download("Cut table (CSV)")
    expect(user.settle().page.get_by_test_id("stAlertContentError")).to_contain_text("oops", timeout=1000)


def test_a_double_click_removes_one_thing(visit):
    state = Session()
    for least in ("4.5", "4.6", "4.7"):
        state.update(
            lambda _, least=least: with_step(state.analysis(), Filter("sepal length", "is at least", (least,)))
        )
    user = slow_double_click(visit(f"?w={to_token(state.workspace)}").tab("Prepare"), "Undo this step")
    expect(user.main.get_by_role("button", name="Undo this step")).to_have_count(2, timeout=1000)

    user.go("Compare").click("Pin ID3").click("Pin KNN")
    expect(slow_double_click(user, "Unpin 1").main.get_by_role("button", name="Unpin")).to_have_count(1, timeout=1000)
    expect(slow_double_click(user, "Undo").main.get_by_role("button", name="Unpin")).to_have_count(1, timeout=1000)
    expect(user.main.get_by_role("button", name="Pin KNN")).to_be_enabled()


def test_every_arrow_key_counts_and_a_cut_steps_over_its_neighbour(visit):
    user = visit("cuts").select("Column, best first", "petal length").type(CUTS, "2, 5")
    user.slide("Cut 1", 1)
    step = cuts(user)[0] - 2
    for pause in (0, 20, 40, 60, 80, 100, 120, 140, 160, 180, 0, 0):
        user.page.keyboard.press("ArrowRight")
        user.page.wait_for_timeout(pause)
    assert cuts(user.settle()) == pytest.approx([2 + 13 * step, 5])

    user.type(CUTS, f"{5 - step:g}, 5").slide("Cut 1", 1)
    assert cuts(user) == pytest.approx([5, 5 + step])
    user.page.keyboard.press("ArrowRight")
    assert cuts(user.settle()) == pytest.approx([5, 5 + 2 * step])
    assert cuts(user.click("Undo")) == pytest.approx([5, 5 + step])
    expect(user.page.get_by_role("slider", name="Cut 2")).to_have_text(f"{5 + step:g}")


def test_the_open_tab_stays_open_when_the_tabs_beside_it_change(visit):
    user = visit("tree")
    for tab, sign in (("Export", "Download rules.txt"), ("Importance", "share of the entropy")):
        user.tab(tab)
        for algorithm in ("ID3", "C4.5"):
            expect(user.press(algorithm).main.get_by_text(sign)).to_be_visible(timeout=3000)
    expect(user.tab("Pruning").press("ID3").page.locator(".matrix")).to_be_visible(timeout=3000)
    expect(user.press("C4.5").main.get_by_text("Pruning tightens")).to_be_visible(timeout=3000)


def test_back_goes_to_the_page_before_and_keeps_the_work(visit):
    user = visit().select("Sample", "Penguins").go("Tree").press("ID3").go("Predict").tab("A file")
    for move, heading in (("back", "steer a tree"), ("back", "Choose a table"), ("forward", "steer a tree")):
        user.page.evaluate(f"history.{move}()")
        expect(user.settle().main.locator("h1")).to_contain_text(heading, timeout=3000)
        expect(user.sidebar).to_contain_text("Penguins")
    expect(user.open(user.page.url).main).to_contain_text("Gain ratio")
    expect(user.go("Predict").main).to_contain_text("ID3, gain")


def test_a_project_and_a_link_with_rows_survive_a_refresh(visit, tmp_path):
    state = Session()
    state.open_file("mine.csv", sample_bytes("iris"))
    (project := tmp_path / "p.splitlab").write_bytes(to_project(state.workspace, state.files))
    for user in (visit().upload(project), visit(f"?w={to_token(state.workspace, state.files)}")):
        user.type("Seed", 7)
        for _ in range(2):
            expect(field(user.open(user.page.url), "Seed")).to_have_value("7", timeout=3000)
        expect(user.sidebar).to_contain_text("mine.csv")
        user.context.close()

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.tables import AWKWARD


def test_click_a_node_force_a_split_and_undo(visit):
    user = visit("tree").click("> 0.6, split", "treeitem")
    expect(user.page.locator(".splitlab-rule")).to_have_text("petal width > 0.6")
    user.tab("Steer").select("Split on", "sepal width").type("At", "2.95").click("Force this split")
    expect(user.page.get_by_role("treeitem", name="split on sepal width, 74 rows, edited")).to_be_visible()
    expect(user.figure("Validation score")).to_contain_text("automatic tree")
    expect(user.click("Undo").figure("Leaves").locator("b")).to_have_text("3")
    expect(user.click("Redo").main).to_contain_text("By hand: a split on sepal width <= 2.95")


def test_opening_the_settings_changes_none(visit):
    user = (
        visit("tree")
        .click("Settings")
        .type("Greatest depth", 1)
        .escape()
        .go("Cuts")
        .go("Tree")
        .press("ID3")
        .press("C4.5")
    )
    user.click("Settings").type("Rows that two branches must have", 3).escape()
    expect(user.figure("Leaves")).to_contain_text("depth 1")
    expect(user.go("Predict").main).to_contain_text("C4.5, confidence 0.25, 3 rows in two branches, depth up to 1")


def test_adopt_a_pruning_point(visit):
    user = visit().click("Overfitting and pruning")
    expect(user.figure("Leaves")).to_be_visible()
    before = user.figure("Leaves").inner_text()
    point = user.tab("Pruning").page.locator(".scatterlayer .point").last
    point.scroll_into_view_if_needed()
    point.click(force=True)
    expect(user.figure("Leaves")).not_to_have_text(before)


def test_drag_and_type_cuts(visit):
    user = visit("cuts")
    optimal = user.figure("Gini of the bins").inner_text()
    user.drag(user.page.get_by_role("slider", name="Cut 2"), -110).settle()
    expect(user.figure("Gini of the bins")).not_to_have_text(optimal)
    expect(user.figure("Validation score")).to_contain_text("against the optimal cuts")
    expect(user.type("Cuts: drag the lines, or type", "0.71, 0.72").main).to_contain_text("> 0.71 and <= 0.720000")
    expect(user.click("Reset to optimal").figure("Gini of the bins")).to_have_text(optimal)


def test_from_a_confusion_cell_to_an_explanation(visit):
    user = visit("compare").tab("Confusion matrix").select("Model", "C4.5")
    user.click("actual Iris-versicolor, predicted Iris-virginica")
    expect(user.main).to_contain_text("gets its class")
    expect(user.page.locator(".node.lit").first).to_be_visible()


def test_users_text_stays_text(visit, tmp_path):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, len(AWKWARD), 200)
    table = pd.DataFrame({name: labels + rng.normal(size=200).round(1) * 2 for name in AWKWARD[:5]})
    table[AWKWARD[5:]] = np.array(AWKWARD)[(labels[:, None] + rng.integers(0, 2, (200, 5))) % 10]
    table["![t](http://127.0.0.1:9/t)"] = np.array(AWKWARD)[labels]
    table.to_csv(path := tmp_path / "_x_ [a](b).csv", index=False)
    user = visit().upload(path)
    expect(user.sidebar).to_contain_text(path.name)
    for title in ("Explore", "Cuts", "Tree", "Neighbours", "Compare", "Predict"):
        user.go(title)
        if title == "Compare":
            user.tab("By class")
        for word in AWKWARD:
            expect(user.main.get_by_text(word).first).to_be_attached()
        if title == "Explore":
            for names in (".xtick text", ".splitlab-bars dt"):
                assert set(AWKWARD) <= set(user.page.locator(names).all_text_contents())
        expect(user.main.locator("img, em, .katex, [data-testid=stAlertContentError]")).to_have_count(0)

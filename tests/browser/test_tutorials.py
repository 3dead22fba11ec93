"""Each tutorial's file, uploaded untouched and taken through its tutorial."""

import csv
import json

from playwright.sync_api import expect

from engine import ID3
from splitlab.state.samples import sample_bytes
from tests.tables import sample


def test_iris(visit, tmp_path):
    # The tutorial's file is our sample without its header.
    (iris := tmp_path / "iris.txt").write_bytes(sample_bytes("iris").partition(b"\n")[2])
    user = visit().upload(iris).select("Split", "All rows for training").go("Explore")
    expect(user.page.locator("path.violin")).to_have_count(12)
    user.go("Cuts").tab("Every column")
    for row in ("5.4, 6.10.3793", "2.9, 3.30.5097", "1.9, 4.70.0843", "0.6, 1.70.0735"):
        expect(user.main).to_contain_text(row)

    user.go("Tree").press("ID3").press("Gain ratio")
    merged, textbook = (ID3("gain_ratio", merge=merge).fit(*sample("iris")) for merge in (True, False))
    expect(user.figure("Leaves").locator("b")).to_have_text(str(merged.n_leaves_))
    user.click("Settings").press("Merge branches that all give one class").escape().go("Neighbours").go("Tree")
    expect(user.figure("Leaves").locator("b")).to_have_text(str(textbook.n_leaves_))
    (model := tmp_path / "tree.json").write_bytes(user.download("Download JSON"))
    assert len(json.loads(model.read_text())["nodes"]) == textbook.n_nodes_

    other = visit("predict").click("Open a model").upload(model)
    for column, value in enumerate([6.9, 3.1, 5.8, 2.2], 1):
        other.type(f"column {column}", value)
    expect(other.figure("Prediction").locator("b")).to_have_text("Iris-virginica")
    other.tab("A file").upload(iris)
    lines = other.download("Predictions (CSV)").decode().splitlines()
    assert [row["prediction"] for row in csv.DictReader(lines)] == textbook.predict(sample("iris")[0]).tolist()
    expect(other.go("Tree").main).to_contain_text("without its training rows")


def test_hotel(visit, tutorials):
    user = visit().upload(tutorials / "Hotel Reservations.csv")
    expect(user.main).to_contain_text("Booking_ID”. It looks like an identifier")
    user.go("Tree")
    expect(user.figure("Test accuracy")).to_contain_text("in 9,069")
    assert 80 < float(user.figure("unlike").inner_text()[:4]) < float(user.figure("Test accuracy").inner_text()[:4])
    assert user.page.get_by_role("treeitem").first.bounding_box()["width"] > 120
    tree = user.page.get_by_role("tree")
    for _ in range(40):
        if "leaf:" in user.page.get_by_role("treeitem", selected=True).get_attribute("aria-label"):
            break
        tree.press("ArrowRight")
        user.settle()
    expect(user.page.locator(".splitlab-rule")).to_contain_text("→")
    before = user.figure("Test accuracy").inner_text()
    expect(user.press("ID3").figure("Test accuracy")).not_to_have_text(before)


def draw(user, points):
    pad = user.page.get_by_role("img", name="Drawing pad")
    pad.scroll_into_view_if_needed()
    box = pad.bounding_box()
    for number, (x, y) in enumerate(points):
        user.page.mouse.move(box["x"] + x * box["width"] / 100, box["y"] + y * box["height"] / 100, steps=3)
        if not number:
            user.page.mouse.down()
    user.page.mouse.up()
    return user.settle()


def test_digits(visit, tutorials):
    user = visit().upload(tutorials / "digits.zip").go("Neighbours")
    expect(user.figure("Test accuracy")).to_contain_text("98.7% 12 errors in 946")
    expect(user.slide("k:", 7).figure("Test accuracy")).to_contain_text("97.9% 20 errors in 946")
    draw(user.tab("Draw a digit"), [(20, 25), (35, 10), (55, 12), (62, 30), (45, 60), (22, 88), (70, 88)])
    expect(user.figure("Prediction").locator("b")).to_have_text("2")
    user.go("Data").select("Sample", "Digits").go("Neighbours").tab("Draw a digit")
    draw(user, [(55, 10), (35, 30), (25, 65), (40, 90), (65, 82), (68, 62), (48, 54), (28, 66)])
    expect(user.figure("Prediction").locator("b")).to_have_text("6")


def test_dating(visit, tutorials):
    user = visit().upload(tutorials / "datingTestSet.txt").select("Split", "First rows for training")
    user.type("Training rows, %", 80).go("Neighbours").slide("k:", 7)
    expect(user.figure("Test accuracy")).to_contain_text("11 errors in 200")
    expect(user.press("None").go("Cuts").go("Neighbours").figure("Test accuracy")).to_contain_text("29 errors in 200")
    expect(user.tab("Scaling and metric").page.locator("tr.strong").last).to_contain_text("11 errors")

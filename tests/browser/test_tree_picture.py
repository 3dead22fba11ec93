"""The drawing of a tree: legible on a laptop, and as a file."""

import io
import re

import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import expect

FAULTS = """(svg) => {
    const frame = svg.getBoundingClientRect(), faults = [];
    const texts = [...svg.querySelectorAll("text")].filter((text) => text.textContent && !text.closest(".fold"));
    const boxes = texts.map((text) => {
        const { left, right, top, bottom } = text.getBoundingClientRect(), middle = (top + bottom) / 2;
        const size = parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a;
        return { words: text.textContent, size, left, right, top: middle - size / 2, bottom: middle + size / 2 };
    });
    for (const [i, a] of boxes.entries()) {
        if (a.size < 12) faults.push(`small: ${a.words}`);
        if (a.words.includes("…")) faults.push(`shortened: ${a.words}`);
        const bottom = Math.min(frame.bottom, innerHeight);
        if (a.left < frame.left || a.right > frame.right || a.top < frame.top || a.bottom > bottom)
            faults.push(`outside: ${a.words}`);
        for (const b of boxes.slice(0, i))
            if (a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
                faults.push(`${a.words} on ${b.words}`);
    }
    return faults;
}"""


def assert_legible(user, n_leaves):
    expect(user.page.get_by_role("treeitem", name="leaf:")).to_have_count(n_leaves)
    assert user.page.get_by_role("tree").evaluate(FAULTS) == []


def set_leaves(user, n_leaves):
    user.page.get_by_role("slider", name="Leaves").fill(str(n_leaves))
    return user.settle()


def test_hotels_small_trees_are_legible(visit, tutorials):
    user = visit().upload(tutorials / "Hotel Reservations.csv").go("Tree")
    for algorithm in ("Compact", "CART"):
        user.press(algorithm)
        for n_leaves in (8, 12, 16):
            assert_legible(set_leaves(user, n_leaves), n_leaves)


def test_the_deepest_tree_of_16_leaves_is_legible_and_downloads(visit, tmp_path):
    # Each column picks out a few rows of the rare class, so the tree is one chain.
    cause = np.repeat(np.arange(16), [*range(40, 25, -1), 1500])
    table = pd.DataFrame({f"number_of_earlier_bookings_of_kind_{j}": 7 * (cause == j) for j in range(15)})
    table.assign(outcome=np.where(cause < 15, "отмена", "kept")).to_csv(path := tmp_path / "chain.csv", index=False)
    user = set_leaves(visit().upload(path).select("Split", "All rows for training").go("Tree").press("CART"), 16)
    expect(user.figure("Leaves")).to_contain_text("depth 15")
    assert_legible(user, 16)
    expect(user.page.get_by_role("treeitem").first).to_contain_text("25% отмена")

    user.tab("Export")
    shapes = set()
    for direction in ("Top-down", "Left to right"):
        svg = user.press("SVG").press(direction).download("Download tree.svg").decode()
        width, height = map(int, re.search(r'width="(\d+)" height="(\d+)"', svg).groups())
        png = Image.open(io.BytesIO(user.press("PNG").download("Download tree.png")))
        assert (png.format, png.size) == ("PNG", (2 * width, 2 * height))
        assert (0xE6, 0x9F, 0x00) in {colour for _, colour in png.convert("RGB").getcolors(2**20)}
        shapes.add(png.size)
    assert len(shapes) == 2


def test_growth_counts_real_rows_when_classes_are_weighted(visit, tmp_path):
    x = np.arange(400)
    table = pd.DataFrame({"x": x // 4 / 2, "y": np.where((x >= 300) & (x % 4 == 0), "rare", "usual")})
    table.to_csv(path := tmp_path / "rare.csv", index=False)
    user = visit().upload(path).select("Split", "All rows for training").go("Tree").click("Use a weighted tree")
    expect(user.tab("Growth").main).to_contain_text("2 leaves, which get 325 of the 400 training rows right.")
    expect(user.page.get_by_role("treeitem", name="leaf: rare, 100 rows, 25% of all, 25% rare")).to_have_count(2)
    expect(user.tab("Importance").main).to_contain_text("Gini impurity that the tree removes")

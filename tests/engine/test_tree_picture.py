"""What the drawings of a tree say, and where they put it."""

from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest

from engine import C45, CART, ID3, from_json
from engine.export.cards import cards
from engine.export.svg import to_svg
from splitlab.output.tree_picture import to_dot
from tests.tables import AWKWARD, sample


def words(svg):
    return [text.text for text in ElementTree.fromstring(svg).findall("{*}text")]


def frames(svg):
    drawn = [rect for rect in ElementTree.fromstring(svg).findall("{*}rect") if rect.get("rx")]
    return [[float(rect.get(name)) for name in ("x", "y", "width", "height")] for rect in drawn]


def test_nodes_show_true_rates_and_shares_when_classes_are_weighted():
    x, y = np.repeat([0, 5], [1500, 500]), np.repeat(["rare", "usual", "rare", "usual"], [1, 1499, 100, 400])
    fitted = CART(class_weight="balanced").fit({"x": x}, y).fitted()
    shown = [(card.title, card.rate, card.rated, card.share) for card in cards(fitted, [1, 2], "rare")]
    assert shown == [("usual", "<0.1%", "rare", "75%"), ("rare", "20%", "rare", "25%")]
    assert [(card.rate, card.rated) for card in cards(fitted, [1, 2], "unknown")] == [
        (">99.9%", "usual"),
        ("20%", "rare"),
    ]


def test_branches_stand_in_natural_order():
    model = ID3().fit({"size": ["10 m", "2 m", "1 m"]}, ["a", "b", "c"])
    assert [word for word in words(to_svg(model.fitted())) if word.endswith(" m")] == ["1 m", "2 m", "10 m"]
    dot = to_dot(model, ["#000000"] * 3, top_down=False)
    assert dot.index('"1 m"') < dot.index('"2 m"') < dot.index('"10 m"')
    assert "rankdir=LR" in dot


@pytest.mark.parametrize("top_down", [True, False])
@pytest.mark.parametrize("name", ["iris", "weather"])
def test_cards_lie_apart_and_inside_the_picture(name, top_down):
    model = ID3().fit(*sample(name))
    svg = to_svg(model.fitted(), top_down=top_down)
    width, height = (float(ElementTree.fromstring(svg).get(side)) for side in ("width", "height"))
    root, *others = boxes = frames(svg)
    assert len(boxes) == model.n_nodes_
    assert all(x >= 0 and y >= 0 and x + w <= width and y + h <= height for x, y, w, h in boxes)
    assert all(box[top_down] > root[top_down] + root[2 + top_down] for box in others)
    for a, b in combinations(boxes, 2):
        assert any(a[i] + a[i + 2] < b[i] or b[i] + b[i + 2] < a[i] for i in (0, 1))


def test_a_notebook_draws_a_fitted_tree_and_the_top_of_a_large_one():
    assert C45()._repr_svg_() is None
    small = ID3().fit({"<a&b>": AWKWARD}, AWKWARD)
    assert "<a&b>" in words(small._repr_svg_())
    assert from_json(small.to_json())._repr_svg_() == small._repr_svg_()
    rng = np.random.default_rng(0)
    large = CART(max_leaves=100).fit(rng.normal(size=(2000, 3)), rng.integers(0, 2, 2000))
    shown = words(large._repr_svg_())
    hidden = [int(word.split()[1]) for word in shown if word.startswith("…")]
    assert len(frames(large._repr_svg_())) == 31
    assert sum(hidden) + 16 - len(hidden) == large.n_leaves_ == 100

"""Drawn digits are read right by the dashboard's default KNN, on both sets of digits."""

import numpy as np
import pytest

from engine import KNN
from engine.drawing import strokes_to_image
from engine.evaluation import splits
from splitlab import read_table
from tests.pen_strokes import HELD_OUT, TUNING, drawings
from tests.tables import sample, split_target


def as_images(X):
    side = round(X.shape[1] ** 0.5)
    return X.to_numpy(float)[splits.sample(len(X), 500)].reshape(-1, side, side)


@pytest.fixture(scope="module")
def small():
    return as_images(sample("digits")[0])


@pytest.fixture(scope="module", params=["8×8", "32×32"])
def training(request):
    if request.param == "8×8":
        X, y = sample("digits")
        rows = ~splits.hold_out(y.to_numpy(), 0.25, 0)
        return X[rows], y[rows]
    return split_target(read_table(request.getfixturevalue("tutorials") / "digits.zip")[:1934])


@pytest.mark.parametrize("forms", [TUNING, HELD_OUT], ids=["tuning", "held out"])
def test_nine_in_ten_are_read_right(training, forms):
    X, y = training
    images, (names, digits, drawn) = as_images(X), zip(*drawings(forms, 2, seed=1000), strict=True)
    rows = np.array([strokes_to_image(strokes, images).ravel() for strokes in drawn])
    right = KNN(scale=None).fit(X.to_numpy(), y).predict(rows) == digits
    assert right.mean() >= 0.9
    for hard in ("4 open", "4 closed", "4 three strokes", "1 foot"):
        assert right[np.char.startswith(names, hard)].mean() >= 0.75, hard


def test_place_and_unit_do_not_matter(small):
    for _, _, strokes in drawings(TUNING, 1, seed=0)[::8]:
        moved = [(np.array(stroke) * 8 - 300).tolist() for stroke in strokes]
        np.testing.assert_allclose(strokes_to_image(moved, small), strokes_to_image(strokes, small))


def test_the_drawing_takes_the_margins_and_darkness_of_the_images(small):
    framed = np.pad(small.repeat(2, axis=1).repeat(2, axis=2), ((0, 0), (4, 8), (10, 2))) * 10
    image = strokes_to_image(drawings(TUNING, 1, seed=0)[0][2], framed)
    rows, columns = np.nonzero(image)
    assert (rows.min(), rows.max(), image.max()) == (4, 19, 160)
    assert 10 <= columns.min() < columns.max() < 26


@pytest.mark.parametrize(
    "strokes",
    [[[(5, 5)]], [[(5, 5), (5, 5)], []], [[(0, 5), (90, 5)]], [[(0, 0), (100, 100), (100, 0), (0, 100)] * 250]],
    ids=["dot", "pen at rest", "dash", "scribble"],
)
def test_any_mark_leaves_ink(small, strokes):
    for images in (small, small[:1], small[:, 3:5, 3:5]):
        image = strokes_to_image(strokes, images)
        assert image.shape == images.shape[1:]
        assert 0 <= image.min() <= image.max() <= images.max() + 1e-4
        assert image.any()


def test_no_strokes_or_blank_images_give_a_blank(small):
    assert not strokes_to_image([[]], small).any()
    assert not strokes_to_image([[(0, 0), (0, 9)]], small * 0).any()

"""Digits drawn on the pad, by mouse and by touch. tests/engine/test_drawing.py measures how many forms are read."""

import numpy as np
from playwright.sync_api import expect

from tests.pen_strokes import HELD_OUT, drawn

BY_MOUSE = ["4 three strokes", "7 bar"]
BY_TOUCH = ["2 looped", "5 two strokes"]


class Pad:
    def __init__(self, user):
        self.user, self.svg = user, user.page.get_by_role("img", name="Drawing pad")
        self.devtools = user.context.new_cdp_session(user.page)

    def on_screen(self, strokes):
        self.svg.scroll_into_view_if_needed()
        box = self.svg.bounding_box()
        return [(np.array(stroke) * box["width"] / 100 + [box["x"], box["y"]]).tolist() for stroke in strokes]

    def mouse(self, stroke):
        mouse = self.user.page.mouse
        mouse.move(*stroke[0])
        mouse.down()
        for point in stroke[1:]:
            mouse.move(*point)
        mouse.up()

    def fingers(self, event, *points):
        touches = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(points)]
        self.devtools.send("Input.dispatchTouchEvent", {"type": event, "touchPoints": touches})

    def touch(self, stroke):
        self.fingers("touchStart", stroke[0])
        for point in stroke[1:]:
            self.fingers("touchMove", point)
        self.fingers("touchEnd")

    def read(self):
        """The prediction, after which the pad is cleared."""
        prediction = self.user.settle().figure("Prediction").locator("b")
        digit = prediction.inner_text()
        self.user.page.get_by_role("button", name="Clear", exact=True).click()
        expect(prediction).to_have_count(0)
        return digit


def test_digits_are_read_by_mouse_and_touch(visit):
    pad = Pad(visit().select("Sample", "Digits").go("Neighbours").tab("Draw a digit"))
    rng, wrong = np.random.default_rng(0), []
    for pen, forms in ((pad.mouse, BY_MOUSE), (pad.touch, BY_TOUCH)):
        for name in forms:
            for stroke in pad.on_screen(drawn(HELD_OUT[name], rng)):
                pen([*stroke[:-1:2], stroke[-1]])
            if (digit := pad.read()) != name[0]:
                wrong.append((name, digit))
    # About one drawing in ten is misread. A pen that does not work would miss both of its own.
    assert len(wrong) <= 1, wrong

    # A second finger leaves no ink, and a stroke that the system cuts short still counts.
    ((top, bottom, beside, further),) = pad.on_screen([[(50, 10), (50, 90), (90, 50), (90, 70)]])
    pad.fingers("touchStart", top)
    pad.fingers("touchStart", top, beside)
    pad.fingers("touchMove", bottom, further)
    pad.fingers("touchCancel")
    expect(pad.svg.locator("path")).to_have_attribute("d", "M50,10L50,90h0")
    assert pad.read() == "1"

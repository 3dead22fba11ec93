from playwright.sync_api import expect


def test_close_cuts_can_each_be_grabbed_and_the_histogram_stays_put(visit):
    user, logged = visit("cuts"), []
    user.page.on("console", lambda message: logged.append(message.text))
    histogram = user.page.locator("svg.cuts")
    for width in (390, 1100, 1366):
        user.page.set_viewport_size({"width": width, "height": 768})
        user.settle()
        top = "(svg) => svg.getBoundingClientRect().top + document.querySelector('.stMain').scrollTop"
        before = histogram.evaluate(top)
        user.type("Cuts: drag the lines, or type", "0.71, 0.72")
        expect(user.figure("Validation score")).to_contain_text("against the optimal cuts")
        assert histogram.evaluate(top) == before
        for tag in user.page.locator(".handle text").all():
            tag.click(trial=True, timeout=5000)  # Fails if something else would take the click.
        user.click("Reset to optimal")
    histogram.evaluate("(svg) => { svg.style.display = 'none'; }")
    user.settle()
    assert [text for text in logged if "negative" in text] == []

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from splitlab.ui.navigation import PAGES

SERIOUS = """async (part, options) => {
    document.getAnimations().forEach((each) => each instanceof CSSTransition && each.finish());
    const { violations } = await axe.run(part, { resultTypes: ["violations"], ...options });
    return violations.filter(({ impact }) => ["serious", "critical"].includes(impact))
        .flatMap(({ id, nodes }) => nodes.map(({ html }) => [id, html.slice(0, 160)]));
}"""
# Streamlit's own: a code block that scrolls cannot take the focus.
NOT_OURS = [("scrollable-region-focusable", "<pre")]


def test_axe_finds_nothing_serious_on_any_page_or_tab_in_either_theme(visit):
    user = visit().select("Sample", "Customer churn")
    page, found, themes = user.page, {}, ["light", "dark"]
    page.evaluate(AXE_SCRIPT)

    def look(place, part):
        """Only colours differ between the themes. The next look begins in the theme that this one ends in."""
        for rule, html in part.evaluate(SERIOUS, {}):
            found.setdefault((rule, html), f"{place}, {themes[0]}")
        themes.reverse()
        page.emulate_media(color_scheme=themes[0])
        expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", themes[0])
        for rule, html in part.evaluate(SERIOUS, {"runOnly": ["color-contrast"]}):
            found.setdefault((rule, html), f"{place}, {themes[0]}")

    for title in PAGES.values():
        user.go(title)
        look(title, page.locator("html"))
        for name in page.get_by_role("tab", selected=False).all_inner_texts():
            page.get_by_role("tab", name=name, exact=True).click()
            panel = page.get_by_role("tabpanel", name=name, exact=True)
            panel.locator(".stElementContainer").first.wait_for(state="attached")
            user.settle(50)
            look(f"{title}: {name}", panel)
    ours = {key: place for key, place in found.items() if (key[0], key[1].split()[0]) not in NOT_OURS}
    assert not ours, "\n".join(f"{place}: {key}" for key, place in ours.items())


def test_a_category_is_emptied_from_the_keyboard(visit):
    user = visit().select("Sample", "Penguins").go("Predict")
    island = user.page.get_by_role("combobox", name="island")
    expect(island).not_to_have_value("")
    island.focus()
    for key in ("ArrowDown", "End", "Enter"):
        user.page.keyboard.press(key)
    user.settle().open(user.page.url)
    expect(island).to_have_value("")

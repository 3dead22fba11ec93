from playwright.sync_api import expect

EDGES = "nodes => nodes.map((node) => node.getBoundingClientRect()).map(({ left, right }) => [left, right])"


def test_the_tree_its_pruning_curve_and_its_rules_can_be_read_on_a_phone(visit, tutorials):
    user = visit().upload(tutorials / "Hotel Reservations.csv").go("Tree").tab("Pruning")
    page = user.page
    page.set_viewport_size({"width": 390, "height": 800})
    user.settle()
    ((left, right),) = page.get_by_role("tree").evaluate_all(EDGES)
    verdicts = page.locator(".card.verdict").evaluate_all(EDGES)
    assert len(verdicts) > 5
    assert all(left <= start and end <= right for start, end in verdicts)
    ticks = sorted(page.locator(".xtick text").evaluate_all(EDGES))
    assert len(ticks) > 3
    assert all(one[1] < other[0] for one, other in zip(ticks, ticks[1:], strict=False))

    page.set_viewport_size({"width": 1366, "height": 768})
    user.go("Rules")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.get_by_role("rowheader").first.bounding_box()["width"] >= 230
    expect(user.main).to_contain_text("Left out: 115 leaves without rows.")

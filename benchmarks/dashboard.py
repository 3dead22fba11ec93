"""Times run in the browser, from the user's last input event to the frame that shows its result."""

import tempfile
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.common import generated, header, row
from splitlab.ui.navigation import PAGES
from tests.browser.driver import FLAGS, Visitor, chromium_path, server
from tests.conftest import REFERENCE

WATCH = """(selector) => {
    const text = () => [...document.querySelectorAll(selector)]
        .map((node) => node.getAttribute("d") ?? node.textContent + ".").join();
    const before = text();
    let input;
    for (const name of ["keydown", "pointerup"]) addEventListener(name, () => input = performance.now(), true);
    window.latency = new Promise((done) => {
        const look = () => text() && text() !== before ? done(performance.now() - input) : requestAnimationFrame(look);
        look();
        setTimeout(() => done(NaN), 40_000);
    });
}"""
FIGURE = ".splitlab-figures > div:first-child"
LANDMARKS = {
    "Data": "[data-testid=stDataFrame]",
    "Explore": ".violinlayer",
    "Cuts": ".st-key-cut-editor",
    "Tree": ".splitlab-rule",
    "Neighbours": ".shapelayer path",
    "Compare": "tr.strong",
    "Predict": FIGURE,
}


def latency(user, selector, act):
    user.page.evaluate(WATCH, selector)
    act()
    milliseconds = user.page.evaluate("window.latency")
    user.settle()
    return milliseconds


def moves_of_k(user, selector):
    slider = user.page.get_by_role("slider", name="k:")
    return [latency(user, selector, lambda: slider.press("ArrowRight")) for _ in range(11)]


def baseline_moves(browser):
    with server(Path(__file__).with_name("baseline_app.py")) as (address, _, _):
        user = Visitor(browser, address)
        user.page.goto(address)
        user.page.locator(".gtitle").wait_for()
        moves = moves_of_k(user.settle(), ".gtitle")
        user.context.close()
    return moves


def tour(user):
    """{page: (milliseconds, bytes received)} on opening each page in turn."""
    found = {}
    for title in [*list(PAGES.values())[1:], "Data"]:
        user.received = 0
        link = user.page.get_by_role("link", name=title, exact=True)
        found[title] = latency(user, LANDMARKS[title], link.click), user.received
    return found


def measure(user, leaf_sizes):
    page, first, returns = user.page, tour(user), [tour(user) for _ in range(5)]
    times = {f"First paint {title}": time for title, (time, _) in first.items()}
    times |= {f"Return to {title}": median(visit[title][0] for visit in returns) for title in first}
    explore = page.get_by_role("link", name="Explore", exact=True)
    times["Return to Explore, to its fourth chart"] = median(
        latency(user.go("Data"), ".st-key-distributions > :nth-child(4) .trace", explore.click) for _ in range(5)
    )
    times["Move k"] = median(moves_of_k(user.go("Neighbours"), ".shapelayer path"))
    user.go("Cuts")
    cut = page.get_by_role("slider", name="Cut 2")
    times["Drag a cut"] = median(latency(user, FIGURE, lambda: user.drag(cut, 45)) for _ in range(3))
    user.go("Tree")
    times["Select a node"] = median(
        latency(user, ".splitlab-rule", page.get_by_role("treeitem").nth(n).click) for n in (1, 0, 2, 3, 4)
    )
    user.page.get_by_role("treeitem").first.click()
    user.settle().click("Settings")

    def retype(label, value, selector=".splitlab-figures, .splitlab-table, [data-testid=stCaptionContainer]"):
        field = page.get_by_role("spinbutton", name=label)
        field.fill(value)
        return latency(user, selector, lambda: field.press("Enter"))

    times["Change the confidence"] = median(retype("Pruning confidence", value) for value in ("0.1", "0.02", "0.4"))
    times["Retrain the tree"] = median(retype("Rows that two branches must have", value) for value in leaf_sizes)
    return times, max(received for visit in (first, *returns) for _, received in visit.values())


def visitor(browser, address):
    user = Visitor(browser, address)
    user.received = 0

    def count(frame):
        user.received += len(frame)

    user.page.on("websocket", lambda socket: socket.on("framereceived", count))
    return user


def run():
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=FLAGS)
        X, y = generated(500_000, categories=4)
        X.round(3).assign(label=y).to_csv(large := Path(folder) / "large.csv", index=False)
        results, moves = [], []
        with server() as (address, _, _):
            for table in (None, REFERENCE / "tutorials" / "Hotel Reservations.csv", large):
                user = visitor(browser, address).open()
                results.append(measure(user.upload(table), "359") if table else measure(user, ("40", "2", "60")))
                user.context.close()
                if table != large:  # Just before and just after hotel, since the machine's pace drifts.
                    moves += baseline_moves(browser)
    baseline = median(moves)
    yield f"The baseline's slider takes {baseline:.0f} ms.\n"
    yield header("Action", "Iris", "Hotel", "Hotel ÷ baseline", "500,000 × 20")
    for action in results[0][0]:
        iris, hotel, many = (times[action] for times, _ in results)
        target = (
            None if action.startswith("First") else 4 if action in ("Retrain the tree", "Change the confidence") else 2
        )
        share = f"{hotel / baseline:.1f}"
        share = (
            share
            if target is None
            else f"{share} ({target})"
            if hotel / baseline <= target
            else f"**{share}** ({target})"
        )
        yield row(action, f"{iris:,.0f} ms", f"{hotel:,.0f} ms", share, f"{many:,.0f} ms")
    sent = [f"{most / 1000:,.0f} kB" for _, most in results]
    yield row("Most data sent by a page", *sent[:2], "", sent[2])

"""Times run in the browser, from the user's last input event to the frame that shows its result."""

import re
import tempfile
from math import isnan
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.common import generated, header, row
from splitlab.ui.navigation import PAGES
from tests.browser.driver import FLAGS, Visitor, chromium_path, server
from tests.conftest import REFERENCE

WATCH = """(selectors) => {
    const all = (selector) => {
        const [outer, inner] = selector.split(" >>> "), nodes = [...document.querySelectorAll(outer)];
        if (!inner) return nodes;
        return nodes.flatMap((node) => [...node.querySelectorAll("*")])
            .flatMap((host) => [...host.shadowRoot?.querySelectorAll(inner) ?? []]);
    };
    const text = (node) => node.getAttribute("d") ?? node.textContent;
    let input;
    for (const name of ["keydown", "pointerup"]) addEventListener(name, () => input = performance.now(), true);
    window.latencies = Promise.all(selectors.map((selector) => new Promise((done) => {
        const before = new Set(all(selector).map(text));
        const look = () => all(selector).some((node) => !before.has(text(node)))
            ? done(performance.now() - input) : requestAnimationFrame(look);
        look();
        setTimeout(() => done(NaN), 40_000);
    })));
}"""
FIGURE = ".splitlab-figures > div:first-child"
CAPTION = "[data-testid=stMain] [data-testid=stCaptionContainer]"
QUESTION = ".st-key-practice-question"
# For each page: (the first thing to read, which is never the heading or a control; the main result).
LANDMARKS = {
    "Data": (CAPTION, "[data-testid=stDataFrame]"),
    "Explore": (".splitlab-bars", ".violinlayer"),
    "Cuts": (FIGURE, ".st-key-cut-editor >>> .handle"),
    "Tree": (FIGURE, ".splitlab-rule"),
    "Rules": (FIGURE, "[data-testid=stMain] .stBidiComponent >>> .rules tbody tr:first-child"),
    "Neighbours": (CAPTION, ".shapelayer path"),
    "Compare": (".splitlab-table tbody tr", "tr.strong"),
    "Predict": (FIGURE, FIGURE),
    "Practice": (QUESTION, QUESTION),
}
FIRST_VISITS = "First visit: something to read", "First visit: the main result"
RETURNS, CONTROLS, RETRAINING = "Return to a page", "Control", "Change that regrows or prunes the tree"
# As multiples of the baseline, on hotel.
TARGETS = {FIRST_VISITS[0]: 4, FIRST_VISITS[1]: None, RETURNS: 2, CONTROLS: 2, RETRAINING: 4}


def latencies(user, selectors, act):
    """For each selector, the milliseconds until it shows something new."""
    user.page.evaluate(WATCH, list(selectors))
    act()
    milliseconds = user.page.evaluate("window.latencies")
    assert not any(map(isnan, milliseconds)), f"Nothing new appeared in {selectors}."
    user.settle(200)
    return milliseconds


def latency(user, selector, act):
    return latencies(user, [selector], act)[0]


def moves(user, name, selector, n=7):
    slider = user.page.get_by_role("slider", name=name)
    return [latency(user, selector, lambda: slider.press("ArrowRight")) for _ in range(n)]


def baseline_moves(browser):
    with server(Path(__file__).with_name("baseline_app.py")) as (address, _, _):
        user = Visitor(browser, address)
        user.page.goto(address)
        user.page.locator(".gtitle").wait_for()
        times = moves(user.settle(), "k:", ".gtitle", 11)
        user.context.close()
    return times


def tour(user):
    """{page: (milliseconds to each of its landmarks)} on opening each page in turn."""
    found = {}
    for title in [*list(PAGES.values())[1:], "Data"]:
        user.received = 0
        found[title] = latencies(user, LANDMARKS[title], user.page.get_by_role("link", name=title, exact=True).click)
        user.most_received = max(user.most_received, user.received)
    return found


def controls(user):
    page, times = user.page, {}
    times["Move k"] = median(moves(user.go("Neighbours"), "k:", ".shapelayer path"))
    user.go("Compare")
    if page.get_by_role("tab", name="Threshold").count():
        times["Move the threshold"] = median(moves(user.tab("Threshold"), "a probability of", ".splitlab-table th"))
    user.go("Practice")

    def answer(text):
        page.get_by_label("Your answer").fill(text)
        return latency(user, QUESTION, lambda: page.keyboard.press("Enter"))

    times["Answer in Practice"] = median(map(answer, ("0.940", "0.247", "0.029", "0.152", "0.048")))
    user.go("Cuts")
    cut = page.get_by_role("slider", name="Cut 2")
    times["Drag a cut"] = median(latency(user, FIGURE, lambda: user.drag(cut, 45)) for _ in range(3))
    user.go("Tree")
    times["Select a node"] = median(
        latency(user, ".splitlab-rule", page.get_by_role("treeitem").nth(n).click) for n in (1, 2, 3, 4, 0)
    )
    return times


def retraining(user, leaf_sizes):
    def retype(label, values):
        field, times = user.page.get_by_role("spinbutton", name=label), []
        for value in values:
            field.fill(value)
            times.append(latency(user, f".splitlab-figures, .splitlab-table, {CAPTION}", lambda: field.press("Enter")))
        return median(times)

    user.click("Settings")
    times = {
        "Pruning confidence": retype("Pruning confidence", ("0.1", "0.02", "0.4")),
        "Rows that two branches must have": retype("Rows that two branches must have", leaf_sizes),
    }
    user.escape()
    return times


def leaves_slider(user):
    user.press("CART").page.get_by_role("slider", name="Leaves").press("Home")
    return median(moves(user.settle(), "Leaves", FIGURE, 5))


def measure(user, leaf_sizes):
    """{kind of action: {action: milliseconds}}"""
    first, returns = tour(user), [tour(user) for _ in range(3)]
    times = {kind: {title: first[title][place] for title in first} for place, kind in enumerate(FIRST_VISITS)}
    times[RETURNS] = {title: median(visit[title][1] for visit in returns) for title in first}
    times[CONTROLS], times[RETRAINING] = controls(user), retraining(user, leaf_sizes)
    times[CONTROLS]["Move the number of leaves"] = leaves_slider(user)
    return times


def visitor(browser, address):
    user = Visitor(browser, address)
    user.received = user.most_received = 0

    def count(frame):
        user.received += len(frame)

    user.page.on("websocket", lambda socket: socket.on("framereceived", count))
    return user


def session(browser, table):
    """(the times, the server's peak resident MB, the most kB sent by a page), on a server of its own. Linux only."""
    with server() as (address, process, _):
        user = visitor(browser, address).open()
        times = measure(user.upload(table), "359") if table else measure(user, ("40", "2", "60"))
        user.context.close()
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return times, int(peak[1]) * 1024 / 1e6, user.most_received / 1000


def tables(results, baseline):
    sizes = "Iris", "Hotel", "500,000 × 20"
    yield f"The baseline's slider takes {baseline:.0f} ms.\n"
    for kind, target in TARGETS.items():
        yield header(kind, *sizes, "Hotel ÷ baseline")
        columns = [times[kind] for times, _, _ in results]
        shares = {action: time / baseline for action, time in columns[1].items()}
        for action, share in shares.items():
            cells = (f"{column[action]:,.0f} ms" if action in column else "does not apply" for column in columns)
            yield row(action, *cells, f"{share:.1f}")
        if target:
            missed = "; ".join(action for action, share in shares.items() if round(share, 1) > target)
            verdict = f"It is missed by: {missed}." if missed else "It is met."
            yield f"\nThe target is at most {target} times the baseline, on hotel. {verdict}"
        yield ""
    yield header("The server", *sizes)
    yield row("Peak resident memory", *(f"{peak:,.0f} MB" for _, peak, _ in results))
    yield row("Most data sent by a page", *(f"{sent:,.0f} kB" for _, _, sent in results))


def run():
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=FLAGS)
        X, y = generated(500_000, categories=4)
        X.round(3).assign(label=y).to_csv(large := Path(folder) / "large.csv", index=False)
        results, baselines = [], []
        for table in (None, REFERENCE / "tutorials" / "Hotel Reservations.csv", large):
            results.append(session(browser, table))
            if table != large:  # Just before and just after hotel, since the machine's pace drifts.
                baselines += baseline_moves(browser)
    yield from tables(results, median(baselines))

"""A server on loopback and a visitor in Chromium, for the browser tests, the benchmarks and the screenshot."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=45_000)


def chromium_path():
    names = [os.environ.get("SPLITLAB_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def server(script=None, *, command=None, cwd=ROOT):
    """Run `splitlab`, or a bare `streamlit run script`. Yields (the address, the process, its log)."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    if script:
        flags = ["--server.address=127.0.0.1", f"--server.port={port}", "--server.headless=true"]
        command = [sys.executable, "-m", "streamlit", "run", str(script), *flags]
    else:
        command = [*(command or [sys.executable, "-m", "splitlab"]), "--no-browser", "--port", str(port)]
    address = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as folder, open(log := Path(folder) / "log", "w") as output:
        process = subprocess.Popen(command, cwd=cwd, stdout=output, stderr=output)
        try:
            for _ in range(300):
                try:
                    urllib.request.urlopen(f"{address}/_stcore/health", timeout=1)
                    break
                except OSError:
                    time.sleep(0.1)
            yield address, process, log
        finally:
            process.kill()
            process.wait()


class Visitor:
    def __init__(self, browser, address, *, dark=False, size=(1366, 768)):
        viewport = {"width": size[0], "height": size[1]}
        self.context = browser.new_context(viewport=viewport, color_scheme="dark" if dark else "light")
        self.page, self.address = self.context.new_page(), address
        self.page.set_default_timeout(45_000)
        self.errors, self.outside_requests = [], []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", self._note_request)

    def _note_request(self, request):
        if urlsplit(request.url).hostname not in ("127.0.0.1", None):
            self.outside_requests.append(request.url)

    def open(self, path=""):
        self.page.goto(path if path.startswith("http") else f"{self.address}/{path}")
        self.page.get_by_role("button", name="Redo").wait_for()
        return self.settle()

    def settle(self, milliseconds=500):
        """Wait until the script has been idle for so long. A short wait suits a run that is known to have begun."""
        self.page.wait_for_function(
            """(state) => {
                const idle = document.querySelector('[data-test-script-state="notRunning"]')
                    && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]');
                state.since = idle ? state.since ?? performance.now() : undefined;
                return idle && performance.now() - state.since > state.quiet;
            }""",
            arg={"quiet": milliseconds},
            timeout=180_000,
        )
        assert not self.page.get_by_test_id("stException").count()
        return self

    def go(self, title):
        self.page.get_by_role("link", name=title, exact=True).click()
        return self.settle()

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()
        return self.settle()

    def press(self, text):
        self.page.get_by_text(text, exact=True).locator("visible=true").first.click()
        return self.settle()

    def tab(self, name):
        self.click(name, "tab")
        expect(self.page.get_by_role("tab", name=name).first).to_have_attribute("aria-selected", "true")
        return self

    def select(self, label, option):
        box = self.page.get_by_test_id("stSelectbox").filter(has=self.page.get_by_text(label, exact=True))
        box.get_by_role("combobox").click()
        box.get_by_role("combobox").fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        return self.settle()

    def type(self, label, text):
        field = self.page.get_by_label(label, exact=True).and_(self.page.locator("input"))
        field.fill(str(text))
        field.press("Enter")
        return self.settle()

    def slide(self, label, steps):
        slider = self.page.get_by_role("slider", name=label)
        for _ in range(abs(steps)):
            slider.press("ArrowRight" if steps > 0 else "ArrowLeft")
        self.page.wait_for_timeout(300)
        return self.settle()

    def upload(self, path, which=0):
        with self.page.expect_response(lambda response: "upload_file" in response.url, timeout=180_000):
            self.page.locator("input[type=file]").nth(which).set_input_files(path)
        return self.settle()

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=name).first.click()
        return Path(started.value.path()).read_bytes()

    def escape(self):
        self.page.keyboard.press("Escape")
        return self.settle()

    def drag(self, locator, dx):
        box = locator.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + 12
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + dx, y, steps=4)
        self.page.mouse.up()
        return self

    def figure(self, name):
        return self.page.locator(".splitlab-figures > div").filter(has_text=name).first.locator("dd")

    def link(self):
        self.click("Share")
        link = self.page.get_by_test_id("stPopoverBody").locator("code").inner_text()
        self.escape()
        return link

    @property
    def main(self):
        return self.page.get_by_test_id("stMain")

    @property
    def sidebar(self):
        return self.page.get_by_test_id("stSidebar")

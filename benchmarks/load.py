"""Thirty visitors on samples beside five with costly uploads, on a bare `streamlit run` over loopback.

They speak the browser's websocket protocol. `python -m benchmarks.load 5 0.1` is a trial with five visitors on
samples and a tenth of the rows.
"""

import asyncio
import random
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlencode, urljoin

import numpy as np
import psutil
import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import connect

from benchmarks.common import header, row
from benchmarks.shapes import uploads
from splitlab.state.samples import SAMPLES, sample_workspace
from splitlab.state.sharing import PARAMETER, to_token
from splitlab.state.workspace import DataSettings, Source, Workspace, with_value
from splitlab.ui.failures import FAULT
from splitlab.ui.navigation import PAGES
from tests.browser.driver import ROOT, server

VISITORS = 30
PATIENCE = 1200
"""Seconds, after which a visitor with uploads has left."""


@dataclass
class Screen:
    """What one run of a page showed. `tabs` has (the group's id, the label)."""

    page: str
    seconds: float = 0
    faults: int = 0
    refusals: list = field(default_factory=list)
    asks_first: bool = False
    tabs: list = field(default_factory=list)
    uploader: str = ""


class Client:
    def __init__(self, address, workspace):
        self.address, self.query = address, urlencode({PARAMETER: to_token(workspace)})

    async def __aenter__(self):
        stream = self.address.replace("http", "ws") + "/_stcore/stream"
        self.socket = await connect(stream, max_size=None, ping_interval=None, open_timeout=120)
        return self

    async def __aexit__(self, *_):
        await self.socket.close()

    async def receive(self):
        return ForwardMsg.FromString(await asyncio.wait_for(self.socket.recv(), 600))

    async def open(self, page, *widgets):
        request, screen, groups, started = BackMsg(), Screen(page), {}, time.perf_counter()
        request.rerun_script.page_name, request.rerun_script.query_string = "" if page == "data" else page, self.query
        request.rerun_script.widget_states.widgets.extend(widgets)
        await self.socket.send(request.SerializeToString())
        while True:
            message = await self.receive()
            element, block, place = message.delta.new_element, message.delta.add_block, message.metadata.delta_path
            if message.HasField("new_session"):
                self.session = message.new_session.initialize.session_id
            elif block.HasField("tab_container"):
                groups[tuple(place)] = block.tab_container.id or block.id
            elif block.HasField("tab"):
                screen.tabs.append((groups[tuple(place[:-1])], block.tab.label))
            elif element.HasField("exception") or FAULT in element.alert.body.replace("\\", "") + element.html.body:
                screen.faults += 1
            elif element.alert.format == element.alert.ERROR:
                screen.refusals.append(element.alert.body.replace("\\", ""))
            elif "No result" in element.html.body:
                screen.refusals.append("A model has no result")
            elif message.HasField("script_finished") and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                screen.seconds = time.perf_counter() - started
                return screen
            screen.asks_first |= "up to about" in element.button.label
            screen.uploader = screen.uploader or element.file_uploader.id

    async def upload(self, name, data, shown=None):
        """`shown` is the Data page, if that is open already."""
        uploader = (shown and shown.uploader) or (await self.open("data")).uploader
        state, request = WidgetState(id=uploader), BackMsg()
        request.file_urls_request.request_id, request.file_urls_request.session_id = name, self.session
        request.file_urls_request.file_names.append(name)
        await self.socket.send(request.SerializeToString())
        while not (message := await self.receive()).HasField("file_urls_response"):
            pass
        (urls,) = message.file_urls_response.file_urls

        def put():
            with requests.Session() as http:
                token = {"X-Xsrftoken": http.get(f"{self.address}/_stcore/health").cookies["_streamlit_xsrf"]}
                target = urljoin(self.address, urls.upload_url)
                http.put(target, files={"file": (name, data)}, headers=token).raise_for_status()

        await asyncio.to_thread(put)
        files = state.file_uploader_state_value.uploaded_file_info
        files.add(name=name, size=len(data), file_id=urls.file_id, file_urls=urls)
        return await self.open("data", state)

    async def every_tab(self, page):
        """The first tab of each group is open already."""
        yield (first := await self.open(page))
        firsts = dict(reversed(first.tabs))
        for group, label in first.tabs:
            if label != firsts[group]:
                yield await self.open(page, WidgetState(id=group, string_value=label))


async def visit_samples(address, number):
    """Every page of two samples, with a split that a third of the visitors have changed, and pauses to read."""
    rng, screens = random.Random(number), []
    for sample in rng.sample(list(SAMPLES), 2):
        workspace = with_value(sample_workspace(sample), "data.split.seed", number * (number % 3 == 0))
        async with Client(address, workspace) as client:
            for page in PAGES:
                await asyncio.sleep(rng.uniform(1, 5))
                screens.append(await client.open(page))
    return screens


async def visit_with(address, files):
    """For each file: (its title, the screens, whether they are all)."""
    results, deadline = [], time.monotonic() + PATIENCE
    for file in files:
        screens, is_whole = [], False
        with suppress(TimeoutError):
            await asyncio.wait_for(tour(address, file, screens), deadline - time.monotonic())
            is_whole = True
        results.append((file.title, screens, is_whole))
    return results


async def tour(address, file, screens):
    """Settings for cuts come by a link, which then asks for the file."""
    linked = file.cuts and Workspace(DataSettings(Source.of(file.name, file.data)), cuts=file.cuts)
    async with Client(address, linked or Workspace()) as client:
        for _ in range(file.times):
            screens.append(await client.upload(file.name, file.data, screens[-1] if screens else None))
        for page in () if screens[0].refusals else PAGES:
            async for screen in client.every_tab(page):
                screens.append(screen)


async def crowd(address, process, n_visitors, files):
    """(the screens of the samples, those of each upload, the peak of resident memory)"""
    everything = asyncio.gather(
        asyncio.gather(*(visit_samples(address, number) for number in range(n_visitors))),
        asyncio.gather(*(visit_with(address, own) for own in files)),
    )
    peak, watched = 0, psutil.Process(process.pid)
    while not everything.done():
        peak = max(peak, watched.memory_info().rss)
        await asyncio.sleep(0.01)
    samples, uploaded = ([item for items in part for item in items] for part in await everything)
    return samples, uploaded, peak


def outcome(screens):
    refusals = {text.split(". ")[0][:90]: screen.page for screen in screens for text in screen.refusals}
    asking = dict.fromkeys(PAGES[screen.page] for screen in screens if screen.asks_first)
    parts = [f"{PAGES[page]}: “{text}”" for text, page in refusals.items()]
    return "; ".join([*parts, *(f"{page} asks first" for page in asking)]) or "Results"


def run(n_visitors=VISITORS, scale=1.0):
    files = uploads(scale)
    with server(ROOT / "app.py") as (address, process, log):
        started = time.perf_counter()
        samples, uploaded, peak = asyncio.run(crowd(address, process, n_visitors, files))
        seconds, logged = time.perf_counter() - started, log.read_text().count("Traceback")
        if logged:
            print(log.read_text(), file=sys.stderr)
    errors = sum(screen.faults + len(screen.refusals) for screen in samples)
    times = np.percentile([screen.seconds for screen in samples], [50, 95, 100])
    yield header("Visitors on samples", "Pages", "Errors", "Median", "95th percentile", "Slowest")
    yield row(n_visitors, len(samples), errors, *(f"{value:.2f} s" for value in times))
    yield "\n" + header("Upload", "Pages and tabs", "Errors", "Refusals", "Slowest, with waiting", "Outcome")
    for title, screens, is_whole in uploaded:
        faults, refused = sum(screen.faults for screen in screens), sum(bool(screen.refusals) for screen in screens)
        slowest = max((screen.seconds for screen in screens), default=0)
        reached = "" if is_whole else f"; **left** after {PAGES[screens[-1].page] if screens else 'no page'}"
        yield row(title, len(screens), faults, refused, f"{slowest:.0f} s", outcome(screens) + reached)
    yield f"\nPeak resident memory: {peak / 1e6:.0f} MB. Tracebacks in the log: {logged}. In all: {seconds:.0f} s."


if __name__ == "__main__":
    print(*run(*(kind(text) for kind, text in zip((int, float), sys.argv[1:], strict=False))), sep="\n")

"""Thirty visitors at once on a bare `streamlit run`, over loopback. They speak the browser's websocket protocol."""

import asyncio
import random
import time
from urllib.parse import urlencode

import numpy as np
import psutil
from playwright.sync_api import sync_playwright
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from benchmarks.common import generated, header, row
from splitlab.limits import HOSTED
from splitlab.state.samples import SAMPLES, sample_workspace
from splitlab.state.sharing import PARAMETER, to_token
from splitlab.state.workspace import with_value
from splitlab.ui.navigation import PAGES
from tests.browser.driver import FLAGS, ROOT, Visitor, chromium_path, server

VISITORS = 30


async def open_page(socket, page, query):
    """(seconds until the script ends, whether it showed an error)"""
    request, failed, started = BackMsg(), False, time.perf_counter()
    request.rerun_script.page_name, request.rerun_script.query_string = "" if page == "data" else page, query
    await socket.send(request.SerializeToString())
    while True:
        message = ForwardMsg.FromString(await asyncio.wait_for(socket.recv(), 300))
        element = message.delta.new_element
        failed |= element.HasField("exception") or element.alert.format == element.alert.ERROR
        if message.HasField("script_finished") and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
            return time.perf_counter() - started, failed


async def visit(address, number):
    """Every page of two samples, with a split that a third of the visitors have changed, and pauses to read."""
    rng, results = random.Random(number), []
    for sample in rng.sample(list(SAMPLES), 2):
        workspace = with_value(sample_workspace(sample), "data.split.seed", number * (number % 3 == 0))
        async with connect(
            address.replace("http", "ws") + "/_stcore/stream", max_size=None, ping_interval=None, open_timeout=120
        ) as socket:
            for page in PAGES:
                await asyncio.sleep(rng.uniform(1, 5))
                results.append(await open_page(socket, page, urlencode({PARAMETER: to_token(workspace)})))
    return results


def upload_the_largest(address):
    X, y = generated(HOSTED.rows, 37)
    content = X.round(2).assign(label=y).to_csv(index=False).encode()
    assert 0.9 * HOSTED.file_bytes < len(content) <= HOSTED.file_bytes
    with sync_playwright() as playwright:
        user = Visitor(playwright.chromium.launch(executable_path=chromium_path(), args=FLAGS), address).open()
        user.upload({"name": "largest.csv", "mimeType": "text/csv", "buffer": content})
        for title in list(PAGES.values())[1:]:
            assert "largest.csv" in user.go(title).sidebar.inner_text()


async def crowd(address, process, with_upload):
    visits = asyncio.gather(*(visit(address, number) for number in range(VISITORS)))
    everything = asyncio.gather(visits, *[asyncio.to_thread(upload_the_largest, address) for _ in range(with_upload)])
    peak = 0
    while not everything.done():
        peak = max(peak, psutil.Process(process.pid).memory_info().rss)
        await asyncio.sleep(0.05)
    times, failures = np.concatenate((await everything)[0]).T
    return (
        len(times),
        int(failures.sum()),
        *(f"{value:.2f} s" for value in np.percentile(times, [50, 95, 100])),
        f"{peak / 1e6:.0f} MB",
    )


def run():
    yield header("Load", "Pages", "Errors", "Median", "95th percentile", "Slowest", "Peak memory")
    for with_upload, name in enumerate([f"{VISITORS} visitors", "and one with the largest upload"]):
        with server(ROOT / "app.py") as (address, process, _):
            yield row(name, *asyncio.run(crowd(address, process, with_upload)))

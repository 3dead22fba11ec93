"""A loopback proxy that serves the app as Community Cloud does: under a path prefix, in an iframe."""

import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

from tests.browser.driver import Visitor

PREFIX = "/~/+"
# The outer address follows the frame's, so a refresh comes back to the same view.
OUTER_PAGE = f"""<!doctype html><body style="margin: 0; overflow: hidden">
<iframe name="app" style="border: 0; width: 100vw; height: 100vh"
  sandbox="allow-downloads allow-forms allow-modals allow-popups allow-same-origin allow-scripts"></iframe>
<script>
  document.querySelector("iframe").src = "{PREFIX}" + location.pathname + location.search;
  setInterval(() => {{
    const {{ pathname, search }} = frames[0].location;
    if (!pathname.startsWith("{PREFIX}")) return;
    history.replaceState(null, "", (pathname.slice({len(PREFIX)}) || "/") + search);
  }}, 50);
</script>""".encode()


def pipe(read, sink):
    with suppress(OSError):
        while data := read(1 << 16):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


class Forward(StreamRequestHandler):
    def handle(self):
        head = b""
        while (line := self.rfile.readline()).strip():
            head += line
        if f" {PREFIX}/".encode() not in head.partition(b"\r\n")[0]:
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + OUTER_PAGE)
            return
        # One request to a connection, so that each loses its prefix.
        head = head.replace(PREFIX.encode(), b"", 1).replace(b"Connection: keep-alive", b"Connection: close")
        with socket.create_connection(("127.0.0.1", self.server.app_port)) as app:
            app.sendall(head + b"\r\n")
            answering = threading.Thread(target=pipe, args=(app.recv, self.connection), daemon=True)
            answering.start()
            pipe(self.rfile.read1, app)
            answering.join()


@contextmanager
def proxy(address):
    with ThreadingTCPServer(("127.0.0.1", 0), Forward, bind_and_activate=False) as server:
        server.app_port, server.daemon_threads, server.request_queue_size = urlsplit(address).port, True, 128
        server.server_bind()
        server.server_activate()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


class InFrame:
    """A page whose elements are looked for in the app's frame."""

    def __init__(self, page):
        self.outer = page

    def __getattr__(self, name):
        if name.startswith(("get_by_", "locator", "wait_for_function")):
            self.outer.frame_locator("iframe[name=app]").get_by_test_id("stApp").wait_for()
            return getattr(self.outer.frame("app"), name)
        return getattr(self.outer, name)


def framed_visitor(browser, address):
    visitor = Visitor(browser, address)
    visitor.page = InFrame(visitor.page)
    return visitor

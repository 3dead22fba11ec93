"""A bare `streamlit run` behind a proxy, as on Community Cloud."""

import json
import urllib.request

from playwright.sync_api import expect

from tests.browser.driver import ROOT, server
from tests.browser.proxy import framed_visitor, proxy

ROWS = "size,label\n" + "".join(f"{i % 20},{'tiny' if i % 20 < 9 else 'huge'}\n" for i in range(60))
FILE = {"name": "sizes.csv", "mimeType": "text/csv", "buffer": ROWS.encode()}


def test_links_refresh_uploads_and_downloads_under_a_prefix_in_a_frame(browser, monkeypatch):
    monkeypatch.setenv("STREAMLIT_CLIENT_SHOW_ERROR_DETAILS", "false")
    with server(ROOT / "app.py") as (inner, _, log), proxy(inner) as address:
        user = framed_visitor(browser, address).open("compare")
        user.type("Folds", 4)
        link = user.link()
        assert link.startswith(f"{address}/compare?")
        user.open(user.page.url)
        expect(user.main).to_contain_text("the same 4 folds")
        friend = framed_visitor(browser, address).open(link)
        expect(friend.main).to_contain_text("the same 4 folds")
        friend.context.close()

        user.go("Data").upload(FILE)
        expect(user.sidebar).to_contain_text("sizes.csv")
        assert b"UploadedFileManager" not in urllib.request.urlopen(f"{inner}/_stcore/metrics").read()

        # guard.js holds a click that follows typing, and each download, until it sees the page idle.
        user.go("Compare").page.get_by_label("Folds", exact=True).fill("3")
        user.click("Pin KNN")
        expect(user.main).to_contain_text("the same 3 folds")
        expect(user.main).to_contain_text("Unpin 1")
        user.go("Tree")
        model = user.download("Download JSON")
        assert "huge" in json.dumps(json.loads(model))

        user.open(user.page.url)
        expect(user.main).to_contain_text("needs the file")
        assert user.upload(FILE).download("Download JSON") == model
        user.context.close()
        assert (user.errors, user.outside_requests) == ([], [])
        assert "Traceback" not in log.read_text()

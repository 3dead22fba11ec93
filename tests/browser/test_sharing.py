import re
import shutil
import subprocess
import sys
import venv
import zipfile

from playwright.sync_api import expect

from splitlab.state.samples import sample_bytes
from splitlab.ui.navigation import PAGES
from tests.browser.driver import ROOT, Visitor, server


def numbers(user):
    """What a page shows, without the timings, which differ from run to run."""
    shown = user.page.locator(".splitlab-figures, .splitlab-table, .splitlab-facts, .splitlab-rule, .node")
    return [re.sub(r"[\d,]+ ms", "", text) for text in shown.all_text_contents()]


def test_links_to_each_page_on_a_cold_server(visit, browser):
    user = (
        visit()
        .select("Sample", "Penguins")
        .type("Seed", 4)
        .go("Cuts")
        .type("Cuts: drag the lines, or type", "190, 206.5")
    )
    user.go("Tree").press("On the tuned cuts").tab("Steer").select("Split on", "island").click("Force this split")
    user.click("Dream", "treeitem")
    for title in PAGES.values():
        link, expected = user.go(title).link(), numbers(user)
        with server(ROOT / "app.py") as (address, _, _):
            other = Visitor(browser, address).open(link.replace(user.address, address))
            assert numbers(other) == expected
            expect(other.page.get_by_role("link", name="Neighbours")).to_have_count(1)
            other.context.close()
    assert numbers(user.open(user.page.url)) == expected


def test_an_upload_survives_a_refresh_and_stays_private(visit, tmp_path):
    (table := tmp_path / "secret.csv").write_bytes(sample_bytes("votes"))
    user = visit().upload(table).go("Tree").press("ID3")
    expected = numbers(user)
    assert user.page.url.endswith("/tree?w=tab")
    expect(user.open(user.page.url).main).to_contain_text("needs the file “secret.csv”")
    expect(user.upload(ROOT / "data" / "iris.csv").main).to_contain_text("its content differs")
    assert numbers(user.upload(table)) == expected

    expect(visit("tree?w=tab").sidebar).to_contain_text("Iris")
    stranger = visit(user.link())
    expect(stranger.main).to_contain_text("needs the file")
    assert numbers(stranger) == []

    user.click("Share")
    (project := tmp_path / "p.splitlab").write_bytes(user.download("Project file"))
    (report := tmp_path / "report.html").write_bytes(user.download("Report"))
    link = user.press("Put the uploaded rows in the link").page.get_by_test_id("stPopoverBody").locator("code")
    assert numbers(visit(link.inner_text())) == expected
    assert numbers(visit().upload(project).go("Tree")) == expected
    stranger.page.goto(report.as_uri())
    expect(stranger.page.locator("svg")).to_contain_text("physician-fee-freeze")


def test_a_damaged_link(visit):
    expect(visit("tree?w=1.eNqr").main).to_contain_text("This link is damaged")


def test_the_installed_wheel(browser, tmp_path):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".venv", ".git", ".bench", "build", "*.egg-info")
    )
    for name in ("stray.py", "stray.csv", "stray/__init__.py", ".streamlit/stray.toml", "engine/added/__init__.py"):
        (source / name).parent.mkdir(exist_ok=True)
        (source / name).touch()
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, source], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}

    def files(*folders):
        paths = (path for folder in folders for path in (source / folder).rglob("*") if path.is_file())
        return {path.relative_to(source).as_posix() for path in paths if path.suffix != ".pyc"}

    dashboard = {"app.py", ".streamlit/config.toml", *files("pages", "data")}
    assert shipped == files("engine", "splitlab") | {f"splitlab/dashboard/{name}" for name in dashboard}

    venv.create(tmp_path / "empty")
    scripts = tmp_path / "empty" / ("Scripts" if sys.platform == "win32" else "bin")
    subprocess.run(
        [*pip, "--python", tmp_path / "empty", "install", "--no-compile", *tmp_path.glob("*.whl")], check=True
    )
    assert not list((tmp_path / "empty").glob("**/site-packages/pages"))
    with server(command=[scripts / "splitlab"], cwd=scripts) as (address, _, _):
        user = Visitor(browser, address).open("tree")
        expect(user.figure("Test accuracy")).to_contain_text("97.4%")
        expect(user.page.get_by_role("button", name="Download JSON")).to_have_css(
            "background-color", "rgb(11, 107, 176)"
        )
        expect(user.page.get_by_role("treeitem")).to_have_count(5)
        assert (user.errors, user.outside_requests) == ([], [])
        user.context.close()

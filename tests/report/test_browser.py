"""The page in Chromium, served as Jenkins serves a build's files."""

import io
import re
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from patchlab.paths import BUNDLE
from patchlab_analysis import report, stats
from patchlab_analysis.archive.evidence import load
from tests.evidence.builder import build
from tests.report.examples import AWKWARD, VIRTUAL, analysis, matrix

pytestmark = pytest.mark.slow

JENKINS_POLICY = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self';"
OFFLINE = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
A4 = 718  # Pixels, between margins of 1 cm.
RED = (0xB3, 0x26, 0x1E)


class Jenkins(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/favicon.ico":
            self.send_response(204)
            self.end_headers()
        else:
            super().do_GET()

    def end_headers(self):
        self.send_header("Content-Security-Policy", JENKINS_POLICY)
        super().end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", *OFFLINE])


@contextmanager
def opened(browser, file, width=1280):
    """The page, and the browser's complaints about it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Jenkins, directory=file.parent)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            with browser.new_page(viewport={"width": width, "height": 900}) as page:
                complaints = []
                page.on("console", lambda message: complaints.append(message.text))
                page.on("requestfailed", lambda request: complaints.append(request.url))
                page.goto(f"http://127.0.0.1:{server.server_port}/{file.name}")
                yield page, complaints
        finally:
            server.shutdown()


def colours(screenshot):
    return {
        colour: count for count, colour in Image.open(io.BytesIO(screenshot)).convert("RGB").getcolors(2**24)
    }


def test_the_policy_is_in_force_and_a_breach_is_seen(browser, tmp_path):
    (tmp_path / "breach.html").write_text('<p style="color: red">text</p>')
    with opened(browser, tmp_path / "breach.html") as (_, complaints):
        assert any("style-src" in complaint for complaint in complaints)


LONG = "drive/" + "a-very-long-name-" * 5 + "x" * 90 + "/fio"
# The words that stick out of the window or of a box that hides them, or that are too small to read.
UNREADABLE = """() => [...document.querySelectorAll('body *')].filter(each => {
  if (![...each.childNodes].some(node => node.nodeType == 3 && node.data.trim())) return false
  const box = each.getBoundingClientRect()
  const isOut = box.left < 0 || box.right > document.documentElement.clientWidth + 1
  const isCut = each.scrollWidth > each.clientWidth + 1 && each.matches('td, div')
  return box.width && (isOut || isCut || box.height < 9)
}).map(each => each.outerHTML.slice(0, 120))"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, patchlab):
    """Every kind of page, by name."""
    folder = tmp_path_factory.mktemp("pages")
    evidence = load(build(folder / "run", effect=-0.3))
    reports = {
        "archive": [(evidence, stats.analyse(evidence.dataset))],
        "one": [(None, analysis({"only": -0.2}))],
        "awkward": [
            (
                None,
                analysis(
                    dict.fromkeys([*AWKWARD, LONG], -0.2), arms=("a" * 60, "b" * 60, "c"), hosts=("h1", "h2")
                ),
            )
        ],
        "many": [(None, matrix(50, labels=VIRTUAL, rounds=8))],
    }
    for name, results in reports.items():
        report.write(results, folder / name)
    patchlab("report", BUNDLE / "examples/meltdown-linux.tar.gz", "--out", folder / "example")
    patchlab(
        "history", folder / "store", BUNDLE / "examples/meltdown-linux.tar.gz", "--out", folder / "history"
    )
    pages = {
        f"{name} {page}": folder / name / f"{page}.html"
        for name in (*reports, "example")
        for page in ("report", "summary")
    }
    return pages | {
        f"history {page}": folder / "history" / f"{page}.html" for page in ("index", "host-lab-1")
    }


PAGES = [
    f"{name} {page}"
    for name in ("archive", "one", "awkward", "many", "example")
    for page in ("report", "summary")
]
PAGES += ["history index", "history host-lab-1"]


@pytest.mark.parametrize("name", PAGES)
def test_every_word_can_be_read_wide_narrow_and_in_print(browser, site, name):
    with opened(browser, site[name]) as (page, complaints):
        if name != "many report":  # Its ten thousand rows are like the others'.
            page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        for media, width in (("screen", 1280), ("screen", 1010), ("screen", 390), ("print", A4)):
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 900})
            assert page.evaluate(UNREADABLE)[:3] == [], (media, width)
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert not complaints


@pytest.mark.parametrize("name", PAGES)
def test_every_link_leads_somewhere(browser, site, name):
    with opened(browser, site[name]) as (page, _):
        links = page.evaluate("[...document.links].map(link => link.href)")
        assert links or name.endswith("summary")
        for link in links:
            address, _, anchor = link.partition("#")
            answer = page.request.get(address)
            assert answer.ok, link
            assert not anchor or f'id="{anchor}"' in answer.text(), link


@pytest.mark.parametrize("name", [name for name in PAGES if name.endswith("summary")])
def test_a_summary_is_one_file_and_prints_on_one_sheet(browser, site, name, tmp_path):
    with opened(browser, Path(shutil.copy(site[name], tmp_path))) as (page, complaints):
        assert RED in colours(page.locator("svg").first.screenshot())
        for paper in ("A4", "Letter"):
            sheets = page.pdf(format=paper, margin=dict.fromkeys(("top", "bottom", "left", "right"), "1cm"))
            assert len(re.findall(rb"/Type\s*/Page\b", sheets)) == 1
        assert not complaints


def test_on_a_phone_the_first_screen_has_the_answer_and_a_name_with_its_result(browser, site):
    with opened(browser, site["example report"], 390) as (page, _):
        name, outcome = (page.locator(f".forest .{part}").first for part in ("name", "outcome"))
        assert outcome.bounding_box()["y"] - name.bounding_box()["y"] < 40 < outcome.bounding_box()["y"] < 800
        assert page.evaluate("getComputedStyle(document.querySelector('.regressed')).color") == f"rgb{RED}"


def test_500_cells_stay_short_and_every_row_can_be_opened(browser, site):
    with opened(browser, site["many report"]) as (page, _):
        assert page.evaluate("document.documentElement.scrollHeight") < 11 * 900
        table = page.locator("section").first
        assert table.locator("tbody tr:visible").count() == 20
        table.locator("summary").click()
        assert table.locator("tbody tr:visible").count() == 500

"""The page in Chromium, served as Jenkins serves a build's files."""

import io
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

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


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    evidence = load(build(folder / "archive", effect=-0.3))
    results = [(evidence, stats.analyse(evidence.dataset)), (None, analysis(dict.fromkeys(AWKWARD, -0.2)))]
    return report.write(results, folder / "out", ["html"])["html"]


@pytest.mark.parametrize("width", [1280, 390])
def test_a_report_shows_whole_under_the_policy(browser, written, width):
    with opened(browser, written, width) as (page, complaints):
        assert not complaints
        assert page.evaluate("getComputedStyle(document.querySelector('.regressed')).color") == f"rgb{RED}"
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.get_by_role("cell", name=AWKWARD[0], exact=True).is_visible()
        seen = colours(page.locator("img").first.screenshot())
        assert RED in seen
        assert max(seen, key=seen.get) == (255, 255, 255)


def test_a_plot_opened_alone_keeps_its_colours(browser, written):
    with opened(browser, written.parent / "report-files/plot-01.svg") as (page, complaints):
        assert not complaints
        assert RED in colours(page.screenshot())


def test_500_cells_stay_short_and_every_row_can_be_opened(browser, tmp_path):
    file = report.write([(None, matrix(50, labels=VIRTUAL))], tmp_path, ["html"])["html"]
    with opened(browser, file) as (page, complaints):
        assert page.evaluate("document.documentElement.scrollHeight") < 11 * 900
        table = page.locator("section").first
        assert table.locator("tbody tr:visible").count() == 20
        table.locator("summary").click()
        assert table.locator("tbody tr:visible").count() == 500
        assert page.evaluate(
            "[...document.querySelectorAll('.wide')].every(e => e.scrollWidth <= e.clientWidth)"
        )
        assert not complaints

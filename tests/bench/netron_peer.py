"""Netron's Python package in headless Chromium, kept on loopback."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import netron
from playwright.sync_api import Page, Playwright

LOOPBACK = "127.0.0.1"

# Netron sends no telemetry from a build of this version.
netron.server.__version__ = "0.0.0"

REPORT_PAINTED = """
const timer = setInterval(() => {
    if (!document.querySelector('body.default #edge-paths path')) return;
    clearInterval(timer);
    requestAnimationFrame(() => requestAnimationFrame(() => console.log('painted')));
}, 10);
"""


@dataclass(frozen=True)
class Opened:
    page: Page
    seconds: float
    """From the start of the server and the browser until the graph is painted."""
    page_seconds: float
    """The part of that after the browser has started."""

    def edges(self) -> str:
        """The SVG paths of the edges."""
        return self.page.inner_html("#edge-paths")


@contextmanager
def blank_page(playwright: Playwright) -> Iterator[Page]:
    """A page in a new browser that can resolve no name."""
    browser = playwright.chromium.launch(
        executable_path="/usr/bin/chromium",
        args=[f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}"],
    )
    try:
        yield browser.new_page(viewport={"width": 1366, "height": 768})
    finally:
        browser.close()


@contextmanager
def opened_in_netron(playwright: Playwright, model: Path, timeout: float = 300) -> Iterator[Opened]:
    start = time.perf_counter()
    host, port = netron.serve(str(model), address=(LOOPBACK, 0), browse=False)
    try:
        with blank_page(playwright) as page:
            url = f"http://{host}:{port}"
            # With this cookie Netron does not look up the user's country.
            page.context.add_cookies([{"name": "consent", "value": "1", "url": url}])
            page.add_init_script(REPORT_PAINTED)
            page_start = time.perf_counter()
            with page.expect_console_message(lambda message: message.text == "painted", timeout=timeout * 1000):
                page.goto(url)
            end = time.perf_counter()
            yield Opened(page, end - start, end - page_start)
    finally:
        netron.stop((host, port))

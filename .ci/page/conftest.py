"""Opens HTML reports in headless Chromium.

Usage: pytest .ci/page --usual REPORT.html --hard REPORT.html

The usual report is any default one. The hard report is that of .ci/hard_table.py.
"""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
WIDTHS = {"desktop": 1366, "phone": 390}


def pytest_addoption(parser):
    parser.addoption("--usual", type=Path, required=True)
    parser.addoption("--hard", type=Path, required=True)


@pytest.fixture(scope="session")
def browser():
    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    if executable is None:
        pytest.fail(f"None of {', '.join(BROWSERS)} is on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def open_report(browser, pytestconfig):
    """A function that opens a report. The test fails if the page asks for an address, or the browser logs an error."""
    pages, faults = [], []

    def refuse(route):
        faults.append(f"It asks for {route.request.url}")
        route.abort()

    def open_report(report="hard", device="desktop", **options):
        page = browser.new_page(viewport={"width": WIDTHS[device], "height": 800}, **options)
        pages.append(page)
        page.route(lambda url: not url.startswith(("file:", "data:", "about:")), refuse)
        # A request that the page's own policy blocks shows only in the console.
        page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.goto(pytestconfig.getoption(report).resolve().as_uri())
        return page

    yield open_report
    for page in pages:
        page.close()
    assert not faults

"""Open an HTML report in headless Chromium, and fail if it does not stand on its own or work by keyboard.

Usage: python .ci/check_page.py REPORT.html
"""

import shutil
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from playwright.sync_api import Browser, Page, Route, sync_playwright

WIDTHS = {"desktop": 1366, "phone": 390}
HEIGHT = 800
BROWSERS = ("chromium", "chromium-browser", "google-chrome")

# These run through the debugging protocol, which works while the page's own scripts are off.
BROKEN_IMAGES = "[...document.images].filter(image => !image.naturalWidth).map(image => image.alt)"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
RAIL_BESIDE_TEXT = """() => {
    window.scrollTo(0, document.documentElement.scrollHeight);
    const link = document.querySelector("nav a")?.getBoundingClientRect();
    const text = document.querySelector("h1").getBoundingClientRect();
    return !!link && link.width > 0 && link.top >= 0 && link.bottom <= innerHeight && link.right <= text.left;
}"""

IN_SIGHT = """element => {
    const box = element.getBoundingClientRect();
    return box.height > 0 && box.top >= 0 && box.top < innerHeight;
}"""


def faults(browser: Browser, report: Path, device: str, *, scripted: bool) -> Iterator[str]:
    """What is wrong with the page on one device, with JavaScript on or off."""
    requests: list[str] = []

    def stay_offline(route: Route) -> None:
        if route.request.url.startswith(("file:", "data:")):
            route.continue_()
        else:
            route.abort()

    page = browser.new_page(viewport={"width": WIDTHS[device], "height": HEIGHT}, java_script_enabled=scripted)
    page.set_default_timeout(20_000)
    page.route("**/*", stay_offline)
    page.on("request", lambda request: requests.append(request.url))
    # A request that the page's own policy blocks shows only here.
    errors: list[str] = []
    page.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
    page.on("pageerror", lambda error: errors.append(error.message))
    page.goto(report.resolve().as_uri())
    yield from (f"it asks for {url}" for url in requests if not url.startswith(("file:", "data:")))
    yield from (f"the image {alt!r} is broken" for alt in page.evaluate(BROKEN_IMAGES))
    if (overflow := page.evaluate(OVERFLOW)) > 0:
        yield f"it overflows sideways by {overflow} px"
    if device == "phone" and not page.locator('a[href="#contents"]').evaluate(IN_SIGHT):
        yield "its contents are out of reach"
    if device == "desktop" and not page.evaluate(RAIL_BESIDE_TEXT):
        yield "it has no contents rail"
    yield from _view_faults(page, scripted=scripted)
    if scripted:
        yield from _table_faults(page)
    yield from (f"the browser reports: {error[:200]}" for error in errors)
    page.close()


def _view_faults(page: Page, *, scripted: bool) -> Iterator[str]:
    link = page.locator('.searchable a[href^="#feature:"]').last
    link.press("Enter")
    view = page.locator("aside:target")
    if not view.evaluate(IN_SIGHT) or view.locator("h2").text_content() != link.text_content():
        yield "a feature's name does not open its view"
    if view.evaluate("view => view.scrollWidth > view.clientWidth"):
        yield "a feature's view overflows sideways"
    for key in ["Escape"] if scripted else ["Tab", "Enter"]:
        page.keyboard.press(key)
    view.wait_for(state="detached")
    if not link.evaluate(IN_SIGHT):
        yield "closing a feature's view loses the reader's place"
    if scripted:
        page.locator('.searchable a[href^="#feature:"]:focus').wait_for()


def _table_faults(page: Page) -> Iterator[str]:
    table = page.locator(".searchable").first

    def shown(cells: str = "td:first-child") -> list[str]:
        return table.locator(f"tbody tr:not([hidden]) {cells}").all_text_contents()

    names = shown()
    for order in ("descending", "ascending"):
        table.locator("th.bar-cell button").press("Enter")
        values = [float(text.replace("−", "-").replace(",", "")) for text in shown(".bar-cell:not(.blank)")]
        if values != sorted(values, reverse=order == "descending"):
            yield f"its table does not sort {order}"
    table.locator("th.bar-cell button").press("Enter")
    if shown() != names:
        yield "its table does not return to its order"
    table.get_by_role("searchbox").fill(names[-1].upper())
    if names[-1] not in shown() or shown() == names:
        yield "its table cannot be searched"
    table.get_by_role("searchbox").fill("")
    (tag,) = table.get_by_role("combobox").last.select_option(index=1)
    if not shown() or set(shown(".tag-cell:not(:has(~ .tag-cell))")) != {tag}:
        yield "its table cannot be filtered"


def main() -> None:
    """Check the report named on the command line."""
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    if executable is None:
        sys.exit(f"None of {', '.join(BROWSERS)} is on PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        found = [
            f"On a {device}, {'with' if scripted else 'without'} JavaScript, {fault}."
            for device, scripted in product(WIDTHS, (False, True))
            for fault in faults(browser, Path(sys.argv[1]), device, scripted=scripted)
        ]
    if found:
        sys.exit("\n".join(found))
    print(f"{sys.argv[1]} is sound on a desktop and on a phone, with and without JavaScript.")


if __name__ == "__main__":
    main()

"""The page stands on its own: on a desktop and a phone, in a dark browser, and on paper."""

import re

import numpy as np
import pypdfium2
import pytest
from looking import contrast, features_table, in_sight, names_shown


@pytest.mark.parametrize("scripted", [False, True])
@pytest.mark.parametrize("device", ["desktop", "phone"])
@pytest.mark.parametrize("report", ["usual", "hard"])
def test_the_page_fits_the_window_and_keeps_its_contents_in_reach(open_report, report, device, scripted):
    page = open_report(report, device, java_script_enabled=scripted)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
    assert page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
    page.evaluate("scrollTo(0, document.documentElement.scrollHeight)")
    if device == "phone":
        assert in_sight(page.locator('a[href="#contents"]'))
    else:
        link = page.locator("nav a").first
        assert in_sight(link)
        assert link.bounding_box()["x"] + link.bounding_box()["width"] <= page.locator("h1").bounding_box()["x"]


@pytest.mark.parametrize("report", ["usual", "hard"])
def test_a_heat_maps_names_stay_when_a_phone_scrolls_it(open_report, report):
    page = open_report(report, "phone")
    scrolled = 0
    for scroller in page.locator(".heatmap .scroll").all():
        scroller.evaluate("element => element.scrollLeft = element.scrollWidth")
        scrolled += scroller.evaluate("element => element.scrollLeft")
        name = scroller.locator("tbody th").first.bounding_box()
        assert 0 <= name["x"] < name["x"] + name["width"] < page.viewport_size["width"] / 2
    assert scrolled > 0


@pytest.mark.parametrize("mode", ["dark", "darkened", "high contrast"])
def test_charts_and_questions_are_legible_in_a_dark_browser(open_report, mode):
    page = open_report(color_scheme="dark", forced_colors="active" if mode == "high contrast" else "none")
    if mode == "darkened":
        page.context.new_cdp_session(page).send("Emulation.setAutoDarkModeOverride", {"enabled": True})
    in_charts = [".picture a text", ".panel text", ".node div", ".heatmap th", ".heatmap td[style]:not(:empty)"]
    for selector in [*in_charts, ".question b", ".question code", '.tag[data-tag="keep"]', '.tag[data-tag="drop"]']:
        assert contrast(page.locator(selector).first) > 3, selector
    assert contrast(page.locator(".bar").nth(1)) > 1.5
    shades = "cells => new Set(cells.map(cell => getComputedStyle(cell).backgroundColor)).size"
    assert page.locator(".heatmap td[style]").evaluate_all(shades) > 5


def test_the_browser_prints_every_row_and_colour_though_backgrounds_are_off(open_report):
    page = open_report()
    table = features_table(page)
    names, heads = names_shown(table), table.locator("th").all_text_contents()
    table.get_by_role("searchbox").fill("signal1")
    printed = pypdfium2.PdfDocument(page.pdf(print_background=False, prefer_css_page_size=True))
    texts = ["".join(sheet.get_textpage().get_text_range().split()) for sheet in printed]
    last = next(number for number, text in enumerate(texts) if "Contents" in text)
    assert all("".join(name.split()) in "".join(texts[: last + 1]) for name in names)
    with_rows = [text for text in texts[: last + 1] if re.search(r"noise\d+drop", text)]
    assert len(with_rows) > 1
    assert all("".join("".join(heads).split()) in text for text in with_rows)

    coloured = pypdfium2.PdfDocument(page.pdf(print_background=True, prefer_css_page_size=True))
    for without, with_backgrounds in zip(printed, coloured, strict=True):
        assert np.array_equal(without.render(0.5).to_numpy(), with_backgrounds.render(0.5).to_numpy())

"""Each feature's view, and the links that lead to it and from it."""

import pytest
from looking import features_table, in_sight
from playwright.sync_api import expect

LINKS_THAT_MISS = """() => [...document.querySelectorAll("aside .places a")].filter(link => {
    const name = link.closest("aside").querySelector("h2").textContent;
    const place = document.getElementById(link.hash.slice(1));
    // A long chart goes on in the figures after it.
    const parts = [place];
    while (parts.at(-1).nextElementSibling?.matches("figure:not([id])")) parts.push(parts.at(-1).nextElementSibling);
    return !parts.some(part => part.textContent.includes(name) || part.querySelector(`[title="${CSS.escape(name)}"]`));
}).map(link => `${link.closest("aside").id} ${link.hash}`)"""


@pytest.mark.parametrize("scripted", [False, True])
@pytest.mark.parametrize("device", ["desktop", "phone"])
def test_a_name_opens_its_view_and_closing_keeps_the_readers_place(open_report, device, scripted):
    page = open_report(device=device, java_script_enabled=scripted)
    link = features_table(page).get_by_role("link").last
    link.press("Enter")
    view = page.locator("aside:target")
    assert in_sight(view)
    assert view.locator("h2").text_content() == link.text_content()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(view).to_have_count(0)
    assert in_sight(link)


@pytest.mark.parametrize("keys", [[], ["Shift+Tab"], ["Tab", "Shift+Tab", "Shift+Tab"], ["Tab"] * 40])
def test_escape_returns_to_the_features_row_wherever_tab_has_led(open_report, keys):
    page = open_report()
    link = features_table(page).get_by_role("link").nth(40)
    link.press("Enter")
    expect(page.locator("aside:target")).to_be_focused()
    scrolled = page.evaluate("scrollY")
    for key in [*keys, "Escape"]:
        assert page.evaluate("!!document.activeElement.closest('aside:target')")
        page.keyboard.press(key)
    expect(link).to_be_focused()
    assert page.evaluate("scrollY") == scrolled


@pytest.mark.parametrize("report", ["usual", "hard"])
def test_a_kept_features_view_has_its_effect_and_fits_a_phone(open_report, report):
    page = open_report(report, "phone")
    links = features_table(page).locator('tr:has([data-tag="keep"]) a').all()
    assert len(links) > 6
    for link in links:
        link.click()
        view = page.locator("aside:target")
        expect(view.locator("svg").first).to_be_visible()
        assert view.evaluate("view => view.scrollWidth <= view.clientWidth")
        assert not {"direction", "share", "kept_in_folds"} & set(view.locator("dt").all_text_contents())
        page.keyboard.press("Escape")


@pytest.mark.parametrize("report", ["usual", "hard"])
def test_a_views_links_and_findings_name_its_feature(open_report, report):
    page = open_report(report)
    assert page.locator("aside .places a").count() > page.locator("aside").count()
    assert page.evaluate(LINKS_THAT_MISS) == []
    views = page.locator("aside:has(.findings)").all()
    assert views
    for view in views:
        assert all(
            view.locator("h2").text_content() in text for text in view.locator(".findings li").all_text_contents()
        )


@pytest.mark.parametrize("device", ["desktop", "phone"])
def test_long_names_differ_in_each_chart_and_lead_to_their_views(open_report, device):
    page = open_report(device=device)
    for month in ("june", "july"):
        link = f'a[href^="#feature:average_balance"][href*="{month}"]'
        in_charts = page.locator(f"figure svg:visible {link} text").evaluate_all(
            "labels => labels.map(label => [label.firstChild.data, label.querySelector('title').textContent])"
        )
        in_maps = page.locator(f".heatmap {link}").evaluate_all("links => links.map(a => [a.textContent, a.title])")
        assert in_charts
        assert in_maps
        for label, whole in in_charts + in_maps:
            assert month in label
            assert whole.endswith(f"{month}_before_the_application_was_made")
    assert page.locator("figure svg g[font-size='8.0'] > text", has_text="…").count() == 0

"""Sorting, searching and filtering."""

import json

import pytest
from looking import features_table, in_sight, names_shown
from playwright.sync_api import expect


@pytest.mark.parametrize("device", ["desktop", "phone"])
def test_a_sort_goes_by_the_values_and_not_by_their_rounded_text(open_report, device):
    page = open_report(device=device)
    record = json.loads(page.locator("#featreport-record").text_content())
    block = next(block for block in record["sections"][0]["blocks"] if block.get("searchable"))
    place = [column["kind"] for column in block["columns"]].index("bar")
    cells = {row[0]: row[place] for row in block["rows"] if row[place] is not None}
    values = {name: cell["value"] if isinstance(cell, dict) else cell for name, cell in cells.items()}
    table = features_table(page)
    # As if all were rounded to the same text.
    table.locator("td.bar-cell:not(.blank)").evaluate_all("cells => cells.forEach(cell => cell.lastChild.data = '1')")

    names, head = names_shown(table), table.locator("th.bar-cell button")
    for descending in (True, False):
        head.press("Enter")
        assert [values[name] for name in names_shown(table)[: len(values)]] == sorted(
            values.values(), reverse=descending
        )
    head.press("Enter")
    assert names_shown(table) == names


@pytest.mark.parametrize("device", ["desktop", "phone"])
def test_the_rows_agree_with_the_filters_even_after_back(open_report, device):
    page = open_report(device=device)
    table = features_table(page)
    everything = names_shown(table)
    table.get_by_role("searchbox").fill("TWIN")
    table.get_by_role("combobox").first.select_option("drop")
    filtered = names_shown(table)
    assert {f"twin{place}" for place in range(5)} <= set(filtered) < set(everything)
    assert set(table.locator("tr:visible td:nth-child(2)").all_text_contents()) == {"drop"}

    page.goto("about:blank")
    page.go_back()
    page.wait_for_timeout(500)
    is_set = table.get_by_role("searchbox").input_value() or table.get_by_role("combobox").first.input_value()
    assert names_shown(table) == (filtered if is_set else everything)


def test_a_link_to_a_row_that_is_filtered_out_shows_it(open_report):
    page = open_report()
    features_table(page).get_by_role("searchbox").fill("twin")
    page.locator('.index a[href="#feature:noise40"]').click()
    page.locator("aside:target .places a").first.click()
    row = page.locator("tr:target")
    expect(row).to_be_visible()
    assert in_sight(row)
    assert row.locator("td").first.text_content() == "noise40"

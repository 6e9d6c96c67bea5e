"""The stored reports of earlier releases: never blamed when honest, and never passed when tampered with."""

import json
from pathlib import Path

import pytest
from pypdf import PdfWriter
from simulated import EXAMPLES

import featreport
from featreport.render import Renderer
from featreport.verification import verifying
from featreport.verification.checks import overall

STORED = Path(__file__).parents[2] / "stored"
# Each report's table, its other inputs, and a score on its first page.
REPORTS = {
    "format-1": (EXAMPLES / "penguins.csv", {}, "0.838"),
    "release-0.2.0": (EXAMPLES / "credit.csv", {"dictionary": EXAMPLES / "credit-dictionary.csv"}, "0.425"),
}
COMPUTED = {}


@pytest.fixture(params=REPORTS)
def name(request, monkeypatch):
    """A report's name. Running it again and typesetting its record are slow, and so each is done once."""

    def once(function, key_of):
        def remembered(first, **keywords):
            key = key_of(first)
            if key not in COMPUTED:
                COMPUTED[key] = function(first, **keywords)
            return COMPUTED[key]

        return remembered

    monkeypatch.setattr(verifying, "analyze", once(featreport.analyze, lambda cells: request.param))
    monkeypatch.setattr(Renderer, "pdf", once(Renderer.pdf, lambda self: json.dumps(self.document.record.plain)))
    return request.param


def verified(name, report, table=None):
    own_table, inputs, _ = REPORTS[name]
    return featreport.verify(report, table or own_table, **inputs)


def changed(checks):
    return [check.topic for check in checks if check.outcome == "changed"]


@pytest.mark.parametrize("suffix", ["json", "html", "pdf"])
def test_an_honest_report_is_unconfirmed(name, suffix):
    checks = verified(name, STORED / f"{name}.{suffix}")
    assert overall(checks) == "unconfirmed", checks
    assert (checks[0].topic, checks[0].outcome) == ("Data", "same")


@pytest.mark.parametrize("suffix", ["json", "html", "pdf"])
def test_another_table_is_changed(name, suffix):
    lines = REPORTS[name][0].read_text(encoding="utf-8").splitlines()
    Path("other.csv").write_text("\n".join([*lines[:-1], lines[1]]), encoding="utf-8")
    assert changed(verified(name, STORED / f"{name}.{suffix}", "other.csv")) == ["Data"]


def test_an_edited_number_in_json_is_named(name):
    record = json.loads((STORED / f"{name}.json").read_text(encoding="utf-8"))
    next(each for each in record["sections"] if each["name"] == "backward")["selection"]["value"] -= 5
    Path("r.json").write_text(json.dumps(record), encoding="utf-8")
    (check,) = (each for each in verified(name, "r.json") if each.message.startswith("backward"))
    assert (check.topic, check.outcome, "selection/value" in check.message) == ("Numbers", "unconfirmed", True)


@pytest.mark.parametrize("around", [">{}<", '"{}"'], ids=["on the page", "in the record"])
def test_a_score_edited_in_html_is_changed(name, around):
    page = (STORED / f"{name}.html").read_text(encoding="utf-8")
    Path("r.html").write_text(page.replace(around.format(REPORTS[name][2]), around.format("0.999")), encoding="utf-8")
    assert changed(verified(name, "r.html")) == ["Page"]


def test_a_pdf_without_its_first_page_is_changed(name):
    writer = PdfWriter(clone_from=STORED / f"{name}.pdf")
    writer.remove_page(0)
    writer.write("r.pdf")
    assert changed(verified(name, "r.pdf")) == ["Page"]


def test_a_pdf_with_an_edited_record_is_changed(name):
    writer = PdfWriter(clone_from=STORED / f"{name}.pdf")
    for attachment in writer.attachment_list:
        attachment._embedded_file.set_data(attachment.content.replace(f'"{REPORTS[name][2]}"'.encode(), b'"0.999"'))
    writer.write("r.pdf")
    assert changed(verified(name, "r.pdf")) == ["Page"]


def test_a_fresh_copy_of_the_page_is_checked_whole(name):
    featreport.load(STORED / f"{name}.json").save("r.html")
    assert [check.outcome for check in verified(name, "r.html") if check.topic == "Page"] == ["same"]

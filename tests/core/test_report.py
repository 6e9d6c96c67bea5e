from dataclasses import replace
from html import unescape

import pytest

from featreport import InputError, Measure, Report, Section, Selection, Verdict, load
from featreport.record.record import Feature

from ..templates.sample_record import every_block, record_of, visible


def test_a_report_is_a_mapping_in_page_order():
    report = Report(every_block())
    assert list(report) == ["verdict", "charts", "backward", "broken"]
    assert ("charts" in report, "chart" in report, 0 in report, len(report)) == (True, False, False, 4)
    with pytest.raises(KeyError, match="Did you mean 'charts'"):
        report["chart"]


def test_the_shortlist_names_columns_also_once_stored(tmp_path):
    search = Section(name="search", selection=Selection("aic", 1, ["a"]))
    record = record_of(search, Section(name="any", selection=Selection("r2", 1, ["set", "b"]), role="shortlist"))
    features = [Feature("a", "number", 0), Feature("b", "number", 0), Feature("set", "number", 0, columns=["c", "d"])]
    Report(replace(record, study=replace(record.study, features=features))).save(tmp_path / "r.json")
    assert load(tmp_path / "r.json").shortlist == ["c", "d", "b"]


@pytest.mark.parametrize(
    ("section", "why"),
    [
        (Section(name="search", selection=Selection("aic", 1, ["Job"])), "No section that makes one was run"),
        (
            Section(name="any", role="shortlist", status="skipped", reason="The model is too weak."),
            "The model is too weak",
        ),
        (Section(name="any", summary="It is no better than a guess.", role="shortlist"), "than a guess"),
    ],
)
def test_a_report_without_a_shortlist_says_why(section, why):
    with pytest.raises(InputError, match=why):
        _ = Report(record_of(section)).shortlist


def test_measures_and_one_verdict_a_feature_are_frames():
    first = Section(name="a", verdicts=[Verdict("Job", "suspect", "")], measures=[Measure("full_score", 0.8, 0.7, 0.9)])
    report = Report(record_of(first, Section(name="b", verdicts=[Verdict("Job", "useful", "")])))
    assert report.verdicts.to_numpy().tolist() == [["Job", "suspect", ""]]
    assert report.measures.to_numpy().tolist() == [["a", "full_score", (), 0.8, 0.7, 0.9]]


def test_a_section_and_each_block_show_themselves_alone():
    section = Report(every_block())["charts"]
    text = visible(unescape(section._repr_html_().partition("srcdoc=")[2]))
    assert all(words in text for words in ("Importance", "Income leads.", "The top of the tree"))
    assert "Sign-off" not in text
    assert len(repr(section)) < 100
    bars, table = (unescape(section.blocks[place]._repr_html_()) for place in (2, -1))
    assert ("<svg" in bars, "<table" in bars, "<svg" in table, "<table" in table) == (True, False, False, True)

"""Reports as users stored them. These files are never made again: every later release must open them whole."""

import html
import json
from pathlib import Path

import pytest

import featreport
from featreport.record.record import record_adapter

HERE = Path(__file__).parent
STORED = json.loads((HERE / "format-1.json").read_text(encoding="utf-8"))


def is_within(old, new):
    """Whether all of `old` is still there. Keys may have been added."""
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


@pytest.mark.parametrize("suffix", ["json", "html", "pdf"])
def test_a_format_1_report_opens_whole(suffix):
    report = featreport.load(HERE / f"format-1.{suffix}")
    assert report.to_dict() == STORED
    assert is_within(STORED, record_adapter().dump_python(report.record, mode="json"))


def test_a_format_1_report_still_shows_all_that_it_said(tmp_path):
    featreport.load(HERE / "format-1.json").save(tmp_path / "r.html", tmp_path / "r.md")
    page = html.unescape((tmp_path / "r.html").read_text(encoding="utf-8").split("<script")[0])
    blocks = [block for section in STORED["sections"] for block in section["blocks"]]
    assert len({block["type"] for block in blocks}) >= 10
    for section in STORED["sections"]:
        assert (section["reason"] or section["summary"]) in page
    for block in blocks:
        assert block.get("caption", block.get("text", "")) in page

from dataclasses import replace

import pytest

from featreport import Finding, Ranking, Score, Section
from featreport.storage.changes import Change, changes_between


def changes(report, old, new):
    return changes_between(*(replace(report.record, sections=[replace(each, name="s")]) for each in (old, new)))


def scored(value, measure="loss"):
    return Section(rankings=[Ranking("r", [Score("a", value, value - 0.1, value + 0.1)], measure=measure)])


@pytest.mark.parametrize(("value", "is_beyond"), [(0.69, False), (0.71, True), (0.31, False), (0.29, True)])
def test_an_importance_is_beyond_when_the_intervals_part(report, value, is_beyond):
    found = changes(report, scored(0.5), scored(value))
    assert any("intervals" in change.topic for change in found) == is_beyond
    assert (found[-1].old, float(found[-1].new)) == ("0.500", value)


def test_scores_of_different_measures_are_not_compared(report):
    assert changes(report, scored(0.5), scored(50, "gain")) == [Change("Rankings", "s/r", "loss", "gain")]


def test_a_change_of_model_is_named(report):
    old, new = (Section(rankings=[Ranking("r", {"a": 1}, model=model)]) for model in ("Forest", "Linear"))
    assert changes(report, old, new) == [Change("Rankings", "s/r, model", "Forest", "Linear")]


def test_a_finding_is_not_called_gone_when_its_section_failed(report):
    old = Section(findings=[Finding("leak", "high", ["a"], "It leaks.")])
    assert changes(report, old, Section()) == [Change("Findings", "leak (a) in s", "high", "none")]
    assert changes(report, old, Section(status="failed")) == [Change("Sections", "s", "ok", "failed")]


def test_a_change_of_wording_alone_is_mentioned(report):
    assert [change.topic for change in changes(report, Section(summary="a"), Section(summary="b"))] == ["Sections"]

from dataclasses import replace
from pathlib import Path

import pytest

from featreport import Finding, Measure, Ranking, Score, Section, Selection, Verdict, load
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


def signed(value, name="coefficient: a per unit", **more):
    return Section(measures=[Measure(name, value, features=["a"])], **more)


def test_a_coefficient_that_changed_sign_is_named(report):
    assert changes(report, signed(0.55), signed(-0.56)) == [
        Change("Directions", "a, direction of the coefficient “a per unit” in s", "+0.550", "−0.560")
    ]
    found = changes(report, signed(1, "direction"), signed(0, "direction"))[0]
    assert (found.old, found.new) == ("up", "both ways")


@pytest.mark.parametrize(
    ("new", "more"),
    [(0.1, {}), (-0.5, {"name": "importance"}), (-0.5, {"verdicts": [Verdict("a", "no-evidence", "Noise.")]})],
)
def test_no_direction_changes_with_a_size_an_importance_or_noise(report, new, more):
    assert "Directions" not in [each.topic for each in changes(report, signed(0.5, **more), signed(new, **more))]


def test_a_clear_coefficient_has_a_direction_whatever_its_verdict(report):
    def clear(value):
        term = Measure("a", value, value - 0.1, value + 0.1, ["a"])
        return Section(kind="coefficients", measures=[term], verdicts=[Verdict("a", "no-evidence", "Faint.")])

    assert changes(report, clear(0.5), clear(-0.5))[0].topic == "Directions"


def test_another_event_leads_and_turns_no_direction(report):
    old = replace(report.record, sections=[signed(0.5)])
    new = replace(old, sections=[signed(-0.5)], study=replace(old.study, positive="other"))
    assert [each.topic for each in changes_between(old, new)] == ["Target"]


def test_the_score_and_the_shortlist_lead(report):
    old, new = (
        Section(selection=Selection("r2", r2, kept), measures=[Measure("score", r2), Measure("full_score", 0.9)])
        for r2, kept in ((0.8, ["a", "b", "c"]), (0.7, ["a", "d"]))
    )
    assert [(each.topic, each.subject, each.new) for each in changes(report, old, new)[:3]] == [
        ("Score", "score in s, where higher is better", "0.700"),
        ("Shortlist", "b and c", "drop"),
        ("Shortlist", "d", "keep"),
    ]


def test_aic_is_compared_only_on_the_same_rows(report):
    def searched(aic, **provenance):
        cost = Ranking("cost", {"a": aic / 10}, measure="Rise in AIC")
        section = Section(selection=Selection("aic", aic, ["a"]), measures=[Measure("aic", aic)], rankings=[cost])
        return replace(report.record, sections=[section], provenance=replace(report.record.provenance, **provenance))

    def quoted(**provenance):
        return {each.new for each in changes_between(searched(100), searched(777, **provenance)) if "77" in each.new}

    was = report.record.provenance
    assert quoted() == {"aic 777.00", "77.7"}
    assert not quoted(data=replace(was.data, content_sha256="other", file_sha256="other"))
    assert not quoted(settings=was.settings | {"weight": "w"})


def test_a_report_without_measures_gives_its_score_and_its_drawn_directions():
    old = load(Path(__file__).parents[2] / "stored" / "format-1.json").record
    assert changes_between(old, old) == []
    turned = Section(name="effects", measures=[Measure("direction", -1, features=["flipper_length_mm"])])
    found = changes_between(old, replace(old, sections=[replace(old.sections[0], blocks=[]), turned]))
    assert found[0].old.startswith("0.838 (Reference linear model")
    assert found[1] == Change("Directions", "flipper_length_mm, direction in effects", "up", "down")

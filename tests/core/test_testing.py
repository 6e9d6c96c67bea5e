from types import ModuleType

import matplotlib
import numpy as np
import pytest

from featreport import Finding, Method, NotApplicable, Ranking, Section, Text, hookimpl
from featreport.render import Renderer, check_pdf_support
from featreport.testing import check_plugin, small_study


def plugin_of(run, hook="featreport_methods"):
    module = ModuleType("example")
    setattr(module, hook, hookimpl(lambda: [Method("mine", "Mine", run)]))
    return module


def ranked(scores):
    return Section(rankings=[Ranking("r", scores)])


@pytest.mark.parametrize(("task", "classes"), [("regression", 0), ("binary", 2), ("multiclass", 3)])
def test_the_small_study_has_every_kind_of_feature_and_gaps(task, classes):
    study = small_study(task)
    assert len(study.classes) == classes
    assert {each.kind for each in study.subject.features if each.missing} == {"number", "category", "date"}


def writes_to_the_target(study):
    study.rows.y[0] = 0


def unlocks_the_target(study):
    study.rows.y.flags.writeable = True
    study.rows.y[0] += 1
    return Section()


def reaches_into_the_table(study):
    study.rows._table["strong"] = 0.0
    return Section()


def restyles_matplotlib(study):
    matplotlib.rcParams["font.size"] += 1
    return Section()


def lists_every_level(study):
    return Section(blocks=[Text(", ".join(study.rows.levels("region")))])


def lists_the_users_own_cells(study):
    own = study.rows.own if study.model else {}
    return Section(blocks=[Text(f"Regions: {sorted(set(own.get('region', [])))}")])


def never_applies(study):
    raise NotApplicable("Never.")


@pytest.mark.parametrize(
    ("run", "hint"),
    [
        (lambda study: {"strong": 1}, "not Section"),
        (lambda study: ranked({"strong": np.nan}), "finite"),
        (lambda study: ranked({"region_east": 1}), "region_east"),
        (lambda study: Section(findings=[Finding("odd", "low", ["x9"], "Odd.")]), "x9"),
        (lambda study: ranked({"strong": np.random.default_rng().random()}), "not repeatable"),
        (lambda study: ranked({"strong": 1 / (3 - len(study.classes))}), "multiclass target.*ZeroDivision"),
        (lambda study: None if study.model else Section(), "a user's model.*not Section"),
        (lambda study: Section(status="failed"), "says that it failed"),
        (lambda study: Section(blocks=[Text("x" * 2_000_000)]), "read back"),
        (lambda study, *, top: Section(), "needs a default"),
        (writes_to_the_target, "read-only"),
        (unlocks_the_target, "changes the study's target"),
        (reaches_into_the_table, "changes the study's table"),
        (restyles_matplotlib, "Matplotlib's settings"),
        (lists_every_level, r"rare level, as '\(rare 1"),
        (lists_the_users_own_cells, "rare level, as 'Lonely"),
        (never_applies, "applies to none"),
    ],
)
def test_each_violation_is_caught(run, hint):
    with matplotlib.rc_context(), pytest.raises(AssertionError, match=hint):
        check_plugin(plugin_of(run))


def test_a_module_without_hooks_is_caught():
    with pytest.raises(AssertionError, match="hookimpl"):
        check_plugin(ModuleType("empty"))


@pytest.mark.parametrize(("method", "hint"), [("html", "HTML"), ("markdown", "Markdown"), ("pdf", "PDF")])
def test_a_format_that_fails_is_named(monkeypatch, method, hint):
    if method == "pdf":
        check_pdf_support()
    monkeypatch.setattr(Renderer, method, lambda *arguments: 1 / 0)
    with pytest.raises(AssertionError, match=hint):
        check_plugin(plugin_of(lambda study: Section()))


def test_a_summary_gets_sections_and_its_options():
    seen = set()

    def summary(study, sections, *, top: int = 1):
        seen.add((top, *sections))
        return Section()

    check_plugin(plugin_of(summary, "featreport_summaries"), options={"mine.top": 3})
    assert seen == {(3, "example")}

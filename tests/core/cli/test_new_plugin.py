import runpy
import tomllib
from pathlib import Path

import pytest


def test_the_package_passes_its_own_tests(cli, monkeypatch):
    cli("new-plugin", "my-score")
    project = tomllib.loads(Path("my-score/pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert project["entry-points"] == {"featreport": {"my-score": "featreport_my_score"}}
    assert "featreport" not in project["dependencies"]
    monkeypatch.syspath_prepend("my-score")
    tests = runpy.run_path("my-score/test_featreport_my_score.py")
    tests["test_the_contract"]()
    for task in ("regression", "binary", "multiclass"):
        tests["test_every_feature_is_ranked_and_the_strong_one_leads"](task)
    study = tests["small_study"]()
    top = tests["plugin"].rank(study).rankings[0].scores[0]
    table = study.rows.table.assign(y=study.rows.y)
    assert top.value == pytest.approx(table.strong.corr(table.y) ** 2)


@pytest.mark.parametrize("kind", ["adapter", "format"])
def test_an_adapter_and_a_format_pass_their_own_tests(cli, monkeypatch, tmp_path, kind):
    cli("new-plugin", f"my-{kind}", "--kind", kind)
    monkeypatch.syspath_prepend(f"my-{kind}")
    tests = [
        test for name, test in runpy.run_path(f"my-{kind}/test_featreport_my_{kind}.py").items() if name[:5] == "test_"
    ]
    assert len(tests) >= 2
    for test in tests:
        test(*[tmp_path] * test.__code__.co_argcount)


def test_methods_lists_an_installed_adapter_and_format(cli, install):
    for kind in ("adapter", "format"):
        cli("new-plugin", f"our-{kind}", "--kind", kind)
        install(Path(f"our-{kind}/featreport_our_{kind}.py").read_text(encoding="utf-8"), kind)
    said = cli("methods")
    assert "asked\n  LineAdapter (acme-adapter 1.0)\n" in said
    assert {"  .pdf (featreport)", "  .docx (featreport)", "  .ourformat (acme-format)"} <= set(said.splitlines())


@pytest.mark.parametrize("name", ["pdf", "docx"])
def test_a_taken_suffix_is_refused(cli, name):
    assert "taken" in cli("new-plugin", name, "--kind", "format", status=2)


@pytest.mark.parametrize(
    ("name", "hint"),
    [("../up", "such as"), ("My Score", "such as"), ("a" * 41, "40"), ("backward", "taken"), ("selection", "taken")],
)
def test_a_bad_or_taken_name_is_refused(cli, name, hint):
    assert hint in cli("new-plugin", name, status=2)
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


def test_an_existing_folder_is_refused(cli):
    Path("mine").mkdir()
    assert "exists" in cli("new-plugin", "mine", status=2)
    assert not list(Path("mine").iterdir())

import json
from pathlib import Path

import pytest

from featreport.testing import small_table

RUN = ("--target", "y", "--only", "score", "--only", "backward")


@pytest.fixture
def reports(cli, install):
    uninstall = install()
    table = small_table()
    table.assign(y=table.y - 0.8 * table.weak.fillna(0)).to_csv("new.csv", index=False)
    cli("run", "t.csv", *RUN, "-o", "old.json")
    options = ("--set", "score.severity=high", "--set", "score.flip=true")
    cli("run", "new.csv", *RUN, *options, "--drop", "opened", "-o", "new.json")
    uninstall()


def test_each_kind_of_change_is_one_line(cli, reports):
    said = cli("diff", "old.json", "new.json")
    assert "Verdicts\n  weak: useful -> no-evidence\nFindings\n  odd (noise) in score: low -> high\nInputs\n" in said
    assert "criterion" not in said
    assert {
        "  weak in backward: selected -> not selected",
        "  score (r), top features: strong, weak -> weak, strong",
        "  opened: date -> left out",
        "  data, file: t.csv -> new.csv",
        "  options.score.severity: none -> high",
    } <= set(said.splitlines())
    assert cli("diff", "old.json", "old.json") == "No changes.\n"


def test_a_comparison_is_written_but_is_no_report(cli, reports):
    cli(
        "diff",
        "old.json",
        "new.json",
        *(word for suffix in ("json", "md", "html", "pdf") for word in ("-o", f"d.{suffix}")),
    )
    changes = json.loads(Path("d.json").read_text(encoding="utf-8"))["changes"]
    assert {"topic": "Verdicts", "subject": "weak", "old": "useful", "new": "no-evidence"} in changes
    assert "| weak | useful | no-evidence |" in Path("d.md").read_text(encoding="utf-8")
    assert "Sign-off" not in Path("d.html").read_text(encoding="utf-8")
    for name in ("d.json", "d.html", "d.pdf"):
        assert "not a report" in cli("verify", name, "t.csv", status=2)
    assert "would replace the input" in cli("diff", "old.json", "new.json", "-o", "old.json", status=2)

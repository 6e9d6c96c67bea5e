import json
from pathlib import Path

import pytest

RUN = ("run", "t.csv", "--target", "y", "--only", "verdict", "--only", "data", "--only", "backward")


@pytest.fixture
def whole(cli):
    cli(*RUN, "-o", "r.json")


def test_an_excerpt_holds_its_sections_alone_and_no_sign_off(cli, whole):
    cli("render", "r.json", "--only", "verdict", "-o", "card.md", "-o", "card.html", "-o", "card.json")
    for name in ("card.md", "card.html"):
        text = Path(name).read_text(encoding="utf-8")
        assert "1 of 3 sections" in text
        assert "Approved by" not in text
        assert "The steps" not in text
    record = json.loads(Path("card.json").read_text(encoding="utf-8"))
    assert [section["name"] for section in record["sections"]] == ["verdict"]
    assert record["excerpt_of"] == ["verdict", "data", "backward"]
    assert "Did you mean 'verdict'" in cli("render", "r.json", "--only", "verdicts", "-o", "x.md", status=2)


def test_a_damaged_house_file_is_refused_before_the_table_is_read(cli):
    Path("house").mkdir()
    Path("house/theme.docx").write_text("not Word")
    assert "theme.docx" in cli("run", "absent.csv", "--target", "y", "--theme", "house", "-o", "r.docx", status=2)


def test_a_comparison_is_not_written_as_a_report(cli, whole):
    assert ".json or .md" in cli("diff", "r.json", "r.json", "-o", "changes.docx", status=2)

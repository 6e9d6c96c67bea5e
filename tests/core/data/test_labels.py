import pytest
from simulated import found, loans, run, study_of

from featreport import InputError


def with_third_label(classes, label, rows):
    table = loans(classes=classes)
    table.loc[: rows - 1, "y"] = label
    return table


@pytest.mark.parametrize(
    ("classes", "third"), [(["I", "II"], "III"), (["A", "AA"], "AAA"), (["no", "yes"], "NA"), (["no", "yes"], "yse")]
)
def test_in_a_frame_a_third_label_is_a_class(classes, third):
    table = with_third_label(classes, third, 20)
    assert set(study_of(table).classes) == {*classes, third}
    told = study_of(table, missing={"y": third})
    assert (set(told.classes), len(told.rows)) == (set(classes), 380)


def test_a_third_label_of_a_few_rows_is_refused_with_both_ways_on():
    table = with_third_label(["no", "yes"], "yse", 2)
    with pytest.raises(InputError, match=r"'yse' in only 2 rows.*--missing 'y=yse'.*--cleared"):
        study_of(table)
    assert study_of(table, missing={"y": "yse"}).positive == "yes"
    assert len(study_of(table, cleared={"y": "a rare outcome"}).classes) == 3


@pytest.mark.parametrize("rows", [2, 60])
def test_in_a_file_na_beside_yes_and_no_is_a_gap_that_a_finding_names(tmp_path, rows):
    with_third_label(["no", "yes"], "NA", rows).to_csv(tmp_path / "t.csv", index=False)
    report = run(tmp_path / "t.csv", "checks")
    assert (report.record.study.rows, report.record.study.positive) == (400 - rows, "yes")
    (finding,) = found(report, "sentinel")
    assert f"{rows} cells marked “NA”" in finding.message


def test_a_word_in_a_number_target_is_named_too(tmp_path):
    table = loans().astype({"y": object})
    table.loc[:5, "y"] = "n/a"
    table.to_csv(tmp_path / "t.csv", index=False)
    assert ["“n/a”" in each.message for each in found(run(tmp_path / "t.csv", "checks"), "sentinel")] == [True]


@pytest.mark.parametrize(("classes", "third"), [(["EMEA", "APAC"], "NA"), (["no", "yes"], "unknown")])
def test_any_other_label_in_a_file_is_a_class_and_is_asked_about(tmp_path, classes, third):
    with_third_label(classes, third, 30).to_csv(tmp_path / "t.csv", index=False)
    report = run(tmp_path / "t.csv", "checks")
    assert set(report.record.study.classes) == {*classes, third}
    assert [each.settings for each in found(report, "sentinel")] == [{"missing": {"y": [third]}}]


def test_ordinary_classes_raise_no_question():
    assert not found(run(loans(classes=["A", "AA", "AAA"]), "checks"), "sentinel")

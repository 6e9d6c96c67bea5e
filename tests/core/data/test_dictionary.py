import pandas as pd
import pytest
from simulated import loans, study_of

from featreport import Definition, InputError


def read(tmp_path, text, table=None, encoding="utf-8", **settings):
    (tmp_path / "words.csv").write_text(text, encoding=encoding)
    return study_of(loans() if table is None else table, dictionary=tmp_path / "words.csv", **settings)


def test_cells_stay_as_typed_whatever_the_case_and_separator(tmp_path):
    study = read(tmp_path, "FEATURE;Unit;Direction;Label\nINCOME;NA;Up;Einkommen, jährlich\nluck;007;;\n")
    assert study.dictionary == {
        "income": Definition("Einkommen, jährlich", "NA", "up"),
        "luck": Definition(unit="007"),
    }
    assert {each.name: each.unit for each in study.subject.features}["income"] == "NA"


def test_a_frame_may_describe_columns_that_are_no_features():
    words = pd.DataFrame({"feature": ["y", "luck", "debt", "means"], "label": ["Loss", None, "Debt", "Means"]})
    study = study_of(loans(), dictionary=words, drop="luck", together={"means": ["debt", "income"]})
    assert list(study.dictionary) == ["y", "luck", "debt", "means"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("feature,label\nincom,Pay\n", "Did you mean 'income'"),
        ("feature,direction\nincome,upp\n", "'income'.*Did you mean 'up'"),
        ("feature,known\nincome,later\n", "before, after"),
        ("feature,lable\nincome,Pay\n", "Did you mean 'label'"),
        ("label,unit\nPay,EUR\n", "no column 'feature'"),
        ("feature,label\nincome,Pay\nIncome,Wage\n", "more than one row"),
        ("feature,label\nincome,Pay\n,Wage\n", "Row 3 names no feature"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, said):
    with pytest.raises(InputError, match=f"In the dictionary: .*{said}"):
        read(tmp_path, text)


def test_a_feature_known_after_the_outcome_is_a_suspect(tmp_path):
    study = read(tmp_path, "feature,known\nluck,after\ndebt,before\n")
    assert [each.feature for each in study.suspects] == ["luck"]

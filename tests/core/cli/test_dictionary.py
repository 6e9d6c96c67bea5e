from pathlib import Path

import pandas as pd
from click.testing import CliRunner
from simulated import loans, study_of

from featreport import InputError
from featreport.cli.dictionary import dictionary


def test_the_written_dictionary_is_read_back_and_never_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loans().rename(columns={"debt": "=1+1", "home": "Größe"}).to_csv("t.csv", index=False)
    words = ["t.csv", "--target", "y", "--drop", "luck"]
    assert CliRunner().invoke(dictionary, words).exit_code == 0
    written = pd.read_csv("dictionary.csv")
    assert list(written) == ["feature", "label", "unit", "direction", "known", "rationale", "source"]
    assert list(written.feature) == ["'=1+1", "income", "Größe", "branch"]
    assert list(study_of("t.csv", dictionary="dictionary.csv").dictionary) == ["=1+1", "income", "Größe", "branch"]
    Path("dictionary.csv").write_text("filled in")
    assert isinstance(CliRunner().invoke(dictionary, words).exception, InputError)
    assert Path("dictionary.csv").read_text() == "filled in"

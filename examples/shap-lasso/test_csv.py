import featreport_csv
import pandas as pd

import featreport
from featreport.testing import check_plugin, small_table


def test_the_contract():
    check_plugin(featreport_csv)


def test_a_report_is_saved_as_csv(tmp_path):
    table = small_table().rename(columns={"weak": "=1+1"})
    report = featreport.analyze(table, target="y", only="decision-tree", plugins=[featreport_csv])
    report.save(tmp_path / "r.csv")
    saved = pd.read_csv(tmp_path / "r.csv", index_col="feature")["decision-tree.mdi"]
    expected = {score.feature: score.value for score in report["decision-tree"].rankings[0].scores}
    expected["'=1+1"] = expected.pop("=1+1")
    assert saved.to_dict() == expected
    assert saved.idxmax() == "strong"

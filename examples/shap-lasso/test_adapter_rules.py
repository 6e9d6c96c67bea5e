import json

import featreport_adapter_rules
import pytest
from sklearn.metrics import r2_score

import featreport
from featreport.testing import check_plugin, small_table

RULES = {"base": -1.5, "rules": [["strong", 0, 3.2], ["weak", 0, 1.2]]}


def test_the_contract():
    check_plugin(featreport_adapter_rules, model=featreport_adapter_rules.Rules(**RULES), held_out=True)


def test_a_points_table_is_opened_scored_and_explained(tmp_path):
    (tmp_path / "rules.json").write_text(json.dumps(RULES), encoding="utf-8")
    table = small_table()
    report = featreport.analyze(
        table,
        target="y",
        model=tmp_path / "rules.json",
        held_out=True,
        only=["models", "contributions"],
        plugins=[featreport_adapter_rules],
        strict=True,
    )
    score = next(measure for measure in report["models"].measures if measure.name == "score")
    assert score.value == pytest.approx(r2_score(table.y, featreport_adapter_rules.Rules(**RULES).total(table)))
    leader, points = report["contributions"].rankings[0].scores[0], 3.2 * (table.strong > 0)
    assert (leader.feature, leader.value) == ("strong", pytest.approx((points - points.mean()).abs().mean()))

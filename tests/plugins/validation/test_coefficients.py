import json

import numpy as np
import pytest
import statsmodels.formula.api as smf
from simulated import blocks, loans, run
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from statsmodels.stats.outliers_influence import variance_inflation_factor


def terms(report):
    return {row[0]: row[1:] for row in blocks(report["coefficients"], "table")[0].rows}


def test_intervals_ratios_and_inflation_are_statsmodels():
    table = loans(classes=[0, 1]).assign(income=lambda t: 1000 * t.income, luck=lambda t: t.luck / 5 + t.debt)
    model = smf.logit("y ~ income + debt + luck + home", table).fit(disp=False)
    report = run(table, "coefficients", model=model, held_out=True)
    got, ends = {each.name: each for each in report["coefficients"].measures}, model.conf_int()
    for place, name in enumerate(model.params.index):
        assert [got[name].low, got[name].high] == pytest.approx(list(ends.loc[name]))
        if place:
            assert terms(report)[name][-1] == pytest.approx(variance_inflation_factor(model.model.exog, place))
    _, step, ratio, _ = terms(report)["income"]
    assert (step, ratio.low) == ("1,000", pytest.approx(np.exp(1000 * ends.loc["income", 0])))
    assert "10 or more for debt and luck" in report["coefficients"].summary


def test_a_rare_level_is_withheld_and_full_dummies_have_no_inflation_factor():
    table = loans()
    table.loc[:2, "home"] = "castle"
    columns = make_column_transformer((OneHotEncoder(), ["home"]), ("passthrough", ["debt"]))
    model = make_pipeline(columns, LinearRegression()).fit(table.drop(columns="y"), table.y)
    report = run(table, "coefficients", model=model, held_out=True)
    assert "castle" not in json.dumps(report.to_dict())
    assert terms(report)["onehotencoder__home_rent"][-1] is None
    assert terms(report)["passthrough__debt"][-1] == pytest.approx(1, abs=0.05)

import json

import numpy as np
import pytest
import statsmodels.formula.api as smf
from simulated import blocks, loans, run
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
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


@pytest.mark.parametrize("formula", ["C(phone, Treatment(5550101003))", "C(phone):debt", "I(phone == 5550101003)"])
def test_a_formula_prints_no_phone_number(formula):
    table = loans(600).assign(phone=lambda t: 5550101000 + t.index % 30)
    model = smf.ols(f"y ~ income + {formula}", table).fit()
    report = run(table, "coefficients", "models", model=model, test=table.assign(y=table.y + table.luck))
    assert "55501010" not in json.dumps(report.to_dict()["sections"])
    assert terms(report)["income"][0].value == pytest.approx(model.params["income"])


def test_the_words_of_a_text_keep_their_numbers_and_lose_their_names():
    table, rng = loans(), np.random.default_rng(0)
    table["note"] = [" ".join(rng.choice(["smith", "rang", "about", "arrears", "today"], 9)) for _ in table.index]
    steps = make_column_transformer((TfidfVectorizer(), "note"), ("passthrough", ["debt"]))
    model = make_pipeline(steps, LinearRegression()).fit(table.drop(columns="y"), table.y)
    report = run(table, "coefficients", "models", model=model, held_out=True)
    assert "smith" not in json.dumps(report.to_dict())
    assert terms(report)["note: term 1"][0] == pytest.approx(model[-1].coef_[0])


@pytest.mark.parametrize("coding", ["Treatment('castle')", "Diff", "Sum"])
def test_no_coding_names_a_rare_level(coding):
    table = loans()
    table.loc[:2, "home"] = "castle"
    model = smf.ols(f"y ~ C(home, {coding}) + debt", table).fit()
    assert "castle" not in json.dumps(run(table, "coefficients", "models", model=model, held_out=True).to_dict())


def test_the_unit_is_that_of_the_formulas_left_side():
    table = loans().assign(y=lambda t: np.exp(t.y / 4))
    report = run(table, "coefficients", model=smf.ols("np.log(y) ~ income", table).fit(), held_out=True)
    assert "the change in np.log(y) for" in blocks(report["coefficients"], "table")[0].note

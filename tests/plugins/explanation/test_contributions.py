import sys

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
import xgboost
from simulated import blocks, fitted, loans, numbers, run, scores
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVR

from featreport.verification.checks import moved_versions

CAT = {"iterations": 10, "depth": 3, "verbose": 0, "thread_count": 1, "allow_writing_files": False}


def explained(table, model=None, **settings):
    report = run(table, "contributions", model=model, held_out=model is not None, **settings)
    return scores(report, "contributions"), report["contributions"]


def mean_sizes(values, columns):
    return dict(zip(columns, np.abs(values).reshape(-1, len(columns) + 1).mean(axis=0), strict=False))


@pytest.mark.parametrize("classes", [None, [0, 1], [0, 1, 2]])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "catboost"])
def test_they_are_the_boosters_own(library, classes):
    table = loans(200, classes=classes).astype({"home": "category"})
    x, kind = table.drop(columns="y"), "Classifier" if classes else "Regressor"
    if library == "xgboost":
        model = fitted(getattr(xgboost, f"XGB{kind}")(n_estimators=5, enable_categorical=True), table)
        theirs = model.get_booster().predict(xgboost.DMatrix(x, enable_categorical=True), pred_contribs=True)
    elif library == "lightgbm":
        model = fitted(getattr(lightgbm, f"LGBM{kind}")(n_estimators=5, verbose=-1), table)
        theirs = model.predict(x, pred_contrib=True)
    else:
        model = getattr(catboost, f"CatBoost{kind}")(**CAT).fit(x, table.y, cat_features=["home"])
        theirs = model.get_feature_importance(catboost.Pool(x, cat_features=["home"]), type="ShapValues")
    found, section = explained(table[table.columns[::-1]], model)
    assert found == pytest.approx(mean_sizes(theirs, x.columns), abs=1e-6)
    assert ("log-odds" in section.summary) == (classes == [0, 1])


def test_a_features_dummies_add_up_before_the_sign_is_dropped():
    table = loans()
    steps = make_column_transformer((OneHotEncoder(), ["home"]), ("passthrough", ["income"]))
    model = fitted(make_pipeline(steps, LinearRegression()), table)
    part = model[0].transform(table)[:, :3] @ model[-1].coef_[:3]
    assert explained(table, model)[0]["home"] == pytest.approx(np.abs(part - part.mean()).mean())


@pytest.mark.parametrize("positive", ["no", "yes"])
def test_the_plot_points_towards_the_event_and_shows_no_row(positive):
    table = numbers(classes=["no", "yes"])
    model = smf.glm("y ~ income + debt", table, family=sm.families.Binomial()).fit()
    (swarm,) = blocks(explained(table, model, positive=positive)[1], "swarm")
    income = swarm.strips[0]
    assert (income.shades[-1] > 0.9, income.shades[0] > 0.9) == (positive == "yes", positive == "no")
    assert all(min(strip.counts) >= 5 and sum(strip.counts) == len(table) for strip in swarm.strips)


@pytest.mark.parametrize("curved", [False, True])
def test_a_reference_is_explained_in_the_targets_units(curved):
    table = numbers(1000).assign(y=lambda t: 100 * (np.sign(t.income) if curved else t.income) + 10 * t.luck)
    found, section = explained(table.assign(y=table.y + np.random.default_rng(0).normal(0, 60, 1000)))
    assert found["income"] == pytest.approx(100 if curved else 80, rel=0.12)
    assert ("XGBoost" in section.summary) == curved


def test_other_models_go_through_shap():
    shap, table = pytest.importorskip("shap"), numbers(100, classes=[0, 1])
    forest = fitted(RandomForestClassifier(5, random_state=0), table)
    theirs = shap.TreeExplainer(forest).shap_values(table.drop(columns="y"))[..., 1]
    assert list(explained(table, forest)[0].values()) == pytest.approx(sorted(np.abs(theirs).mean(axis=0))[::-1])

    class Sum:
        def predict(self, table):
            return 2 * table.income - table.debt

    table, state = numbers(60), np.random.get_state()[1].copy()
    sizes = (table - table.mean()).abs().mean()
    expected = {"income": 2 * sizes.income, "debt": sizes.debt, "luck": 0, "branch": 0}
    assert explained(table, Sum())[0] == pytest.approx(expected, rel=0.15, abs=1e-6)
    assert (np.random.get_state()[1] == state).all()


def test_what_is_no_feature_or_is_not_explained_lends_nothing_to_the_others():
    pytest.importorskip("shap")

    class Sum:
        feature_names_in_ = ("hidden", *(f"x{i}" for i in range(22)))

        def predict(self, table):
            return 9 * table.hidden + table.x0

    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 23)), columns=Sum.feature_names_in_)
    found, _ = explained(table.assign(y=Sum().predict(table)), Sum(), drop=["hidden"])
    assert len(found) == 20
    assert [name for name, value in found.items() if value > 1e-6] == ["x0"]


def test_without_shap_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "shap", None)
    section = run(numbers(), "contributions", model=fitted(SVR(), numbers()), held_out=True)["contributions"]
    assert (section.status, "pip install shap" in section.reason) == ("skipped", True)


def test_shaps_version_is_recorded_and_its_loss_is_noticed(monkeypatch):
    shap, table = pytest.importorskip("shap"), numbers(60, classes=[0, 1])
    settings = {"model": fitted(RandomForestClassifier(2, random_state=0), table), "held_out": True}
    then = run(table, "contributions", **settings).record.provenance
    assert then.versions["shap"] == shap.__version__
    assert "shap" not in run(table, "data", **settings).record.provenance.versions
    monkeypatch.setitem(sys.modules, "shap", None)
    now = run(table, "contributions", **settings).record.provenance
    assert moved_versions(then, now) == {"shap": f"shap {shap.__version__} (now not installed)"}

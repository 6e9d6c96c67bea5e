import numpy as np
import pytest
from simulated import loans, study_of
from sklearn.linear_model import LinearRegression

from featreport.data.sampling import donors
from featreport.models.references.recipes import DEFAULT_REFERENCES, RECIPES
from featreport.models.references.reference import TREE_MODELS


def awkward(classes):
    rng = np.random.default_rng(0)
    table = loans(250, classes=classes).assign(town=[f"t{i}" for i in rng.integers(0, 20, 250)])
    return table.assign(debt=table.debt.mask(rng.random(250) < 0.2), home=table.home.mask(rng.random(250) < 0.1))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("classes", [None, ["no", "yes"], ["a", "b", "c"]])
@pytest.mark.parametrize(("name", "walks"), [*((name, 1) for name in RECIPES), *((name, 1e9) for name in TREE_MODELS)])
def test_each_shortcut_equals_predicting_the_shuffled_rows(name, walks, classes, monkeypatch):
    monkeypatch.setattr("featreport.models.ensemble.FEWEST_WALKS", walks)
    study = study_of(awkward(classes))
    rows, sets = study.rows, [("debt",), ("home",), ("town",), ("debt", "income"), ("luck",)]
    model = study.models.learner(name).fit(rows, study.features)
    at, orders = np.arange(0, 250, 2), donors(rows, 2, np.random.default_rng(0))
    changes = model.changes(rows, at, sets, orders[:, at])
    for change, columns in zip(changes, sets, strict=True):
        for moved, order in zip(change, orders, strict=True):
            expected = model.predict(rows.altered(columns, order)) - model.predict(rows)
            # XGBoost's own predictions are added up in single precision.
            assert moved == pytest.approx(expected[at], abs=5e-6 if name == "xgboost" else 1e-6)
    assert np.abs(changes[3]).max() > 0.1


@pytest.mark.parametrize("family", ["poisson", "gamma", "tweedie"])
def test_the_boosted_shortcut_holds_under_a_log_link(family, monkeypatch):
    monkeypatch.setattr("featreport.models.ensemble.FEWEST_WALKS", 1)
    table = awkward(None)
    study = study_of(table.assign(y=table.y.rank().floordiv(30) + 1), family=family)
    rows, model = study.rows, study.models.learner("xgboost").fit(study.rows, study.features)
    orders = donors(rows, 5, np.random.default_rng(0))
    (change,) = model.changes(rows, np.arange(len(rows)), [("debt", "home")], orders)
    expected = model.predict(rows.altered(("debt", "home"), orders[0])) - model.predict(rows)
    assert change[0] == pytest.approx(expected, abs=1e-4)
    assert np.abs(expected).max() > 1


@pytest.mark.parametrize("classes", [None, ["a", "b", "c"]])
def test_a_reference_forest_predicts_what_scikit_learn_does(classes):
    study = study_of(awkward(classes))
    model = study.models.learner("random-forest").fit(study.rows, study.features)
    matrix = model.encoding.matrix(study.rows)
    theirs = model.estimator.predict_proba(matrix) if classes else model.estimator.predict(matrix)[:, None]
    assert model.predict(study.rows) == pytest.approx(theirs @ model.rescale + model.offset, abs=1e-12)


def test_nothing_about_a_held_out_row_reaches_the_model():
    table, test = awkward(None), awkward(None).assign(luck=lambda t: t.luck + 1)
    wild = test.copy()
    wild.loc[100:, ["debt", "y"]] = 1e6
    plain, changed = (study_of(table, test=each).models.references() for each in (test, wild))
    for one, other in zip(plain, changed, strict=True):
        assert (one.outputs[:100] == other.outputs[:100]).all()


def test_units_and_offsets_change_nothing():
    table = loans()
    odd = table.assign(income=table.income * 1e-9, debt=table.debt + 1e8, y=table.y * 1e-8 + 5)
    studies = [study_of(each, test=each.head(100).assign(luck=0.5)) for each in (table, odd)]
    plain, scaled = ([trial.score(study.metric).value for trial in study.models.references()] for study in studies)
    assert scaled == pytest.approx(plain, abs=0.02)


@pytest.mark.parametrize("name", DEFAULT_REFERENCES)
def test_a_class_missing_from_the_training_rows_gets_a_small_probability(name):
    study = study_of(loans(150, classes=["a", "b", "c"]))
    model = study.models.learner(name).fit(study.rows.take(np.flatnonzero(study.rows.y != 1)), study.features)
    outputs = model.predict(study.rows)
    assert ((outputs[:, 1] > 0) & (outputs[:, 1] < 0.01)).all()
    assert outputs.sum(axis=1) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("wild", [1e9, -1e100])
def test_one_wild_value_costs_no_reference_its_score(wild):
    table, test = loans(), loans(seed=1)
    odd = table.assign(income=table.income.mask(table.index == 3, wild))
    plain, changed = ([trial.skill for trial in study_of(each, test=test).models.references()] for each in (table, odd))
    assert changed == pytest.approx(plain, abs=0.04)


def test_a_learner_sees_only_the_rows_and_features_that_it_is_given():
    study = study_of(loans())
    rows = study.rows.take(np.arange(200))
    model = study.models.learner("linear").fit(rows, ["income", "luck"])
    theirs = LinearRegression().fit(rows.table[["income", "luck"]], rows.y)
    altered = rows.altered(["income", "debt"], np.arange(200)[::-1])
    assert model.predict(altered)[:, 0] == pytest.approx(theirs.predict(altered.table[["income", "luck"]]), abs=0.1)

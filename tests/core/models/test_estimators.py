import pickle

import numpy as np
import pytest
import xgboost
from simulated import fitted, loans, numbers, run, study_of
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from featreport import InputError


def predictions(table, estimator, features, **settings):
    study = study_of(table, estimator=estimator, **settings)
    return study.estimator.fit(study.rows, features or study.features).predict(study.rows)


@pytest.mark.parametrize(
    "first",
    [
        make_column_transformer((OneHotEncoder(), ["home"]), (StandardScaler(), ["debt", "income"])),
        make_column_transformer((OneHotEncoder(), [3]), (StandardScaler(), [1, 2])),
        FunctionTransformer(lambda table: np.asarray(table)[:, 1:3].astype(float)),
    ],
    ids=["names", "positions", "code"],
)
def test_a_clone_sees_only_the_features_that_it_is_given(first):
    table, estimator = loans(), make_pipeline(first, LinearRegression())
    expected = LinearRegression().fit(table[["income"]], table.y).predict(table[["income"]])
    assert predictions(table, estimator, ["income"])[:, 0] == pytest.approx(expected)
    assert not hasattr(estimator[-1], "coef_")


def test_weights_reach_the_last_step_of_a_search():
    table = numbers().assign(w=lambda t: np.where(t.luck > 0, 9.0, 1.0))
    search = GridSearchCV(make_pipeline(FunctionTransformer(), LinearRegression()), {}, cv=2)
    expected = LinearRegression().fit(table[["income"]], table.y, table.w).predict(table[["income"]])
    assert predictions(table, search, ["income"], weight="w")[:, 0] == pytest.approx(expected)
    with pytest.raises(InputError, match="takes no sample_weight"):
        study_of(table, estimator=KNeighborsRegressor(), weight="w")


def test_class_weights_keep_their_labels():
    table, estimator = numbers(classes=["no", "bad"]), LogisticRegression(class_weight={"bad": 5, "no": 1})
    expected = fitted(clone(estimator), table).predict_proba(table.drop(columns="y"))
    assert predictions(table, estimator, None, positive="bad")[:, 1] == pytest.approx(expected[:, 0], abs=1e-3)


def test_a_booster_gets_categories_and_a_class_that_training_lacks_has_no_chance():
    study = study_of(
        loans(classes=["a", "b", "c"]), estimator=xgboost.XGBClassifier(n_estimators=3, enable_categorical=True)
    )
    outputs = study.estimator.fit(study.rows.take(np.flatnonzero(study.rows.y != 1)), study.features).predict(
        study.rows
    )
    assert not outputs[:, 1].any()
    assert outputs[study.rows.y == 2, 2].mean() > 0.7


def test_the_same_seed_gives_the_same_clones_and_the_users_object_stays_as_it_was():
    estimator = RandomForestRegressor(3)
    before = pickle.dumps(estimator)
    first, second = (run(numbers(100), "permutation", estimator=estimator) for _ in range(2))
    assert first["permutation"].rankings == second["permutation"].rankings
    assert pickle.dumps(estimator) == before
    other = run(numbers(100), "data", estimator=RandomForestRegressor(4))
    assert first.record.provenance.estimator == second.record.provenance.estimator != other.record.provenance.estimator


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"estimator": Ridge}, "unfitted scikit-learn estimator"),
        ({"estimator": Ridge(), "model": Ridge()}, "not both"),
        ({"estimator": FrozenEstimator(fitted(Ridge(), numbers()))}, "frozen"),
        ({"estimator": Ridge()}, "cannot be fitted.*could not convert"),
    ],
)
def test_an_estimator_that_cannot_serve_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        run(loans(100), "permutation", **settings)


def test_a_column_that_names_each_row_does_not_reach_the_clones():
    table = numbers().assign(reference=lambda t: "r" + t.index.astype(str))
    expected = fitted(Ridge(), numbers()).predict(numbers().drop(columns="y"))
    assert predictions(table, Ridge(), None)[:, 0] == pytest.approx(expected)


def test_the_classes_keep_the_order_that_constraints_rest_on():
    table = numbers(classes=["bad", "good"])
    estimator = HistGradientBoostingClassifier(monotonic_cst={"income": 1}, max_iter=5)
    expected = fitted(clone(estimator), table).predict_proba(table.drop(columns="y"))
    assert predictions(table, estimator, None, positive="bad")[:, 1] == pytest.approx(expected[:, 0])


@pytest.mark.parametrize("wrapper", [FixedThresholdClassifier, TunedThresholdClassifierCV])
def test_weights_are_routed_where_no_argument_takes_them(wrapper):
    table = numbers(classes=[0, 1]).assign(w=lambda t: np.where(t.y, 9.0, 1.0))
    estimator = wrapper(make_pipeline(FunctionTransformer(), LogisticRegression()))
    expected = LogisticRegression().fit(table[["income"]], table.y, table.w).predict_proba(table[["income"]])
    assert predictions(table, estimator, ["income"], weight="w") == pytest.approx(expected)

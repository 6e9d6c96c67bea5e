import numpy as np
import pandas as pd
import pytest
from featreport.plugins.selection import AICSelector
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import featreport


def frame(rows=400):
    rng = np.random.default_rng(1)
    x = pd.DataFrame({"noise": rng.normal(size=rows), "size": rng.normal(size=rows)})
    x["region"] = rng.choice(["north", "south", None], rows)
    x["opened"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D")
    y = x["size"] + x.region.isna() + rng.normal(size=rows)
    x.loc[::9, "size"] = np.nan
    return x.set_axis(rng.permutation(rows)), y.to_numpy()


@pytest.mark.filterwarnings("ignore:No features were selected")
@pytest.mark.parametrize("direction", ["backward", "forward", "stepwise"])
def test_estimator_checks(direction):
    assert check_estimator(AICSelector(direction, family="gaussian"), on_skip=None)
    check_dataframe_column_names_consistency("AICSelector", AICSelector(direction, family="gaussian"))


def test_a_frame_with_text_dates_and_gaps_comes_out_unchanged():
    x, y = frame()
    selector = AICSelector(criterion="bic").fit(x, y)
    assert list(selector.get_feature_names_out()) == ["size", "region"]
    pd.testing.assert_frame_equal(selector.transform(x), x[["size", "region"]])


@pytest.mark.parametrize("classes", [False, True])
def test_it_agrees_with_the_report(classes):
    x, y = frame()
    y = np.where(y > 0, "up", "down") if classes else y
    selector = AICSelector("backward").fit(x, y)
    selection = featreport.analyze(x.assign(y=y), target="y", only=["backward"], strict=True)["backward"].selection
    assert selector.value_ == pytest.approx(selection.value)
    assert [step[:2] for step in selector.steps_] == [(step.action, step.feature) for step in selection.steps]


def test_cross_validation_shows_that_chosen_noise_predicts_nothing():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(80, 40)), rng.normal(size=80)
    pipeline = make_pipeline(AICSelector(), LinearRegression())
    assert pipeline.fit(x, y).score(x, y) > 0.2
    assert cross_val_score(pipeline, x, y).mean() < 0


@pytest.mark.parametrize("keep", ["noise", ["noise"], [0]])
def test_a_kept_column_stays(keep):
    assert list(AICSelector(criterion="bic", keep=keep).fit(*frame()).support_) == [True, True, True, False]


@pytest.mark.parametrize(
    ("y", "family"),
    [
        (np.arange(60) % 2 * 1.0, "binomial"),
        (np.array(list("abc") * 20), "multinomial"),
        (np.arange(60) % 3 / 2, "gaussian"),
        (np.arange(60).astype(str), "gaussian"),
        (np.arange(60), "gaussian"),
    ],
)
def test_the_family_follows_the_target(y, family):
    assert AICSelector().fit(np.random.default_rng(0).normal(size=(60, 2)), y).family_ == family


@pytest.mark.parametrize(
    ("parameters", "said"),
    [
        ({"direction": "up"}, "backward"),
        ({"keep": ["sise"]}, "sise"),
        ({"family": "poisson"}, "negative"),
        ({"power": 3}, "power"),
    ],
)
def test_wrong_parameters_are_named(parameters, said):
    with pytest.raises(featreport.InputError, match=said):
        AICSelector(**parameters).fit(*frame())


@pytest.mark.parametrize("kind", [int, float])
def test_a_few_whole_numbers_need_a_family_as_they_need_a_task(kind):
    x, y = np.random.default_rng(0).normal(size=(60, 2)), (np.arange(60) % 4).astype(kind)
    with pytest.raises(featreport.InputError, match="Say which with family"):
        AICSelector().fit(x, y)
    assert AICSelector(family="multinomial").fit(x, y).family_ == "multinomial"


@pytest.mark.parametrize("family", ["auto", "gamma", "tweedie"])
def test_families_curves_and_exposure_are_those_of_the_report(family):
    rng = np.random.default_rng(0)
    x, years = pd.DataFrame(rng.normal(size=(600, 3)), columns=list("abc")), rng.uniform(1, 3, 600)
    y = rng.poisson(years * np.exp(3 - x.a**2 / 8))
    selector = AICSelector(family=family, curves=True).fit(x, y, exposure=years)
    options = {"selection.family": family, "selection.curves": True}
    report = featreport.analyze(x.assign(y=y, t=years), target="y", exposure="t", only=["stepwise"], options=options)
    assert selector.value_ == pytest.approx(report["stepwise"].selection.value)
    assert (selector.family_, selector.support_[0]) == (family.replace("auto", "poisson"), True)
    with pytest.raises(featreport.InputError, match="positive"):
        selector.fit(x, y, exposure=years - 2)

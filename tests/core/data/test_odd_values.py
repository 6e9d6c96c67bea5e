import numpy as np
import pandas as pd
import pytest
from simulated import fitted, flagged, loans, numbers, run, study_of
from sklearn.linear_model import LinearRegression

from featreport import InputError, Oddity


def coded(values, *codes, share=0.1):
    rng = np.random.default_rng(1)
    return np.where(rng.random(len(values)) < share, rng.choice(codes, len(values)), values)


@pytest.mark.parametrize(
    ("draw", "codes"),
    [
        (lambda rng: rng.normal(50, 10, 600), [-999]),
        (lambda rng: rng.normal(700, 50, 600).round(), [8888]),
        (lambda rng: -rng.gamma(2, 1000, 600).round(), [365243]),
        (lambda rng: rng.poisson(20, 600), [-9, -8, -7]),
        (lambda rng: rng.integers(0, 200, 600), [-1]),
        (lambda rng: rng.integers(1, 8, 600), [98, 99]),
        (lambda rng: rng.integers(1, 6, 600), [9]),
        (lambda rng: rng.normal(72, 12, 600).round(), [0]),
    ],
)
def test_a_code_is_noticed_and_stays_until_missing_names_it(draw, codes):
    column = coded(draw(np.random.default_rng(0)), *codes)
    table = loans(600).assign(x=column)
    study = study_of(table)
    assert study.oddities == (Oddity("x", "sentinel", np.isin(column, codes).sum(), tuple(codes)),)
    assert np.array_equal(study.rows.values("x"), column)
    told = study_of(table, missing={"x": codes})
    assert np.array_equal(np.isnan(told.rows.values("x")), np.isin(column, codes))
    assert not told.oddities


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: coded(rng.lognormal(7, 1, 600).round(), 0, share=0.6),
        lambda rng: coded(rng.normal(480, 180, 600).clip(100).round(), 0),
        lambda rng: rng.normal(90, 8, 600).round().clip(0, 99),
        lambda rng: rng.choice([1, 2, 3, 4, 5, 6, 7, 8, 24], 600),
        lambda rng: rng.integers(-1, 30, 600),
        lambda rng: rng.poisson(0.05, 600),
        lambda rng: rng.integers(95, 98, 600),
        lambda rng: rng.lognormal(0, 2, 600),
        lambda rng: rng.pareto(1.2, 600),
        lambda rng: rng.standard_t(3, 600),
    ],
)
def test_honest_zeros_limits_and_long_tails_are_left_alone(draw):
    table = pd.DataFrame({f"x{seed}": draw(np.random.default_rng(seed)) for seed in range(10)})
    assert not study_of(table.assign(y=loans(600).y)).oddities


def test_a_tall_table_is_searched_whole():
    table = numbers(30_000)
    table.loc[12_345, "income"], table.loc[101:107, "debt"] = 1e9, -999
    assert [(each.column, each.rows) for each in study_of(table).oddities] == [("debt", 7), ("income", 1)]


@pytest.mark.parametrize("seed", range(20))
def test_the_advised_bounds_cover_the_wild_values_and_no_others(seed):
    rng = np.random.default_rng(seed)
    scale, centre = 10.0 ** rng.integers(-6, 22), rng.choice([0, 5, -300, 1e4])
    column = (centre + rng.normal(size=400)) * scale
    column[:2] = (centre + rng.choice([-1, 1], 2) * rng.uniform(1, 2, 2) * 10 ** rng.uniform(2, 7)) * scale
    table = loans().assign(x=column)
    (found,) = study_of(table).oddities
    told = study_of(table, missing={"x": found.missing})
    assert np.flatnonzero(np.isnan(told.rows.values("x"))).tolist() == [0, 1]


def test_a_far_date_is_advised_as_a_date():
    days = np.datetime64("2020-01-01", "s") + np.random.default_rng(0).integers(900, size=400) * 86_400
    table = loans().assign(ends=np.where(np.arange(400) % 8, days, np.datetime64("9999-12-31", "s")))
    assert study_of(table).oddities == (Oddity("ends", "sentinel", 50, ("9999-12-31",)),)


def test_a_wild_feature_stays_and_is_never_printed():
    table = loans()
    table.loc[7, "income"] = 1_234_567_890
    report = run(table, "checks", "data")
    assert flagged(report, "outlier") == {"income"}
    assert "1234" not in str(report.to_dict()["sections"]).replace(",", "")
    assert study_of(table).rows.values("income")[7] == 1_234_567_890


@pytest.mark.parametrize("name", ["linear", "decision-tree", "random-forest", "xgboost"])
@pytest.mark.parametrize(("odd", "missing"), [({7: 1e15}, ">100"), (dict.fromkeys(range(0, 400, 9), -999), -999)])
def test_a_reference_does_as_well_whether_odd_values_are_errors_or_not(name, odd, missing):
    table = numbers()
    table.loc[list(odd), "income"] = list(odd.values())
    studies = study_of(table), study_of(table, missing={"income": missing})
    as_given, as_gaps = (each.models.references([name])[0].score(each.metric).value for each in studies)
    assert as_given > as_gaps - 0.04


def test_the_linear_reference_learns_what_a_real_top_dose_does():
    rng = np.random.default_rng(0)
    level = rng.integers(4, size=600)
    table = pd.DataFrame({"dose": np.array([0, 1, 3, 9])[level], "y": np.array([0, 1, 3, -6])[level]})
    study = study_of(table.assign(y=table.y + rng.normal(0, 0.3, 600)))
    assert study.models.references(["linear"])[0].score(study.metric).value > 0.98


def test_the_users_model_gets_its_cells_as_they_were():
    table = numbers().assign(debt=lambda t: coded(t.debt, -999))
    model = fitted(LinearRegression(), table)
    study = study_of(table, model=model, held_out=True)
    assert study.models.yours.outputs[:, 0] == pytest.approx(model.predict(table.drop(columns="y")))


def test_no_row_leaves_for_its_target_unless_missing_says_so():
    table = loans()
    table.loc[7, "y"], table.loc[20:40, "y"] = 1_234_567, -999
    study = study_of(table)
    assert np.array_equal(study.rows.y, table.y)
    missing = [value for each in study.oddities for value in each.missing]
    assert len(study_of(table, missing={"y": missing}).rows) == 400 - 22


def test_a_loss_that_most_rows_have_is_no_code():
    rng = np.random.default_rng(0)
    assert not study_of(loans().assign(y=np.where(rng.random(400) < 0.7, -2, rng.normal(35, 5, 400)))).oddities


@pytest.mark.parametrize("seed", range(5))
def test_rates_and_skewed_amounts_raise_no_alarm(seed):
    rng, table = np.random.default_rng(seed), numbers(2000, seed)
    years, mean = rng.lognormal(-1, 1.5, 2000), np.exp(0.5 * table.income)
    years[0] = 50_000
    cases = [
        ({"y": rng.poisson(years * mean / 4), "years": years}, {"exposure": "years"}),
        ({"y": rng.gamma(0.3, 1000 * mean)}, {"family": "gamma"}),
        ({"y": (rng.random(2000) < 0.08) * rng.lognormal(7, 1.5, 2000) * mean}, {"family": "tweedie"}),
    ]
    for columns, settings in cases:
        study = study_of(table.assign(**columns), **settings)
        assert not study.suspects + study.oddities


@pytest.mark.parametrize("scale", [1e25, 1e40, 1e160, 1e306, 1e-200])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_magnitudes_change_no_choice(scale):
    table = numbers(100).assign(income=lambda t: t.income * scale, y=lambda t: t.y * scale)
    report = run(table, "checks", "data", "backward", "decision-tree")
    assert {"income", "debt"} <= set(report["backward"].selection.selected)
    assert report["decision-tree"].rankings[0].scores[0].feature == "income"


def test_a_target_too_large_for_the_users_model_is_refused():
    with pytest.raises(InputError, match="another unit"):
        study_of(numbers().assign(y=lambda t: t.y * 1e200), model=fitted(LinearRegression(), numbers()), held_out=True)


@pytest.mark.parametrize("name", ["salary", "급여", "pulse"])
def test_a_columns_name_decides_nothing_about_its_zeros(name):
    column = coded(np.random.default_rng(0).normal(3000, 400, 600).round(), 0)
    study = study_of(loans(600).assign(**{name: column}))
    assert [each.missing for each in study.oddities] == [(0,)]
    assert np.array_equal(study.rows.values(name), column)


def test_a_raster_code_leaves_the_unit_alone_and_one_past_all_units_is_refused():
    table = numbers()
    table.loc[7, "income"] = -3.4e38
    assert np.array_equal(study_of(table).rows.values("income"), table.income)
    table.loc[7, "income"] = -1e300
    with pytest.raises(InputError, match="--missing 'income=<-1e70'"):
        study_of(table)
    assert np.isnan(study_of(table, missing={"income": "<-1e70"}).rows.values("income")).sum() == 1

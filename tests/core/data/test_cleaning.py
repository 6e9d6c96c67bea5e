import numpy as np
import pandas as pd
import pytest
from simulated import fitted, flagged, found, loans, numbers, run, study_of
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import NearestNeighbors

from featreport import InputError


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
def test_a_sentinel_becomes_a_gap(draw, codes):
    column = coded(draw(np.random.default_rng(0)), *codes)
    study = study_of(loans(600).assign(x=column))
    assert [(each.column, list(each.codes)) for each in study.repairs.sentinels] == [("x", codes)]
    assert np.array_equal(np.isnan(study.rows.values("x")), np.isin(column, codes))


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
    repairs = study_of(table.assign(y=loans(600).y)).repairs
    assert not repairs.sentinels + repairs.outliers


def test_a_tall_table_is_searched_whole():
    table = numbers(30_000)
    table.loc[12_345, "income"], table.loc[101:107, "debt"] = 1e9, -999
    repairs = study_of(table).repairs
    assert [(each.column, each.rows) for each in repairs.sentinels + repairs.outliers] == [("debt", 7), ("income", 1)]


def test_a_wild_feature_is_drawn_in_and_never_printed():
    table = loans()
    table.loc[7, "income"] = 1_234_567_890
    report = run(table, "checks", "data", "backward")
    assert flagged(report, "outlier") == {"income"}
    assert "income" in report["backward"].selection.selected
    assert "1,23" not in str(report.to_dict()["sections"])
    assert study_of(table, cleared={"income": "a billionaire"}).rows.values("income")[7] == 1_234_567_890


def test_the_users_model_gets_its_cells_as_they_were():
    table = numbers().assign(debt=lambda t: coded(t.debt, -999))
    model = fitted(LinearRegression(), table)
    study = study_of(table, model=model, held_out=True)
    assert study.models.yours.outputs[:, 0] == pytest.approx(model.predict(table.drop(columns="y")))


def test_a_wild_target_costs_its_row_and_no_verdict():
    table = loans()
    table.loc[7, "y"] = 1_234_567
    report = run(table, "checks", "verdict")
    assert [each.severity for each in found(report, "outlier")] == ["high"]
    assert report.record.study.rows == 399
    assert report.verdicts.set_index("feature").verdict["income"] == "useful"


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
        assert not study.suspects + study.repairs.outliers + study.repairs.sentinels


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


@pytest.mark.parametrize(
    ("classes", "strays"),
    [
        (["no", "yes"], ["NA"] * 60),
        (["no", "yes"], ["yse"]),
        (["no", "yes"], ["unknown"] * 9 + ["y"] * 6),
        (["bad", "good"], ["n/a"] * 9 + ["godd"]),
        (["low", "middle", "high"], ["NA"] * 9),
    ],
)
def test_gaps_and_slips_make_no_class(classes, strays):
    table = loans(classes=classes)
    table.loc[: len(strays) - 1, "y"] = strays
    study = study_of(table, test=table[::3])
    assert (set(study.classes), len(study.rows)) == (set(classes), 400 - len(strays))
    assert any("Left out" in each.note for each in study.readings)


@pytest.mark.parametrize("classes", [["none", "mild", "severe"], ["EU", "AS", "NA"], ["yes", "no", "maybe"]])
def test_a_real_third_class_stays(classes):
    assert set(study_of(loans(classes=classes)).classes) == set(classes)


def oversampled(made=400, columns=4, seed=0):
    """500 real rows, of which 60 are events, and then events made as SMOTE makes them."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(500, columns)) * 10.0 ** (np.arange(columns) % 3)
    real, start = values[:60], rng.integers(60, size=made)
    end = NearestNeighbors(n_neighbors=6).fit(real).kneighbors(real)[1][start, rng.integers(1, 6, size=made)]
    table = pd.DataFrame(np.vstack([values, real[start] + rng.random((made, 1)) * (real[end] - real[start])]))
    return table.add_prefix("x").assign(y=(table.index < 60) | (table.index >= 500))


@pytest.mark.parametrize(
    ("made", "columns", "decimals"), [(400, 4, 15), (400, 2, 15), (40, 5, 15), (400, 30, 2), (400, 4, 3)]
)
def test_interpolated_rows_are_left_out(made, columns, decimals):
    table = oversampled(made, columns).round(decimals)
    study = study_of(table.sample(frac=1, random_state=0))
    kept = set(study.rows.values("x1"))
    assert len(set(table.x1[:500]) - kept) <= 3
    assert abs(len(study.rows) - 500) <= 3
    assert not study.doubt


def test_rows_that_cannot_be_told_apart_bear_no_verdict():
    for table in (oversampled().sample(frac=0.7, random_state=0), oversampled(7000), oversampled().round(2)):
        assert "oversampling" in study_of(table).doubt
    report = run(oversampled().sample(frac=0.7, random_state=0), "checks", "verdict")
    assert set(report.verdicts.verdict) == {"undetermined"}
    assert [each.severity for each in found(report, "synthetic-rows")] == ["high"]


def test_oversampling_before_the_split_is_undone_on_both_sides():
    table = oversampled().sample(frac=1, random_state=0)
    study = study_of(table[:600], test=table[600:])
    assert len(study.rows) + len(study.test) == 500


def test_grids_curves_and_sums_are_not_interpolated():
    x = np.random.default_rng(0).uniform(1, 9, (900, 2))
    grid = np.mgrid[:30, :30].reshape(2, -1).T * [1.5, 0.25]
    prices = (np.random.default_rng(1).integers(80, 120, (900, 2)) / 100).astype(np.float32) * 100.0
    for values in (grid, prices, np.c_[x[:, 0], np.log(x[:, 0]), x[:, 0] ** 2], np.c_[x, x.sum(axis=1)].round(2)):
        assert not study_of(pd.DataFrame(values).assign(y=loans(900, classes=["a", "b"]).y)).repairs.synthetic


def test_hours_and_pay_may_be_nil_and_a_price_may_end_in_nines():
    rng = np.random.default_rng(0)
    hours, price = coded(rng.normal(40, 5, 600).round(), 0), rng.choice([9.99, 19.99, 29.99, 99.99], 600)
    table = loans(600).assign(weekly_hours=hours, SpouseSalary=1000 * hours, price=price, pulse=2 * hours)
    assert [each.column for each in study_of(table).repairs.sentinels] == ["pulse"]

import numpy as np
import pandas as pd
import pytest
from simulated import found, run, study_of
from sklearn.neighbors import NearestNeighbors


def oversampled(made=400, columns=4, seed=0):
    """500 real rows, of which 60 are events, and then events made as SMOTE makes them."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(500, columns)) * 10.0 ** (np.arange(columns) % 3)
    real, start = values[:60], rng.integers(60, size=made)
    end = NearestNeighbors(n_neighbors=6).fit(real).kneighbors(real)[1][start, rng.integers(1, 6, size=made)]
    table = pd.DataFrame(np.vstack([values, real[start] + rng.random((made, 1)) * (real[end] - real[start])]))
    return table.add_prefix("x").assign(y=(table.index < 60) | (table.index >= 500))


@pytest.mark.parametrize(
    ("made", "columns", "decimals"),
    [(400, 4, 15), (400, 2, 15), (40, 5, 15), (400, 30, 2), (400, 4, 3), (7000, 4, 15)],
)
def test_made_up_rows_are_counted_and_stay(made, columns, decimals):
    study = study_of(oversampled(made, columns).round(decimals).sample(frac=1, random_state=0))
    assert study.synthetic.in_data == pytest.approx(made, rel=0.3)
    assert len(study.rows) == 500 + made
    assert "oversampling" in study.doubt


def test_coarse_rounding_hides_some_of_them_but_not_the_fact():
    assert 100 < study_of(oversampled().round(2)).synthetic.in_data <= 400


def test_they_bear_no_verdict_until_a_person_says_that_they_are_real():
    report = run(oversampled().sample(frac=0.7, random_state=0), "checks", "verdict")
    assert set(report.verdicts.verdict) == {"undetermined"}
    assert [each.severity for each in found(report, "synthetic-rows")] == ["high"]
    assert not study_of(oversampled(), cleared={"synthetic-rows": "all are real"}).doubt


def test_oversampling_reaches_the_test_rows_only_if_it_came_before_the_split():
    table = oversampled().sample(frac=1, random_state=0)
    counted = study_of(table[:600], test=table[600:]).synthetic
    assert counted.in_test == pytest.approx(np.sum(table.index[600:] >= 500), rel=0.3)
    study = study_of(table, test=oversampled(seed=1)[:500])
    assert (study.synthetic.in_test, study.doubt) == (0, None)


def real_rows():
    rng = np.random.default_rng(0)
    x, count = rng.uniform(1, 9, (900, 2)), rng.integers(1, 30, (900, 1))
    follow_up = rng.integers(1, 4000, (900, 1))
    return {
        "grid": np.mgrid[:30, :30].reshape(2, -1).T * [1.5, 0.25],
        "prices": (rng.integers(80, 120, (900, 2)) / 100).astype(np.float32) * 100.0,
        "curves": np.c_[x[:, 0], np.log(x[:, 0]), x[:, 0] ** 2],
        "sums": np.c_[x, x.sum(axis=1)].round(2),
        "censored times": np.minimum(follow_up, rng.exponential(3000, (900, 5)).round()),
        "unit prices": np.c_[x[:, 0], x[:, 0] * rng.uniform(1, 9, 25)[rng.integers(25, size=900)]],
        "multiples": count * rng.uniform(1, 9, (40, 2))[rng.integers(40, size=900)] + 50,
    }


@pytest.mark.parametrize("kind", real_rows())
def test_real_rows_that_line_up_are_not_made_up(kind):
    assert not study_of(pd.DataFrame(real_rows()[kind]).assign(y=np.random.default_rng(1).random(900) < 0.5)).synthetic

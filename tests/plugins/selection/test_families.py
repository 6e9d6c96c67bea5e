"""Exposure, families, curves and intervals through `analyze`, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.stats import gamma

import featreport

LOG_GAMMA = sm.families.Gamma(sm.families.links.Log())
FORCED = {"keep": ["age", "zone"]}


def policies(seed, rows=1500):
    """The exposure follows `fleet`, which has no effect on the rate."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["age", "fleet"])
    table["zone"] = rng.choice(["a", "b", "c"], rows, p=[0.5, 0.3, 0.2])
    table["years"] = np.exp(0.7 * table.fleet + 0.3 * rng.normal(size=rows)).round(3)
    table["rate"] = np.exp(-0.5 + 0.4 * table.age - 0.6 * (table.zone == "c"))
    return table, rng


def run(table, options=None, name="backward", **settings):
    options = {f"selection.{key}": value for key, value in (options or {}).items()}
    table = table.drop(columns="rate", errors="ignore")
    return featreport.analyze(table, target="y", only=[name], options=options, strict=True, jobs=1, **settings)[name]


def block(section, kind, caption=""):
    (found,) = (each for each in section.blocks if each.type == kind and each.caption.startswith(caption))
    return found


def words(section):
    return " ".join(each.text for each in section.blocks if each.type == "text")


def slopes(section):
    """The measures of age and of the zones, as value, low and high."""
    found = {each.name: (each.value, each.low, each.high) for each in section.measures}
    return [found[f"coefficient: {name}"] for name in ("age per unit", "zone b, against a", "zone c, against a")]


@pytest.mark.parametrize("seed", range(3))
def test_counts_with_exposure_have_the_aic_and_the_relativities_of_an_offset(seed):
    table, rng = policies(seed)
    table["y"] = rng.poisson(table.years * table.rate)
    section = run(table, exposure="years")
    formula = f"y ~ {' + '.join(section.selection.selected)}"
    fit = smf.glm(formula, table, family=sm.families.Poisson(), exposure=table.years).fit()
    assert (section.measures[0].name, section.measures[0].value) == ("aic", pytest.approx(fit.aic))
    rows = {row[1]: row for row in block(section, "table", "Coefficients").rows}
    assert rows["c, against a"][-1] == pytest.approx(np.exp(fit.params["zone[T.c]"]))
    assert rows[""][2] == pytest.approx(fit.params["Intercept"])
    assert "y per unit of years" in block(section, "table", "Coefficients").note


@pytest.mark.parametrize("kind", ["poisson", "overdispersed", "gamma", "tweedie"])
def test_a_rate_weighted_by_its_exposure_gives_the_same_search(kind):
    table, rng = policies(0)
    counts = rng.poisson(table.years * table.rate * (rng.gamma(1, size=len(table)) if kind == "overdispersed" else 1))
    table["y"] = {"gamma": rng.gamma(table.years + 1, table.rate), "tweedie": rng.gamma(counts)}.get(kind, counts)
    family = kind.replace("overdispersed", "poisson")
    counted = run(table, exposure="years", family=family).selection
    rates = table.assign(y=(table.y / table.years).round(6), years=12 * table.years)
    weighted = run(rates, weight="years", family=family).selection
    assert (weighted.selected, weighted.value) == (counted.selected, pytest.approx(counted.value, rel=1e-4))
    assert {"age", "zone"} <= set(counted.selected)


def test_gamma_has_the_likelihood_of_r():
    table, rng = policies(0)
    table["y"] = rng.gamma(2, 1000 * table.rate)
    section = run(table.drop(columns="years"), family="gamma")
    fit = smf.glm(f"y ~ {' + '.join(section.selection.selected)}", table, family=LOG_GAMMA).fit()
    spread = fit.deviance / len(table)
    likelihood = gamma.logpdf(table.y, 1 / spread, scale=fit.mu * spread).sum()
    assert section.selection.value == pytest.approx(2 * len(fit.params) - 2 * likelihood)
    assert block(section, "table", "Coefficients").columns[-1].title == "Relativity"


def test_overdispersed_counts_get_the_quasi_criterion_unless_poisson_is_asked_for():
    table, rng = policies(0)
    table["y"] = 4 * rng.poisson(table.years * table.rate)
    section = run(table, exposure="years")
    formula = f"y ~ {' + '.join(section.selection.selected)}"
    fit = smf.glm(formula, table, family=sm.families.Poisson(), exposure=table.years).fit()
    assert fit.deviance / (section.selection.value - 2 * len(fit.params)) == pytest.approx(4, rel=0.15)
    assert "QAIC" in section.summary
    assert "quasi-Poisson" in words(section)
    assert "QAIC" not in run(table, {"family": "poisson"}, exposure="years").summary


def test_gamma_for_the_searches_alone_refuses_a_zero():
    table, rng = policies(0, 200)
    with pytest.raises(featreport.InputError, match=r"gamma family needs a target above 0.*family=tweedie"):
        run(table.assign(y=rng.poisson(table.rate)), {"family": "gamma"}, task="regression")


@pytest.mark.parametrize("kind", ["gaussian", "binomial", "poisson", "gamma", "weighted", "grouped", "multinomial"])
def test_forced_terms_get_the_intervals_of_statsmodels(kind):
    table, rng = policies(1, 600)
    table["firm"], table["y"] = np.arange(600) // 10, table.rate + rng.normal(size=600)
    formula, settings = "y ~ age + zone", {}
    if kind in ("binomial", "multinomial"):
        table["y"], settings = np.digitize(table.y, [1] if kind == "binomial" else [1, 2]), {"task": "classification"}
        fit = (smf.logit if kind == "binomial" else smf.mnlogit)(formula, table).fit(disp=0)
    elif kind == "poisson":
        table["y"], settings = rng.poisson(table.years * table.rate), {"exposure": "years"}
        fit = smf.glm(formula, table, family=sm.families.Poisson(), exposure=table.years).fit()
    elif kind == "gamma":
        table["y"], settings = rng.gamma(2, table.rate), {"family": "gamma"}
        fit = smf.glm(formula, table, family=LOG_GAMMA).fit(use_t=True, tol=1e-12)
    elif kind == "weighted":
        fit, settings = (
            smf.wls(formula, table, weights=table.years).fit(cov_type="HC1", use_t=True),
            {"weight": "years"},
        )
    elif kind == "grouped":
        fit = smf.ols(formula, table).fit(cov_type="cluster", cov_kwds={"groups": table.firm}, use_t=True)
        settings = {"group": "firm"}
    else:
        fit = smf.ols(formula, table).fit()
    section = run(table, FORCED, features=["age", "zone"], **settings)
    expected = fit.conf_int()
    if kind == "multinomial":
        (last,) = (each for each in section.measures if each.name == "coefficient: age per unit (class 2)")
        assert (last.low, last.high) == pytest.approx(tuple(expected.iloc[-1]), rel=1e-5)
        return
    found = [ends for _, *ends in slopes(section)]
    assert found == pytest.approx(expected.loc[["age", "zone[T.b]", "zone[T.c]"]].to_numpy(), rel=1e-4)
    intercept = block(section, "table", "Coefficients").rows[0][2]
    assert (intercept.low, intercept.high) == pytest.approx(tuple(expected.loc["Intercept"]), rel=1e-4)


def test_one_chosen_term_takes_all_intervals_away():
    table, rng = policies(0, 600)
    section = run(table.assign(y=table.age + table.fleet + rng.normal(size=600)), FORCED, "forward")
    assert all(each.low is None for each in section.measures)
    assert "no p-values or intervals" in block(section, "table", "Coefficients").note


def natural_spline(x, knots):
    """The truncated power basis, as in Hastie, Tibshirani and Friedman."""
    ramps = [
        (np.maximum(x - knot, 0) ** 3 - np.maximum(x - knots[-1], 0) ** 3) / (knots[-1] - knot) for knot in knots[:-1]
    ]
    return np.column_stack([x, *(ramp - ramps[-1] for ramp in ramps[:-1])])


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_a_curve_is_a_natural_spline_and_its_shape_is_drawn(family):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"dose": rng.uniform(10, 50, 800), "flag": rng.integers(0, 2, 800)})
    signal = ((table.dose - 30) / 15) ** 2 + table.flag
    table["y"] = signal + rng.normal(size=800) if family == "gaussian" else rng.poisson(np.exp(signal))
    section, knots = run(table, {"curves": True}, family=family), np.quantile(table.dose, np.linspace(0, 1, 5))
    x = sm.add_constant(np.column_stack([natural_spline(table.dose, knots), table.flag]))
    fit = sm.OLS(table.y, x).fit() if family == "gaussian" else sm.GLM(table.y, x, sm.families.Poisson()).fit()
    assert section.selection.value == pytest.approx(fit.aic)
    ((curve,),) = (chart.series for chart in block(section, "panels").charts)
    shape = natural_spline(np.append(curve.x, table.dose.median()), knots) @ fit.params.to_numpy()[1:5]
    assert list(curve.y if family == "gaussian" else np.log(curve.y)) == pytest.approx(shape[:-1] - shape[-1], abs=1e-6)
    assert min((table.dose <= curve.x[0]).sum(), (table.dose >= curve.x[-1]).sum()) >= 5
    assert [row[0] for row in block(section, "table", "Coefficients").rows] == ["(intercept)", "flag"]


def test_awkward_numbers_take_curves_too():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"mostly zero": rng.exponential(size=500) * (rng.random(500) < 0.15), "constant": 3.0})
    table["three"], table["gappy"] = rng.integers(0, 3, 500), np.where(rng.random(500) < 0.2, np.nan, rng.random(500))
    table["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 500), "D")
    table["y"] = (table.three == 1) * 3 + table.gappy.isna() + rng.normal(size=500)
    section = run(table, {"curves": True, "keep": ["mostly zero", "gappy", "day"]})
    charts = {chart.caption: chart.series[0] for chart in block(section, "panels").charts}
    assert set(charts) == {"mostly zero", "three", "gappy", "day"}
    assert max(charts["three"].y) - charts["three"].y[0] == pytest.approx(3, abs=0.3)
    assert 2020 < charts["day"].x[5] < 2021
    assert block(section, "table", "Coefficients").rows[1][2] == pytest.approx(1, abs=0.4)

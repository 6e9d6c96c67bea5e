"""Residual, ROC and calibration charts, and stability indices. Every point stands for a bin of rows, never for one."""

import numpy as np
from sklearn.metrics import roc_curve

from featreport import (
    FEWEST_SHOWN,
    LARGE_SHIFT,
    Array,
    Column,
    Estimate,
    Forecast,
    Lines,
    Measure,
    Metric,
    Panels,
    Section,
    Series,
    Study,
    Table,
    Trial,
    population_stability,
    prose,
)

ROC_POINTS = 60
ROC_CLASSES = 4
PRINTED_INDICES = 50


def charts(study: Study, trial: Trial) -> Section:
    """The charts that suit the model's kind of prediction, with Gini and KS for two classes."""
    if trial.output == "label" or len(trial.rows) < 4 * FEWEST_SHOWN:
        return Section()
    if not study.classes:
        return Section(blocks=[_residuals(trial)])
    panels, notes = [_roc(study, trial)], ["The further the ROC curve lies above the diagonal, the better."]
    measures = []
    if study.positive is not None:
        area, (false, true) = trial.score(Metric("roc_auc")), _rates(trial, 1)
        gini = Estimate(2 * area.value - 1, 2 * area.error, area.units).within(-1, 1)
        measures = [gini.measure("gini"), Measure("ks", float(np.abs(true - false).max()))]
        notes.append(f"Gini is {prose.number(gini.value)} and KS {prose.number(measures[1].value)}.")
    if trial.output == "probability":
        panels.append(_against_prediction("Calibration", Forecast.of(trial), "Predicted probability"))
        notes.append("Calibration points, with their 95% intervals, should lie on the diagonal.")
    figure = Panels("Ranking and calibration", panels, source=trial.source, note=" ".join(notes))
    return Section(measures=measures, blocks=[figure])


def stability(study: Study, trial: Trial) -> Section:
    """The population stability index of the prediction and of each feature, where the user set later rows apart."""
    if study.test is None and study.time is None:
        return Section()
    before, after = study.models.holdout.folds[0].train, trial.rows
    old, new = trial.on(before, "").outputs, trial.outputs
    score = max(population_stability(before, after, outputs)[0] for outputs in zip(old.T, new.T, strict=True))
    indices = {
        name: max(population_stability(before, after, column)[0] for column in study.columns_of(name))
        for name in study.features
    }
    names = sorted(indices, key=lambda name: -indices[name])
    earlier = prose.count(len(before), "earlier row" if study.test is None else "training row")
    table = Table(
        "Population stability index",
        [Column("Feature", "name"), Column("Index", "number", 3)],
        [[name, indices[name]] for name in names],
        top=PRINTED_INDICES,
        note=f"From {earlier} to {trial.where}. The index of the prediction of {trial.model} is {score:.3f}. An index "
        f"is large from {LARGE_SHIFT}. Few rows raise it by chance, and a model that fits its training rows closely "
        "raises that of its prediction.",
    )
    summary = (
        f"The stability index is {score:.3f} for the prediction, and at most {indices[names[0]]:.3f} for a feature "
        f"({study.label(names[0])})."
    )
    measures = [Measure("psi", score), *(Measure(f"psi: {name}", indices[name], features=[name]) for name in names)]
    return Section(summary=summary, measures=measures, blocks=[table])


def _against_prediction(caption: str, forecast: Forecast, x_label: str) -> Lines:
    bands = [forecast.among(members) for members in forecast.bands]
    x = [each.expected for each in bands]
    perfect = Series("Perfect", [min(x), max(x)], [min(x), max(x)], style="guide")
    return Lines(caption, [forecast.points(x, bands), perfect], x_label=x_label, y_label=forecast.label)


def _residuals(trial: Trial) -> Panels:
    forecast = Forecast.of(trial)
    chart = _against_prediction("Observed against predicted", forecast, "Prediction")
    observed, guide = chart.series
    residuals = forecast.observed - forecast.predicted
    if trial.rows.target.link == "identity":
        band = "holds the middle half of each bin"
        low, high = np.transpose([np.quantile(residuals[members], [0.25, 0.75]) for members in forecast.bands])
    else:  # Most residuals of counts and costs are rightly below zero.
        band = "is the 95% interval of the mean"
        low, high = np.subtract([observed.low, observed.high], observed.x)
    means = list(np.subtract(observed.y, observed.x))
    series = [
        Series("Mean residual", observed.x, means, style="marked", low=list(low), high=list(high)),
        Series("Zero", guide.x, [0, 0], style="guide"),
    ]
    return Panels(
        "Observed values and residuals by prediction",
        [chart, Lines("Residuals", series, x_label="Prediction", y_label="Observed − predicted")],
        source=trial.source,
        note=f"Each point is a bin of rows, and should lie on the guide. The band {band}.",
    )


def _rates(trial: Trial, code: int) -> tuple[Array, Array]:
    rows = trial.rows
    false, true, _ = roc_curve(
        rows.y == code, trial.outputs[:, code], sample_weight=rows.weights, drop_intermediate=False
    )
    return false, true


def _roc(study: Study, trial: Trial) -> Lines:
    counts, series = np.bincount(trial.rows.y), []
    codes = [1] if study.positive is not None else np.argsort(-counts, kind="stable")[:ROC_CLASSES]
    steps = np.linspace(0, 2, min(ROC_POINTS, len(trial.rows) // FEWEST_SHOWN))
    for code in (code for code in codes if counts[code] >= FEWEST_SHOWN):
        false, true = _rates(trial, code)
        points = np.unique(np.minimum(np.searchsorted(false + true, steps), len(false) - 1))
        name = study.classes[code] if study.positive is None else "Model"
        series.append(Series(name, list(false[points]), list(true[points])))
    caption = "ROC curve" if study.positive is not None else "ROC curves of the largest classes"
    series.append(Series("Chance", [0, 1], [0, 1], style="guide"))
    found = "the class" if study.positive is None else f"{study.target} = {study.positive}"
    return Lines(caption, series, x_label="Share of other rows flagged", y_label=f"Share of {found} found")

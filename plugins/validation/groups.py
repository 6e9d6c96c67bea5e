"""One group's score, actual against expected, and importances."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from featreport import ENOUGH_EVENTS, Actuals, Array, Estimate, Forecast, InputError, Metric, Study, Trial

# Half the usual number of shuffles, since every group repeats the work. A convention: more would steady the values.
REPEATS = 5
# Of the rows that `sample` allows, each group's shuffles get one part in this many.
SHUFFLED_PART = 4


@dataclass(frozen=True)
class Group:
    """One group's results. It has no score or importances where one outcome is too scarce."""

    rows: int
    scores: Mapping[Metric, Estimate]
    actuals: Actuals | None
    importances: Mapping[str, Estimate]


def metrics_for(study: Study, trial: Trial) -> list[Metric]:
    """A loss rises and falls with a group's share of events, so AUC stands beside it."""
    ranks = study.positive is not None and trial.output != "label" and study.metric.name != "roc_auc"
    return [study.metric, Metric("roc_auc")] if ranks else [study.metric]


def measure_group(study: Study, trial: Trial, forecast: Forecast | None, features: Sequence[str], at: Array) -> Group:
    """The results among the trial's rows `at`."""
    actuals = forecast.among(at) if forecast else None
    if not _can_be_scored(trial, at):
        return Group(len(at), {}, actuals, {})
    whole, importances = trial.take(at), {}
    thinned = np.sort(study.rng("segment").permutation(at)[: study.sample_size // SHUFFLED_PART])
    try:
        scores = {metric: whole.score(metric) for metric in metrics_for(study, trial)}
        if _can_be_scored(trial, thinned):
            part = whole if len(thinned) == len(at) else trial.take(thinned)
            shuffled = study.models.shuffle(part, [(name,) for name in features], REPEATS)
            importances = {name: each.score for (name,), each in shuffled.items()}
    except InputError:  # The user's scorer needs a class that this group lacks.
        scores = {}
    return Group(len(at), scores, actuals, importances)


def _can_be_scored(trial: Trial, at: Array) -> bool:
    y = trial.rows.y[at]
    return bool(np.ptp(y) > 0 and trial.rows.target.events(y) >= ENOUGH_EVENTS)

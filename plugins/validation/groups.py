"""One group's score, actual against expected, and importances."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from featreport import (
    ENOUGH_EVENTS,
    Actuals,
    Array,
    Estimate,
    Forecast,
    InputError,
    Metric,
    Rows,
    Study,
    Target,
    Trial,
    draw,
)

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
    """Measure the group of the trial's rows `at`.

    Its scores, and actual against expected, rest on all its rows. Its importances rest on a sample if it is large.
    """
    actuals = forecast.among(at) if forecast else None
    if not _can_be_scored(trial.rows.target, trial.rows.y[at]):
        return Group(len(at), {}, actuals, {})
    whole, importances = trial.take(at), {}
    part = _thinned(whole, study.sample_size // SHUFFLED_PART, study.rng("segment"))
    try:
        scores = {metric: whole.score(metric) for metric in metrics_for(study, trial)}
        if _can_be_scored(part.rows.target, part.rows.y):
            shuffled = study.models.shuffle(part, [(name,) for name in features], REPEATS)
            importances = {name: each.score for (name,), each in shuffled.items()}
    except InputError:  # The user's scorer needs a class that this group lacks.
        scores = {}
    return Group(len(at), scores, actuals, importances)


def _thinned(trial: Trial, most: int, rng: np.random.Generator) -> Trial:
    """Return the trial on at most so many rows. Rare classes are kept in greater proportion, and weights undo that."""
    rows = trial.rows
    if len(rows) <= most:
        return trial
    # Only the positions are drawn, since each row must stay with the model of its own fold.
    positions = Rows(pd.DataFrame({"position": np.arange(len(rows))}), rows.y, rows.target, rows.weights)
    sample = draw(positions, most, rng)
    part = trial.take(sample.values("position"))
    return replace(part, rows=replace(part.rows, weights=sample.weights))


def _can_be_scored(target: Target, y: Array) -> bool:
    return bool(np.ptp(y) > 0 and target.events(y) >= ENOUGH_EVENTS)

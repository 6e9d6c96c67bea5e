"""Score, actual against expected, and importance, by segment, period and protected group."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from featreport import (
    ENOUGH_EVENTS,
    ENOUGH_ROWS,
    Block,
    Cell,
    Column,
    Estimate,
    Forecast,
    HeatMap,
    Measure,
    Method,
    Metric,
    NotApplicable,
    Section,
    Study,
    Table,
    Text,
    Trial,
    by_influence,
    prose,
)

from .breakdowns import Breakdown, breakdowns
from .group_findings import miscalibrated, unstable
from .groups import SHUFFLED_PART, Group, measure_group, metrics_for
from .reversals import Reversal, find_reversals


def segments(study: Study, *, top: Annotated[int, Field(ge=1, le=30)] = 10) -> Section:
    """Score, actual against expected and the leading features' importance, by segment, period and protected group."""
    if not _applies(study):
        raise NotApplicable("It needs segments, a time column or a protected column.")
    models = study.models if study.model else study.unsuspected
    if models is None:
        raise NotApplicable("Every feature is a suspect, so there is no model whose results could be believed.")
    trial = study.models.in_full(models.judged)
    every = list(breakdowns(study, trial.rows))
    shown = [each for each in every if each.groups]
    if not shown:
        people = "" if trial.rows.people is None else f" of {study.fewest_shown} or more"
        raise NotApplicable(f"No group that may be named has {ENOUGH_ROWS} held-out rows{people}.")
    columns = {name: study.columns_of(name) for name in models.features}
    features = by_influence(trial, columns, study.rng("leading"))[:top]
    reversals, tests = find_reversals(study, trial, _earlier(study, trial), features, shown)
    forecast = Forecast.of(trial) if trial.output in ("value", "probability") else None
    results = {
        breakdown.column: {
            label: measure_group(study, trial, forecast, features, at) for label, at in breakdown.groups.items()
        }
        for breakdown in shown
    }
    blocks: list[Block] = [Text(_method(study, trial, every), label="What it shows.")]
    for breakdown in shown:
        blocks.append(_table(study, trial, forecast, breakdown, results[breakdown.column]))
        blocks += _map(study, trial, breakdown.column, results[breakdown.column], reversals)
    if study.protected:
        caution = "Similar figures in protected groups do not show that a model is fair, or that it meets a regulation."
        blocks.append(Text(caution, label="What it cannot show.", style="note"))
    return Section(
        summary=_summary(study, trial, results, reversals, tests),
        measures=list(_measures(study, results)),
        findings=[*unstable(study, trial, reversals), *miscalibrated(study, trial, forecast, results)],
        blocks=blocks,
    )


def _applies(study: Study) -> bool:
    return bool(study.segments or study.time or study.protected)


def _earlier(study: Study, trial: Trial) -> Trial | None:
    """Return the model on the rows before the held-out periods, if the rows were split by time.

    Without them, a feature that fails in every later period would pass.
    """
    if study.time is None or (study.test is None and len(trial.rows) == len(study.rows)):
        return None
    return trial.on(study.models.holdout.folds[0].train, "the training rows")


def _shown(metric: Metric, score: Estimate) -> Estimate:
    """Return a score as it is printed: a loss is positive, and the interval stops at what is possible."""
    return score.times(metric.sign).within(*metric.limits)


def _method(study: Study, trial: Trial, every: Sequence[Breakdown]) -> str:
    text = (
        f"How {trial.model} does in each group of {trial.where}. A feature is unstable in a group where, with the "
        "other leading features held fixed, the target follows it less than a third as strongly as in the other "
        "groups, by more than chance in so many comparisons."
    )
    if study.time and _earlier(study, trial):
        text += " Periods are compared with the training rows too."
    if not study.model and study.unsuspected is not study.models:
        text += " The suspects were left out of this model."
    if empty := [study.label(each.column) for each in every if not each.groups]:
        text += f" No group of {prose.listing(empty)} can be shown."
    return text


def _table(
    study: Study, trial: Trial, forecast: Forecast | None, breakdown: Breakdown, groups: Mapping[str, Group]
) -> Table:
    """Tabulate each group's rows, scores, and expected and actual means."""
    metrics = metrics_for(study, trial)
    columns = [Column("Period" if breakdown.column == study.time else "Group"), Column("Rows", "count")]
    columns += [Column(prose.capital(metric.label), "number") for metric in metrics]
    notes = [f"{trial.source}."]
    if forecast:
        columns += [Column(title, trial.rows.target.mean_format) for title in ("Expected", "Actual")]
        notes.append(f"{forecast.label}, expected and actual.")
    rows: list[list[Cell]] = []
    for label, each in groups.items():
        scores = [_shown(metric, each.scores[metric]).cell() if each.scores else None for metric in metrics]
        means = [each.actuals.expected, each.actuals.cell()] if each.actuals else []
        rows.append([label, each.rows, *scores, *means])
    if not all(each.scores for each in groups.values()):
        notes.append(f"A score needs {ENOUGH_EVENTS} rows of each outcome.")
    if breakdown.hidden:
        notes.append(f"The other groups are too small to show, even together: {prose.count(breakdown.hidden, 'row')}.")
    return Table(f"Results by {study.label(breakdown.column)}", columns, rows, note=" ".join(notes))


def _map(
    study: Study, trial: Trial, column: str, groups: Mapping[str, Group], reversals: Sequence[Reversal]
) -> Iterator[HeatMap]:
    """Yield a heat map of each feature's importance in each group of one column, if any group has importances."""
    scored = {label: each.importances for label, each in groups.items() if each.importances}
    if not (features := [name for name in next(iter(scored.values()), ()) if name != column]):
        return
    values = np.array([[each[name].value for each in scored.values()] for name in features])
    largest = np.abs(values).max() or 1
    # The largest value gets three significant digits.
    decimals = max(2 - int(np.floor(np.log10(largest))), 0)
    marks = {(each.feature, each.group): "*" for each in reversals if each.column == column}
    labels = [
        [
            f"{each[name].value:z,.{decimals}f}".replace("-", "−") + marks.get((name, label), "")
            for label, each in scored.items()
        ]
        for name in features
    ]
    notes = ["Each feature is shuffled within the group, so it also counts for less where it varies less."]
    if marks:
        notes.append("A star marks where it is unstable.")
    if max(each.rows for each in groups.values()) > (most := study.sample_size // SHUFFLED_PART):
        notes.append(f"A larger group is shuffled on a seeded sample of {most:,} rows, which --sample raises.")
    yield HeatMap(
        f"Importance by {study.label(column)}",
        features,
        list(scored),
        (values / largest).tolist(),
        labels=labels,
        measure=prose.capital(study.metric.worsening),
        source=trial.source,
        note=" ".join(notes),
    )


def _measures(study: Study, results: Mapping[str, Mapping[str, Group]]) -> Iterator[Measure]:
    for column, groups in results.items():
        for label, each in groups.items():
            where = f"{column} = {label}"
            if each.scores:
                yield each.scores[study.metric].measure(f"score: {where}", role="score")
            if each.actuals:
                yield each.actuals.measure(f"actual: {where}")
                yield Measure(f"expected: {where}", each.actuals.expected)
            yield from (found.measure(f"importance: {where}", name) for name, found in each.importances.items())


def _summary(
    study: Study, trial: Trial, results: Mapping[str, Mapping[str, Group]], reversals: Sequence[Reversal], tests: int
) -> str:
    """Give the range of the groups' scores, and name the unstable features."""
    metric, sentences = metrics_for(study, trial)[-1], []
    scores = sorted(
        (_shown(metric, each.scores[metric]).value, f"{study.label(column)}: {label}")
        for column, groups in results.items()
        for label, each in groups.items()
        if each.scores
    )
    if len(scores) > 1:
        low, high = (f"{prose.number(value)} ({where})" for value, where in (scores[0], scores[-1]))
        sentences.append(f"The {metric.label} of {trial.model} runs from {low} to {high}.")
    if names := dict.fromkeys(study.label(each.feature) for each in reversals):
        sentences.append(f"Unstable: {prose.listing(names)}.")
    elif tests:
        sentences.append(
            f"In {prose.count(tests, 'comparison')}, no leading feature clearly stops working or turns round."
        )
    else:
        sentences.append("There are too few groups, or rows in them, to compare the features' effects.")
    return " ".join(sentences)


METHOD = Method("segments", "Results by segment", segments, kind="audit", position=330, applies=_applies)

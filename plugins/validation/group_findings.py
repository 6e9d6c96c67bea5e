"""Findings about groups: a feature that fails in one, or a model that is off in one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from featreport import Finding, Forecast, Study, Trial, prose

from .groups import Group
from .reversals import Reversal

# Shared among all groups, by Bonferroni's correction.
MISCALIBRATION_LEVEL = 0.025


def unstable(study: Study, trial: Trial, reversals: Sequence[Reversal]) -> Iterator[Finding]:
    """Yield one finding for each feature that stops working or turns round, quoting its clearest group.

    It is less severe where the model has learnt the difference in every such group.
    """
    for feature in dict.fromkeys(each.feature for each in reversals):
        own = [each for each in reversals if each.feature == feature]
        clearest = min(own, key=lambda each: each.ratio.high or 0)
        ratio = clearest.ratio
        places = [
            f"where {study.label(column)} is {prose.listing((e.group for e in own if e.column == column), 4, 'or')}"
            for column in dict.fromkeys(each.column for each in own)
        ]
        verbs = dict.fromkeys(each.verb for each in own)
        there = "There" if len(own) == 1 else f"For “{clearest.group}”"
        is_learnt = all(each.is_learnt for each in own)
        ends = "" if ratio.low is None or ratio.high is None else f" ({ratio.low:z.2f} to {ratio.high:z.2f})"
        size = f"{ratio.value:z.2f}{ends}".replace("-", "−")
        model = f"and {trial.model} allows" if is_learnt else f"but {trial.model} does not allow"
        yield Finding(
            "unstable",
            "low" if is_learnt else "medium",
            [feature],
            f"{study.label(feature)} {' or '.join(verbs)} {', and '.join(places)}. {there} its effect on "
            f"{study.target} is {size} times that in the other rows, {model} for that.",
            "Check that it is recorded in the same way there. If so, it needs an effect of its own there, or dropping.",
        )


def miscalibrated(
    study: Study, trial: Trial, forecast: Forecast | None, results: Mapping[str, Mapping[str, Group]]
) -> Iterator[Finding]:
    """Yield one finding that names the groups in which the user's model predicts too much or too little.

    A material gap between actual and expected in all the rows has its finding elsewhere, so only a group's excess over
    that is judged. It must be material, and pass a two-sided test.
    """
    if not (forecast and (study.model or study.estimator)):
        return
    overall = forecast.overall.gap.value
    reported_elsewhere = abs(overall) if forecast.is_material(overall) else 0
    found = {
        f"{study.label(column)} is {label}": each.actuals
        for column, groups in results.items()
        for label, each in groups.items()
        if each.actuals
    }
    faults = []
    for where, each in sorted(found.items(), key=lambda item: item[1].p_value):
        excess = max(abs(each.gap.value) - reported_elsewhere, 0)
        p_value = 2 * replace(each.gap, value=excess).p_value
        if forecast.is_material(excess) and p_value < MISCALIBRATION_LEVEL / len(found):
            faults.append(f"{forecast.spell(each.actual)} against {forecast.spell(each.expected)} where {where}")
    if faults:
        yield Finding(
            "miscalibrated",
            "medium",
            [],
            f"{prose.capital(trial.model)} is not calibrated in every group. {forecast.label}, actual against "
            f"expected: {prose.listing(faults, 3)}.",
            "Find what the model misses in these groups before its predictions are taken at face value there.",
        )

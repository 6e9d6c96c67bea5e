"""The check that needs a model: a score that is too good to be true."""

from collections.abc import Iterator

import numpy as np

from featreport import ENOUGH_ROWS, Finding, Rows, Study, prose

# Classes lie apart in a feature if they account for this share of its variance.
APART = 0.5


def too_good(study: Study) -> Iterator[Finding]:
    """A nearly perfect held-out score that no suspect accounts for."""
    suspected = any(each.cleared is None and study.is_input(each.feature) for each in study.suspects)
    models = study.unsuspected if suspected else study.models
    if models is None or (suspected and study.model):
        return
    trial = models.judged
    if len(trial.rows) < ENOUGH_ROWS or trial.skill < trial.rows.target.too_good:
        return
    columns = [
        column for name in models.features for column in study.columns_of(name) if study.kind(column) == "number"
    ]
    # Species or products differ in many ways at once. A grade that was worked out from features does not.
    if len(study.classes) > 2 and sum(_lie_apart(trial.rows, column) for column in columns) > 1:
        return
    message = (
        f"{prose.capital(trial.model)}{', without the suspects,' if suspected else ''} removes "
        f"{prose.percent(trial.skill)} of a constant guess's loss on {trial.where}, which may be too good to be true."
    )
    if reasons := [
        study.cleared[name]
        for name in (study.target, "leak", *(each.feature for each in study.suspects))
        if name in study.cleared
    ]:
        yield Finding("leak", "low", [], f"{message} A person cleared it: “{reasons[0]}”.")
        return
    advice = (
        "Check that the target was not worked out from the leading features, and that each is known before it. "
        "If all is well, record that with --cleared on the target."
    )
    yield Finding("leak", "medium", [], message, advice)


def _lie_apart(rows: Rows, column: str) -> bool:
    known = ~np.isnan(rows.values(column))
    values, y = rows.values(column)[known], rows.y[known]
    means = np.bincount(y, values) / np.maximum(np.bincount(y), 1)
    return bool(known.any() and means[y].var() > APART * values.var())

"""The check that needs a model: a score that is too good to be true."""

from collections.abc import Iterator

from featreport import Finding, Study, prose

# The share of a constant guess's held-out loss that a model removes. Log loss is slow to reward certainty.
TOO_GOOD = {"regression": 0.99, "classification": 0.95}
FEWEST_ROWS = 30


def too_good(study: Study) -> Iterator[Finding]:
    """A nearly perfect held-out score that no suspect accounts for."""
    suspected = any(each.cleared is None and study.is_input(each.feature) for each in study.suspects)
    models = study.unsuspected if suspected else study.models
    if models is None or (suspected and study.model):
        return
    trial = models.judged
    if len(trial.rows) < FEWEST_ROWS or trial.skill < TOO_GOOD[study.task]:
        return
    message = (
        f"{prose.capital(trial.model)}{', without the suspects,' if suspected else ''} removes "
        f"{prose.percent(trial.skill)} of a constant guess's loss on {trial.where}, which may be too good to be true."
    )
    if reasons := [
        study.cleared[name]
        for name in (study.target, *(each.feature for each in study.suspects))
        if name in study.cleared
    ]:
        yield Finding("leak", "low", [], f"{message} A person cleared it: “{reasons[0]}”.")
        return
    advice = (
        "Check that the target was not worked out from the leading features, and that each is known before it. "
        "If all is well, record that with --cleared on the target."
    )
    yield Finding("leak", "medium", [], message, advice)

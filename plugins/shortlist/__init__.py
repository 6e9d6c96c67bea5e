"""The fewest features that keep the score."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from featreport import FeatureNames, Method, NotApplicable, Section, Study, Trial, hookimpl, prose

from .nesting import nest
from .section import describe

FEWEST_ROWS = 30
FEWEST_EVENTS = 10
FEWEST_GROUPS = 10

Share = Annotated[float, Field(ge=0, lt=1)]


def shortlist(study: Study, *, tolerance: Share = 0.02, keep: FeatureNames = ()) -> Section:
    """The fewest features that keep the score, and what dropping the rest costs on rows that did not choose them."""
    barred = {name: "is no input of your model" for name in study.features if not study.is_input(name)}
    barred |= {each.feature: "is a suspect that nobody has cleared" for each in study.suspects if each.cleared is None}
    features = [name for name in study.features if name not in barred]
    if not features:
        raise NotApplicable("Every feature that could be kept is a suspect, so there is nothing to choose from.")
    _require_rows(study)
    if (yours := study.models.yours) and (yours.gain.low or 0) <= 0 and _is_weak(study):
        raise NotApplicable(f"{prose.capital(yours.model)} does not beat a constant guess, so it has no score to keep.")
    forced = tuple(name for name in features if name in keep)
    nested = nest(study, features, forced, tolerance, study.estimator)
    if not study.estimator and nested.is_outdone_by(_booster(study, features)):
        nested = nest(study, features, forced, tolerance, study.models.learner("xgboost"))
    if not nested.beats_a_guess:
        raise NotApplicable(
            f"On {study.models.holdout.label}, {nested.model} does not beat a constant guess by more than chance, "
            "so there is no score to keep."
        )
    return describe(study, nested, tolerance, tuple(keep), barred)


def _booster(study: Study, features: Sequence[str]) -> Trial:
    """The reference that can find what no sum of pairs does. Most reports have fitted it already."""
    models = study.unsuspected or study.models
    if set(models.features) != set(features):
        models = models.without(set(models.features) - set(features))
    return models.references(["xgboost"])[0]


def _is_weak(study: Study) -> bool:
    return study.reliance is None or study.reliance.is_weak


def _require_rows(study: Study) -> None:
    if study.doubt:
        raise NotApplicable(study.doubt)
    rows = study.models.holdout.rows
    for found, fewest, noun in (
        (len(rows), FEWEST_ROWS, "rows"),
        (int(rows.unit_codes().max()) + 1, FEWEST_GROUPS, "groups"),
        (rows.target.events(rows.y), FEWEST_EVENTS, "rows with the rarer outcome"),
    ):
        if found < fewest:
            raise NotApplicable(f"Checking a shortlist takes {fewest} held-out {noun}, and this table has {found}.")


@hookimpl
def featreport_methods() -> Iterator[Method]:
    yield Method("shortlist", "Shortlist", shortlist, kind="selection", position=50, role="shortlist")

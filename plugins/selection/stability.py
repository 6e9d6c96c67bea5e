"""The selection repeated on subsamples."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field

from featreport import (
    Bars,
    Cell,
    Column,
    FeatureNames,
    Measure,
    Method,
    Ranking,
    Section,
    Study,
    Table,
    Text,
    hookimpl,
    prose,
)

from . import findings, patterns, wording
from .engine.arrays import Floats
from .engine.design import MOST_LEVELS
from .engine.model import CriterionName
from .engine.search import Direction, Plan, Rule
from .noise import Noise
from .options import FamilyOption, Levels, Missing, SearchOptions
from .searches import Searches
from .subsamples import FEWEST, PARTS, USUAL_COUNT, Choices, repeat

FIRM = 0.9
LEAST_SETTLED = 6
CAUTION = (
    "A subsample has less evidence than the whole table, so a real but weak feature is often missed, and twins split "
    "their frequency. A stable choice is not a cause: a leak is selected every time."
)


def stability(
    study: Study,
    *,
    direction: Direction = "stepwise",
    criterion: CriterionName = "aic",
    rule: Rule = "alternating",
    family: FamilyOption = "auto",
    keep: FeatureNames = (),
    missing: Missing = "fill",
    levels: Levels = MOST_LEVELS,
    curves: bool = False,
    subsamples: Annotated[int, Field(ge=FEWEST, le=10_000)] | None = None,
    top: Annotated[int, Field(ge=1)] = 20,
) -> Section:
    """Repeat the selection on subsamples, and set how often each feature is chosen beside the rate of pure noise."""
    searches = Searches.of(study, SearchOptions(criterion, family, keep, missing, levels, curves))
    plan, names = searches.plan(direction, rule), searches.features
    chosen = searches.path(plan).chosen
    choices = repeat(searches, plan, subsamples, study.sample_size)
    frequency, noise = choices.chosen.mean(axis=0), Noise.of(searches, choices, chosen)

    def ranked(name: str, values: Floats) -> Ranking:
        model = f"{wording.search(plan)} by {wording.criterion(searches)}, {wording.model(searches)}"
        drawn = f"{len(choices.chosen):,} subsamples of about {choices.rows:,} rows"
        return Ranking(name, dict(zip(names, values.tolist(), strict=True)), "Share of subsamples", model, drawn)

    ranking = ranked("frequency", frequency)
    bars = Bars(
        ranking,
        top=top,
        caption="How often each feature is selected",
        percent=True,
        beside=ranked("noise", noise.average),
        legend=("This feature", "Pure noise, on average"),
    )
    return Section(
        summary=_summary(searches, plan, chosen, choices, noise),
        rankings=[ranking],
        measures=[Measure("firm", sum(1 for feature in set(chosen) - set(plan.keep) if frequency[feature] >= FIRM))],
        findings=findings.few_rows(searches),
        blocks=[
            Text(" ".join(_method(searches, plan, choices, subsamples is None))),
            wording.model_text(searches),
            bars,
            _against_noise(searches, plan, chosen, frequency, noise, top),
            patterns.commonest_models(choices.chosen, names, chosen),
            patterns.stand_ins(choices.chosen, names, study),
            Text(CAUTION, label="When it misleads.", style="note"),
        ],
    )


def _summary(searches: Searches, plan: Plan, chosen: tuple[int, ...], choices: Choices, noise: Noise) -> str:
    frequency, count = choices.chosen.mean(axis=0), len(choices.chosen)
    free = [feature for feature in chosen if feature not in plan.keep]
    if not free:
        return (
            f"On all rows, {wording.search(plan)} chooses no feature of its own accord, "
            f"and on {count:,} subsamples it keeps {prose.number(frequency.sum(), 2)} on average."
        )
    firm = sum(frequency[free] >= FIRM)
    said = (
        f"Of the {prose.count(len(free), 'feature')} that {wording.search(plan)} chooses on all rows, "
        f"{firm or 'none'} {'are' if firm > 1 else 'is'} chosen again in at least {FIRM:.0%} of {count:,} subsamples."
    )
    if lucky := [searches.features[feature] for feature in free if frequency[feature] <= noise.reach[feature]]:
        said += f" The choice of {prose.listing(lucky)} may be luck: a column of random numbers can be chosen as often."
    return said


def _method(searches: Searches, plan: Plan, choices: Choices, is_default_count: bool) -> Iterator[str]:
    frame, manner = searches.frame, " and in proportion from each class" if searches.frame.has_classes else ""
    if searches.units is not None:
        manner = f" as whole {wording.groups(searches)}"
    yield (
        f"Would other rows have led to the same choice? {prose.capital(wording.search(plan))} by "
        f"{wording.criterion(searches)} ({wording.model(searches)}) is repeated on {choices.drawn:,} random "
        f"subsamples, each about {choices.rows:,} of the {len(frame.y):,} rows, drawn without replacement{manner}."
    )
    if choices.in_parts:
        yield f"For speed the table is dealt into up to {PARTS} random parts, and a subsample is half of them."
    if choices.is_capped:
        yield "That is under half of the rows, to save time; --sample raises it."
    if is_default_count and choices.drawn < USUAL_COUNT:
        yield (
            f"To save time there are {choices.drawn} subsamples and not the usual {USUAL_COUNT}, so a frequency "
            f"near 50% may be off by {100 / np.sqrt(choices.drawn):.0f} percentage points. "
            f"For more, give --set stability.subsamples={USUAL_COUNT}."
        )
    if unusable := choices.drawn - len(choices.chosen):
        yield f"The search could not be run on {unusable:,} of them, and those are not counted."


def _against_noise(
    searches: Searches, plan: Plan, chosen: tuple[int, ...], frequency: Floats, noise: Noise, top: int
) -> Table:
    rows: list[list[Cell]] = []
    doubt = np.abs(frequency - np.isin(np.arange(len(frequency)), chosen))
    for feature in np.argsort(-doubt, kind="stable").tolist():
        share, reach = float(frequency[feature]), float(noise.reach[feature])
        status = "forced in" if feature in plan.keep else "chosen" if feature in chosen else "left out"
        beyond = "" if feature in plan.keep else "yes" if share > reach else "no"
        size, average = int(noise.coefficients[feature]), round(float(noise.average[feature]), 6)
        rows.append([searches.features[feature], status, size, share, average, reach, beyond])
    columns = [Column("Feature", "name"), Column("On all rows"), Column("Coefficients", "count")]
    columns += [Column(title, "percent", 0) for title in ("Selected", "Average noise", "Lucky noise")]
    note = (
        "The noise rates are approximate, for a feature with as many coefficients and no link to the target. "
        "Subsamples share rows, so noise that happens to fit this table returns often: "
        "about one noise feature in 20 passes the lucky rate."
    )
    caption = "Each frequency beside that of pure noise, the least settled choices first"
    return Table(caption, [*columns, Column("Above luck")], rows, note=note, top=min(top, LEAST_SETTLED))


@hookimpl
def featreport_methods() -> Iterator[Method]:
    yield Method("stability", "Stability of the selection", stability, kind="selection", position=430, concurrent=True)

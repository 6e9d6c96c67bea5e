"""What the report says of the shortlist."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import numpy as np

from featreport import (
    Block,
    Cell,
    Column,
    Estimate,
    Lines,
    Measure,
    Ranking,
    Section,
    Selection,
    Series,
    Study,
    Table,
    Text,
    prose,
)

from .choice import LEFT_LOST, Features
from .nesting import Nested
from .questions import questions_about

# Kept features cover a dropped one that they reproduce this well, alone or between them.
COVERS = 0.7
SHOWN = 30
# Only so many dropped features, the likeliest, are tried against the kept ones taken together.
MOST_REBUILT = 40


def describe(study: Study, nested: Nested, tolerance: float, keep: Features, barred: Mapping[str, str]) -> Section:
    """`barred` gives the reason for each feature that was no candidate."""
    kept, associations = nested.choice.kept, study.associations
    # Those that lasted longest in the search come first.
    dropped = [
        name for name in dict.fromkeys(name for each in nested.choice.path[::-1] for name in each) if name not in kept
    ]
    covers = _covers(study, dropped, kept)
    shares = {name: _steadiness(nested, name) for name in (*kept, *dropped)}
    measures = [
        _measure(study, "score", nested.score),
        _measure(study, "full_score", nested.full_score),
        nested.cost.measure("cost"),
        *(
            Measure("kept_in_folds", share, features=[name])
            for name, share in shares.items()
            if share is not None and (share or name in kept)
        ),
        *(
            Measure(kind, associations.between(name, other), features=[name, other])
            for kind, partners in (("substitute", nested.choice.substitutes), ("covered_by", covers))
            for name, others in partners.items()
            for other in others
        ),
    ]
    blocks: list[Block] = [_chart(study, nested), _kept_table(study, nested)]
    if dropped or barred:
        blocks.append(_dropped_table(study, nested, covers, barred))
    blocks.append(Text(" ".join(_method(study, nested, tolerance)), label="How it was chosen.", style="note"))
    return Section(
        summary=" ".join(_summary(study, nested, tolerance, keep, barred)),
        selection=Selection(study.metric.name, nested.score.value, kept),
        rankings=[_ranking(study, nested)],
        measures=measures,
        findings=questions_about(study, {name: nested.choice.shares[name] for name in kept}),
        blocks=blocks,
    )


def _summary(
    study: Study, nested: Nested, tolerance: float, keep: Features, barred: Mapping[str, str]
) -> Iterator[str]:
    kept, offered, cost = nested.choice.kept, max(nested.curve), nested.cost
    names = prose.listing(map(study.label, kept), 12)
    if len(kept) < offered:
        yield f"Keep {len(kept):,} of {offered:,} features: {names}."
    else:
        yield f"Keep {'the only feature' if offered == 1 else f'all {offered:,} features'}: {names}."
    instead = f", refitted in place of your {study.model.title}," if study.model else ""
    yield (
        f"On {study.models.holdout.label}, {nested.model}{instead} has {study.metric.label} "
        f"{_spelled(study, nested.score)} with a list chosen in this way, "
        f"and {_spelled(study, nested.full_score)} with all."
    )
    if cost.error and cost.low is not None and cost.high is not None:
        yield (
            f"The cost is {prose.percent(round(cost.value, 3))} of its lead over a constant guess "
            f"in {study.rows.target.loss_name} "
            f"({prose.percent(round(cost.low, 3))} to {prose.percent(round(cost.high, 3))})"
            f"{', so the shorter list did better' if cost.high < 0 else ''}."
        )
        if cost.low > tolerance:
            yield f"That is clearly over the {prose.percent(tolerance)} aimed at. The chart shows what more would buy."
    if forced := [study.label(name) for name in keep if name not in barred]:
        yield f"You asked to keep {prose.listing(forced)}."
    for name in filter(barred.__contains__, keep):
        yield f"You asked to keep {study.label(name)}, but it {barred[name]}."


def _method(study: Study, nested: Nested, tolerance: float) -> Iterator[str]:
    yield (
        f"Features were dropped, the least missed first, while the expected loss stayed within "
        f"{prose.percent(tolerance)} "
        "of the lead over a constant guess (shortlist.tolerance), or was too small for these rows to make use of."
    )
    if nested.repeated_on is None:
        yield (
            f"The list was chosen on {prose.count(nested.searched, 'row')}. For the scores, the whole search "
            "was repeated in each fold without that fold's rows, so they hold for new rows."
        )
    else:
        yield (
            f"The list was chosen on {prose.count(nested.searched, 'training row')}, and scored on others. "
            f"To see how steady it is, the search was repeated in {prose.count(len(nested.folds), 'fold')} of "
            f"{prose.count(nested.repeated_on, 'training row')}."
        )
    available = len(nested.rows if nested.repeated_on is None else study.models.holdout.folds[0].train)
    if nested.searched < available or study.models.holdout.folds[0].is_sample:
        yield "Those rows are a seeded sample that keeps rare classes."
    if not nested.is_additive and not study.estimator:
        yield "The search refitted that model because it clearly beat the additive model that is tried first."
    if study.model:
        yield "Refit your own model on the list, and compare it on the test rows, before you retire a feature."


def _chart(study: Study, nested: Nested) -> Lines:
    def series(label: str, scores: Mapping[int, Estimate], style: Literal["line", "marks"]) -> Series:
        shown = [_printed(study, each) for each in scores.values()]
        lows, highs = ([getattr(each, end) for each in shown if each.margin is not None] for end in ("low", "high"))
        band = {"low": lows, "high": highs} if len(lows) == len(shown) else {}
        return Series(label, list(scores), [each.value for each in shown], style=style, **band)

    size, offered = len(nested.choice.kept), max(nested.curve)
    # A long flat tail would squeeze the part that matters into a corner.
    curve = {each: score for each, score in sorted(nested.curve.items()) if each <= max(4 * size, SHOWN)}
    full = _printed(study, nested.full_score).value
    return Lines(
        f"Held-out {study.metric.label} by the number of features kept",
        [
            series("List of each size", curve, "line"),
            Series(
                f"All {prose.count(offered, 'feature')}", [min(curve), max(*curve, size)], [full, full], style="guide"
            ),
            series("Shortlist", {size: nested.score}, "marks"),
        ],
        x_label="Features kept",
        y_label=f"{prose.capital(study.metric.label)} ({'lower' if study.metric.sign < 0 else 'higher'} is better)",
        source=f"{prose.capital(nested.model)}; {study.models.holdout.label}",
        note="The band is a 95% interval. No row helped to choose the features that it is scored with.",
    )


def _kept_table(study: Study, nested: Nested) -> Table:
    choice = nested.choice
    columns = [Column("Feature", "name"), Column("Share", "percent"), Column("Folds that kept it", "percent", 0)]
    rows: list[list[Cell]] = [[name, choice.shares[name], _steadiness(nested, name)] for name in choice.kept]
    note = (
        "A share is the feature's part of the list's lead over a guess, averaged over orders of entry (Shapley)."
        if nested.is_additive
        else "A share is the feature's part of what shuffling the kept features, one at a time, adds to the loss."
    )
    if not choice.substitutes:
        if len(choice.kept) < max(nested.curve):
            note += " No dropped feature was found that could replace one of these."
    else:
        columns.append(Column("Could be replaced by"))
        for name, row in zip(choice.kept, rows, strict=True):
            row.append(prose.listing(map(study.label, choice.substitutes.get(name, ())), word="or"))
        note += (
            " A replacement was tried in the feature's place: it won back at least half of what is lost without it, "
            f"and cost at most {LEFT_LOST:.0%} of the lead. Swap one feature at a time."
        )
    return Table("Features to keep, strongest first", columns, rows, note=note)


def _dropped_table(study: Study, nested: Nested, covers: Mapping[str, Features], barred: Mapping[str, str]) -> Table:
    rows: list[list[Cell]] = []
    for name, others in covers.items():
        why = f"Covered by {prose.listing(map(study.label, others))}." if others else "Adds little or nothing."
        rows.append([name, _steadiness(nested, name), why])
    note = f"Kept features cover one that they reproduce with an association of at least {COVERS}, out of 1."
    return Table(
        "Features to drop, the closest calls first",
        [Column("Feature", "name"), Column("Folds that kept it", "percent", 0), Column("Why it goes")],
        [*rows, *([name, None, f"It {barred[name]}."] for name in sorted(barred))],
        note=note if any(covers.values()) else "",
        top=SHOWN,
    )


def _covers(study: Study, dropped: Sequence[str], kept: Features) -> dict[str, Features]:
    """The kept feature that best reproduces each dropped one, or the few that do so together."""
    associations = study.associations
    place = {name: i for i, name in enumerate(associations.names)}
    explained = {name: associations.explained[place[name], [place[each] for each in kept]] for name in dropped}
    covers: dict[str, Features] = {
        name: (kept[each.argmax()],) if each.max() >= COVERS**2 else () for name, each in explained.items()
    }
    others = [name for name in dropped if not covers[name] and explained[name].sum() >= COVERS**2 / 2]
    for name in sorted(others, key=lambda name: -explained[name].sum())[:MOST_REBUILT]:
        carriers, strength = associations.carriers(name, kept)
        covers[name] = tuple(carriers) if strength >= COVERS else ()
    return covers


def _ranking(study: Study, nested: Nested) -> Ranking:
    shares = {name: nested.choice.shares[name] for name in nested.choice.kept} | dict(nested.choice.shares)
    measure = "Share of the lead over a guess" if nested.is_additive else "Share of the loss from shuffling"
    return Ranking("shortlist", shares, measure, nested.model, f"the {prose.count(nested.searched, 'row')} searched")


def _steadiness(nested: Nested, name: str) -> float | None:
    return float(np.mean([name in each for each in nested.folds])) if nested.folds else None


def _printed(study: Study, score: Estimate) -> Estimate:
    """A loss is printed as it is, and not negated."""
    return score.times(study.metric.sign).within(*study.metric.limits)


def _measure(study: Study, name: str, score: Estimate) -> Measure:
    return score.within(*sorted(study.metric.sign * limit for limit in study.metric.limits)).measure(name)


def _spelled(study: Study, score: Estimate) -> str:
    shown = _printed(study, score)
    if shown.low is None or shown.high is None:
        return prose.number(shown.value)
    return f"{prose.number(shown.value)} ({prose.number(shown.low)} to {prose.number(shown.high)})"

"""The changes that a reader looks for first: the score, the shortlist, and effects that changed direction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..prose import listing, number
from ..record.blocks import Facts, Lines, Panels
from ..record.record import Record
from ..record.results import Measure, Score
from ..record.section import FRONT_PAGE, Section

ABSENT = "none"
WAYS = {1: "up", -1: "down", 0: "both ways"}
# A drawn line has a direction if its ends lie this share of its whole path apart.
STRAIGHT = 0.6

Pairs = Sequence[tuple[Section, Section]]


@dataclass(frozen=True)
class Change:
    """One thing that changed, spelled as it was and as it is."""

    topic: str
    subject: str
    old: str
    new: str


def spelled(estimate: Score | Measure) -> str:
    """A value with its interval."""
    low, high = estimate.low, estimate.high
    return number(estimate.value) + ("" if low is None or high is None else f" ({number(low)} to {number(high)})")


def score_of(sections: Sequence[Section]) -> dict[str, str]:
    """The figure that opens the front page, which names its metric and model, or else the first measure `score`."""
    for section in sections:
        if section.position == FRONT_PAGE:
            for fact in (fact for block in section.blocks if isinstance(block, Facts) for fact in block.facts):
                return {fact.label: f"{fact.value} ({fact.detail})" if fact.detail else fact.value}
        for each in section.measures:
            if each.name == "score" and not each.features:
                return {f"score in {section.name}, where higher is better": spelled(each)}
    return {}


def is_shortlist(section: Section) -> bool:
    """Whether it chooses features and scores them against all."""
    return section.selection is not None and any(each.name == "full_score" for each in section.measures)


def shortlist_changes(old: Section, new: Section) -> Iterator[Change]:
    """A line for the features that left, and one for those that came."""
    was, now = (each.selection.selected if each.selection else () for each in (old, new))
    for here, there, states in ((was, now, ("keep", "drop")), (now, was, ("drop", "keep"))):
        if moved := [name for name in here if name not in there]:
            yield Change("Shortlist", listing(moved, len(moved)), *states)


def direction_changes(old: Record, new: Record, pairs: Pairs) -> Iterator[Change]:
    """For each feature, what turned round in the section nearest to the user's model.

    A feature that shows no evidence in either report has a sign by chance, so it is left out.
    """
    told: set[str] = _without_evidence(old) & _without_evidence(new)
    for before, after in sorted(pairs, key=lambda pair: _remoteness(pair[1])):
        earlier, turned = _signed(before), set[str]()
        for (name, features), now in _signed(after).items():
            if (was := earlier.get((name, features))) is None or told.issuperset(features):
                continue
            if name.startswith("direction") and was != now:
                sides, what = [WAYS[int(np.sign(each))] for each in (was, now)], name
            elif was * now < 0:
                sides = [f"+{number(each)}" if each > 0 else number(each) for each in (was, now)]
                what = f"direction of the coefficient “{name.removeprefix('coefficient: ')}”"
            else:
                continue
            turned.update(features)
            yield Change("Directions", f"{' × '.join(features)}, {what} in {after.name}", *sides)
        told |= turned


def _remoteness(section: Section) -> int:
    """The model's own coefficients, then its effects, then the coefficients of models that were fitted in its place."""
    return 0 if section.kind == "coefficients" else 2 if section.selection else 1


def _without_evidence(record: Record) -> set[str]:
    """Unless one of the feature's coefficients has an interval that leaves no doubt of its sign."""
    idle = {name for name, each in record.verdicts.items() if each.verdict == "no-evidence"}
    terms = (each for section in record.sections if section.kind == "coefficients" for each in section.measures)
    return idle - {name for each in terms if (each.low or 0) * (each.high or 0) > 0 for name in each.features}


def _signed(section: Section) -> dict[tuple[str, tuple[str, ...]], float]:
    """The measures whose sign is a direction. A report that has none may still draw each feature's effect as a line."""
    if section.measures:
        return {
            (each.name, tuple(each.features)): each.value
            for each in section.measures
            if each.features
            and (section.kind == "coefficients" or each.name.startswith(("direction", "coefficient: ")))
        }
    charts = [chart for block in section.blocks if isinstance(block, Panels) for chart in block.charts]
    lines = {
        chart.caption: np.diff(series.y)
        for chart in charts
        if isinstance(chart, Lines) and chart.counts
        for series in chart.series
        if series.style == "marked"
    }
    straight = {name: steps.sum() for name, steps in lines.items() if abs(steps.sum()) > STRAIGHT * abs(steps).sum()}
    return {("direction", (name,)): float(np.sign(rise)) for name, rise in straight.items()}

"""The findings that selection owns. Their words name no search, so that the front page can merge them."""

import numpy as np

from featreport import FEWEST_SHOWN, Finding, prose

from . import wording
from .engine.design import Category
from .engine.final import FinalModel
from .searches import Searches

ENOUGH_PER_COEFFICIENT = 10
WIDE_SEPARATION = 0.05


def few_rows(searches: Searches) -> list[Finding]:
    """Every candidate counts, chosen or not: each is a chance to fit noise."""
    frame, empty = searches.frame, searches.problem.empty
    candidates = int(empty.rank_changes(np.arange(len(searches.features))).sum())
    have, what = frame.events, prose.count(frame.events, "row")
    if have < len(frame.y):
        what += " in the smallest class" if frame.has_classes else " with a target above zero"
    if have >= ENOUGH_PER_COEFFICIENT * candidates:
        return []
    message = (
        f"Selection has {what} for {prose.count(candidates, 'candidate term')}: "
        f"{prose.number(np.floor(10 * have / candidates) / 10 or have / candidates, 2)} for each, "
        f"where {ENOUGH_PER_COEFFICIENT} is a usual minimum. Its choices may be luck, and its coefficients too large."
    )
    advice = "Narrow the candidates by knowledge of the subject, or get more rows. Rely only on stable choices."
    severe = have < ENOUGH_PER_COEFFICIENT / 2 * candidates
    return [Finding("few-rows", "medium" if severe else "low", (), message, advice)]


def separation(searches: Searches, final: FinalModel) -> list[Finding]:
    """A fact about the table, so searches that meet the same one say the same. A few rows get only a table's note."""
    found, frame, target = final.separation, searches.frame, searches.study.target
    if found is None or found.rows < FEWEST_SHOWN:
        return []
    names, total = [searches.features[feature] for feature in final.separating], len(frame.y)
    count = found.settled or found.rows
    where = f"all {total:,} rows" if count == total else f"{count:,} of the {total:,} rows"
    effect = f"tell {target} without error on {where}"
    if not found.settled:
        effect = f"rule out a class of {target} on {where}"
    elif more := found.rows - found.settled:
        effect += f", and rule out a class on {more:,} more"
    message = (
        f"The values of {prose.listing(names)} {effect}. So the {wording.model(searches)} that the selection sections "
        "fit for themselves has coefficients with no finite value. That concerns this fit, not any model of yours."
    )
    advice = "Check that these values are known before the outcome, and do not merely record it."
    if found.settled > total / 2 and len(names) > 1:
        advice += " Other features may do as well, so the choice among them means little."
    parts = [part for feature in final.separating for part in frame.design.parts_of(feature)]
    if categories := [part.name for part in parts if isinstance(part, Category) and part.width > 1]:
        advice += f" Merging small levels of {prose.listing(categories)} may give finite coefficients."
    return [Finding("separation", "medium" if found.rows >= WIDE_SEPARATION * total else "low", names, message, advice)]

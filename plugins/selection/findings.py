"""The findings that selection owns. Their words name no search, so that the front page can merge them."""

from featreport import FEWEST_SHOWN, Finding, prose

from . import wording
from .engine.design import Category
from .engine.final import FinalModel
from .searches import Searches

# The usual rule of ten events for each variable (Peduzzi and others, 1996).
ENOUGH_PER_COEFFICIENT = 10
# A separation of this share of the rows is more than a rare level, and may be a leak. It is a convention.
WIDE_SEPARATION = 0.05


def few_rows(searches: Searches) -> list[Finding]:
    """Return a finding if there are under ENOUGH_PER_COEFFICIENT events for each candidate column of the design.

    Every candidate counts, chosen or not, since each is a chance to fit noise.
    """
    frame, events = searches.frame, searches.frame.events
    candidates = len(searches.problem.empty.new_columns())
    if events >= ENOUGH_PER_COEFFICIENT * candidates:
        return []
    per_candidate, what = events / candidates, prose.count(events, "row")
    if events < frame.rows:
        what += frame.family.event_rows
    # The ratio is rounded down to a tenth, so that 9.96 is not printed as the 10 that it falls short of.
    message = (
        f"Selection has {what} for {prose.count(candidates, 'candidate term')}: "
        f"{prose.number(10 * events // candidates / 10 or per_candidate, 2)} for each, "
        f"where {ENOUGH_PER_COEFFICIENT} is a usual minimum. Its choices may be luck, and its coefficients too large."
    )
    advice = "Narrow the candidates by knowledge of the subject, or get more rows. Rely only on stable choices."
    return [Finding("few-rows", "medium" if per_candidate < ENOUGH_PER_COEFFICIENT / 2 else "low", (), message, advice)]


def separation(searches: Searches, final: FinalModel) -> list[Finding]:
    """Return a finding if the final model is separated on at least FEWEST_SHOWN rows.

    Fewer rows get only a note under the table of coefficients.
    """
    found, total = final.separation, searches.frame.rows
    if found is None or found.rows < FEWEST_SHOWN:
        return []
    names, effect = searches.names(final.separating), wording.separated(searches, found)
    message = (
        f"The values of {prose.listing(names)} {effect}. So the {wording.model(searches)} that the selection sections "
        "fit for themselves has coefficients with no finite value. That concerns this fit, not any model of yours."
    )
    advice = "Check that these values are known before the outcome, and do not merely record it."
    if found.settled > total / 2 and len(names) > 1:
        advice += " Other features may do as well, so the choice among them means little."
    parts = searches.frame.design.parts_of(*final.separating)
    if categories := [part.name for part, _ in parts if isinstance(part, Category) and part.width > 1]:
        advice += f" Merging small levels of {prose.listing(categories)} may give finite coefficients."
    return [Finding("separation", "medium" if found.rows >= WIDE_SEPARATION * total else "low", names, message, advice)]

"""The shapes of the final model's splines."""

from collections.abc import Iterator

import numpy as np

from featreport import FEWEST_SHOWN, Block, Lines, Panels, Series, Text, prose

from . import wording
from .coefficients import parts_by_cost, ratio_name
from .engine.arrays import Floats
from .engine.design import Quantity
from .engine.final import FinalModel
from .searches import Searches

SHOWN_CURVES = 12
SHOWN_CLASSES = 6
POINTS = 40
TAIL = 0.01
DAYS_A_YEAR = 365.2425


def shapes(searches: Searches, final: FinalModel) -> Iterator[Block]:
    """One figure with a panel for each curve, the costliest to drop first. There is none without curves."""
    curved = [
        (part, start) for part, start in parts_by_cost(searches, final) if isinstance(part, Quantity) and part.curve
    ]
    drawn = {part.name: chart for part, start in curved if (chart := _chart(searches, final, part, start))}
    charts = dict(list(drawn.items())[:SHOWN_CURVES])
    note = (
        f"Each curve sets a value against the feature's median, with the other terms held fixed, over at most the "
        f"middle {1 - 2 * TAIL:.0%} of the rows. The table of coefficients has no rows for curves, "
        "and its intercept holds at their medians."
    )
    if len(searches.classes) > 2:
        others = f"the next {SHOWN_CLASSES} commonest" if len(searches.classes) > SHOWN_CLASSES + 1 else "the others"
        note += f" The classes are {others}, each against {searches.classes[0]}."
    if final.uncertainty:
        note += " The bands are 95% intervals."
    hidden = prose.listing(part.name for part, _ in curved if part.name not in charts)
    undrawn = hidden and f"Not drawn, for want of room, of rows or of finite estimates: {hidden}."
    if charts:
        source = f"{prose.capital(wording.model(searches))}, {wording.rows(searches)}"
        caption = "The shape of each curve in the final model"
        yield Panels(caption, list(charts.values()), source=source, note=f"{note} {undrawn}".strip())
    elif undrawn:
        yield Text(undrawn, label="Curves.")


def _chart(searches: Searches, final: FinalModel, part: Quantity, start: int) -> Lines | None:
    columns, grid = list(range(start, start + part.slopes)), _grid(part)
    is_unbounded = final.separation and final.separation.unbounded[columns].any()
    if is_unbounded or not len(grid) or searches.study.is_identifier(part.name):
        return None
    assert part.curve
    shares, ratio = part.curve((grid - part.centre) / part.scale) * searches.frame.unit, ratio_name(searches)
    effects = shares @ np.nan_to_num(final.coefficients[columns])
    margins = final.uncertainty.margins(columns, shares) if final.uncertainty else None
    lines = np.array([effects] if margins is None else [effects, effects - margins, effects + margins])
    # Odds ratios span too many powers of ten for a plain axis.
    y_label = "Log odds" if searches.classes else ratio or f"Change in {wording.outcome(searches)}"
    lines = np.exp(lines.clip(max=700)) if searches.frame.power else lines
    is_date = searches.study.kind(part.name) == "date"
    x = (1970 + grid / DAYS_A_YEAR if is_date else grid).tolist()
    series = []
    for label, (y, *band) in zip(
        searches.classes[1 : SHOWN_CLASSES + 1] or [y_label], lines.transpose(2, 0, 1).tolist(), strict=False
    ):
        low, high = band or ([], [])
        series.append(Series(label, x, y, low=low, high=high))
    return Lines(searches.study.label(part.name), series, x_label="Year" if is_date else "", y_label=y_label)


def _grid(part: Quantity) -> Floats:
    """Round values within the bulk of the rows, so that no end gives away one row's value."""
    known = np.sort(part.values[~np.isnan(part.values)])
    tail = max(int(TAIL * len(known)), FEWEST_SHOWN - 1)
    if len(known) <= 2 * tail or (low := known[tail]) == (high := known[-1 - tail]):
        return np.empty(0)
    step = 10 ** np.floor(np.log10((high - low) / 10))
    return np.linspace(np.ceil(low / step) * step, np.floor(high / step) * step, POINTS)

"""The shapes of the final model's splines."""

from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from featreport import FEWEST_SHOWN, Block, Lines, Panels, Rows, Series, Text, prose

from . import wording
from .coefficients import LARGEST_LOG, parts_by_cost
from .engine.arrays import Floats, Ints
from .engine.design import Quantity
from .engine.final import FinalModel
from .searches import Searches

SHOWN_CURVES = 12
SHOWN_CLASSES = 6
POINTS = 40
# The share of the rows that is left out at each end, where a spline is least sure.
TAIL = 0.01
DAYS_A_YEAR = 365.2425


def shapes(searches: Searches, final: FinalModel) -> Iterator[Block]:
    """Yield one figure with a panel for each curve, the costliest to drop first, or a sentence if none can be drawn.

    A model without curves yields nothing.
    """
    charts: list[Lines] = []
    hidden = []
    for part, start in parts_by_cost(searches, final):
        if isinstance(part, Quantity) and part.curve:
            chart = _chart(searches, final, part, start) if len(charts) < SHOWN_CURVES else None
            if chart:
                charts.append(chart)
            else:
                hidden.append(part.name)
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
    undrawn = f"Not drawn, for want of room, of rows or of finite estimates: {prose.listing(hidden)}." if hidden else ""
    if charts:
        source = f"{prose.capital(wording.model(searches))}, {wording.rows(searches)}"
        caption = "The shape of each curve in the final model"
        yield Panels(caption, charts, source=source, note=f"{note} {undrawn}".strip())
    elif undrawn:
        yield Text(undrawn, label="Curves.")


def _chart(searches: Searches, final: FinalModel, part: Quantity, start: int) -> Lines | None:
    """Draw one spline, whose first column in the design is `start`, against the feature's median.

    The heights are log odds for classes, ratios under a log link, and differences otherwise. The result is None if the
    spline is unbounded, has no range to draw, or belongs to an identifier.
    """
    study, columns, grid = searches.study, list(range(start, start + part.slopes)), _grid(searches, part)
    is_unbounded = final.separation and final.separation.unbounded[columns].any()
    if is_unbounded or not len(grid) or study.is_identifier(part.name):
        return None
    assert part.curve
    heights = final.combine(columns, part.curve((grid - part.centre) / part.scale) * searches.frame.unit)
    y_label = searches.frame.family.ratio
    if searches.classes:
        # Odds ratios span too many powers of ten for a plain axis.
        y_label = "Log odds"
    elif y_label:
        heights = np.exp(heights.clip(max=LARGEST_LOG))
    else:
        y_label = f"Change in {wording.outcome(searches)}"
    x_label = ""
    if study.kind(part.name) == "date":
        grid, x_label = 1970 + grid / DAYS_A_YEAR, "Year"
    series, labels = [], searches.classes[1 : SHOWN_CLASSES + 1] or [y_label]
    for equation, label in enumerate(labels):
        y, *band = heights[..., equation].tolist()
        low, high = band or ([], [])
        series.append(Series(label, grid.tolist(), y, low=low, high=high))
    return Lines(study.label(part.name), series, x_label=x_label, y_label=y_label)


def _grid(searches: Searches, part: Quantity) -> Floats:
    """Return evenly spaced values across the bulk of the rows, or none if the bulk is a single value.

    The ends are rounded inwards, to a power of ten of at most a tenth of the range, so that neither gives away one
    person's value.
    """
    order = np.argsort(part.values)[: len(part.values) - part.gaps]
    low, high = (part.values[_row_at_end(searches.rows, rows)] for rows in (order, order[::-1]))
    if not low < high:
        return np.empty(0)
    step = 10 ** np.floor(np.log10((high - low) / 10))
    return np.linspace(np.ceil(low / step) * step, np.floor(high / step) * step, POINTS)


def _row_at_end(rows: Rows, order: Ints) -> int:
    """Return the first row in this order that is past the TAIL, and by which FEWEST_SHOWN people have been seen."""
    last = len(order) - 1
    enough = bisect_left(range(last), FEWEST_SHOWN, key=lambda place: rows.count_people(order[: place + 1]))
    return int(order[max(enough, int(TAIL * len(order)))])

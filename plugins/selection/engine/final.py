"""The model at which a search ends: its coefficients, and what each of its features is worth."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from .arrays import Floats
from .design_effects import calibrated_problem
from .dispersion import ignored_dispersion
from .families import EXACT_FIT
from .frame import ModelFrame
from .intervals import Uncertainty
from .model import TIE, ScoredModel
from .newton import NoConvergence
from .separation import Separation, find_separation


class FinalModel:
    """Only a model that `is_forced`, and so owes nothing to a search, gets an `uncertainty`.

    `coefficients` is the design's columns × equations, in the design's units, and NaN where the model has none.
    `drop_costs` is the criterion's rise without each feature. `fragile` features have no such rise once the rows of
    rare levels are gone. `separating` features are enough for the `separation`.
    """

    def __init__(self, frame: ModelFrame, model: ScoredModel, is_forced: bool, spread: Callable[..., Any]) -> None:
        """`spread` is a parallel `map`."""
        fit = model.fit
        self.chosen = model.chosen
        self.coefficients = np.full((frame.design.width, model.criterion.equations), np.nan)
        self.coefficients[fit.subspace.basis] = fit.coefficients
        self.drop_costs, needless = {}, []
        for feature, value, loss in filter(None, spread(partial(_without, model), self.chosen)):
            self.drop_costs[feature] = round(value - model.value, 6)
            if loss <= model.loss + TIE:
                needless.append(feature)
        self.fragile = _fragile(frame, model, [feature for feature, cost in self.drop_costs.items() if cost > 0])
        self.separation = find_separation(fit)
        self.separating = []
        if self.separation:
            # A feature that adds nothing to a perfect fit is unbounded too, but is no cause of it.
            cause = _separation_without(model, needless) or self.separation
            self.separating = sorted(set(frame.design.owner[cause.unbounded]) - {-1})
        self.fits_exactly = not self.separation and fit.deviance <= EXACT_FIT * frame.rows
        self.uncertainty = None
        if is_forced and not self.separation:
            self.uncertainty = Uncertainty.of(frame, fit)
        self.dispersion = ignored_dispersion(frame, fit)

    def combine(self, columns: list[int], multipliers: Floats) -> Floats:
        """Weighted sums of some columns' coefficients, in each equation, stacked with the ends of any 95% interval."""
        values = multipliers @ np.nan_to_num(self.coefficients[columns])
        if not self.uncertainty:
            return np.array([values])
        margins = self.uncertainty.margins(columns, multipliers)
        return np.array([values, values - margins, values + margins])


def _without(model: ScoredModel, feature: int) -> tuple[int, float, float] | None:
    """A feature, with the criterion and the loss of the model without it."""
    with suppress(NoConvergence):
        if smaller := model.toggled(feature, np.inf):
            return feature, smaller.value, smaller.loss
    return None


def _fragile(frame: ModelFrame, model: ScoredModel, useful: list[int]) -> list[int]:
    """Those of the `useful` features that have rare levels, and do not lower the criterion on the other rows."""
    rare_rows, fragile = np.zeros(frame.rows, bool), []
    for feature in useful:
        own = np.any([part.rare_rows() for part, _ in frame.design.parts_of(feature)], axis=0)
        if own.any():
            rare_rows |= own
            fragile.append(feature)
    if fragile and len(np.unique(frame.y[~rare_rows])) > 1:
        with suppress(NoConvergence):
            model = calibrated_problem(frame.take(np.flatnonzero(~rare_rows))).model(model.chosen, model.criterion.name)
            return [each for each in fragile if model.best_move(np.array([each]), model.value + 2 * TIE, set())]
    return fragile


def _separation_without(model: ScoredModel, needless: list[int]) -> Separation | None:
    """The separation after as many of these features are dropped as leave the loss as it is. None if none is."""
    smallest = model
    for feature in reversed(needless):
        with suppress(NoConvergence):
            smallest = smallest.toggled(feature, model.loss + TIE) or smallest
    return None if smallest is model else find_separation(smallest.fit)

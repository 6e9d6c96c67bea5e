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
    """What the report needs to know of a search's last model.

    `coefficients` is the design's columns × equations, in the design's units, and NaN where the model has none.
    `drop_costs` is the criterion's rise without each feature. `fragile` features have no such rise once the rows of
    rare levels are gone. `separating` features are enough for the `separation`. Only a model that `is_forced`, and so
    owes nothing to a search, gets an `uncertainty`.
    """

    def __init__(
        self, frame: ModelFrame, model: ScoredModel, is_forced: bool, parallel_map: Callable[..., Any]
    ) -> None:
        """Refit the model without each feature in turn, and look for separation and for fragile features."""
        fit = model.fit
        self.chosen = model.chosen
        self.coefficients = np.full((frame.design.width, model.criterion.equations), np.nan)
        self.coefficients[fit.subspace.basis] = fit.coefficients
        self.drop_costs, needless = {}, []
        for feature, value, loss in filter(None, parallel_map(partial(_refit_without, model), self.chosen)):
            self.drop_costs[feature] = round(value - model.value, 6)
            if loss <= model.loss + TIE:
                needless.append(feature)
        self.fragile = _fragile_features(
            frame, model, [feature for feature, cost in self.drop_costs.items() if cost > 0]
        )
        self.separation = find_separation(fit)
        self.separating = []
        if self.separation:
            # A feature that adds nothing to a perfect fit is unbounded too, but is no cause of it.
            cause = _separation_without(model, needless) or self.separation
            # The intercept's owner is −1.
            self.separating = sorted(set(frame.design.owner[cause.unbounded]) - {-1})
        self.fits_exactly = not self.separation and fit.deviance <= EXACT_FIT * frame.rows
        self.uncertainty = None
        if is_forced and not self.separation:
            self.uncertainty = Uncertainty.of(frame, fit)
        self.dispersion = ignored_dispersion(frame, fit)

    def combine(self, columns: list[int], multipliers: Floats) -> Floats:
        """Return linear combinations of some columns' coefficients, in each equation.

        The result's first axis holds the value alone, or, if the model has intervals, the value and the lower and upper
        ends of its 95% interval.
        """
        values = multipliers @ np.nan_to_num(self.coefficients[columns])
        if not self.uncertainty:
            return np.array([values])
        half_widths = self.uncertainty.half_widths(columns, multipliers)
        return np.array([values, values - half_widths, values + half_widths])


def _refit_without(model: ScoredModel, feature: int) -> tuple[int, float, float] | None:
    """Return a feature with the criterion and the loss of the model without it, or None if that fit fails."""
    with suppress(NoConvergence):
        smaller = model.toggled(feature, ceiling=np.inf)
        if smaller:
            return feature, smaller.value, smaller.loss
    return None


def _fragile_features(frame: ModelFrame, model: ScoredModel, useful: list[int]) -> list[int]:
    """Return those of the `useful` features that may owe their place to a few rows.

    The model is refitted without the rows that lie in a rare level of any useful feature. A feature with such a level
    is fragile if dropping it then does not raise the criterion. If the refit is impossible, all features with such a
    level count as fragile.
    """
    rare_rows, fragile = np.zeros(frame.rows, bool), []
    for feature in useful:
        own = np.any([part.rare_rows() for part, _ in frame.design.parts_of(feature)], axis=0)
        if own.any():
            rare_rows |= own
            fragile.append(feature)
    if fragile and len(np.unique(frame.y[~rare_rows])) > 1:
        with suppress(NoConvergence):
            model = calibrated_problem(frame.take(np.flatnonzero(~rare_rows))).model(model.chosen, model.criterion.name)
            # `best_move` wants a gain of TIE, so this limit also accepts a drop that ties with the model.
            limit = model.value + 2 * TIE
            return [each for each in fragile if model.best_move(np.array([each]), below=limit, failed=set())]
    return fragile


def _separation_without(model: ScoredModel, needless: list[int]) -> Separation | None:
    """Drop as many `needless` features as leave the loss unchanged, and return the separation that remains.

    The later features go first. The result is None if none could be dropped, or if no separation remains.
    """
    smallest = model
    for feature in reversed(needless):
        with suppress(NoConvergence):
            smallest = smallest.toggled(feature, model.loss + TIE) or smallest
    return None if smallest is model else find_separation(smallest.fit)

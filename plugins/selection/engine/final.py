"""The model at which a search ends: its coefficients, and what each of its features is worth."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from featreport import NotApplicable

from .arrays import Floats
from .design_effects import dispersion, pose, residuals
from .frame import ModelFrame
from .glm import GLMFit
from .intervals import Uncertainty
from .least_squares import LeastSquares
from .model import TIE, CriterionName, ScoredModel
from .newton import NoConvergence
from .problem import Problem
from .separation import Separation, find_separation

Spread = Callable[[Callable[[Any], Any], Iterable[Any]], list[Any]]
# Refits are shared out from this many rows up. On fewer, threads would only wait for each other.
SPREAD_FROM_ROWS = 50_000
TASKS = 4


@dataclass(frozen=True)
class FinalModel:
    """`coefficients` has a line for each column of the design, NaN where the model has none, in the design's units.

    `drop_costs` is the criterion's rise without each feature. `fragile` features have no such rise once the rows of
    rare levels are gone. `separating` features are enough for the `separation`. `dispersion` is that of Poisson counts.
    """

    chosen: tuple[int, ...]
    coefficients: Floats
    drop_costs: dict[int, float]
    fragile: tuple[int, ...]
    fits_exactly: bool = False
    separation: Separation | None = None
    separating: tuple[int, ...] = ()
    dispersion: float = 1.0
    uncertainty: Uncertainty | None = None

    @classmethod
    def of(
        cls,
        frame: ModelFrame,
        problem: Problem,
        chosen: tuple[int, ...],
        criterion: CriterionName,
        is_forced: bool,
        spread: Spread,
    ) -> Self:
        """Only a model that `is_forced`, and so owes nothing to a search, gets an `uncertainty`."""
        model = problem.model(chosen, criterion)
        fit, tasks = model.fit, TASKS if problem.glm and problem.rows >= SPREAD_FROM_ROWS else 1
        parts = spread(partial(_without_each, model), [chosen[start::tasks] for start in range(tasks)])
        smaller = dict(sorted(pair for part in parts for pair in part.items()))
        costs = {feature: round(value - model.value, 6) for feature, (value, _) in smaller.items()}
        coefficients = np.full((frame.design.width, problem.equations), np.nan)
        coefficients[fit.subspace.basis] = fit.coefficients
        earning = [feature for feature, cost in costs.items() if cost > 0]
        final = cls(chosen, coefficients, costs, _fragile(frame, chosen, criterion, earning))
        if isinstance(fit, LeastSquares):
            final = replace(final, fits_exactly=fit.squares <= fit.least)
        elif isinstance(fit, GLMFit) and (separation := find_separation(fit)):
            idle = [feature for feature, (_, loss) in smaller.items() if loss <= fit.loss + TIE]
            final = replace(final, separation=separation, separating=_separating(fit, separation, idle))
        if frame.family == "poisson" and not frame.is_design_based:
            final = replace(final, dispersion=dispersion(frame, residuals(frame, fit)))
        if is_forced and not final.separation:
            final = replace(final, uncertainty=Uncertainty.of(frame, fit, final.is_overdispersed))
        return final

    @property
    def is_overdispersed(self) -> bool:
        return self.dispersion > 1.5


def _without_each(model: ScoredModel, features: Sequence[int]) -> dict[int, tuple[float, float]]:
    """The criterion and the loss without each feature."""
    found = {}
    for feature in features:
        with suppress(NoConvergence):
            if smaller := model.moved(feature):
                found[feature] = smaller.value, smaller.fit.loss
    return found


def _fragile(
    frame: ModelFrame, chosen: tuple[int, ...], criterion: CriterionName, earning: list[int]
) -> tuple[int, ...]:
    """Those of the `earning` features that have rare levels, and do not earn their place on the other rows."""
    rare, thin = np.zeros(len(frame.y), bool), []
    for feature in earning:
        if (own := np.any([part.rare_rows() for part in frame.design.parts_of(feature)], axis=0)).any():
            rare |= own
            thin.append(feature)
    if thin and len(np.unique(frame.y[~rare])) > 1:
        with suppress(NoConvergence, NotApplicable):
            model = pose(frame.take(np.flatnonzero(~rare))).model(chosen, criterion)
            thin = [feature for feature in thin if model.best_move(np.array([feature]), model.value + 2 * TIE, set())]
    return tuple(thin)


def _separating(fit: GLMFit, separation: Separation, idle: list[int]) -> tuple[int, ...]:
    """A feature that adds nothing to a perfect fit is unbounded too, but is no cause of it."""
    lean, ceiling = fit, fit.loss + TIE
    for feature in reversed(idle):
        with suppress(NoConvergence):
            if (smaller := lean.moved(feature, ceiling)) and smaller.loss <= ceiling:
                lean = smaller
    if lean is not fit:
        separation = find_separation(lean) or separation
    owners = np.unique(fit.subspace.owner[separation.unbounded.any(axis=1)])
    return tuple(owners[owners >= 0].tolist())

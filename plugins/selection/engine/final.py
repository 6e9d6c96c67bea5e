"""The model at which a search ends: its coefficients, and what each of its features is worth."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np

from featreport import NotApplicable

from .arrays import Floats
from .glm import GLMFit
from .least_squares import LeastSquares
from .model import TIE, CriterionName, ScoredModel
from .newton import NoConvergence
from .problem import ModelFrame, Problem
from .separation import Separation, find_separation
from .weighting import pose

# statsmodels holds several copies of a design.
MOST_REFITTED_CELLS = 20_000_000


@dataclass(frozen=True)
class FinalModel:
    """`coefficients` has a line for each column of the design, NaN where the model has none, in the design's units.

    `drop_costs` is the criterion's rise without each feature. `fragile` features have no such rise once the rows of
    rare levels are gone. `separating` features are enough for the `separation`. `dispersion` is Pearson's, for counts.
    """

    coefficients: Floats
    drop_costs: dict[int, float]
    fragile: tuple[int, ...]
    by_statsmodels: bool = True
    fits_exactly: bool = False
    separation: Separation | None = None
    separating: tuple[int, ...] = ()
    dispersion: float = 1.0

    @classmethod
    def of(cls, data: ModelFrame, problem: Problem, chosen: tuple[int, ...], criterion: CriterionName) -> Self:
        model = problem.model(chosen, criterion)
        fit, basis = model.fit, model.fit.subspace.basis
        costs, idle = {}, []
        for feature, smaller in _without_each(model, chosen):
            costs[feature] = round(smaller.value - model.value, 6)
            idle += [feature] * (smaller.fit.loss <= fit.loss + TIE)
        fragile = _fragile(data, chosen, criterion, [feature for feature, cost in costs.items() if cost > 0])
        coefficients = np.full((data.design.width, problem.equations), np.nan)
        if not isinstance(fit, GLMFit):
            assert isinstance(fit, LeastSquares)
            coefficients[basis, 0] = _least_squares(problem, basis)
            return cls(coefficients, costs, fragile, fits_exactly=fit.squares <= fit.least)
        separation = find_separation(fit)
        refitted = None if separation and separation.settled == problem.rows else _refit(data, fit)
        coefficients[basis] = fit.solution.coefficients if refitted is None else refitted
        separating = _separating(fit, separation, idle) if separation else ()
        dispersion = _dispersion(data, fit)
        return cls(coefficients, costs, fragile, refitted is not None, False, separation, separating, dispersion)


def _without_each(model: ScoredModel, features: Iterable[int]) -> Iterator[tuple[int, ScoredModel]]:
    for feature in features:
        with suppress(NoConvergence):
            if smaller := model.moved(feature):
                yield feature, smaller


def _fragile(
    data: ModelFrame, chosen: tuple[int, ...], criterion: CriterionName, earning: list[int]
) -> tuple[int, ...]:
    """Those of the `earning` features that have rare levels, and do not earn their place on the other rows."""
    rare, thin = np.zeros(len(data.y), bool), []
    for feature in earning:
        if (own := np.any([part.rare_rows() for part in data.design.parts_of(feature)], axis=0)).any():
            rare |= own
            thin.append(feature)
    if thin and len(np.unique(data.y[~rare])) > 1:
        with suppress(NoConvergence, NotApplicable):
            model = pose(data.take(np.flatnonzero(~rare))).model(chosen, criterion)
            firm = [feature for feature, smaller in _without_each(model, thin) if smaller.value > model.value + TIE]
            thin = [feature for feature in thin if feature not in firm]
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
    return tuple(
        owner for owner in np.unique(fit.subspace.owner[separation.unbounded.any(axis=1)]).tolist() if owner >= 0
    )


def _least_squares(problem: Problem, basis: list[int]) -> Floats:
    """The compressed system has the same solution as all the rows."""
    from statsmodels.regression.linear_model import OLS

    subspace = problem.empty
    return np.asarray(
        OLS(subspace.carried[:, 0], subspace.turned[:, basis], hasconst=False).fit().params / subspace.lengths[basis]
    )


def _refit(data: ModelFrame, fit: GLMFit) -> Floats | None:
    """statsmodels' estimates, started from the search's. None where it has no such model or cannot fit it."""
    from statsmodels.discrete.discrete_model import MNLogit
    from statsmodels.genmod.families import Binomial, Poisson
    from statsmodels.genmod.generalized_linear_model import GLM

    if fit.subspace.rank * len(data.y) > MOST_REFITTED_CELLS or (fit.family.equations > 1 and data.weights is not None):
        return None
    lines, start = fit.x[fit.subspace.basis], fit.solution.coefficients
    # Its warnings about extreme probabilities are beside the point: the loss below says whether it succeeded.
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"), suppress(ValueError):
        if fit.family.equations > 1:
            found = MNLogit(data.y, lines.T, check_rank=False).fit(start.ravel("F"), maxiter=5, disp=False)
        else:
            family = Binomial() if data.has_classes else Poisson()
            found = GLM(fit.family.y[0], lines.T, family, var_weights=data.weights).fit(
                start[:, 0], maxiter=5, tol=1e-6
            )
        estimates = np.reshape(found.params, start.shape)
        if fit.family.evaluate(estimates.T @ lines)[0] <= fit.loss + 1e-6:
            return estimates
    return None


def _dispersion(data: ModelFrame, fit: GLMFit) -> float:
    if data.family != "poisson":
        return 1.0
    means = fit.solution.means[0]
    pearson = (data.y - means) ** 2 / np.maximum(means, 1e-300) @ fit.family.weights
    return float(pearson / (len(means) - fit.subspace.rank))

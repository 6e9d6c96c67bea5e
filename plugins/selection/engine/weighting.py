"""Lumley and Scott's design-based penalty: k becomes tr(H⁻¹J), the sum of the coefficients' design effects.

H is the weighted information and J the variance of the weighted score. Both are taken once, at a small pilot model.
A candidate's own residuals would shrink just where it overfits, and so waive the penalty that is there to stop it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .arrays import Floats
from .glm import GLMFit
from .problem import ModelFrame, Problem
from .search import Plan, Search
from .subspace import TOLERANCE, Subspace, triangle

# Rows that the pilot fits perfectly say nothing about their variance. This share of the target's stands in for it.
LEAST_VARIANCE = 1e-6


def pose(data: ModelFrame) -> Problem:
    """The problem of searching these rows, with design effects if they are weighted."""
    problem = Problem.of(data)
    if data.weights is None:
        return problem
    pilot = Search(replace(problem, effects=_kish_effects(problem.empty, data.weights)), Plan("forward", "bic")).run()
    errors, variances = residuals(data, problem, pilot)
    least = LEAST_VARIANCE * residuals(data, problem, ())[1].sum(axis=0).mean()
    squares, variance = np.sum(errors**2, axis=0) + least, variances.sum(axis=0) + least
    return replace(problem, effects=_effects(data, data.weights * variance, data.weights * squares / variance))


def residuals(data: ModelFrame, problem: Problem, features: Sequence[int]) -> tuple[Floats, Floats]:
    """Each row's error under a model, and the variance that the model gives it, with a line for each equation."""
    fit = problem.fit(features)
    if isinstance(fit, GLMFit):
        return fit.family.errors(fit.solution.means), fit.family.variances(fit.solution.means)
    coefficients = fit.subspace.whitening().T @ fit.subspace.carried[: fit.subspace.rank, 0]
    errors = np.concatenate([block[-1] - coefficients @ block[fit.subspace.basis] for _, block in data.blocks(None)])
    return errors[None], np.full((1, len(errors)), np.average(errors**2, weights=data.weights))


def _kish_effects(empty: Subspace, weights: Floats) -> Subspace:
    """The same design effect for every coefficient, which is all that the pilot needs."""
    columns = empty.turned[:, : len(empty.owner)]
    root = np.sqrt(np.mean(weights**2)) * np.eye(len(columns))
    return Subspace(np.hstack([columns, root]), empty.owner, len(empty.chosen))


def _effects(data: ModelFrame, information: Floats, ratios: Floats) -> Subspace:
    """A span in which H is the identity and which carries a root of J. `ratios` is each row's J over its H."""
    upper = triangle(block[:-1] for _, block in data.blocks(information))
    lengths = np.maximum(np.linalg.norm(upper, axis=0), 1e-300)
    _, sizes, axes = np.linalg.svd(upper / lengths, full_matrices=False)
    real = sizes > TOLERANCE / 100
    sizes, axes = sizes[real, None], axes[real]
    whitening = axes / sizes / lengths
    root = triangle(whitening @ block[:-1] for _, block in data.blocks(information * ratios))
    return Subspace(np.hstack([sizes * axes, root.T]), data.design.owner, len(data.design.features))

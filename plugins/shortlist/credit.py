"""Each feature's share in a model's lead, by the quadratic approximation of its loss."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from featreport import Array

from .ridge import Ridge

ORDERS = 32


def shapley_shares(model: Ridge, features: Sequence[str], rng: np.random.Generator) -> dict[str, float]:
    """The mean gain over random orders of entry, which is fair to features that overlap or act together."""
    place, gains = {name: i for i, name in enumerate(features)}, np.zeros(len(features))
    members = [[place[name] for name in term.features] for term in model.terms]
    for turns in (rng.permutation(len(features)) for _ in range(ORDERS)):
        for turn in (turns, turns.max() - turns):
            entries = np.repeat([-1, *(turn[each].max() for each in members)], np.diff(model.edges, prepend=0))
            order = np.argsort(entries, kind="stable")
            steps = np.square(model.coefficients[:, order] @ cholesky(model.precision[order][:, order], lower=True))
            gains += np.bincount(entries[order][1:], steps.sum(axis=0)[1:], len(features))[turn]
    return dict(zip(features, (gains / (gains.sum() or 1)).tolist(), strict=True))


def gains_back(full: Ridge, kept: Collection[str], dropped: Collection[str]) -> dict[str, float]:
    """What each dropped feature would add to the kept ones, as a share of the full model's lead."""
    inside = ~full.inputs_of(dropped)
    pull = full.coefficients @ full.precision
    lead = np.vdot(pull, full.coefficients) - np.square(pull[:, 0]).sum() / full.precision[0, 0]
    root = cholesky(full.precision[inside][:, inside], lower=True)
    across = solve_triangular(root, full.precision[inside], lower=True)
    pull -= solve_triangular(root, pull[:, inside].T, lower=True).T @ across
    gains = dict.fromkeys(dropped, 0.0)
    for name, at in full.places(dropped, lambda term: len(term.features.difference(kept)) == 1).items():
        left = full.precision[np.ix_(at, at)] - across[:, at].T @ across[:, at]
        gains[name] = max(quadratic(left, pull[:, at]) / float(lead or 1), 0)
    return gains


def quadratic(matrix: Array, rows: Array) -> float:
    """The sum over the rows of `row @ inverse(matrix) @ row`."""
    if len(matrix) == 1:
        return float(np.vdot(rows, rows) / matrix[0, 0])
    return float(np.vdot(rows.T, np.linalg.solve(matrix, rows.T)))

"""What each move would do, as the curvature at the present fit predicts it: one Newton step, with no refit.

To drop a feature whose coefficients are β, with the block V of the inverse Hessian, costs about its Wald statistic
βᵀV⁻¹β. To add one gains about its score statistic gᵀS⁻¹g. There g is its score vector, and S the part of its
Hessian that the model's own columns leave unexplained (a Schur complement). The statistics decide which move is fitted
first, and `bounds.py` turns them into floors.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lapack

from .arrays import Flags, Floats, Ints
from .bounds import floor_after_drop, floor_after_step
from .families import Loss
from .likelihood import Likelihood, Point
from .newton import factorise, solve

# A variance inflated by more than this is so near singular that the ridge below would use up the margin of a bound.
LARGEST_INFLATION = 1e8
# This share is added to the diagonal, so that a singular block can still be factorised.
RIDGE = 1e-12


@dataclass(frozen=True)
class MoveForecast:
    """Moves of some `features` from a `point`. The likelihood has the model's columns, and then any new ones.

    For each feature there is a statistic, the deviance that it predicts, and a step (columns × equations).
    `bound` holds only for those that are `trusted`.
    """

    likelihood: Likelihood
    point: Point
    features: Ints
    statistics: Floats
    deviances: Floats
    steps: Floats
    trusted: Flags
    bound: Callable[[float, Floats, Floats], Floats]

    @classmethod
    def of_drops(cls, likelihood: Likelihood, point: Point, owners: Ints, is_nested: Flags) -> Self:
        """Forecast the drop of each of the model's features by its Wald statistic, from a finished fit.

        `owners` has each column's feature. `is_nested` marks the features whose drop only sets coefficients to zero,
        with no aliased column taking their place. Only those get a bound.
        """
        assert point.cholesky is not None
        covariance, coefficients = _invert(point.cholesky), point.coefficients
        features, solutions, trusted = _solve_by_feature(covariance, covariance.diagonal(), coefficients, owners)
        wald = solutions @ coefficients.ravel()
        steps = (-solutions @ covariance).reshape(len(features), *coefficients.shape)
        trusted &= is_nested[features]
        return cls(likelihood, point, features, wald, point.deviance + wald, steps, trusted, floor_after_drop)

    @classmethod
    def of_adds(cls, likelihood: Likelihood, coefficients: Floats, owners: Ints) -> Self:
        """Forecast the addition of each new feature by its score statistic, with its coefficients at zero.

        `coefficients` are those of the model's columns, and `owners` has the feature of each new column. Each step
        moves the feature's own coefficients, and the model's to make up for them.
        """
        point = likelihood.at(np.vstack([coefficients, np.zeros((len(owners), coefficients.shape[1]))]))
        hessian, old, new = likelihood.hessian(point), slice(coefficients.size), slice(coefficients.size, None)
        explained = solve(factorise(hessian[old, old]), hessian[old, new])
        unexplained = hessian[new, new] - hessian[new, old] @ explained
        # The old columns' score vector is not quite zero, and a nearly dependent new column would magnify what is left.
        score_vector = point.score_vector.ravel()[new] - point.score_vector.ravel()[old] @ explained
        features, own_steps, trusted = _solve_by_feature(unexplained, hessian.diagonal()[new], score_vector, owners)
        gains = own_steps @ score_vector
        steps = np.hstack([-own_steps @ explained.T, own_steps]).reshape(len(features), *point.score_vector.shape)
        return cls(likelihood, point, features, gains, point.deviance - gains, steps, trusted, floor_after_step)

    def floors(self, loss_of: Loss, ceilings: Floats) -> Floats:
        """Return a lower bound on the loss after each move.

        A loose bound, which needs no pass over the rows, comes first. Where that does not exceed the move's ceiling,
        the tighter bound is computed from the rows.
        """
        falls = self.likelihood.largest_changes(self.steps)
        unsettled = self.trusted & (self._floors_for_falls(loss_of, falls) <= ceilings)
        if unsettled.any():
            falls[unsettled] = self.likelihood.steepest_falls(self.point, self.steps[unsettled])
        return self._floors_for_falls(loss_of, falls)

    def _floors_for_falls(self, loss_of: Loss, falls: Floats) -> Floats:
        """Return the bounds for these steepest falls. An untrusted move gets the loss of a deviance of zero."""
        return loss_of(np.where(self.trusted, self.bound(self.point.deviance, self.statistics, falls), 0))


def _invert(cholesky: Floats) -> Floats:
    """Return the inverse of a matrix from its upper Cholesky factor. LAPACK fills in only the upper triangle."""
    upper = lapack.dpotri(cholesky)[0]
    return np.asarray(upper + np.triu(upper, 1).T)


def _solve_by_feature(matrix: Floats, scales: Floats, right_side: Floats, owners: Ints) -> tuple[Ints, Floats, Flags]:
    """Solve each feature's own block of a symmetric system, all at once as one block-diagonal system.

    Returns the features, their solutions (features × coefficients, and zero outside a feature's own block), and
    whether each block is far from singular beside `scales`, the diagonal that rounding errors are relative to.
    """
    features = np.unique(owners[owners >= 0])
    owners = owners.repeat(len(matrix) // len(owners))
    inverse = _invert(factorise(matrix * (owners[:, None] == owners) + np.diag(RIDGE * scales)))
    is_own = features[:, None] == owners
    is_singular = inverse.diagonal() * scales > LARGEST_INFLATION
    return features, is_own * (inverse @ right_side.ravel()), ~(is_own & is_singular).any(axis=1)

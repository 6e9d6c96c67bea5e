"""Least-squares fits, which need nothing but the compressed design and target. No move needs a refit."""

from dataclasses import dataclass, replace
from typing import Self

from .arrays import Floats, Ints
from .families import Loss
from .subspace import Subspace


@dataclass(frozen=True)
class LeastSquares:
    """A least-squares fit. It has the methods that `model.Fit` lists, and its estimates of moves are exact."""

    subspace: Subspace
    loss_of: Loss

    @property
    def deviance(self) -> float:
        """The residual sum of squares."""
        residuals = self.subspace.targets[self.subspace.rank :, 0]
        return float(residuals @ residuals)

    @property
    def coefficients(self) -> Floats:
        return self.subspace.whitening().T @ self.subspace.targets[: self.subspace.rank]

    def estimates(self, features: Ints) -> Floats:
        """Return the loss after each feature's move, from the change in the explained sum of squares."""
        # A nearly exact fit loses digits in this subtraction, and the estimates serve as floors, so err low.
        return self.loss_of(self.deviance * (1 - 1e-13) - self.subspace.explained_changes(features))

    def floors(self, features: Ints, estimates: Floats, ceilings: Floats) -> Floats:
        return estimates

    def toggled(self, feature: int, ceiling: float) -> Self:
        return replace(self, subspace=self.subspace.toggled(feature))

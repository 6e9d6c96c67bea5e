"""Least-squares fits, which need nothing but the compressed design and target."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from .arrays import Floats, Ints
from .subspace import Subspace

# Residuals below this share of the target's sum of squares are rounding, and must not decide a step.
EXACT_FIT = 1e-20


@dataclass(frozen=True)
class LeastSquares:
    """The span carries the target in units of `unit`. `least` is the residual sum of squares of an exact fit."""

    subspace: Subspace
    rows: int
    unit: float
    least: float

    @classmethod
    def of(cls, subspace: Subspace, rows: int, unit: float) -> Self:
        return cls(subspace, rows, unit, EXACT_FIT * float(np.sum(subspace.carried**2)))

    def copy(self) -> Self:
        return self

    @property
    def work(self) -> Ints:
        return np.zeros(2, np.intp)

    @cached_property
    def squares(self) -> float:
        residuals = self.subspace.carried[self.subspace.rank :, 0]
        return float(residuals @ residuals)

    @cached_property
    def loss(self) -> float:
        return float(self._loss(np.array(self.squares)))

    @property
    def coefficients(self) -> Floats:
        return self.subspace.whitening().T @ self.subspace.carried[: self.subspace.rank]

    def estimates(self, features: Ints) -> Floats:
        # A nearly exact fit loses digits in this subtraction, so err on the low side.
        return self._loss(self.squares * (1 - 1e-13) - self.subspace.changes(features, self.subspace.carried))

    def floors(self, features: Ints, estimates: Floats, ceilings: Floats) -> Floats:
        return estimates

    def moved(self, feature: int, ceiling: float = np.inf) -> Self:
        return type(self)(self.subspace.moved(feature), self.rows, self.unit, self.least)

    def _loss(self, squares: Floats) -> Floats:
        variance = np.maximum(squares, self.least) / self.rows
        return np.asarray(self.rows * (np.log(2 * np.pi * variance) + 2 * np.log(self.unit) + 1))

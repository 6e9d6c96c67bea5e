"""The rows that a search runs on: a design, its target and family, and how the rows are weighted and grouped."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .arrays import Floats, Ints, row_blocks
from .design import Design
from .families import Family, Response
from .model import Fit
from .subspace import triangular_factor


@dataclass(frozen=True)
class Residuals:
    """Each row's error under a model of some `rank`, and its variance there: equations × rows."""

    errors: Floats
    variances: Floats
    rank: int


@dataclass(frozen=True, kw_only=True)
class ModelFrame(Response):
    """Rows with equal `groups` belong together. `pilot` holds the residuals that the criterion is calibrated by.

    `overdispersion` is the dispersion for which Poisson counts became quasi-Poisson.
    """

    design: Design
    groups: Ints | None = None
    pilot: Residuals | None = None
    overdispersion: float | None = None

    @classmethod
    def of(
        cls,
        design: Design,
        family: Family,
        y: Floats,
        weights: Floats | None = None,
        groups: Ints | None = None,
        exposure: Floats | None = None,
    ) -> Self:
        """With `exposure`, `y` is a rate and `weights` include the exposure, as in the core's `Rows`."""
        ones = np.ones(len(y))
        weights = ones if weights is None else weights
        frame = cls(design=design, family=family, y=y, weights=weights, exposure=ones, groups=groups)
        frame = family.standardise(frame, exposure)
        return replace(frame, weights=frame.weights / frame.weights.mean())

    @property
    def is_design_based(self) -> bool:
        """Whether each coefficient has a design effect of its own. A dispersion allows for weights already."""
        return self.groups is not None or (self.is_weighted and not self.family.is_quasi)

    @property
    def events(self) -> int:
        return self.family.events(self.y)

    @property
    def group_count(self) -> int:
        return self.rows if self.groups is None else int(self.groups.max()) + 1

    def take(self, rows: Ints) -> Self:
        pilot = self.pilot and Residuals(self.pilot.errors[:, rows], self.pilot.variances[:, rows], self.pilot.rank)
        return replace(
            self,
            design=self.design.take(rows),
            y=self.y[rows],
            weights=self.weights[rows] / self.weights[rows].mean(),
            groups=None if self.groups is None else np.unique(self.groups[rows], return_inverse=True)[1],
            exposure=self.exposure[rows],
            pilot=pilot,
        )

    def compress(self, weights: Floats) -> Floats:
        """A triangle whose columns have the same weighted inner products as those of the design and the target."""

        def block(rows: slice) -> Floats:
            columns = self.design.matrix(rows, spare=1)
            columns[-1] = self.y[rows]
            columns *= np.sqrt(weights[rows])
            return columns

        # Each block adds a square of its width to the factorisation, so it should be much taller than that.
        return triangular_factor(map(block, row_blocks(self.rows, self.design.width, least=16 * self.design.width)))

    def times(self, matrix: Floats) -> Floats:
        """A matrix times the design."""
        return np.hstack([matrix @ self.design.matrix(rows) for rows in row_blocks(self.rows, self.design.width)])

    def group_sums(self, values: Floats) -> Floats:
        """Several values for each row, summed within groups."""
        if self.groups is None:
            return values
        return np.array([np.bincount(self.groups, each) for each in values])

    def evaluate(self, fit: Fit) -> tuple[Floats, Floats, Floats]:
        """Half of each row's deviance under a fit, the family's means, and the errors."""
        outcomes = self.family.outcomes(self.y)
        halves, means = self.family.evaluate(outcomes, self.times(fit.subspace.padded(fit.coefficients).T))
        return halves, means, self.family.errors(outcomes, means)

    def residuals(self, fit: Fit) -> Residuals:
        """The variances include the dispersion that the family's own likelihood allows for."""
        halves, means, errors = self.evaluate(fit)
        dispersion = self.family.dispersion(2 * np.average(halves, weights=self.weights))
        return Residuals(errors, dispersion * self.family.variances(means), fit.subspace.rank)

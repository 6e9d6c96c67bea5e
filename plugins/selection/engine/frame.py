"""The rows that a search runs on: a design, its target and family, and how the rows are weighted and grouped."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .arrays import Floats, Ints, row_blocks
from .design import Design
from .families import ModelFamily, Response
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
        family: ModelFamily,
        y: Floats,
        weights: Floats | None = None,
        groups: Ints | None = None,
        exposure: Floats | None = None,
    ) -> Self:
        """Build a frame with the target standardised by its family, and the weights scaled to a mean of 1.

        With `exposure`, `y` is a rate and `weights` include the exposure, as in the core's `Rows`.
        """
        ones = np.ones(len(y))
        weights = ones if weights is None else weights
        frame = cls(design=design, family=family, y=y, weights=weights, exposure=ones, groups=groups)
        frame = family.standardise(frame, exposure)
        return replace(frame, weights=frame.weights / frame.weights.mean())

    @property
    def is_design_based(self) -> bool:
        """Whether the penalty needs design effects: with groups, or with weights that no dispersion allows for."""
        return self.groups is not None or (self.is_weighted and not self.family.is_quasi)

    @property
    def events(self) -> int:
        return self.family.events(self.y)

    @property
    def group_count(self) -> int:
        return self.rows if self.groups is None else int(self.groups.max()) + 1

    def take(self, rows: Ints) -> Self:
        """Return the frame of some rows, with their weights scaled to a mean of 1 and their groups renumbered."""
        pilot = None
        if self.pilot:
            pilot = Residuals(self.pilot.errors[:, rows], self.pilot.variances[:, rows], self.pilot.rank)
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
        """Return R of the QR factorisation of the design with the target as a last column, under row `weights`.

        R's columns have the same inner products as the weighted ones, so R can stand for the rows in least squares.
        """

        def block(rows: slice) -> Floats:
            columns = self.design.matrix(rows, spare=1)
            columns[-1] = self.y[rows]
            columns *= np.sqrt(weights[rows])
            return columns

        # Each block adds a square of its width to the factorisation, so it should be much taller than that.
        return triangular_factor(map(block, row_blocks(self.rows, self.design.width, least=16 * self.design.width)))

    def times(self, matrix: Floats) -> Floats:
        """Return a matrix times the design (columns × rows), which is built one block of rows at a time."""
        return np.hstack([matrix @ self.design.matrix(rows) for rows in row_blocks(self.rows, self.design.width)])

    def group_sums(self, values: Floats) -> Floats:
        """Sum `values`, whose last axis is the rows, within groups. Without groups, return them as they are."""
        if self.groups is None:
            return values
        return np.array([np.bincount(self.groups, each) for each in values])

    def evaluate(self, fit: Fit) -> tuple[Floats, Floats, Floats]:
        """Half of each row's deviance under a fit, the family's means, and the errors."""
        outcomes = self.family.outcomes(self.y)
        half_deviances, means = self.family.evaluate(outcomes, self.times(fit.subspace.padded(fit.coefficients).T))
        return half_deviances, means, self.family.errors(outcomes, means)

    def residuals(self, fit: Fit) -> Residuals:
        """Return each row's error and variance under a fit.

        The variances include any dispersion that the family's own likelihood estimates, as the Gaussian's and gamma's
        do.
        """
        half_deviances, means, errors = self.evaluate(fit)
        dispersion = self.family.dispersion(mean_deviance=2 * np.average(half_deviances, weights=self.weights))
        return Residuals(errors, dispersion * self.family.variances(means), fit.subspace.rank)

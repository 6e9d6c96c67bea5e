"""The rows that a search runs on: a design, its target and family, and how the rows are weighted and grouped."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from .arrays import Floats, Ints, row_blocks
from .design import Design
from .subspace import triangle

FamilyName = Literal["gaussian", "binomial", "multinomial", "poisson", "quasipoisson", "gamma", "tweedie"]
POWERS = {"poisson": 1.0, "quasipoisson": 1.0, "tweedie": 1.5, "gamma": 2.0}
# How far a rate times its exposure may lie from a whole number, since files round their rates.
ROUNDING = 0.02
LARGEST_LEAST_COUNT = 20_000


@dataclass(frozen=True)
class Residuals:
    """Each row's error under a model of some `rank`, and its variance there, with a line for each equation."""

    errors: Floats
    variances: Floats
    rank: int


@dataclass(frozen=True)
class ModelFrame:
    """`y` holds codes of classes, or amounts scaled so that the target's predictor is `centre` + `unit` × that of `y`.

    Only the Poisson family has an `exposure`, such that `y` times it is the count. For the others it is in `weights`.
    Rows with equal `groups` belong together. `pilot` holds the residuals that the criterion is calibrated by, and
    `overdispersion` is the dispersion for which Poisson counts became quasi-Poisson.
    """

    design: Design
    family: FamilyName
    y: Floats
    weights: Floats | None = None
    groups: Ints | None = None
    exposure: Floats | None = None
    power: float = 0.0
    centre: float = 0.0
    unit: float = 1.0
    pilot: Residuals | None = None
    overdispersion: float | None = None

    @classmethod
    def of(
        cls,
        design: Design,
        family: FamilyName,
        y: Floats,
        weights: Floats | None = None,
        groups: Ints | None = None,
        exposure: Floats | None = None,
        power: float | None = None,
    ) -> Self:
        """With `exposure`, `y` is a rate and `weights` include the exposure. `power` is that of a Tweedie family."""
        frame = cls(design, family, y, _relative(weights), groups)
        if family == "gaussian":
            centre, unit = float(y.mean()), float(np.ptp(y))
            return replace(frame, y=(y - centre) / unit, centre=centre, unit=unit)
        if frame.has_classes:
            return frame
        mean = float(np.average(y, weights=weights))
        power = power if power and family == "tweedie" else POWERS[family]
        frame = replace(frame, y=y / mean, power=power, centre=float(np.log(mean)))
        if family != "poisson":
            return frame
        exposure = _implied_exposure(y, weights) if exposure is None else exposure
        if exposure is None or not _are_whole(y * exposure):
            return replace(frame, family="quasipoisson")
        own = (1 if weights is None else weights) / exposure
        return replace(
            frame, y=np.rint(y * exposure) / exposure / mean, weights=_relative(own), exposure=exposure * mean
        )

    @property
    def has_classes(self) -> bool:
        return self.family in ("binomial", "multinomial")

    @property
    def is_quasi(self) -> bool:
        """Whether the family has no likelihood here, so that its deviance is divided by a dispersion."""
        return self.family in ("quasipoisson", "tweedie")

    @property
    def is_design_based(self) -> bool:
        """Whether each coefficient has a design effect of its own. A dispersion allows for weights already."""
        return self.groups is not None or (self.weights is not None and not self.is_quasi)

    @property
    def events(self) -> int:
        """The rows that limit what the table can tell: those of the smallest class, or those above zero."""
        if self.has_classes:
            return int(np.unique(self.y, return_counts=True)[1].min())
        return int(np.count_nonzero(self.y)) if self.power else len(self.y)

    @property
    def prior_weights(self) -> Floats:
        """What each row's deviance is multiplied by."""
        weights = np.ones(len(self.y)) if self.weights is None else self.weights
        return weights if self.exposure is None else weights * self.exposure

    def take(self, rows: Ints) -> Self:
        pilot = self.pilot and Residuals(self.pilot.errors[:, rows], self.pilot.variances[:, rows], self.pilot.rank)
        return replace(
            self,
            design=self.design.take(rows),
            y=self.y[rows],
            weights=None if self.weights is None else self.weights[rows] / self.weights[rows].mean(),
            groups=None if self.groups is None else np.unique(self.groups[rows], return_inverse=True)[1],
            exposure=None if self.exposure is None else self.exposure[rows],
            pilot=pilot,
        )

    def blocks(self, weights: Floats | None) -> Iterator[Floats]:
        """Blocks of the design with the target as their last line, scaled by the roots of some weights."""
        for rows in row_blocks(self.design.rows, self.design.width, least=16 * self.design.width):
            block = self.design.matrix(rows, spare=1)
            block[-1] = self.y[rows]
            if weights is not None:
                block *= np.sqrt(weights[rows])
            yield block

    def compress(self) -> Floats:
        return triangle(self.blocks(self.weights))


def _relative(weights: Floats | None) -> Floats | None:
    return None if weights is None or np.ptp(weights) <= 1e-9 * weights.min() else weights / weights.mean()


def _are_whole(values: Floats, tolerance: float = ROUNDING) -> bool:
    whole = np.rint(values)
    return bool(np.all((np.abs(values - whole) <= tolerance) & ((whole > 0) == (values > 0))))


def _implied_exposure(y: Floats, weights: Floats | None) -> Floats | None:
    """Counts have an exposure of 1. Rates have their weights, in the unit that makes whole counts, if one does."""
    if _are_whole(y, 0):
        return np.ones(len(y))
    if weights is None:
        return None
    totals = np.unique((y * weights)[y > 0])
    units = np.arange(1, LARGEST_LEAST_COUNT) / totals[0]
    for total in totals[np.linspace(0, len(totals) - 1, 30).astype(int)]:
        units = units[np.abs(units * total - np.rint(units * total)) <= ROUNDING]
    return weights * units[0] if len(units) else None

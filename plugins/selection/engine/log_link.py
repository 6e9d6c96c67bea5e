"""Families with a log link, μ = exp(η), and a variance that grows as μᵖ: Poisson (p = 1), Tweedie and gamma (p = 2).

Half the deviance of a row is μᵃ / a − y μᵇ / b, with a = 2 − p and b = 1 − p, less its value at μ = y. Where a or b is
0, ln μ takes the place of the power over it. The two means are μᵃ and y μᵇ.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import gammaln, xlogy

import featreport

from .arrays import Floats
from .families import LARGEST_EXPONENT, AnyResponse, Family, Response

# How far a rate times its exposure may lie from a whole number, since files round their rates.
COUNT_ROUNDING = 0.02
# The search for a unit of exposure tries up to this many events in the row with the fewest, against so many rows.
LARGEST_SMALLEST_COUNT = 20_000
ROWS_TRIED = 30
# A mean gamma deviance below this is rounding, and must decide no step.
EXACT_GAMMA_FIT = 1e-8


@dataclass(frozen=True)
class Tweedie(Family):
    power: float = 1.5

    name = "tweedie"
    is_quasi = True
    title = "Tweedie regression"
    predicts = "the log of the expected {outcome}"
    ratio = "Relativity"
    event_rows = " with a target above zero"

    def check(self, name: str, y: Floats) -> None:
        try:
            featreport.Tweedie(name, power=self.power).encode(pd.Series(y))
        except featreport.InputError as error:
            raise featreport.InputError(str(error).replace("--family ", "the searches family=")) from None

    def events(self, y: Floats) -> int:
        return int(np.count_nonzero(y))

    def standardise(self, response: AnyResponse, exposure: Floats | None) -> AnyResponse:
        mean = np.average(response.y, weights=response.weights)
        return replace(response, y=response.y / mean, centre=np.log(mean))

    def evaluate(self, outcomes: Floats, linear: Floats) -> tuple[Floats, Floats]:
        y, eta, a, b = outcomes[0], linear[0], 2 - self.power, 1 - self.power
        means = np.exp((self._exponents * eta).clip(-LARGEST_EXPONENT, LARGEST_EXPONENT))
        means[1] *= y
        if b == 0:
            return means[0] - y * eta - y + xlogy(y, y), means
        if a == 0:
            return eta + means[1] - np.log(y) - 1, means
        return means[0] / a - means[1] / b + y**a / (a * b), means

    def errors(self, outcomes: Floats, means: Floats) -> Floats:
        return means[1:] - means[:1]

    def variances(self, means: Floats) -> Floats:
        return means[:1]

    def hessian(self, x: Floats, weights: Floats, means: Floats) -> Floats:
        # The curvature, a μᵃ − b y μᵇ, takes the place of the variance.
        return self.information(x, weights, np.abs(self._exponents.T) @ means)

    def relative_falls(self, means: Floats, changes: Floats) -> Floats:
        return -self._exponents * changes

    @property
    def _exponents(self) -> Floats:
        return np.array([[2 - self.power], [1 - self.power]])


@dataclass(frozen=True)
class QuasiPoisson(Tweedie):
    power: float = 1.0

    name = "quasipoisson"
    title = "quasi-Poisson regression"
    ratio = "Rate ratio"


class Poisson(QuasiPoisson):
    """Counts. A rate weighted by its exposure has the deviance of the count with ln(exposure) as an offset."""

    name = "poisson"
    is_quasi = False
    has_dispersion = False
    title = "Poisson regression"

    def standardise(self, response: AnyResponse, exposure: Floats | None) -> AnyResponse:
        """A target that is no count has no Poisson likelihood, and becomes quasi-Poisson."""
        scaled = super().standardise(response, exposure)
        if exposure is None:
            exposure = _implied_exposure(response)
        if exposure is None or not _are_counts(response.y * exposure, COUNT_ROUNDING):
            return replace(scaled, family=QuasiPoisson())
        counts = np.rint(response.y * exposure)
        exposure = exposure * np.exp(scaled.centre)
        return replace(scaled, y=counts / exposure, weights=response.weights / exposure, exposure=exposure)

    def constant(self, response: Response) -> float:
        """−2 ln L of the model that predicts each count exactly."""
        counts = np.rint(response.y * response.exposure)
        return 2 * float((counts - xlogy(counts, counts) + gammaln(counts + 1)) @ response.weights)


@dataclass(frozen=True)
class Gamma(Tweedie):
    """The likelihood is that of R's `Gamma()$aic`, which takes the mean deviance as the dispersion, or 1 / shape."""

    power: float = 2.0

    name = "gamma"
    is_quasi = False
    title = "gamma regression"

    def loss(self, deviance: Floats, rows: int) -> Floats:
        shape = 1 / np.maximum(deviance / rows, EXACT_GAMMA_FIT)
        return np.asarray(rows * (1 + 2 * (gammaln(shape) + shape - shape * np.log(shape))))

    def constant(self, response: Response) -> float:
        return 2 * float((np.log(response.y) + response.centre) @ response.weights)

    def dispersion(self, mean_deviance: float) -> float:
        low, high = max(mean_deviance, EXACT_GAMMA_FIT) * np.array([1, 1.001])
        return float((high - low) / (self.loss(high, 1) - self.loss(low, 1)))


def _are_counts(values: Floats, tolerance: float) -> bool:
    whole = np.rint(values)
    return bool(np.all((np.abs(values - whole) <= tolerance) & ((whole > 0) == (values > 0))))


def _implied_exposure(response: Response) -> Floats | None:
    """Counts have an exposure of 1. Rates have their weights, in the unit that makes whole counts, if one does."""
    y, weights = response.y, response.weights
    if _are_counts(y, 0):
        return np.ones(len(y))
    if not response.is_weighted:
        return None
    totals = np.unique((y * weights)[y > 0])
    units = np.arange(1, LARGEST_SMALLEST_COUNT) / totals[0]
    for total in totals[np.linspace(0, len(totals) - 1, ROWS_TRIED).astype(int)]:
        units = units[np.abs(units * total - np.rint(units * total)) <= COUNT_ROUNDING]
    return weights * units[0] if len(units) else None

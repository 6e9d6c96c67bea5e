"""Actual against expected: what happened in some rows, beside what a model predicted for them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from .. import prose
from ..data.privacy import FEWEST_SHOWN
from ..data.rows import Array, Rows
from ..data.target import Tweedie
from .estimate import Estimate, mean_among
from .trial import Trial

BANDS = 10
# A gap is material from this share of `Forecast.scale`.
MATERIAL = 0.1


@dataclass(frozen=True)
class Actuals:
    """The mean outcome and mean prediction of some rows, and their `gap`. With exposure they are rates."""

    rows: int
    share: float
    actual: Estimate
    expected: float
    gap: Estimate

    @property
    def p_value(self) -> float:
        """The chance of a gap this wide, either way, if the predictions were right."""
        return min(2 * replace(self.gap, value=abs(self.gap.value)).p_value, 1.0)


@dataclass(frozen=True, eq=False)
class Forecast:
    """For each row, one number that a model predicted and the one that was observed. `label` names their mean."""

    rows: Rows
    label: str
    predicted: Array
    observed: Array

    @classmethod
    def of(cls, trial: Trial, code: int | None = None) -> Self:
        """Of the amount, or of the class with this code. By default that is the event, or each row's likeliest."""
        rows, outputs, target = trial.rows, trial.outputs, trial.rows.target
        if not rows.classes:
            label = target.name if rows.exposure is None else f"{target.name} per unit of exposure"
            return cls(rows, f"Mean {label}", outputs[:, 0], rows.y)
        if code is None and rows.classes > 2:
            return cls(rows, "Share in the likeliest class", outputs.max(axis=1), outputs.argmax(axis=1) == rows.y)
        code = 1 if code is None else code
        return cls(rows, f"Share with {target.name} = {target.classes[code]}", outputs[:, code], rows.y == code)

    @cached_property
    def overall(self) -> Actuals:
        """Actual against expected in all the rows."""
        return self.among(np.arange(len(self.rows)))

    @cached_property
    def bands(self) -> list[Array]:
        """Positions of rows in bands of about equal size, by prediction. Equal predictions stay together."""
        parts = min(BANDS, len(self.rows) // (2 * FEWEST_SHOWN))
        edges = np.unique(np.quantile(self.predicted, np.linspace(0, 1, parts + 1)[1:-1], method="lower"))
        codes = np.searchsorted(edges, self.predicted)
        bands = (np.flatnonzero(codes == code) for code in range(len(edges) + 1))
        return [members for members in bands if len(members) >= FEWEST_SHOWN]

    @cached_property
    def scale(self) -> float:
        """What a gap is large or small beside: the rarer outcome's share, or the lesser of mean and spread."""
        mean = self.overall.actual.value
        if self.rows.classes:
            return min(mean, 1 - mean)
        spread = float(np.sqrt(np.square(self.observed - mean) @ self._shares))
        return min(spread, mean) if self.observed.min() >= 0 else spread

    def is_material(self, gap: float) -> bool:
        """Whether a gap is wide enough to matter, however sure it is."""
        return abs(gap) >= MATERIAL * self.scale

    def spell(self, mean: float) -> str:
        """A mean of the outcome, or of the prediction, for a sentence."""
        if not self.rows.classes:
            return prose.number(mean)
        return f"{mean:.1%}" if 0.01 <= mean <= 0.99 else f"{prose.number(100 * mean, 2 if mean < 0.01 else 4)}%"

    def among(self, positions: Array) -> Actuals:
        """Actual against expected in some rows."""
        shares = self._shares[positions]
        weights = shares / shares.sum()
        actual, gap = mean_among(self.rows, self.observed, positions), self.miss(positions, weights)
        if actual.error == 0:  # No claim in a band is no proof that there could be none.
            actual = replace(actual, error=gap.error)
        if not self.rows.classes and self._is_never_negative:
            actual = actual.within(0, np.inf)
        return Actuals(len(positions), float(shares.sum()), actual, float(self.predicted[positions] @ weights), gap)

    def miss(self, positions: Array, weights: Array) -> Estimate:
        """A weighted sum of some rows' observed less predicted values.

        Where events are scarce the rows' own scatter understates chance, so the error is at least what the predictions
        themselves imply.
        """
        residuals = self.observed[positions] - self.predicted[positions]
        units = self.rows.units
        codes = np.arange(len(positions)) if units is None else np.unique(units[positions], return_inverse=True)[1]
        centred = residuals - np.average(residuals, weights=self._shares[positions])
        found = Estimate.of(residuals @ weights, centred * weights, codes)
        return replace(found, error=max(found.error, float(np.sqrt(self._variances[positions] @ weights**2))))

    @cached_property
    def _shares(self) -> Array:
        return self.rows.shares

    @cached_property
    def _is_never_negative(self) -> bool:
        return bool(self.observed.min() >= 0)

    @cached_property
    def _variances(self) -> Array:
        rows, predicted = self.rows, self.predicted
        if rows.classes:
            return np.asarray(np.maximum(predicted * (1 - predicted), 0))
        power = rows.target.power if isinstance(rows.target, Tweedie) else 0
        shape = np.maximum(predicted, np.finfo(float).eps) ** power / (1 if rows.exposure is None else rows.exposure)
        residuals = self.observed - predicted
        weights = self._shares**2
        return np.asarray(shape * (np.square(residuals - residuals @ self._shares) @ weights) / (shape @ weights))

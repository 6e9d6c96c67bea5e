"""The target's loss as a function of a model's margins. Arrays are outputs by rows, and two classes have one output."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import entr

from featreport import Array, Rows

# Predictions move this far towards an even guess, so that no probability or rate is zero.
DOUBT = 0.001


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Half the deviance of some rows from `outcomes`: their own, or what a fuller model predicts for them."""

    rows: Rows
    outcomes: Array

    @cached_property
    def weights(self) -> Array:
        """With a mean of 1."""
        return self.rows.shares * len(self.rows)

    @property
    def freedom(self) -> int:
        """How many free coefficients an input has."""
        return max(self.rows.classes - 1, 1)

    @cached_property
    def guess(self) -> Array:
        """The best constant prediction."""
        return self.rows.target.guess(self.rows.y, self.rows.shares)

    def predictions(self, margins: Array) -> Array:
        """As rows by outputs, which is how a metric takes them."""
        outputs = self.rows.target.predictions(margins.T)
        if self.rows.target.family == "gaussian":
            return outputs
        return np.asarray(outputs + DOUBT * ((1 / self.rows.classes if self.rows.classes else self.guess) - outputs))

    def total(self, margins: Array) -> float:
        """The loss that a fit lowers."""
        target = self.rows.target
        with np.errstate(all="ignore"):  # A step too far gives no number, and is taken back.
            outputs = target.predictions(margins.T)
            if target.classes:
                return -float(np.vdot(self._weighted, np.log(outputs + 1e-300))) - self._entropy
            return float(self.weights @ target.losses(self.outcomes[:, 0], outputs) / 2)

    def slopes(self, margins: Array) -> tuple[Array, Array]:
        """Each row's weighted residuals, and its curvature. Many classes share their mean curvature."""
        means = self._means(margins)
        if self.rows.classes:
            spread = (means * (1 - means)).sum(axis=0) / self.freedom
            return (self._outcomes - means) * self.weights, np.maximum(spread, 1e-6) * self.weights
        if self.rows.target.family == "gaussian":
            return (self._outcomes - means) * self.weights, self.weights
        scale = means[0] ** (1 - getattr(self.rows.target, "power", 1)) * self.weights
        return (self._outcomes - means) * scale, means[0] * scale

    def bend(self, margins: Array, curvature: Array, change: Array) -> float:
        """The loss's second derivative along a change of the margins."""
        if len(change) == 1:
            return float(np.square(change[0]) @ curvature)
        means = self._means(margins)
        return float(((means * change**2).sum(axis=0) - (means * change).sum(axis=0) ** 2) @ self.weights)

    def dispersion(self, residuals: Array, curvature: Array, spent: float) -> float:
        """How much more the residuals vary than the curvature says, in a fit that `spent` degrees of freedom."""
        if self.rows.classes:
            return float(curvature @ self.weights / curvature.sum())
        return float(np.square(residuals).sum() / curvature.sum() / max(1 - spent / len(curvature), 0.1))

    def design_effects(self, inputs: Array, starts: Array, residuals: Array) -> Array:
        """For each run of inputs, how many times less its rows tell than independent rows would."""
        if self._clusters is None:
            return np.ones(len(starts))
        together = sum(np.square(self._clusters @ (inputs * each).T).sum(axis=0) for each in residuals)
        apart = np.square(inputs) @ np.square(residuals).sum(axis=0)
        return np.asarray(np.maximum(np.add.reduceat(together, starts) / (np.add.reduceat(apart, starts) + 1e-300), 1))

    @cached_property
    def _clusters(self) -> sparse.csr_array | None:
        """Rows that belong together, or else stretches of time."""
        rows, size = self.rows, len(self.rows)
        if rows.units is not None:
            codes = rows.unit_codes()
        elif rows.times is not None:
            codes = np.searchsorted(np.sort(rows.times), rows.times) // int(np.sqrt(size))
        else:
            return None
        return sparse.csr_array((np.ones(size), (codes, np.arange(size))))

    @cached_property
    def _weighted(self) -> Array:
        return np.asarray(self.outcomes * self.weights[:, None])

    @cached_property
    def _entropy(self) -> float:
        return float(self.weights @ entr(self.outcomes).sum(axis=1))

    @cached_property
    def _outcomes(self) -> Array:
        return np.ascontiguousarray(self.outcomes.T[int(self.rows.classes == 2) :])

    def _means(self, margins: Array) -> Array:
        return self.rows.target.predictions(margins.T).T[int(self.rows.classes == 2) :]

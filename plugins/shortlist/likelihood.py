"""The target's loss as a function of a model's margins, which are its predictions on the link scale.

Arrays are outputs by rows, and two classes have one output. All that depends on the kind of target is the Target's.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from featreport import Array, Rows

# The step of the finite difference that gives a second derivative, on the scale of the margins.
STEP = 1e-4


@dataclass(frozen=True, eq=False)
class TargetLikelihood:
    """The weighted loss L(m) of some rows.

    Given the margins m₀ of a `fuller` model, it is L(m) − L(m₀) − L'(m₀)(m − m₀). That Bregman divergence is the loss
    that would be expected if the fuller model were the truth (for a canonical link, exactly), and is 0 at m₀.
    """

    rows: Rows
    fuller: Array | None = None

    @cached_property
    def weights(self) -> Array:
        """The rows' weights, scaled to a mean of 1."""
        return self.rows.shares * len(self.rows)

    @property
    def free_outputs(self) -> int:
        """How many free coefficients an input has. Of many classes' margins, one follows from the others."""
        return max(self.rows.target.width - 1, 1)

    def total(self, margins: Array) -> float:
        """Return the loss at these margins, summed over the rows, or with a `fuller` model the divergence from it."""
        if self.fuller is None:
            return self._loss(margins)
        loss, gradient = self._at_fuller
        return self._loss(margins) - loss - float(np.vdot(gradient, margins - self.fuller))

    def derivatives(self, margins: Array) -> tuple[Array, Array]:
        """Return the residuals, which are minus the loss's gradient (outputs × rows), and each row's curvature.

        With many classes, a row's curvatures are pooled into one, so that all outputs share a Gram matrix.
        """
        gradient, curvature = self._derivatives(margins)
        if self.fuller is not None:
            gradient = gradient - self._at_fuller[1]
        curvature = curvature.sum(axis=0) / self.free_outputs
        # A row that is predicted with certainty must still leave the Gram matrix invertible.
        return -gradient, np.maximum(curvature, 1e-6 * self.weights * (curvature @ self.rows.shares or 1))

    def curvature_along(self, margins: Array, residuals: Array, change: Array) -> float:
        """Return the loss's second derivative along a `change` of the margins, by a finite difference of the gradient.

        `residuals` are those at `margins`, which the caller has already.
        """
        step = STEP * (np.abs(margins).max() + 1) / (np.abs(change).max() or 1)
        return float(np.vdot(residuals - self.derivatives(margins + step * change)[0], change) / step)

    def dispersion(self, margins: Array, curvature: Array, parameters: float) -> float:
        """Pearson's estimate of the dispersion, in the units of the loss, after fitting so many `parameters`."""
        target = self.rows.target
        noise = target.noise(self.rows.y, target.predictions(margins.T))
        if not np.ptp(noise):
            parameters = 0  # The dispersion is known, as that of classes is, and so no fit understates it.
        # By convention, the correction for the degrees of freedom is at most tenfold.
        return float((noise * self.weights) @ curvature / curvature.sum() / max(1 - parameters / len(noise), 0.1))

    def design_effects(self, inputs: Array, starts: Array, residuals: Array) -> Array:
        """Return each term's design effect: its score's cluster-robust variance over that for independent rows.

        `starts` gives each term's first row in `inputs`. An effect is at least 1, and is 1 if the rows are independent.
        """
        if self._clusters is None:
            return np.ones(len(starts))
        clustered = sum(np.square(self._clusters @ (inputs * each).T).sum(axis=0) for each in residuals)
        independent = np.square(inputs) @ np.square(residuals).sum(axis=0)
        ratios = np.add.reduceat(clustered, starts) / (np.add.reduceat(independent, starts) + 1e-300)
        return np.asarray(np.maximum(ratios, 1))

    def _loss(self, margins: Array) -> float:
        target = self.rows.target
        with np.errstate(all="ignore"):  # A step too far gives no number, and is taken back.
            return float(self.weights @ target.losses(self.rows.y, target.predictions(margins.T)))

    def _derivatives(self, margins: Array) -> tuple[Array, Array]:
        gradient, curvature = self.rows.target.derivatives(self.rows.y, margins.T)
        return gradient.T * self.weights, curvature.T * self.weights

    @cached_property
    def _at_fuller(self) -> tuple[float, Array]:
        """The loss and its gradient at the fuller model's margins."""
        assert self.fuller is not None
        return self._loss(self.fuller), self._derivatives(self.fuller)[0]

    @cached_property
    def _clusters(self) -> sparse.csr_array | None:
        """A matrix, clusters × rows, that sums within clusters, or None if the rows are independent.

        The clusters are the rows' units. Rows that have only times are cut into about √n consecutive periods, as in the
        method of batch means.
        """
        rows, size = self.rows, len(self.rows)
        if rows.units is not None:
            codes = rows.unit_codes()
        elif rows.times is not None:
            codes = np.searchsorted(np.sort(rows.times), rows.times) // int(np.sqrt(size))
        else:
            return None
        return sparse.csr_array((np.ones(size), (codes, np.arange(size))))

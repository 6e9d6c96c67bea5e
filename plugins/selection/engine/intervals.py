"""Wald intervals, which hold only for a model that no search chose.

The covariance is φ H⁻¹, for the information H and Pearson's dispersion φ. With weights, groups or overdispersed
Poisson counts it is the sandwich H⁻¹JH⁻¹, where J is the variance of the score, summed within groups. For G groups,
n rows and k columns that is multiplied by G / (G − 1) × (n − 1) / (n − k), as statsmodels does.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from .arrays import Floats
from .dispersion import CLEARLY_OVERDISPERSED, ignored_dispersion
from .frame import ModelFrame
from .model import Fit


@dataclass(frozen=True)
class Uncertainty:
    """The covariance of a model's coefficients, as columns × equations × columns × equations.

    It is held for orthonormal columns, so that nearly dependent ones lose no digits. `whitening` makes those columns
    from the design's. `degrees` are the degrees of freedom of Student's t.
    """

    covariance: Floats
    whitening: Floats
    degrees: float
    is_sandwich: bool

    @classmethod
    def of(cls, frame: ModelFrame, fit: Fit) -> Self | None:
        """Estimate a fit's covariance as the module's docstring says. Return None if there is only one group."""
        family, groups = frame.family, frame.group_count
        residual_degrees = frame.rows - fit.subspace.rank
        if groups < 2:
            return None
        _, means, errors = frame.evaluate(fit)
        whitening = fit.subspace.padded(fit.subspace.whitening().T)
        x = frame.times(whitening.T)
        covariance, degrees = np.linalg.inv(family.information(x, frame.prior_weights, means)), np.inf
        is_overdispersed = ignored_dispersion(frame, fit) > CLEARLY_OVERDISPERSED
        is_sandwich = frame.is_weighted or frame.groups is not None or is_overdispersed
        if is_sandwich:
            scores = (x[:, None] * errors * frame.prior_weights).reshape(-1, frame.rows)
            influences = covariance @ frame.group_sums(scores)
            covariance = influences @ influences.T * groups / (groups - 1) * (frame.rows - 1) / residual_degrees
            degrees = min(groups - 1, residual_degrees)
        elif family.has_dispersion:
            covariance = covariance * np.sum(errors**2 / family.variances(means)) / residual_degrees
            degrees = residual_degrees
        return cls(np.asarray(covariance).reshape(len(x), len(errors), len(x), -1), whitening, degrees, is_sandwich)

    def half_widths(self, columns: list[int], multipliers: Floats) -> Floats:
        """Half the width of the 95% interval of a weighted sum of some columns' coefficients, in each equation."""
        contrast = multipliers @ self.whitening[columns]
        variances = np.einsum("...i,ieje,...j->...e", contrast, self.covariance, contrast)
        # With 10⁹ degrees of freedom, Student's t stands for the normal distribution.
        return np.asarray(stdtrit(min(self.degrees, 1e9), 0.975) * np.sqrt(variances.clip(0)))

"""The dispersion φ of counts and amounts: how many times as much they vary as their family's variance says."""

import numpy as np

from .arrays import Floats
from .frame import ModelFrame, Residuals
from .log_link import Poisson
from .model import Fit

# Rows that a model fits perfectly say nothing about their variance. This share of the target's stands in for it.
LEAST_VARIANCE = 1e-6
# A row's expected squared score counts as at least this share of the mean of all, since a tiny one would swamp the mean
# of the ratios. The share is a convention.
LEAST_EXPECTED_SHARE = 0.01
# Below this dispersion the plain AIC keeps hardly more noise than it should: 18% for 16%.
OVERDISPERSED = 1.1
# From this one up it keeps a quarter of the noise, and Poisson's intervals are a fifth too narrow.
CLEARLY_OVERDISPERSED = 1.5
# The normal quantile of a one-sided test at the 0.1% level.
CRITICAL_Z = 3.09


def dispersion(frame: ModelFrame, residuals: Residuals) -> float:
    """Estimate the dispersion from a fit's residuals, corrected for the coefficients that the fit used.

    It is the larger of two estimates. Pearson's is the mean of the rows' ratios of squared score to expected squared
    score. The ratio of their sums is the factor by which a noise feature's score varies more than the family allows.
    """
    squares, expected = _squared_scores(frame, residuals)
    ratio = max(np.mean(squares / expected), squares.sum() / expected.sum())
    # The degrees of freedom are counted in events, since zeros say little. By convention this at most quadruples φ.
    share_left = max(1 - residuals.rank / max(frame.events, 1), 0.25)
    return max(float(ratio / share_left), LEAST_VARIANCE)


def ignored_dispersion(frame: ModelFrame, fit: Fit) -> float:
    """The dispersion that the criterion does not allow for. Only the plain Poisson likelihood ignores any."""
    if isinstance(frame.family, Poisson) and not frame.is_design_based:
        return dispersion(frame, frame.residuals(fit))
    return 1.0


def is_overdispersed(frame: ModelFrame, residuals: Residuals) -> bool:
    """Return whether Poisson counts are significantly overdispersed, and by enough to matter (OVERDISPERSED).

    Either of two tests may show it: Pearson's, or the score test of Dean and Lawless (1989), which has more power where
    counts are small.
    """
    squares, expected = _squared_scores(frame, residuals)
    # Pearson's statistic less its expectation. For a Poisson count with mean μ, each term has the variance 2 + 1 / μ.
    excess = np.sum((squares - frame.prior_weights * residuals.variances[0]) / expected) + residuals.rank
    pearson = excess / np.sqrt(np.sum(2 + 1 / expected))
    dean_lawless = np.sum(squares - frame.prior_weights * frame.y) / np.sqrt(2 * expected @ expected)
    return bool(max(pearson, dean_lawless) > CRITICAL_Z) and dispersion(frame, residuals) >= OVERDISPERSED


def _squared_scores(frame: ModelFrame, residuals: Residuals) -> tuple[Floats, Floats]:
    """Return the square of each row's weighted score, and its expected value at a dispersion of 1."""
    expected = frame.prior_weights * residuals.variances[0]
    return (frame.prior_weights * residuals.errors[0]) ** 2, np.maximum(
        expected, LEAST_EXPECTED_SHARE * expected.mean()
    )

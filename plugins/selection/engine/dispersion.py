"""The dispersion φ of counts and amounts: how many times as much they vary as their family's variance says."""

import numpy as np

from .arrays import Floats
from .frame import ModelFrame, Residuals
from .log_link import Poisson
from .model import Fit

# Rows that a model fits perfectly say nothing about their variance. This share of the target's stands in for it.
LEAST_VARIANCE = 1e-6
# An expected square counts as at least this share of their mean, since a tiny one would swamp the mean of the ratios.
LEAST_EXPECTED = 0.01
# Below this dispersion the plain AIC keeps hardly more noise than it should: 18% for 16%.
OVERDISPERSED = 1.1
# From this one up it keeps a quarter of the noise, and Poisson's intervals are a fifth too narrow.
CLEARLY_OVERDISPERSED = 1.5
# The normal quantile of a one-sided test at the 0.1% level.
SIGNIFICANT = 3.09


def dispersion(frame: ModelFrame, residuals: Residuals) -> float:
    """Pearson's dispersion, or the factor by which the score of pure noise varies too much if that is larger."""
    squares, expected = _squared_scores(frame, residuals)
    ratio = max(np.mean(squares / expected), squares.sum() / expected.sum())
    # It is the events that a fit uses up, however many zeros lie between them. The correction is at most fourfold.
    share_left = max(1 - residuals.rank / max(frame.events, 1), 0.25)
    return max(float(ratio / share_left), LEAST_VARIANCE)


def ignored_dispersion(frame: ModelFrame, fit: Fit) -> float:
    """The dispersion that the criterion does not allow for. Only the plain Poisson likelihood ignores any."""
    if isinstance(frame.family, Poisson) and not frame.is_design_based:
        return dispersion(frame, frame.residuals(fit))
    return 1.0


def is_overdispersed(frame: ModelFrame, residuals: Residuals) -> bool:
    """By Pearson's test, or by the score test of Dean and Lawless (1989), which sees more where counts are small."""
    squares, expected = _squared_scores(frame, residuals)
    excess = np.sum((squares - frame.prior_weights * residuals.variances[0]) / expected) + residuals.rank
    pearson = excess / np.sqrt(np.sum(2 + 1 / expected))
    dean_lawless = np.sum(squares - frame.prior_weights * frame.y) / np.sqrt(2 * expected @ expected)
    return bool(max(pearson, dean_lawless) > SIGNIFICANT) and dispersion(frame, residuals) >= OVERDISPERSED


def _squared_scores(frame: ModelFrame, residuals: Residuals) -> tuple[Floats, Floats]:
    """Each row's squared score, and what the family expects of it."""
    expected = frame.prior_weights * residuals.variances[0]
    return (frame.prior_weights * residuals.errors[0]) ** 2, np.maximum(expected, LEAST_EXPECTED * expected.mean())

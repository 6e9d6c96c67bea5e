"""Newton's method with a line search, for one model. It gives up as soon as a bound shows that the model cannot win.

A step is H⁻¹g, for the Hessian H and the score g. Its *decrement*, gᵀH⁻¹g, is the fall in deviance that it promises.
Under separation there is no maximum, and the steps go on until the deviance has reached its limit.

The core's `fit_glm` cannot serve: it is penalised and stops early, where a criterion needs the exact maximum.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import lapack

from .arrays import Floats
from .bounds import MARGIN, floor_after_step
from .families import Loss
from .likelihood import Likelihood, Point

# A thousandth of the difference at which two criteria are tied.
CONVERGED = 1e-9
# An ordinary fit takes under 10 steps, and a separated one under 50.
MOST_STEPS = 500


class NoConvergence(Exception):
    """The fit found no maximum of the likelihood, nor its limit."""


def factorise(hessian: Floats) -> Floats:
    """Cholesky's factor. Separation flattens the likelihood in some directions, and a tiny ridge keeps steps finite."""
    for ridge in (1e-13, 1e-10):
        ridged = hessian.copy()
        ridged.flat[:: len(ridged) + 1] += ridge * hessian.diagonal() + 1e-30
        cholesky, failed = lapack.dpotrf(ridged.T, overwrite_a=True)
        if not failed and np.isfinite(cholesky.diagonal()).all():
            return np.asarray(cholesky)
    raise NoConvergence


def solve(cholesky: Floats, right: Floats) -> Floats:
    return np.asarray(lapack.dpotrs(cholesky, right)[0])


def maximise(likelihood: Likelihood, point: Point, loss_of: Loss, ceiling: float) -> Point:
    """Fit from a point. Give up once a floor under the loss lies above the ceiling, and return that as the deviance."""
    tolerance = min(CONVERGED, likelihood.negligible)
    for _ in range(MOST_STEPS):
        cholesky = factorise(likelihood.hessian(point))
        step = solve(cholesky, point.score.ravel()).reshape(point.score.shape)
        decrement, change = float(np.vdot(step, point.score)), likelihood.largest_changes(step)
        # A short step gains what it promises, to within that gain times its length.
        if decrement <= tolerance or (change <= MARGIN / 2 and decrement * change <= 10 * CONVERGED):
            # A step that is still long runs off with a separation, and gains nothing.
            coefficients = point.coefficients + (change < 1) * step
            return replace(point, coefficients=coefficients, deviance=point.deviance - decrement, cholesky=cholesky)
        if loss_of(point.deviance - decrement) > ceiling:
            floor = floor_after_step(point.deviance, decrement, change)
            if loss_of(floor) <= ceiling:
                floor = floor_after_step(point.deviance, decrement, likelihood.steepest_falls(point, step[None])[0])
            if loss_of(floor) > ceiling:
                return replace(point, coefficients=point.coefficients + step, deviance=float(floor))
        point = _line_search(likelihood, point, step, decrement)
    raise NoConvergence


def _line_search(likelihood: Likelihood, start: Point, step: Floats, promised: float) -> Point:
    """A point along the step whose deviance is no higher, but for rounding."""
    rounding = 1e-12 * (start.deviance + likelihood.total_weight)
    length, point = 1.0, likelihood.at(start.coefficients + step)
    # On a parabola a step gains what it promised, and on the exponential tail of a separation 1.26 times that.
    while length < 8 and start.deviance - point.deviance > 1.2 * promised:
        further = likelihood.at(start.coefficients + 2 * length * step)
        if not further.deviance < point.deviance - rounding:
            break
        length, point = 2 * length, further
    # Each cut is deeper than the last, since a step can be too long by many powers of ten.
    for divisor in range(2, 42):
        if point.deviance <= start.deviance + rounding:
            return point
        length /= divisor
        point = likelihood.at(start.coefficients + length * step)
    raise NoConvergence

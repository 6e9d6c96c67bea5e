"""A generalised linear model of any kind of target, fitted by L-BFGS from the target's own loss and derivatives.

It lowers  Σ weight × loss + c |b|² / 2,  where c is the loss's mean curvature at the constant guess. So the ridge
penalty weighs as much as one row of weight 1, whatever the loss's unit.

Two plugins have solvers of their own, for other jobs. The shortlist's learns a penalty for each term and needs the
posterior covariance. The AIC searches need the exact maximum of a likelihood without any penalty.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from ..data.target import Array, Target


def fit_glm(target: Target, inputs: Array, y: Array, weights: Array) -> tuple[Array, Array]:
    """The constant guess's margins, and the coefficients, by input and margin, that are added to them.

    `inputs` is rows by inputs, and needs a column of ones if the constant is to move.
    """
    shares = weights / weights.sum()
    constant = target.margins(target.guess(y, shares))
    start = np.tile(constant, (len(y), 1))
    first_loss = target.losses(y, target.predictions(start)) @ shares or 1.0
    curvature = (shares @ target.derivatives(y, start)[1]).mean() / first_loss
    # L-BFGS needs few steps in coordinates where the loss starts at 1 and its Hessian at the identity.
    ridge = np.eye(inputs.shape[1]) * curvature / weights.sum()
    whitening = np.linalg.inv(np.linalg.cholesky(curvature * (inputs.T * shares) @ inputs + ridge)).T
    design, penalty = inputs @ whitening, whitening.T @ ridge @ whitening
    shape, scaled = (inputs.shape[1], len(constant)), shares / first_loss

    def loss_and_gradient(flat: Array) -> tuple[float, Array]:
        slopes = flat.reshape(shape)
        margins = constant + design @ slopes
        loss = target.losses(y, target.predictions(margins)) @ scaled + np.vdot(slopes, penalty @ slopes) / 2
        gradient = design.T @ (target.derivatives(y, margins)[0] * scaled[:, None]) + penalty @ slopes
        return float(loss), gradient.ravel()

    best = minimize(loss_and_gradient, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", tol=1e-7)
    return constant, whitening @ best.x.reshape(shape)


@dataclass(eq=False)
class GLM:
    """The same under scikit-learn's names, as the linear reference model of a family that scikit-learn lacks."""

    target: Target

    def fit(self, x: Array, y: Array, sample_weight: Array) -> "GLM":
        """Set `intercept_` and `coef_`."""
        constant, slopes = fit_glm(self.target, np.column_stack([np.ones(len(x)), x]), y, sample_weight)
        self.intercept_, self.coef_ = constant + slopes[0], slopes[1:].T
        return self

    def predict(self, x: Array) -> Array:
        """Rows by outputs."""
        return self.target.predictions(x @ self.coef_.T + self.intercept_)

"""Wald intervals, which hold only for a model that no search chose."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from .arrays import Floats
from .design_effects import group_sums, residuals
from .frame import ModelFrame
from .glm import GLMFit
from .model import Fit


@dataclass(frozen=True)
class Uncertainty:
    """`root` is laid out like the design's coefficients, with a last axis along which they vary independently.

    The variance `is_robust` where it is a sandwich. `degrees` are those of Student's t.
    """

    root: Floats
    degrees: float
    is_robust: bool

    @classmethod
    def of(cls, frame: ModelFrame, fit: Fit, is_overdispersed: bool) -> Self | None:
        """None where a single group leaves no variance to measure."""
        rows, basis, weights = len(frame.y), fit.subspace.basis, frame.prior_weights
        units, spare = rows if frame.groups is None else int(frame.groups.max()) + 1, rows - len(basis)
        if units < 2:
            return None
        found, turn = residuals(frame, fit), fit.subspace.whitening()
        equations = len(found.errors)
        if isinstance(fit, GLMFit) and frame.has_classes:
            information = fit.columns.only(np.array(basis), turn).information(fit.point)
        else:
            # Variances without their dispersion, which for least squares and gamma is all there is to them.
            variances = np.ones(rows) if frame.family in ("gaussian", "gamma") else found.variances[0]
            lines = (turn @ block[basis] for block in frame.blocks(weights * variances))
            information = np.asarray(sum(x @ x.T for x in lines))
        covariance, degrees = np.linalg.inv(information), np.inf
        if is_robust := frame.weights is not None or frame.groups is not None or is_overdispersed:
            sums = (np.tensordot(turn, block[basis], 1) for block in group_sums(frame, weights * found.errors))
            spread = sum((scores := block.reshape(len(covariance), -1)) @ scores.T for block in sums)
            covariance = covariance @ spread @ covariance * units / (units - 1) * (rows - 1) / spare
            degrees = min(units - 1, spare)
        elif frame.family not in ("binomial", "multinomial", "poisson"):
            covariance, degrees = covariance * np.sum(found.errors[0] ** 2 / variances) / spare, spare
        sizes, axes = np.linalg.eigh(covariance)
        root = np.zeros((frame.design.width, equations, len(sizes)))
        root[basis] = np.tensordot(turn.T, (axes * np.sqrt(sizes.clip(0))).reshape(len(basis), equations, -1), 1)
        return cls(root, degrees, is_robust)

    def margins(self, columns: list[int], shares: Floats) -> Floats:
        """Half the width of the 95% interval of a sum of some columns' coefficients, in each equation."""
        errors = np.linalg.norm(np.tensordot(shares, self.root[columns], 1), axis=-1)
        return np.asarray(stdtrit(min(self.degrees, 1e9), 0.975) * errors)

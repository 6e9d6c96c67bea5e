"""A generalised linear model with a ridge penalty for each term, which is learnt from the rows by empirical Bayes.

The coefficients b_j of term j have the prior N(0, v_j). With the dispersion φ, a fit lowers

    loss(b) + Σ_j λ_j |b_j|² / 2,    where λ_j = φ / v_j.

With the Gram matrix G = X'WX, whose weights W are the rows' curvatures, the posterior covariance is φΣ, where
Σ = (G + diag λ)⁻¹. The rows determine γ_j = Σ_{i in j} (1 − λ_i Σ_ii) effective parameters of term j, and the marginal
likelihood is highest at v_j = |b_j|² / γ_j (MacKay, 1992, "Bayesian interpolation"). Here each variance is also drawn
towards the pooled variance v̄ of the terms of its kind, as if by one more coefficient:

    v_j = (|b_j|² + v̄) / (γ_j + 1).

So a few strong effects hold the noise near 0, while many weak ones all stay.

The core's `fit_glm` cannot serve, since it has one fixed penalty, gives no Σ, and cannot add or drop a term cheaply.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, pairwise
from typing import Literal, Self

import numpy as np
from scipy.linalg import lapack

from featreport import Array

from .likelihood import TargetLikelihood

# These limits are conventions that trade accuracy for time. The fit only ranks features, so it need not be exact.
# A round takes at most so many steps, and halves each at most so often.
MOST_STEPS, MOST_HALVINGS = 8, 20
# A fit has converged when the next step is expected to gain less than this many squared standard errors.
CONVERGED = 0.1
# A penalty stays within this factor of the rows' weight, so that exact twins and exact fits can still be inverted.
PENALTY_RANGE = 1e9
# The Gram matrix is costly to compute, so it is kept until the rows' curvatures have changed by this share.
GRAM_TOLERANCE = 0.15

TermKind = Literal["linear", "curve", "pair"]


@dataclass(frozen=True, eq=False)
class RidgeTerm:
    """A group of inputs (inputs × rows), made from one column or a pair, whose coefficients share a prior variance."""

    kind: TermKind
    columns: tuple[str, ...]
    features: frozenset[str]
    inputs: Array


@dataclass(eq=False)
class Ridge:
    """A fitted model. `design` is X', the intercept and then the terms' inputs. `coefficients` is outputs by inputs.

    `variances` holds each term's v, and `gram` was computed with the curvatures `gram_weights`.
    """

    likelihood: TargetLikelihood
    terms: tuple[RidgeTerm, ...]
    design: Array
    coefficients: Array
    variances: Array
    dispersion: float
    gram: Array
    gram_weights: Array
    learns_variances: bool = True
    # `fit` sets Σ, and the likelihood's derivatives at the fitted margins.
    covariance: Array = field(init=False)
    residuals: Array = field(init=False)
    curvature: Array = field(init=False)

    @classmethod
    def constant(cls, likelihood: TargetLikelihood) -> Self:
        """The model with an intercept alone."""
        rows = likelihood.rows
        design = np.ones((1, len(rows)))
        intercept = rows.target.margins(rows.target.guess(rows.y, rows.shares)[None]).T
        _, curvature = likelihood.derivatives(intercept @ design)
        dispersion = likelihood.dispersion(intercept @ design, curvature, parameters=1) or 1.0
        gram = design * curvature @ design.T
        return cls(likelihood, (), design, intercept, np.empty(0), dispersion, gram, curvature).fit(rounds=1)

    @property
    def margins(self) -> Array:
        """The predictions on the link scale, as outputs by rows."""
        return np.asarray(self.coefficients @ self.design)

    @property
    def row_variance(self) -> float:
        """The variance of one row's outcome, on the scale of the margins."""
        return float(self.dispersion / self.curvature.mean())

    @property
    def slices(self) -> list[slice]:
        """Where each term's inputs lie in the design."""
        return [slice(start, end) for start, end in pairwise(self._edges)]

    def inputs_by_feature(self, features: Collection[str]) -> dict[str, Array]:
        """For those of some features that have terms, the positions of their inputs."""
        found: dict[str, list[int]] = {}
        wanted = set(features)
        for term, inputs in zip(self.terms, self.slices, strict=True):
            for name in sorted(term.features & wanted):
                found.setdefault(name, []).extend(range(inputs.start, inputs.stop))
        return {name: np.array(positions) for name, positions in found.items()}

    def plus(self, terms: Sequence[RidgeTerm], rounds: int) -> Self:
        """Return the model with more terms, refitted for so many rounds. The Gram matrix is extended, not recomputed.

        The new terms start with wide priors, whose variances sum to that of one row's outcome. If the variances are not
        being learnt, each term gets the whole of it.
        """
        if not terms:
            return self
        known, design = len(self.design), np.vstack([self.design, *(term.inputs for term in terms)])
        share_count = len(terms) if self.learns_variances else 1
        products = design[known:] * self.gram_weights @ design.T
        return replace(
            self,
            terms=(*self.terms, *terms),
            design=design,
            coefficients=np.pad(self.coefficients, ((0, 0), (0, len(design) - known))),
            variances=np.append(self.variances, np.full(len(terms), self.row_variance / share_count)),
            gram=np.block([[self.gram, products[:, :known].T], [products]]),
        ).fit(rounds)

    def without(self, features: Collection[str], rounds: int = 1) -> Self:
        """Return the model without any term that involves these features, refitted for so many rounds."""
        stays = np.array([term.features.isdisjoint(features) for term in self.terms], dtype=bool)
        if stays.all():
            return self
        kept = np.append(True, np.repeat(stays, np.diff(self._edges)))
        design, covariance = self.design[kept], self.covariance[~kept]
        # The fit starts from the posterior mean given that the others are 0, unless just leaving them out is better.
        plain = self.coefficients[:, kept]
        conditional = plain - self.coefficients[:, ~kept] @ np.linalg.solve(covariance[:, ~kept], covariance[:, kept])
        is_better = self.likelihood.total(conditional @ design) <= self.likelihood.total(plain @ design)
        return replace(
            self,
            terms=tuple(compress(self.terms, stays)),
            design=design,
            coefficients=conditional if is_better else plain,
            variances=self.variances[stays],
            gram=self.gram[np.ix_(kept, kept)],
        ).fit(rounds)

    def fit(self, rounds: int) -> Self:
        """Fit in place, and return the model itself.

        Each round recomputes the Gram matrix if it is out of date, inverts it with the penalties to give Σ, and updates
        the coefficients. If the model `learns_variances`, the round then updates those and the dispersion.
        """
        self.residuals, self.curvature = self.likelihood.derivatives(self.margins)
        for _ in range(rounds):
            if np.abs(self.curvature - self.gram_weights).sum() > GRAM_TOLERANCE * self.curvature.sum():
                weighted = self.design * np.sqrt(self.curvature)
                self.gram, self.gram_weights = weighted @ weighted.T, self.curvature
            total_weight = self.gram[0, 0]
            penalties = np.repeat(self.dispersion / self.variances, np.diff(self._edges))
            penalties = np.append(0, penalties.clip(total_weight / PENALTY_RANGE, total_weight * PENALTY_RANGE))
            self.covariance = _inverse(self.gram + np.diag(penalties))
            self._update_coefficients(penalties)
            if self.learns_variances:
                self._update_variances(penalties)
        return self

    @cached_property
    def _edges(self) -> Array:
        """Where each term's inputs start in the design, and where the last ends."""
        return np.cumsum([1, *(len(term.inputs) for term in self.terms)])

    def _update_coefficients(self, penalties: Array) -> None:
        """Lower the penalised loss by conjugate gradients (Fletcher and Reeves), preconditioned by Σ.

        Where Σ is exact, the first step is Newton's. Each step's length is the minimum of a parabola along its
        direction, and is halved for as long as the objective would rise. The residuals and curvatures are kept up to
        date.
        """
        likelihood, margins = self.likelihood, self.margins

        def objective(coefficients: Array, margins: Array) -> float:
            return likelihood.total(margins) + float((coefficients**2 @ penalties).sum()) / 2

        direction, last_decrement = np.zeros_like(self.coefficients), np.inf
        for _ in range(MOST_STEPS):
            negative_gradient = self.residuals @ self.design.T - self.coefficients * penalties
            newton_step = negative_gradient @ self.covariance
            decrement = np.vdot(negative_gradient, newton_step)
            if decrement < CONVERGED * self.dispersion * len(negative_gradient):
                break
            direction, last_decrement = newton_step + decrement / last_decrement * direction, decrement
            change = direction @ self.design
            curvature = likelihood.curvature_along(margins, self.residuals, change) + (direction**2 @ penalties).sum()
            length, before = np.vdot(negative_gradient, direction) / curvature, objective(self.coefficients, margins)
            for _ in range(MOST_HALVINGS):
                moved = self.coefficients + length * direction, margins + length * change
                if objective(*moved) <= before:
                    self.coefficients, margins = moved
                    break
                length /= 2
            self.residuals, self.curvature = likelihood.derivatives(margins)

    def _update_variances(self, penalties: Array) -> None:
        """Update the dispersion, and each term's prior variance by the formula in the module's docstring.

        Where rows are dependent, |b|² is first divided by the term's design effect.
        """
        likelihood, starts = self.likelihood, self._edges[:-1]
        effective = np.maximum(1 - penalties * self.covariance.diagonal(), 1 / PENALTY_RANGE)
        dispersion = likelihood.dispersion(self.margins, self.curvature, effective.sum())
        self.dispersion = max(dispersion, self.dispersion / 10)  # An exact fit must not take it to 0 in one round.
        if not self.terms:
            return
        squares = np.add.reduceat(np.square(self.coefficients).sum(axis=0), starts)
        squares /= likelihood.design_effects(self.design, starts, self.residuals)
        parameters = np.add.reduceat(effective, starts) * likelihood.free_outputs
        # A term that the rows determine well says little about how large an uncertain one is, so it weighs little in v̄.
        weights = (1 - np.maximum.reduceat(effective, starts) + 1 / PENALTY_RANGE) / self.variances
        kinds = np.unique([term.kind for term in self.terms], return_inverse=True)[1]
        pooled = np.bincount(kinds, squares * weights) / np.bincount(kinds, parameters * weights)
        self.variances = np.maximum((squares + pooled[kinds]) / (parameters + 1), self.row_variance / PENALTY_RANGE)


def _inverse(matrix: Array) -> Array:
    """Invert a positive definite matrix LL' as (L⁻¹)'L⁻¹. Unlike dpotri, the product lets other threads run."""
    cholesky = lapack.dpotrf(matrix.T, lower=True)[0]
    inverted = lapack.dtrtri(cholesky, lower=True, overwrite_c=True)[0]
    return np.asarray(inverted.T @ inverted)

"""A ridge regression that learns how hard to penalise each term, by the evidence of its own rows (MacKay, 1992)."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Literal, Self

import numpy as np
from scipy.linalg import lapack

from featreport import Array

from .likelihood import Likelihood

# The prior of a term's variance weighs as much as this many coefficients. With 1, effects have Cauchy's long tails.
POOLING = 1.0
MOST_STEPS = 8
# A fit is done when a step promises less than this many squared standard errors.
SETTLED = 0.1
# A penalty stays within this factor of the rows' weight, so that exact twins and exact fits can still be inverted.
SPAN = 1e9
STALE = 0.15

Kind = Literal["line", "curve", "pair"]


@dataclass(frozen=True, eq=False)
class Component:
    """Inputs by rows, whose coefficients share one variance. The training rows come first."""

    kind: Kind
    columns: tuple[str, ...]
    features: frozenset[str]
    inputs: Array


@dataclass(eq=False)
class Ridge:
    """`design` is the intercept and the terms' inputs, and `variances` the prior variance of each term's coefficients.

    `gram` is the loss's curvature in the coefficients. It was taken at the rows' `bends`.
    Unless it `learns`, variances and dispersion stay as given.
    """

    likelihood: Likelihood
    terms: tuple[Component, ...]
    design: Array
    coefficients: Array
    variances: Array
    dispersion: float
    gram: Array | None = None
    learns: bool = True
    bends: Array | float = 0.0
    # What `fit` leaves behind.
    precision: Array = field(init=False)
    covariance: Array = field(init=False)
    slopes: tuple[Array, Array] = field(init=False)

    @classmethod
    def constant(cls, likelihood: Likelihood, held: int) -> Self:
        """The model with no term, which will also predict so many held-out rows."""
        size, start = len(likelihood.rows), likelihood.rows.target.margins(likelihood.guess[None]).T
        dispersion = likelihood.dispersion(*likelihood.slopes(np.repeat(start, size, axis=1)), 1)
        return cls(likelihood, (), np.ones((1, size + held)), start, np.empty(0), dispersion or 1.0).fit(1)

    @cached_property
    def edges(self) -> Array:
        """Where each term's inputs start in the design, and where the last ends."""
        return np.cumsum([1, *(len(term.inputs) for term in self.terms)])

    @property
    def margins(self) -> Array:
        """Of the training rows."""
        return np.asarray(self.coefficients @ self._training)

    @property
    def noise(self) -> float:
        """The variance of one row's outcome, on the scale of the margins."""
        return float(self.dispersion / self.slopes[1].mean())

    def held_out(self) -> Array:
        """The predictions for the held-out rows."""
        return self.likelihood.predictions(self.coefficients @ self.design[:, len(self.likelihood.rows) :])

    def inputs_of(self, features: Collection[str]) -> Array:
        """Which inputs belong to a term of these features."""
        return np.repeat(
            [False, *(not term.features.isdisjoint(features) for term in self.terms)], np.diff(self.edges, prepend=0)
        )

    def places(self, features: Collection[str], counts: Callable[[Component], bool] = bool) -> dict[str, Array]:
        """For those of some features that have terms, the positions of their inputs."""
        found: dict[str, list[int]] = {}
        wanted = set(features)
        for term, start, end in zip(self.terms, self.edges, self.edges[1:], strict=False):
            for name in sorted(term.features & wanted) if counts(term) else ():
                found.setdefault(name, []).extend(range(start, end))
        return {name: np.array(at) for name, at in found.items()}

    def design_effects(self) -> Array:
        """For each term, how many times less its rows tell than independent rows would."""
        return self.likelihood.design_effects(self._training, self.edges[:-1], self.slopes[0])

    def plus(self, terms: Sequence[Component], rounds: int) -> Self:
        """The model with more terms, which start out as able to explain all the noise between them."""
        if not terms:
            return self
        design = np.vstack([self.design, *(term.inputs for term in terms)])
        coefficients = np.pad(self.coefficients, ((0, 0), (0, len(design) - len(self.design))))
        variances = np.append(self.variances, np.full(len(terms), self.noise / (len(terms) if self.learns else 1)))
        wider = replace(
            self, terms=(*self.terms, *terms), design=design, coefficients=coefficients, variances=variances
        )
        assert self.gram is not None
        known, training = len(self.design), wider._training
        new = training[known:] * self.bends @ training.T
        wider.gram = np.block([[self.gram, new[:, :known].T], [new]])
        return wider.fit(rounds)

    def without(self, features: Collection[str], rounds: int) -> Self:
        """The model without every term of some features."""
        gone = self.inputs_of(features)
        if not gone.any():
            return self
        assert self.gram is not None
        stays, covariance = ~gone[self.edges[:-1]], self.covariance[gone]
        terms, gram = tuple(compress(self.terms, stays)), self.gram[np.ix_(~gone, ~gone)]
        rest = replace(self, terms=terms, design=self.design[~gone], variances=self.variances[stays], gram=gram)
        # The others make up for them as if the loss were quadratic, unless that does more harm than good.
        shift = self.coefficients[:, gone] @ np.linalg.solve(covariance[:, gone], covariance[:, ~gone])
        starts = self.coefficients[:, ~gone] - shift, self.coefficients[:, ~gone]
        rest.coefficients = min(
            starts, key=lambda each: np.nan_to_num(self.likelihood.total(each @ rest._training), nan=np.inf)
        )
        return rest.fit(rounds)

    def fit(self, rounds: int) -> Self:
        """Take the coefficients and the variances in turn."""
        margins = self.margins
        self.slopes = self.likelihood.slopes(margins)
        for _ in range(rounds):
            # The gram is dear, and serves while the rows' curvatures stay close. Those of a squared error never change.
            bends = self.slopes[1]
            if self.gram is None or np.abs(bends - self.bends).sum() > STALE * bends.sum():
                rooted = self._training * np.sqrt(bends)
                self.gram, self.bends = rooted @ rooted.T, bends
            penalties = np.repeat(self.dispersion / self.variances, np.diff(self.edges))
            penalties = np.append(0, penalties.clip(self.gram[0, 0] / SPAN, self.gram[0, 0] * SPAN))
            self.precision = self.gram.copy()
            self.precision.flat[:: len(penalties) + 1] += penalties
            self.covariance = _inverse(self.precision)
            margins = self._descend(penalties, margins)
            if self.learns:
                self._learn_variances(penalties)
        return self

    @property
    def _training(self) -> Array:
        return self.design[:, : len(self.likelihood.rows)]

    def _descend(self, penalties: Array, margins: Array) -> Array:
        """The margins after Newton's method, with conjugate steps where the curvature at hand is not the exact one."""
        likelihood = self.likelihood
        direction, before, value = np.zeros_like(self.coefficients), np.inf, None
        for _ in range(MOST_STEPS):
            residuals, curvature = self.slopes
            slope = residuals @ self._training.T - self.coefficients * penalties
            newton = slope @ self.covariance
            if (promise := np.vdot(slope, newton)) < SETTLED * self.dispersion * len(slope):
                break
            direction, before = newton + promise / before * direction, promise
            change = direction @ self._training
            bend = likelihood.bend(margins, curvature, change) + (direction**2 @ penalties).sum()
            value = value or likelihood.total(margins) + (self.coefficients**2 @ penalties).sum() / 2
            for length in np.vdot(slope, direction) / bend / 2.0 ** np.arange(20):
                moved = self.coefficients + length * direction
                if (lower := likelihood.total(margins + length * change) + (moved**2 @ penalties).sum() / 2) <= value:
                    self.coefficients, margins, value = moved, margins + length * change, lower
                    break
            self.slopes = likelihood.slopes(margins)
        return margins

    def _learn_variances(self, penalties: Array) -> None:
        """Terms of a kind borrow from each other: few strong effects silence the rest, and many weak ones all stay."""
        determined, starts = np.maximum(1 - penalties * self.covariance.diagonal(), 1 / SPAN), self.edges[:-1]
        self.dispersion = max(self.likelihood.dispersion(*self.slopes, determined.sum()), self.dispersion / 10)
        if not self.terms:
            return
        squares = np.add.reduceat(np.square(self.coefficients).sum(axis=0), starts) / self.design_effects()
        counts = np.add.reduceat(determined, starts) * self.likelihood.freedom
        kinds = np.unique([term.kind for term in self.terms], return_inverse=True)[1]
        # Terms that the rows determine well say little about how large a doubtful one is.
        say = (1 - np.maximum.reduceat(determined, starts) + 1 / SPAN) / self.variances
        usual = np.bincount(kinds, squares * say) / np.bincount(kinds, counts * say)
        self.variances = np.maximum((squares + POOLING * usual[kinds]) / (counts + POOLING), self.noise / SPAN)


def _inverse(matrix: Array) -> Array:
    lower = lapack.dpotri(lapack.dpotrf(matrix.T, lower=True)[0], lower=True, overwrite_c=True)[0]
    inverse: Array = lower + lower.T
    np.fill_diagonal(inverse, lower.diagonal())
    return inverse

"""The likelihoods that are fitted by iteration. Arrays have a line for each equation and a column for each row."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import xlogy

from .arrays import Floats, Ints

# Exponents beyond this would bring overflow, or subnormal numbers, which are very slow.
LARGEST_EXPONENT = 200
FEW_EQUATIONS = 3
# An outcome with less weighted probability than this is one that the fit has ruled out.
RULED_OUT = 1e-9


@dataclass(frozen=True)
class GLMLikelihood(ABC):
    """A deviance that is convex in the linear predictor. Its `means` are the exponential terms that it is made of."""

    y: Floats
    weights: Floats

    @property
    def equations(self) -> int:
        return len(self.y)

    def take(self, rows: slice) -> Self:
        return replace(self, y=np.ascontiguousarray(self.y[:, rows]), weights=self.weights[rows])

    @abstractmethod
    def intercept(self) -> Floats:
        """The best constant predictor."""

    @abstractmethod
    def evaluate(self, linear: Floats) -> tuple[float, Floats]:
        """The deviance and the means at a linear predictor."""

    @abstractmethod
    def errors(self, means: Floats) -> Floats:
        """Each row's score for its own predictor. Under a canonical link that is the target less its mean."""

    @abstractmethod
    def variances(self, means: Floats) -> Floats:
        """The errors' variances as the model has them, for a dispersion of 1."""

    def curvatures(self, means: Floats) -> Floats:
        """How fast the errors fall as the predictor rises."""
        return self.variances(means)

    @abstractmethod
    def steepest_falls(self, means: Floats, changes: Floats) -> Floats:
        """The largest share of itself that any mean loses, to first order, under each change of the predictor."""

    def information(self, means: Floats, x: Floats, other: Floats | None = None) -> Floats:
        """The information between the lines of `x` and of `other`, ordered by line and then by equation.

        Without `other`, `x` is set against itself, and may be a stack of sets of lines.
        """
        curvatures = self.weights * self.curvatures(means)[0]
        if other is not None:
            return np.asarray((x * curvatures) @ other.T)
        scaled = x * np.sqrt(curvatures)
        return np.asarray(scaled @ scaled.mT)

    def _heed(self, means: Floats) -> Floats:
        # Under separation ruled-out means fall for ever, yet hold no likelihood that a bound could miss.
        return np.where(means * self.weights < RULED_OUT, 1e-3, 1.0)


@dataclass(frozen=True)
class LogitLikelihood(GLMLikelihood):
    """Classes. Class 0 is the reference, and every other class has an equation.

    The means cover all classes, so that 1 − p can be a sum. As a difference it has no digits left under separation.
    """

    def intercept(self) -> Floats:
        return np.asarray(np.log(self.y @ self.weights / ((1 - self.y.sum(axis=0)) @ self.weights)))

    def evaluate(self, linear: Floats) -> tuple[float, Floats]:
        top = linear.max(axis=0, initial=0)
        odds = np.empty((len(linear) + 1, len(top)))
        np.negative(top, out=odds[0])
        np.subtract(linear, top, out=odds[1:])
        total = np.exp(np.maximum(odds, -LARGEST_EXPONENT, out=odds), out=odds).sum(axis=0)
        each = top - np.einsum("ij,ij->j", self.y, linear) + np.log(total)
        return 2 * float(each @ self.weights), np.divide(odds, total, out=odds)

    def errors(self, means: Floats) -> Floats:
        return self.y * self._complements(means) - self._misses * means[1:]

    def variances(self, means: Floats) -> Floats:
        return means[1:] * self._complements(means)

    def steepest_falls(self, means: Floats, changes: Floats) -> Floats:
        heed, average = self._heed(means), np.einsum("qn,cqn->cn", means[1:], changes)
        falls = average[:, None] - changes
        falls *= heed[1:]
        average *= heed[0]
        return np.asarray(np.maximum(falls.max(axis=(1, 2)), average.max(axis=1)))

    def information(self, means: Floats, x: Floats, other: Floats | None = None) -> Floats:
        count = self.equations
        if other is None and count > FEW_EQUATIONS:
            return self._information_by_pairs(means, x)
        shares = means[1:] * np.sqrt(self.weights)
        sides = [x] if other is None else [x, other]
        wide = [(side[..., None, :] * shares).reshape(*side.shape[:-2], -1, shares.shape[1]) for side in sides]
        total = -(wide[0] @ wide[-1].mT).reshape(*x.shape[:-1], count, -1, count)
        for equation, variances in enumerate(self.weights * self.variances(means)):
            total[..., equation, :, equation] = (x * variances) @ sides[-1].mT
        return np.asarray(total.reshape(*wide[0].shape[:-1], -1))

    @cached_property
    def _misses(self) -> Floats:
        return 1 - self.y

    def _information_by_pairs(self, means: Floats, x: Floats) -> Floats:
        """The same from products of two lines and of two classes, which is half the arithmetic."""
        lines, classes = x.shape[-2], len(means)
        (pairs, line_places), (shares, class_places) = _products(x), _products(means * np.sqrt(self.weights))
        total = -(pairs @ shares.T)[..., class_places]
        own = np.arange(classes)
        total[..., own, own] = 0
        total[..., own, own] = -total.sum(axis=-1)
        size = lines * (classes - 1)
        return np.asarray(total[..., line_places, 1:, 1:].swapaxes(-2, -3).reshape(*x.shape[:-2], size, size))

    def _complements(self, means: Floats) -> Floats:
        return np.asarray((1 - np.eye(len(means))[1:]) @ means)


@dataclass(frozen=True)
class BinomialLikelihood(LogitLikelihood):
    """Two classes, in fewer passes over the rows."""

    information = GLMLikelihood.information

    def evaluate(self, linear: Floats) -> tuple[float, Floats]:
        means = np.empty((2, linear.shape[1]))
        capped = linear[0].clip(-LARGEST_EXPONENT, LARGEST_EXPONENT)
        total = np.exp(capped, out=means[1]) + 1
        means[1] *= np.reciprocal(total, out=means[0])
        each = np.log(total, out=total)
        each -= self.y[0] * linear[0]
        if linear.max() > LARGEST_EXPONENT:
            each += np.maximum(linear[0], capped) - capped
        return 2 * float(each @ self.weights), means

    def errors(self, means: Floats) -> Floats:
        return np.asarray(np.einsum("ij,ij->j", self._signs, means)[None])

    @cached_property
    def _signs(self) -> Floats:
        return np.vstack([self.y, self.y - 1])

    def steepest_falls(self, means: Floats, changes: Floats) -> Floats:
        rising, falling = means[::-1] * self._heed(means)
        return np.asarray(np.maximum((changes * rising).max(axis=(1, 2)), -(changes * falling).min(axis=(1, 2))))

    def _complements(self, means: Floats) -> Floats:
        return means[:1]


@dataclass(frozen=True)
class TweedieLikelihood(GLMLikelihood):
    """A log link, and a variance that grows as the mean to a `power` from 1 (Poisson) to 2 (gamma).

    The means are μ^(2 − power) and y μ^(1 − power), which are equal on average.
    """

    power: float

    def intercept(self) -> Floats:
        return np.asarray(np.log(self.y @ self.weights / self.weights.sum()))

    def evaluate(self, linear: Floats) -> tuple[float, Floats]:
        # The cap keeps a wild trial step finite; its deviance is still far too high to be accepted.
        capped = np.clip(linear[0], -LARGEST_EXPONENT, LARGEST_EXPONENT)
        means = np.exp(self._rates[:, None] * capped)
        means[1] *= self.y[0]
        rise, fall = self._rates
        each = (means[0] / rise if rise else capped) - (means[1] / fall if fall else self.y[0] * capped)
        return 2 * float((each - self._saturated) @ self.weights), means

    def errors(self, means: Floats) -> Floats:
        return means[1:] - means[:1]

    def variances(self, means: Floats) -> Floats:
        return means[:1]

    def curvatures(self, means: Floats) -> Floats:
        return np.asarray(np.abs(self._rates)[None] @ means)

    def steepest_falls(self, means: Floats, changes: Floats) -> Floats:
        heed = -self._rates[:, None] * self._heed(means) * (means > 0)
        return np.asarray((changes * heed).max(axis=(1, 2), initial=0))

    @cached_property
    def _rates(self) -> Floats:
        return np.array([2 - self.power, 1 - self.power])

    @cached_property
    def _saturated(self) -> Floats:
        y, (rise, fall) = self.y[0], self._rates
        if rise and fall:
            return np.asarray(-(y**rise) / (rise * fall))
        return np.asarray(y - xlogy(y, y) if rise else np.log(y) + 1)


def _products(x: Floats) -> tuple[Floats, Ints]:
    """The product of each pair of lines, once, and a square that gives each pair's place."""
    count = x.shape[-2]
    products, places = np.empty((*x.shape[:-2], count * (count + 1) // 2, x.shape[-1])), np.empty((count, count), int)
    for line in range(count):
        start = line * (line + 1) // 2
        np.multiply(x[..., : line + 1, :], x[..., line, None, :], out=products[..., start : start + line + 1, :])
        places[line, : line + 1] = places[: line + 1, line] = range(start, start + line + 1)
    return products, places

"""The likelihoods that are fitted by iteration. Arrays have a line for each equation and a column for each row."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from scipy.special import gammaln, xlogy

from .arrays import Floats, Ints, row_blocks

# An outcome with less weighted probability than this is one that the fit has ruled out.
RULED_OUT = 1e-9


class Likelihood(ABC):
    """A likelihood with its canonical link. A loss is −2 ln L, and `perfect` is the loss of a perfect fit."""

    y: Floats
    weights: Floats
    perfect: float
    intercept: Floats

    @property
    def equations(self) -> int:
        return len(self.y)

    @cached_property
    def constant_loss(self) -> float:
        return self.evaluate(np.broadcast_to(self.intercept[:, None], self.y.shape))[0]

    @abstractmethod
    def evaluate(self, linear: Floats) -> tuple[float, Floats]:
        """The loss and the means at a linear predictor."""

    @abstractmethod
    def variances(self, means: Floats) -> Floats:
        """Each equation's variance on each row."""

    @abstractmethod
    def steepest_fall(self, means: Floats, changes: Floats, rows: slice) -> Floats:
        """The largest share of itself that any mean loses, to first order, under each change of the predictor."""

    @abstractmethod
    def errors(self, means: Floats) -> Floats:
        """The target less its mean, in each equation."""

    def gradient(self, means: Floats, x: Floats) -> Floats:
        """The score of each line of `x` in each equation."""
        return x @ (self.weights * self.errors(means)).T

    def curvature(self, means: Floats, x: Floats, left: Ints, right: Ints | None = None) -> Floats:
        """The information between two sets of lines of `x`, ordered by line and then by equation.

        Without `right`, `left` is set against itself, and may be a stack of sets.
        """
        count = self.equations
        stack, other = left.shape[:-1], left if right is None else right
        total = np.zeros((*stack, left.shape[-1], count, other.shape[-1], count))
        spreads = np.sqrt(self.weights * self.variances(means))
        for rows in row_blocks(x.shape[1], left.size + other.size, least=2048):
            sides = [x[lines, rows] for lines in ([left] if right is None else [left, right])]
            if count > 1:
                scaled = means[-count:, rows] * np.sqrt(self.weights[rows])
                wide = [(side[..., None, :] * scaled).reshape(*stack, -1, scaled.shape[1]) for side in sides]
                between = (wide[0] @ wide[-1].mT).reshape(total.shape)
                total -= between * (1 - np.eye(count))[:, None, :]
            for equation, spread in enumerate(spreads[:, rows]):
                narrow = [np.multiply(side, spread, out=side if count == 1 else None) for side in sides]
                total[..., equation, :, equation] += narrow[0] @ narrow[-1].mT
        return total.reshape(*stack, left.shape[-1] * count, -1)

    def _heed(self, means: Floats, rows: slice) -> Floats:
        # Under separation ruled-out means fall for ever, yet hold no likelihood that a bound could miss.
        return np.where(means * self.weights[rows] < RULED_OUT, 1e-3, 1.0)


class LogitLikelihood(Likelihood):
    """Binomial and multinomial. Class 0 is the reference, and every other class has an equation.

    The means cover all classes, so that 1 − p can be a sum. As a difference it has no digits left under separation.
    """

    def __init__(self, classes: Ints, weights: Floats) -> None:
        totals = np.bincount(classes, weights)
        self.y = (classes == np.arange(1, len(totals))[:, None]).astype(float)
        self.weights, self.perfect = weights, 0.0
        self.intercept = np.log(totals[1:] / totals[0])
        self._others = 1 - np.eye(len(totals))[1:]

    def evaluate(self, linear: Floats) -> tuple[float, Floats]:
        top = linear.max(axis=0, initial=0)
        odds = np.empty((len(linear) + 1, len(top)))
        np.negative(top, out=odds[0])
        np.subtract(linear, top, out=odds[1:])
        # Far smaller odds would bring subnormal numbers, which are very slow.
        total = np.exp(np.maximum(odds, -200, out=odds), out=odds).sum(axis=0)
        each = top - np.einsum("ij,ij->j", self.y, linear) + np.log(total)
        return 2 * float(each @ self.weights), np.divide(odds, total, out=odds)

    def variances(self, means: Floats) -> Floats:
        return means[1:] * self._complements(means)

    def errors(self, means: Floats) -> Floats:
        return self.y * self._complements(means) - (1 - self.y) * means[1:]

    def _complements(self, means: Floats) -> Floats:
        return means[:1] if len(means) == 2 else self._others @ means

    def steepest_fall(self, means: Floats, changes: Floats, rows: slice) -> Floats:
        heed = self._heed(means[:, rows], rows)
        average = np.einsum("qn,cqn->cn", means[1:, rows], changes)
        falls = average[:, None] - changes
        falls *= heed[1:]
        average *= heed[0]
        return np.asarray(np.maximum(falls.max(axis=(1, 2)), average.max(axis=1)))


class PoissonLikelihood(Likelihood):
    def __init__(self, counts: Floats, weights: Floats) -> None:
        self.y, self.weights = counts[None], weights
        self.perfect = 2 * float((counts - xlogy(counts, counts) + gammaln(counts + 1)) @ weights)
        self.intercept = np.log([np.average(counts, weights=weights)])
        self._logs = np.log(np.where(counts > 0, counts, 1))

    def evaluate(self, linear: Floats) -> tuple[float, Floats]:
        # The cap keeps a wild trial step finite; its loss is still far too high to be accepted.
        means = np.exp(np.clip(linear, -200, 200))
        each = means - self.y - self.y * (np.minimum(linear, 200) - self._logs)
        return self.perfect + 2 * float(each[0] @ self.weights), means

    def variances(self, means: Floats) -> Floats:
        return means

    def errors(self, means: Floats) -> Floats:
        return self.y - means

    def steepest_fall(self, means: Floats, changes: Floats, rows: slice) -> Floats:
        return np.asarray(-(changes * self._heed(means[:, rows], rows)).min(axis=(1, 2), initial=0))

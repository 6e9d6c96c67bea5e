"""The compressed form in which a search sees its rows, and each family's loss."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.special import gammaln, xlogy

from .arrays import Floats, row_blocks
from .frame import ModelFrame
from .glm import GLM, GLMFit
from .least_squares import LeastSquares
from .likelihoods import BinomialLikelihood, GLMLikelihood, LogitLikelihood, TweedieLikelihood
from .model import Criterion, CriterionName, Fit, ScoredModel
from .newton import DesignBlocks
from .subspace import Subspace

# A gamma deviance below this much for each row is rounding, and must not decide a step.
EXACT_GAMMA_FIT = 1e-8


@dataclass(frozen=True)
class Problem:
    """All that a search needs. `empty` spans the intercept alone, and least squares has no `glm`."""

    empty: Subspace
    rows: int
    unit: float = 1.0
    glm: GLM | None = None
    effects: Subspace | None = None

    @classmethod
    def of(cls, frame: ModelFrame) -> Self:
        design = frame.design
        empty = Subspace(frame.compress(), design.owner, len(design.features))
        if frame.family == "gaussian":
            return cls(empty, design.rows, frame.unit)
        likelihood: GLMLikelihood = TweedieLikelihood(frame.y[None], frame.prior_weights, frame.power)
        if frame.has_classes:
            events = (frame.y == np.unique(frame.y)[1:, None]).astype(float)
            likelihood = (BinomialLikelihood if len(events) == 1 else LogitLikelihood)(events, frame.prior_weights)
        cuts = row_blocks(design.rows, design.width * likelihood.equations)
        blocks = [(design.matrix(rows), likelihood.take(rows)) for rows in cuts]
        reach = np.max([np.maximum(x.max(axis=1), -x.min(axis=1)) for x, _ in blocks], axis=0)
        columns = DesignBlocks(blocks, reach, np.zeros(2, np.intp), slice(None))
        return cls(empty, design.rows, glm=GLM(likelihood, columns, _loss(frame)))

    @property
    def features(self) -> int:
        return len(self.empty.chosen)

    @property
    def equations(self) -> int:
        return self.glm.likelihood.equations if self.glm else 1

    def subspace(self, features: Iterable[int]) -> Subspace:
        return self.empty.moved(*features)

    def is_estimable(self) -> bool:
        """Whether the model with every feature has fewer coefficients than rows."""
        if len(self.empty.owner) * self.equations < self.rows:
            return True
        return self.subspace(range(self.features)).rank * self.equations < self.rows

    def fit(self, features: Iterable[int]) -> Fit:
        if self.glm:
            return GLMFit.of(self.subspace(features), self.glm)
        return LeastSquares.of(self.subspace(features), self.rows, self.unit)

    def model(self, features: Iterable[int], criterion: CriterionName, rows: int | None = None) -> ScoredModel:
        """`rows` overrides the number of rows that the criterion counts."""
        features = tuple(features)
        effects = self.effects and self.effects.moved(*features)
        return ScoredModel(self.fit(features), Criterion(criterion, rows or self.rows, self.equations), effects)


def scaled_deviance(dispersion: float, constant: float, deviance: Floats | float) -> Floats:
    return np.asarray(deviance / dispersion + constant)


def _loss(frame: ModelFrame) -> Callable[[Floats | float], Floats]:
    """−2 ln L as a function of the deviance. A quasi family's is the deviance, until its dispersion is known."""
    weights = np.ones(len(frame.y)) if frame.weights is None else frame.weights
    if frame.family == "gamma":
        return partial(_gamma_loss, len(weights), 2 * float((np.log(frame.y) + frame.centre) @ weights))
    if frame.exposure is None:
        return partial(scaled_deviance, 1.0, 0.0)
    counts = np.rint(frame.y * frame.exposure)
    return partial(scaled_deviance, 1.0, 2 * float((counts - xlogy(counts, counts) + gammaln(counts + 1)) @ weights))


def _gamma_loss(rows: int, constant: float, deviance: Floats | float) -> Floats:
    """As R has it, with the mean deviance as the dispersion."""
    shape = 1 / np.maximum(deviance / rows, EXACT_GAMMA_FIT)
    return np.asarray(rows * (1 + 2 * (gammaln(shape) + shape - shape * np.log(shape))) + constant)

"""The rows that a search runs on, and the compressed form in which it sees them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from .arrays import Floats, Ints, row_blocks
from .design import Design
from .families import Likelihood, LogitLikelihood, PoissonLikelihood
from .glm import GLMFit
from .least_squares import LeastSquares
from .model import Criterion, CriterionName, Fit, ScoredModel
from .subspace import Subspace, triangle

FamilyName = Literal["gaussian", "binomial", "multinomial", "poisson"]


@dataclass(frozen=True)
class ModelFrame:
    """A design and its target. For least squares `y` is (target − centre) / unit; classes are codes from 0."""

    design: Design
    family: FamilyName
    y: Floats
    weights: Floats | None
    centre: float = 0.0
    unit: float = 1.0

    @classmethod
    def of(cls, design: Design, family: FamilyName, y: Floats, weights: Floats | None) -> Self:
        if family != "gaussian":
            return cls(design, family, y, _relative(weights))
        centre, unit = float(y.mean()), float(np.ptp(y))
        return cls(design, family, (y - centre) / unit, _relative(weights), centre, unit)

    @property
    def has_classes(self) -> bool:
        return self.family in ("binomial", "multinomial")

    def take(self, rows: Ints) -> Self:
        weights = None if self.weights is None else _relative(self.weights[rows])
        return replace(self, design=self.design.take(rows), y=self.y[rows], weights=weights)

    def blocks(self, weights: Floats | None) -> Iterator[tuple[slice, Floats]]:
        """Blocks of the design with the target as their last line, scaled by the roots of some weights."""
        for rows in row_blocks(self.design.rows, self.design.width // 2, least=16 * self.design.width):
            block = self.design.matrix(rows, spare=1)
            block[-1] = self.y[rows]
            if weights is not None:
                block *= np.sqrt(weights[rows])
            yield rows, block

    def compress(self) -> Floats:
        return triangle(block for _, block in self.blocks(self.weights))

    def likelihood(self) -> Likelihood | None:
        weights = np.ones(len(self.y)) if self.weights is None else self.weights
        if self.has_classes:
            return LogitLikelihood(np.unique(self.y, return_inverse=True)[1], weights)
        return PoissonLikelihood(self.y, weights) if self.family == "poisson" else None


def _relative(weights: Floats | None) -> Floats | None:
    return None if weights is None or np.ptp(weights) == 0 else weights / weights.mean()


@dataclass(frozen=True)
class Problem:
    """All that a search needs. `empty` spans the intercept alone; least squares has no `family` and no `x`."""

    empty: Subspace
    rows: int
    unit: float = 1.0
    family: Likelihood | None = None
    x: Floats = field(default_factory=lambda: np.empty((0, 0)))
    effects: Subspace | None = None

    @classmethod
    def of(cls, data: ModelFrame) -> Self:
        design = data.design
        empty = Subspace(data.compress(), design.owner, len(design.features))
        if family := data.likelihood():
            return cls(empty, design.rows, family=family, x=design.matrix())
        return cls(empty, design.rows, data.unit)

    @property
    def features(self) -> int:
        return len(self.empty.chosen)

    @property
    def equations(self) -> int:
        return self.family.equations if self.family else 1

    def subspace(self, features: Iterable[int]) -> Subspace:
        return self.empty.moved(*features)

    def is_estimable(self) -> bool:
        """Whether the model with every feature has fewer coefficients than rows."""
        if len(self.empty.owner) * self.equations < self.rows:
            return True
        return self.subspace(range(self.features)).rank * self.equations < self.rows

    def fit(self, features: Iterable[int]) -> Fit:
        if self.family:
            return GLMFit.of(self.subspace(features), self.family, self.x)
        return LeastSquares.of(self.subspace(features), self.rows, self.unit)

    def model(self, features: Iterable[int], criterion: CriterionName) -> ScoredModel:
        features = tuple(features)
        effects = self.effects and self.effects.moved(*features)
        return ScoredModel(self.fit(features), Criterion(criterion, self.rows, self.equations), effects)

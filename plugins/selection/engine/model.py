"""A fitted model with its criterion, and the best move from it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Protocol, Self

import numpy as np

from .arrays import Floats, Ints
from .newton import NoConvergence
from .subspace import Subspace

CriterionName = Literal["aic", "aicc", "bic"]
# Criteria closer than this are equal.
TIE = 1e-6


class Fit(Protocol):
    """A model of one family. To move a feature is to drop it if it is chosen, and else to add it."""

    @property
    def subspace(self) -> Subspace: ...

    @property
    def loss(self) -> float:
        """−2 ln L, or what stands in for it."""

    @property
    def coefficients(self) -> Floats:
        """A line for each column of the basis, with a place for each equation."""

    @property
    def work(self) -> Ints:
        """What the search's fits by iteration have taken so far: the fixed part, and that which grows with the rows."""

    def copy(self) -> Self:
        """The same fit, which learns nothing from moves that are tried from this one, and teaches it nothing."""

    def estimates(self, features: Ints) -> Floats:
        """A guess at the loss after each move. It only decides which is tried first."""

    def floors(self, features: Ints, estimates: Floats, ceilings: Floats) -> Floats:
        """A value that the loss after each move cannot lie below. Nothing is gained by exceeding its ceiling."""

    def moved(self, feature: int, ceiling: float = ...) -> Self | None:
        """The fit after a move, or None if its loss is certain to lie above the ceiling."""


@dataclass(frozen=True)
class Criterion:
    """The penalty on a model. Each column of the design has a coefficient in each of the `equations`."""

    name: CriterionName
    rows: int
    equations: int

    def penalty(self, rank: Ints | int, effective: Floats | Ints | float) -> Floats:
        """`effective` is the rank as design effects weigh it, or the rank itself."""
        k = np.asarray(effective, float) * self.equations
        if self.name == "aicc":
            spare = self.rows - np.asarray(rank) * self.equations - 1
            return np.where(spare > 0, 2 * k * self.rows / np.maximum(spare, 1), np.inf)
        return np.asarray(k * (2 if self.name == "aic" else np.log(self.rows)))


@dataclass(frozen=True)
class ScoredModel:
    """With weights or groups, `effects` follows the same features and carries the root of their scores' variance."""

    fit: Fit
    criterion: Criterion
    effects: Subspace | None

    @property
    def chosen(self) -> Ints:
        return np.flatnonzero(self.fit.subspace.chosen)

    @property
    def coefficients(self) -> int:
        return self.fit.subspace.rank * self.criterion.equations

    @cached_property
    def effective_rank(self) -> float:
        if self.effects is None:
            return self.fit.subspace.rank
        return float(np.sum(self.effects.carried[: self.effects.rank] ** 2))

    @cached_property
    def value(self) -> float:
        return self.fit.loss + float(self.criterion.penalty(self.fit.subspace.rank, self.effective_rank))

    def moved(self, feature: int, ceiling: float = np.inf) -> Self | None:
        """The model after a move, or None if its loss is certain to lie above the ceiling."""
        fit = self.fit.moved(feature, ceiling)
        if fit is None:
            return None
        return type(self)(fit, self.criterion, self.effects and self.effects.moved(feature))

    def best_move(self, features: Ints, below: float, failed: set[int]) -> tuple[int, Self] | None:
        """The move that gives the lowest criterion, if that is below a value. Ties go to the earlier feature.

        A feature whose fit does not converge is passed over, and noted in `failed`.
        """
        if not len(features):
            return None
        subspace, effects = self.fit.subspace, self.effects
        ranks = subspace.rank + subspace.rank_changes(features)
        effective = ranks if effects is None else self.effective_rank + effects.changes(features, effects.carried)
        penalties = self.criterion.penalty(ranks, effective)
        features, penalties = features[np.isfinite(penalties)], penalties[np.isfinite(penalties)]
        estimates = self.fit.estimates(features)
        order = np.argsort(np.round(estimates + penalties, 4), kind="stable")
        # A move must end at or under its limit to take the lead.
        limits = np.full(len(features), below - TIE)
        best: tuple[int, Self] | None = None

        def attempt(places: Iterable[int], floors: Floats) -> None:
            nonlocal best
            for place in places:
                feature, ceiling = int(features[place]), limits[place] - penalties[place]
                try:
                    model = self.moved(feature, ceiling) if floors[place] <= ceiling else None
                except NoConvergence:
                    failed.add(feature)
                    continue
                if model and model.value <= limits[place]:
                    best = feature, model
                    limits[:] = np.minimum(below - TIE, model.value + np.where(features < feature, TIE, -TIE))
                    limits[place] = -np.inf

        # The likeliest move sets a limit that rules out most of the others without a fit.
        likely = order[:1][(estimates + penalties <= limits)[order[:1]]]
        attempt(likely, estimates)
        floors = self.fit.floors(features, estimates, limits - penalties)
        rest = order[len(likely) :]
        attempt(rest[(floors + penalties <= limits)[rest]], floors)
        return best

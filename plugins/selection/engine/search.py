"""The one search behind every direction and family."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from featreport import NotApplicable, prose

from .arrays import Flags, Ints
from .model import CriterionName, ScoredModel
from .newton import NoConvergence
from .problem import Problem

Direction = Literal["backward", "forward", "stepwise"]
Rule = Literal["alternating", "competitive"]


@dataclass(frozen=True)
class Plan:
    """How to search. `keep` holds the numbers of the features that are forced in."""

    direction: Direction
    criterion: CriterionName = "aic"
    rule: Rule = "alternating"
    keep: tuple[int, ...] = ()


@dataclass(frozen=True)
class Move:
    """A move, with the criterion and the number of coefficients after it."""

    action: Literal["add", "drop"]
    feature: int
    value: float
    coefficients: int

    @classmethod
    def to(cls, feature: int, model: ScoredModel) -> "Move":
        return cls("add" if model.fit.subspace.chosen[feature] else "drop", feature, model.value, model.coefficients)


@dataclass(frozen=True)
class SearchPath:
    """A finished search. `capped` says that the limit on coefficients barred a feature at the end."""

    start_value: float
    start_coefficients: int
    moves: Sequence[Move]
    chosen: tuple[int, ...]
    value: float
    refused: Move | None
    capped: bool
    failed: tuple[int, ...]


class Search:
    """Runs a plan on a problem, from the first model to the last."""

    def __init__(self, problem: Problem, plan: Plan) -> None:
        self.plan = plan
        self.free = np.ones(problem.features, bool)
        self.free[list(plan.keep)] = False
        self.most_coefficients = np.inf if problem.is_estimable() else problem.rows // 2
        self.model = _first_model(problem, plan)
        self.start = self.model.value, self.model.coefficients
        self.moves: list[Move] = []
        self.failed: set[int] = set()

    def run(self) -> tuple[int, ...]:
        """Search to the end, and return the chosen features."""
        if self.plan.direction == "stepwise" and self.plan.rule == "alternating":
            while self._step(add=True, drop=False):
                while self._step(add=False, drop=True):
                    pass
        else:
            while self._step(**self._allowed()):
                pass
        return tuple(self.model.chosen.tolist())

    def path(self) -> SearchPath:
        """Search to the end, and say why it ended."""
        chosen = self.run()
        allowed = self._allowed()
        best = self.model.best_move(self._candidates(**allowed), np.inf, self.failed)
        capped = allowed["add"] and bool(self._too_large(np.flatnonzero(~self.model.fit.subspace.chosen)).any())
        refused = best and Move.to(*best)
        return SearchPath(
            *self.start, self.moves, chosen, self.model.value, refused, capped, tuple(sorted(self.failed))
        )

    def _allowed(self) -> dict[str, bool]:
        return {"add": self.plan.direction != "backward", "drop": self.plan.direction != "forward"}

    def _too_large(self, features: Ints) -> Flags:
        added = self.model.fit.subspace.rank_changes(features) * self.model.criterion.equations
        return (added > 0) & (self.model.coefficients + added > self.most_coefficients)

    def _candidates(self, add: bool, drop: bool) -> Ints:
        subspace = self.model.fit.subspace
        features = np.flatnonzero(self.free & np.where(subspace.chosen, drop, add))
        if add:
            features = features[subspace.chosen[features] | (subspace.rank_changes(features) > 0)]
        return features[~self._too_large(features)] if self.most_coefficients < np.inf else features

    def _step(self, add: bool, drop: bool) -> bool:
        features = self._candidates(add, drop)
        idle = features[self.model.fit.subspace.rank_changes(features) == 0] if drop else features[:0]
        best = self.model.best_move(idle[-1:], np.inf, self.failed) or self.model.best_move(
            features, self.model.value, self.failed
        )
        if best:
            self.model = best[1]
            self.moves.append(Move.to(*best))
        return best is not None


def _first_model(problem: Problem, plan: Plan) -> ScoredModel:
    features = range(problem.features) if plan.direction == "backward" else plan.keep
    which = "full model" if plan.direction == "backward" else "model of the kept features"
    # AICc divides by n − k − 1.
    if problem.subspace(features).rank * problem.equations >= problem.rows - (plan.criterion == "aicc"):
        size = (1 + int(np.isin(problem.empty.owner, features).sum())) * problem.equations
        raise NotApplicable(
            f"The search would start from the {which}, which has {prose.count(size, 'coefficient')}: "
            f"too many to estimate from {prose.count(problem.rows, 'row')}."
        )
    try:
        return problem.model(features, plan.criterion)
    except NoConvergence:
        raise NotApplicable(f"The search would start from the {which}, whose fit does not converge.") from None

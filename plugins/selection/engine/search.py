"""The one search behind every direction and family."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from featreport import NotApplicable, prose

from .arrays import Flags, Ints
from .model import CriterionName, ScoredModel
from .newton import NoConvergence
from .problem import Problem
from .separation import leaves_nothing_to_compare

Direction = Literal["backward", "forward", "stepwise"]
Rule = Literal["alternating", "competitive"]


@dataclass(frozen=True)
class Plan:
    """How to search. `keep` holds the numbers of the features that are forced in, and `rows` overrides BIC's n."""

    direction: Direction
    criterion: CriterionName = "aic"
    rule: Rule = "alternating"
    keep: tuple[int, ...] = ()
    rows: int | None = None


@dataclass(frozen=True)
class SearchMove:
    """A move, with the criterion and the number of coefficients after it."""

    action: Literal["add", "drop"]
    feature: int
    value: float
    coefficients: int

    @classmethod
    def to(cls, feature: int, model: ScoredModel) -> "SearchMove":
        return cls("add" if model.fit.subspace.chosen[feature] else "drop", feature, model.value, model.coefficients)


@dataclass(frozen=True)
class SearchPath:
    """A finished search. `capped` says that the limit on coefficients barred a feature at the end, and
    `separated` that the last model left nothing to compare, so that no more was added.
    """

    start_value: float
    start_coefficients: int
    moves: Sequence[SearchMove]
    chosen: tuple[int, ...]
    value: float
    refused: SearchMove | None
    capped: bool
    separated: bool
    failed: tuple[int, ...]
    work: Ints


class Search:
    """Runs a plan on a problem, from the first model to the last."""

    def __init__(self, problem: Problem, plan: Plan) -> None:
        self.plan = plan
        self.free = np.ones(problem.features, bool)
        self.free[list(plan.keep)] = False
        self.most_coefficients = np.inf if problem.is_estimable() else problem.rows // 2
        self.model = _first_model(problem, plan)
        self.start = self.model.value, self.model.coefficients
        self.moves: list[SearchMove] = []
        self.failed: set[int] = set()
        self._best_moves: dict[tuple[bool, bool], tuple[int, ScoredModel] | None] = {}

    def run_to_first_drop(self) -> Self:
        """Take the steps that forward selection has in common with stepwise selection under either rule."""
        while self._best(add=True, drop=False) and not self._best(add=False, drop=True):
            self._step(add=True, drop=False)
        return self

    def branch(self, plan: Plan) -> Self:
        """A search that goes on from here by another plan, and leaves this one as it is."""
        other = copy(self)
        other.plan, other.moves, other.failed = plan, self.moves.copy(), self.failed.copy()
        other.model = replace(self.model, fit=self.model.fit.copy())
        other._best_moves = {allowed: None for allowed, best in self._best_moves.items() if not best}
        return other

    def run(self) -> tuple[int, ...]:
        """Search to the end, and return the chosen features."""
        if self.plan.direction == "stepwise" and self.plan.rule == "alternating":
            while self._step(add=False, drop=True) or self._step(add=True, drop=False):
                pass
        else:
            while self._step(*self._allowed()):
                pass
        return tuple(self.model.chosen.tolist())

    def path(self) -> SearchPath:
        """Search to the end, and say why it ended."""
        chosen, (add, drop), work = self.run(), self._allowed(), self.model.fit.work
        best = self.model.best_move(self._candidates(add, drop), np.inf, self.failed)
        capped = add and bool(self._too_large(np.flatnonzero(~self.model.fit.subspace.chosen)).any())
        separated = add and leaves_nothing_to_compare(self.model.fit)
        refused, failed = best and SearchMove.to(*best), tuple(sorted(self.failed))
        return SearchPath(*self.start, self.moves, chosen, self.model.value, refused, capped, separated, failed, work)

    def _allowed(self) -> tuple[bool, bool]:
        """Whether the search may add, and whether it may drop."""
        return self.plan.direction != "backward", self.plan.direction != "forward"

    def _too_large(self, features: Ints) -> Flags:
        added = self.model.fit.subspace.rank_changes(features) * self.model.criterion.equations
        return (added > 0) & (self.model.coefficients + added > self.most_coefficients)

    def _candidates(self, add: bool, drop: bool) -> Ints:
        subspace, add = self.model.fit.subspace, add and not leaves_nothing_to_compare(self.model.fit)
        features = np.flatnonzero(self.free & np.where(subspace.chosen, drop, add))
        if add:
            features = features[subspace.chosen[features] | (subspace.rank_changes(features) > 0)]
        return features[~self._too_large(features)] if self.most_coefficients < np.inf else features

    def _best(self, add: bool, drop: bool) -> tuple[int, ScoredModel] | None:
        if (add, drop) not in self._best_moves:
            model, features = self.model, self._candidates(add, drop)
            idle = features[model.fit.subspace.rank_changes(features) == 0] if drop else features[:0]
            best = model.best_move(idle[-1:], np.inf, self.failed) or model.best_move(
                features, model.value, self.failed
            )
            self._best_moves[add, drop] = best
        return self._best_moves[add, drop]

    def _step(self, add: bool, drop: bool) -> bool:
        if best := self._best(add, drop):
            self.model, self._best_moves = best[1], {}
            self.moves.append(SearchMove.to(*best))
        return best is not None


def _first_model(problem: Problem, plan: Plan) -> ScoredModel:
    features = range(problem.features) if plan.direction == "backward" else plan.keep
    start = f"The search would start from the {'full model' if plan.direction == 'backward' else 'kept features'}"
    # AICc divides by n − k − 1.
    if problem.subspace(features).rank * problem.equations >= problem.rows - (plan.criterion == "aicc"):
        size = (1 + int(np.isin(problem.empty.owner, features).sum())) * problem.equations
        raise NotApplicable(
            f"{start}, with {prose.count(size, 'coefficient')}: "
            f"too many to estimate from {prose.count(problem.rows, 'row')}."
        )
    try:
        model = problem.model(features, plan.criterion, plan.rows)
    except NoConvergence:
        raise NotApplicable(f"{start}, whose fit does not converge.") from None
    if len(features) > len(plan.keep) and leaves_nothing_to_compare(model.fit):
        raise NotApplicable(
            f"{start}, whose {model.coefficients:,} coefficients leave too few rows in doubt to compare models on: "
            "the separation is complete, or nearly so, and the criterion would only count coefficients."
        )
    return model

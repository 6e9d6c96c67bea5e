"""The one greedy search behind every direction and family. Each step takes the move that lowers the criterion most.

The core's forward searches, for formulas and for associated features, add single columns by least squares. This one
adds and drops whole features by any family's likelihood.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from featreport import NotApplicable, prose

from .arrays import Ints
from .glm import GLMFit
from .model import CriterionName, ScoredModel
from .newton import NoConvergence
from .problem import Problem
from .separation import is_nearly_separated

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
class ScoredMove:
    """A move, with the criterion and the number of coefficients after it."""

    action: Literal["add", "drop"]
    feature: int
    value: float
    coefficients: int

    @classmethod
    def to(cls, feature: int, model: ScoredModel) -> Self:
        """Describe the move of a feature that led to this model."""
        return cls("add" if model.fit.subspace.chosen[feature] else "drop", feature, model.value, model.coefficients)


class Search:
    """Runs a plan on a problem. `failed` holds the features whose fit, at some step, did not converge."""

    def __init__(self, problem: Problem, plan: Plan) -> None:
        self.plan = plan
        self.is_free = ~np.isin(problem.features, plan.keep)
        # Near as many coefficients as rows, any feature seems to help, so such a search stops half way.
        self.most_coefficients = np.inf if problem.has_rows_for(problem.features) else problem.rows // 2
        self.start = self.model = _first_model(problem, plan)
        self.moves: list[ScoredMove] = []
        self.failed: set[int] = set()

    @property
    def is_capped(self) -> bool:
        """Whether the limit on coefficients bars a feature that the search might add."""
        return bool(np.any(self._sizes_after_adds()[1] > self.most_coefficients))

    @property
    def is_separated(self) -> bool:
        """Whether the search adds no more because its model is all but completely separated."""
        return self.plan.direction != "backward" and is_nearly_separated(self.model.fit)

    def run(self, until_drop: bool = False, tell: Callable[[str], None] | None = None) -> Self:
        """Search to the end, or stop before the first drop. `tell` hears of each step."""
        while best := self._next_move():
            move = ScoredMove.to(*best)
            if until_drop and move.action == "drop":
                break
            self.model = best[1]
            self.moves.append(move)
            if tell:
                tell(f"step {len(self.moves)}")
        return self

    @cached_property
    def best_remaining_move(self) -> ScoredMove | None:
        """The best move from the last model, which a finished search did not take, or None if there is no move."""
        best = self.model.best_move(np.union1d(self._drops(), self._adds()), below=np.inf, failed=self.failed)
        return ScoredMove.to(*best) if best else None

    def branch(self, plan: Plan) -> Self:
        """A search that goes on from here by another plan, and leaves this one as it is."""
        other = copy(self)
        other.plan, other.moves, other.failed = plan, self.moves.copy(), self.failed.copy()
        if isinstance(self.model.fit, GLMFit):
            other.model = replace(self.model, fit=self.model.fit.copy())
        return other

    def _next_move(self) -> tuple[int, ScoredModel] | None:
        """Return the next feature to move and the model after it, or None if no move lowers the criterion.

        The competitive rule takes the best of all drops and additions. The alternating rule tries additions only when
        no drop helps.
        """
        model, drops, failed = self.model, self._drops(), self.failed
        # A feature that adds no rank goes first, the later column first, as in R's step().
        redundant = drops[model.fit.subspace.rank_changes(drops) == 0]
        if best := model.best_move(redundant[-1:], below=np.inf, failed=failed):
            return best
        if self.plan.rule == "competitive":
            return model.best_move(np.union1d(drops, self._adds()), model.value, failed)
        return model.best_move(drops, model.value, failed) or model.best_move(self._adds(), model.value, failed)

    def _drops(self) -> Ints:
        """Return the chosen features that are not forced in. Forward selection may drop none."""
        return np.flatnonzero(self.is_free & self.model.fit.subspace.chosen & (self.plan.direction != "forward"))

    def _adds(self) -> Ints:
        """Return the features that add rank and stay within the limit on coefficients.

        There are none in backward elimination, or once the model is nearly separated.
        """
        if self.plan.direction == "backward" or self.is_separated:
            return np.empty(0, np.intp)
        features, sizes = self._sizes_after_adds()
        return features[sizes <= self.most_coefficients]

    def _sizes_after_adds(self) -> tuple[Ints, Ints]:
        """The features that would add rank, and the model's number of coefficients with each."""
        subspace = self.model.fit.subspace
        features, widths = np.unique(subspace.owner[subspace.new_columns()], return_counts=True)
        return features, (subspace.rank + widths) * self.model.criterion.equations


def _first_model(problem: Problem, plan: Plan) -> ScoredModel:
    """Fit the model that a search starts from: all features for backward elimination, or else the forced ones.

    Raise NotApplicable if there are too few rows for it, if its fit does not converge, or if backward elimination would
    start from a nearly separated model.
    """
    features, start = plan.keep, "The search would start from the kept features"
    if plan.direction == "backward":
        features, start = tuple(problem.features), "The search would start from the full model"
    # AICc divides by n − k − 1.
    if not problem.has_rows_for(features, spare=int(plan.criterion == "aicc")):
        size = (1 + int(np.isin(problem.empty.owner, features).sum())) * problem.equations
        raise NotApplicable(
            f"{start}, with {prose.count(size, 'coefficient')}: "
            f"too many to estimate from {prose.count(problem.rows, 'row')}."
        )
    try:
        model = problem.model(features, plan.criterion, plan.rows)
    except NoConvergence:
        raise NotApplicable(f"{start}, whose fit does not converge.") from None
    if len(features) > len(plan.keep) and is_nearly_separated(model.fit):
        raise NotApplicable(
            f"{start}, whose {model.coefficients:,} coefficients leave too few uncertain rows to compare models on: "
            "the separation is complete, or nearly so, and the criterion would only count coefficients."
        )
    return model

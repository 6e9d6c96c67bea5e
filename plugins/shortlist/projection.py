"""The search by the additive model: the fewest features that reproduce what the model of all features predicts.

Smaller models are fitted to those predictions and not to the target, whose noise would otherwise pick among the
features (projection predictive selection: Piironen, Paasiniemi and Vehtari, 2020).
"""

import heapq
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from featreport import Array, Rows

from .additive import Additive
from .choice import EVERY_SIZE, Choice, Question, find_substitutes
from .credit import gains_back, quadratic, shapley_shares
from .likelihood import Likelihood
from .ridge import Component, Ridge

# Kept features that correlate so strongly may be twins that share out one effect's terms.
CLOSE = 0.7
# In a projection, each coefficient's prior variance is at least this many times its sampling variance.
FREED = 30
# Whoever refits the list is taken to fit this part of the noise that the full model's penalties keep out:
# halfway between no penalty and the best one.
NOISE_FITTED = 0.5


@dataclass(frozen=True, eq=False)
class Projection:
    """One search, from the model of all features and its projection on itself.

    No slow step is a cached_property: on Python 3.11 its one lock would make the folds wait for each other.
    """

    question: Question
    _additive: Additive
    _constant: Ridge
    _full: Ridge
    _projected: Ridge

    @classmethod
    def of(cls, question: Question, held: Rows) -> Self:
        """Only `predictions` is of the `held` rows."""
        rows, additive = question.rows, Additive.of(question, held)
        constant = Ridge.constant(Likelihood(rows, rows.target.outcomes(rows.y)), len(held))
        full = additive.fit(constant, question.columns)
        # Predictions hold no noise, so the penalties are eased, and a silenced term can stand in for another.
        eased = np.maximum(full.variances, full.noise * min(FREED / len(rows), 1))
        predicted = Likelihood(rows, rows.target.predictions(full.margins.T))
        return cls(
            question,
            additive,
            constant,
            full,
            replace(full, likelihood=predicted, learns=False, variances=eased).fit(1),
        )

    def choose(self) -> Choice:
        """Drop the feature that is missed least, again and again, and take the last list that will do."""
        question, model = self.question, self._projected
        left, path, least_risk = list(question.columns), [], np.inf
        for size in question.sizes:
            gone = set(_cheapest(model, [name for name in left if name not in question.keep], len(left) - size))
            left, model = [name for name in left if name not in gone], model.without(gone, 1)
            path.append(tuple(left))
            least_risk = min(risk := self._risk(model), least_risk)
            if self._is_tolerable(model) or risk == least_risk:
                kept, chosen = left, model
        kept, chosen = self._pruned(kept, chosen)
        if question.associates is None:
            return Choice(tuple(kept), tuple(path))
        shares = shapley_shares(chosen, kept, np.random.default_rng(question.seed))
        order = tuple(sorted(kept, key=lambda name: -shares[name]))
        shares |= gains_back(self._projected, kept, [name for name in question.columns if name not in shares])
        substitutes = find_substitutes(question, order, lambda others: self._cost(self._moved(chosen, others)))
        return Choice(order, tuple(path), shares, substitutes)

    def predictions(self, choice: Choice) -> list[Array]:
        """For the held-out rows, by models of the target itself: with the chosen features, then at each size."""
        model, by_size = self._full, []
        for features in choice.path:
            model = model.without(self.question.columns.keys() - set(features), 1 if len(features) > EVERY_SIZE else 2)
            by_size.append(model.held_out())
        if len(choice.kept) == len(self.question.columns):
            return [by_size[0], *by_size]
        return [self._additive.fit(self._constant, choice.kept).held_out(), *by_size]

    @cached_property
    def _lead(self) -> float:
        return max(self._projected.likelihood.total(self._constant.margins), 1e-9 * self._full.dispersion)

    @cached_property
    def _chance(self) -> dict[Component, Array]:
        """For each line, the pull of the target's noise on its coefficients, which the full model's penalty resists."""
        residuals, lines = self._full.slopes[0], [term for term in self._full.terms if term.kind == "line"]
        return {term: residuals @ term.inputs[:, : residuals.shape[1]].T for term in lines}

    def _risk(self, model: Ridge) -> float:
        """The cost for whoever refits on the target with rougher penalties, and so fits some of that noise."""
        pull = np.zeros_like(model.coefficients)
        for term, start, end in zip(model.terms, model.edges, model.edges[1:], strict=False):
            pull[:, start:end] = self._chance.get(term, 0)
        return self._cost(model) + float(np.vdot(pull @ model.covariance, pull)) * NOISE_FITTED**2 / 2 / self._lead

    def _cost(self, model: Ridge) -> float:
        """The share of the full model's lead that a projection is expected to lose."""
        return model.likelihood.total(model.margins) / self._lead

    def _moved(self, model: Ridge, features: Collection[str]) -> Ridge:
        """The projection on other features, which may take over the curves and pairs of those that went."""
        return self._additive.grow(model.without(self.question.columns.keys() - set(features), 1), set(features), 1)

    def _pruned(self, kept: list[str], model: Ridge) -> tuple[list[str], Ridge]:
        """Try the list without each feature that has a twin in it, and then without the least missed ones."""
        question = self.question
        free = [name for name in kept if name not in question.keep]
        for name in self._additive.correlated(_cheapest(model, free, len(free)), kept, CLOSE):
            if len(kept) > 1 and self._will_do(fewer := self._moved(model, rest := _but(kept, name)), model):
                kept, model = rest, fewer
        while len(kept) > question.sizes[-1]:
            (name,) = _cheapest(model, [name for name in kept if name not in question.keep], 1)
            if not self._will_do(fewer := model.without([name], 1), model):
                break
            kept, model = _but(kept, name), fewer
        return kept, model

    def _is_tolerable(self, model: Ridge) -> bool:
        """Whether the cost is within the tolerance by one standard error, so that few rows make for a careful list."""
        cost = max(self._cost(model), 0)
        return bool(cost + np.sqrt(2 * cost * self._full.dispersion / self._lead) <= self.question.tolerance)

    def _will_do(self, fewer: Ridge, model: Ridge) -> bool:
        return self._is_tolerable(fewer) or self._risk(fewer) <= self._risk(model)


def _but(features: Sequence[str], name: str) -> list[str]:
    return [each for each in features if each != name]


def _cheapest(model: Ridge, features: Sequence[str], count: int) -> list[str]:
    """The features whose loss, one after the other, raises the penalised loss least, by its quadratic approximation."""
    places = model.places(features)
    gone = [name for name in features if name not in places][:count]
    covariance, coefficients = model.covariance.copy(), model.coefficients.copy()
    present = np.ones(len(covariance), dtype=bool)

    def priced(name: str) -> tuple[float, str, int]:
        at = places[name] = places[name][present[places[name]]]
        return quadratic(covariance[at[:, None], at], coefficients[:, at]), name, len(gone)

    queue = sorted(map(priced, places)) if len(gone) < count else []
    while len(gone) < count:
        # Costs mostly rise as others go, so only the lowest is brought up to date.
        _, name, as_of = heapq.heappop(queue)
        if as_of < len(gone):
            heapq.heappush(queue, priced(name))
            continue
        gone.append(name)
        at = places[name]
        pull = np.linalg.solve(covariance[at[:, None], at], covariance[at])
        coefficients -= coefficients[:, at] @ pull
        covariance -= covariance[:, at] @ pull
        present[at] = False
    return gone

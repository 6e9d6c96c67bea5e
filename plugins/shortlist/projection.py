"""The search: the fewest features that reproduce what the additive model of all features predicts.

Smaller models are fitted to those predictions and not to the target, whose noise would otherwise pick among the
features. This is projection predictive selection (Piironen, Paasiniemi and Vehtari, 2020), with backward elimination.
"""

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featreport import Array, Rows

from .additive import Additive
from .likelihood import TargetLikelihood
from .ridge import Ridge, RidgeTerm

Features = tuple[str, ...]

# The next three were settled by trial, on public tables that benchmarks/shortlist.py does not use.
# Kept features that correlate so strongly may be twins that share out one effect's terms.
TWIN_CORRELATION = 0.7
# In a projection, each coefficient's prior variance is at least this many times its sampling variance.
LEAST_PRIOR_RATIO = 30
# Whoever refits the list is taken to fit this part of the noise that the full model's penalties keep out:
# halfway between no penalty and the best one.
NOISE_FITTED = 0.5
# For speed, a longer list than this loses a fifth of its features at each step.
ONE_AT_A_TIME = 20


@dataclass(frozen=True, eq=False)
class ShortlistProblem:
    """Which features to keep, going by `rows` alone. It can be sent to a worker.

    `columns` holds the candidates in order of name, so that the table's order decides nothing. The list includes
    `keep`, and has at `most` so many features. Each one costs `price`, in units of the log-likelihood.
    """

    rows: Rows
    columns: Mapping[str, tuple[str, ...]]
    keep: Features
    most: int
    tolerance: float
    price: float
    seed: int


@dataclass(frozen=True)
class Proposal:
    """The result of a search.

    `kept` holds the features to keep. `order` holds every candidate, those that lasted longest first. `costs` gives,
    for each size of list that was visited, the share of the gain that it is expected to lose.
    """

    kept: Features
    order: Features
    costs: Mapping[int, float]


def propose(problem: ShortlistProblem) -> Proposal:
    """Fit the additive model of all candidates, and search for the list."""
    additive = Additive.of(problem.rows, problem.columns, problem.seed)
    constant = Ridge.constant(TargetLikelihood(problem.rows))
    return _Search(problem, additive, constant, additive.fit(constant)).run()


@dataclass(frozen=True, eq=False)
class _Search:
    """One backward elimination from the `full` additive model. `constant` is the model without features."""

    problem: ShortlistProblem
    additive: Additive
    constant: Ridge
    full: Ridge

    def run(self) -> Proposal:
        """Drop the least missed features step by step, and propose the shortest acceptable list.

        A list is acceptable if it is short enough, and either its cost is within the tolerance or its risk is the
        lowest so far. `_pruned` then tries to shorten it further.
        """
        problem, full = self.problem, self.full
        # Predictions hold no noise, so the penalties are eased, and a term that they held at 0 can replace another.
        variances = np.maximum(full.variances, full.row_variance * min(LEAST_PRIOR_RATIO / len(problem.rows), 1))
        model = replace(full, likelihood=self._projection, learns_variances=False, variances=variances).fit(rounds=1)
        remaining, dropped = list(problem.columns), []
        costs, least_risk = {}, np.inf
        for size in self._sizes():
            gone = _least_missed(model, self._optional(remaining), len(remaining) - size)
            remaining, model = _except(remaining, *gone), model.without(gone)
            dropped += gone
            costs[size] = self._cost(model)
            if size <= problem.most:
                risk = self._risk(model, size)
                least_risk = min(risk, least_risk)
                if self._is_tolerable(model) or risk == least_risk:
                    kept, chosen = remaining, model
        return Proposal(tuple(self._pruned(kept, chosen)), (*remaining, *reversed(dropped)), costs)

    def _sizes(self) -> list[int]:
        """Return the sizes of list to visit, largest first.

        They fall by a fifth at a time to ONE_AT_A_TIME, and then by one, down to the number of forced features or to 1.
        The largest allowed size is always among them.
        """
        sizes, least = [len(self.problem.columns)], max(len(self.problem.keep), 1)
        while sizes[-1] > ONE_AT_A_TIME:
            sizes.append(sizes[-1] - sizes[-1] // 5)
        wanted = {*sizes, *range(ONE_AT_A_TIME + 1), least, self.problem.most}
        return sorted((size for size in wanted if least <= size <= sizes[0]), reverse=True)

    def _pruned(self, kept: list[str], model: Ridge) -> list[str]:
        """Return the list without any further features that it can acceptably lose.

        First each feature with a twin, a strongly correlated feature in the list, is left out in turn, and the rest may
        gain new terms in its place. Then the least missed feature is dropped for as long as that is acceptable.
        """
        optional = self._optional(kept)
        for name in self.additive.correlated(_least_missed(model, optional, len(optional)), kept, TWIN_CORRELATION):
            rest = _except(kept, name)
            if not rest:
                break
            # The twin may take over the curves and pairs of the one that went.
            smaller = self.additive.grow(model.without([name]), set(rest), passes=1)
            if self._is_acceptable(smaller, model, len(rest)):
                kept, model = rest, smaller
        while len(kept) > 1 and self._optional(kept):
            (name,) = _least_missed(model, self._optional(kept), 1)
            smaller = model.without([name])
            if not self._is_acceptable(smaller, model, len(kept) - 1):
                break
            kept, model = _except(kept, name), smaller
        return kept

    def _optional(self, features: Sequence[str]) -> list[str]:
        return _except(features, *self.problem.keep)

    def _is_acceptable(self, smaller: Ridge, model: Ridge, size: int) -> bool:
        """Whether a model of `size` features may replace one that has one more."""
        return self._is_tolerable(smaller) or self._risk(smaller, size) <= self._risk(model, size + 1)

    def _is_tolerable(self, model: Ridge) -> bool:
        """Return whether the model's cost, plus one standard error, is within the tolerance.

        A rise of D in the loss has a variance of about 2 φ D, for the dispersion φ. So with few rows, the list stays
        longer.
        """
        cost = max(self._cost(model), 0)
        return bool(cost + np.sqrt(2 * cost * self.full.dispersion / self._gain) <= self.problem.tolerance)

    def _cost(self, model: Ridge) -> float:
        """The share of the full model's gain over a constant guess that a projection is expected to lose."""
        return self._projection.total(model.margins) / self._gain

    def _risk(self, model: Ridge, size: int) -> float:
        """Return the cost, plus the overfitting of a refit and the price of `size` features, as shares of the gain.

        Whoever refits the list on the target, with rougher penalties, fits some of its noise. If the noise gives the
        coefficients the gradient g, then fitting a share s of it adds s² g'Σg / 2 to the loss.
        """
        gradient = np.zeros_like(model.coefficients)
        for term, inputs in zip(model.terms, model.slices, strict=True):
            gradient[:, inputs] = self._noise_gradients.get(term, 0)
        overfit = NOISE_FITTED**2 * float(np.vdot(gradient @ model.covariance, gradient)) / 2
        return self._cost(model) + (overfit + size * self.problem.price * self.full.dispersion) / self._gain

    @cached_property
    def _projection(self) -> TargetLikelihood:
        """The loss of a smaller model against the full model's predictions."""
        return TargetLikelihood(self.problem.rows, self.full.margins)

    @cached_property
    def _gain(self) -> float:
        """How far the full model's expected loss lies below a constant guess's. It is kept above 0, to divide by."""
        return max(self._projection.total(self.constant.margins), 1e-9 * self.full.dispersion)

    @cached_property
    def _noise_gradients(self) -> dict[RidgeTerm, Array]:
        """For each linear term, the gradient that the full model's residuals still give it."""
        return {term: self.full.residuals @ term.inputs.T for term in self.full.terms if term.kind == "linear"}


def _except(features: Sequence[str], *names: str) -> list[str]:
    unwanted = set(names)
    return [name for name in features if name not in unwanted]


def _least_missed(model: Ridge, features: Sequence[str], count: int) -> list[str]:
    """Return the `count` features whose removal, one after the other, raises the penalised loss least.

    Features without terms go first. For the others, the rise is approximated by the Wald statistic b'Σ⁻¹b of a
    feature's coefficients. After each removal, the other coefficients and their covariance are conditioned on those
    being 0.
    """
    inputs = model.inputs_by_feature(features)
    gone = [name for name in features if name not in inputs][:count]
    covariance, coefficients = model.covariance.copy(), model.coefficients.copy()
    present = np.ones(len(covariance), dtype=bool)

    def queue_entry(name: str) -> tuple[float, str, int]:
        """Return a feature's Wald statistic, its name, and how many features had gone when it was computed."""
        # A pair's inputs may have gone already, with its other feature.
        at = inputs[name][present[inputs[name]]]
        inputs[name] = at
        own = coefficients[:, at].T
        return float(np.vdot(own, np.linalg.solve(covariance[at[:, None], at], own))), name, len(gone)

    queue = sorted(map(queue_entry, inputs)) if len(gone) < count else []
    while len(gone) < count:
        # The statistics mostly rise as others go, so only the lowest is brought up to date.
        _, name, taken_at = heapq.heappop(queue)
        if taken_at < len(gone):
            heapq.heappush(queue, queue_entry(name))
            continue
        gone.append(name)
        at = inputs[name]
        regression = np.linalg.solve(covariance[at[:, None], at], covariance[at])
        coefficients -= coefficients[:, at] @ regression
        covariance -= covariance[:, at] @ regression
        present[at] = False
    return gone

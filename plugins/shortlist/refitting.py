"""The search by any learner: refit it without the features whose shuffling it minds least, on folds within the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from featreport import Array, Learner, Rows, Trial, deal, mean_among

from .choice import Choice, Features, Question, find_substitutes, sizes_between
from .projection import Projection

# With fewer rows or events, one split of them is too noisy to go by.
FOLDS_BELOW = 500
FOLDS = 3
SHUFFLES = 3
# Shuffling more features than this would take longer than the fits, so the additive model names those to start from.
MOST_SHUFFLED = 100


@dataclass(frozen=True, eq=False)
class Refitting:
    """One search. After the path, at most `tries` survivors are each left out."""

    question: Question
    learner: Learner
    tries: int
    _trials: dict[frozenset[str], Trial] = field(default_factory=dict, init=False)

    def choose(self) -> Choice:
        """Take the smallest list on the path that does about as well as the best, and then try its members."""
        question, path = self.question, [tuple(self.question.columns)]
        for size in question.sizes[1:]:
            path.append(self._leading(path[-1], size))
        best = min(map(self._trial, path), key=lambda trial: trial.loss)
        kept = self._strongest_first(next(each for each in path[::-1] if self._will_do(each, best)))
        for name in [name for name in kept[::-1] if name not in question.keep][: self.tries]:
            if (rest := tuple(each for each in kept if each != name)) and self._will_do(rest, best):
                kept = rest
        if question.associates is None:
            return Choice(kept, tuple(path))
        rises, lead = self._rises(kept), max(best.gain.value, 1e-300)
        order = tuple(sorted(rises, key=lambda name: -rises[name]))
        total = sum(max(rise, 0) for rise in rises.values()) or 1
        substitutes = find_substitutes(
            question, order, lambda each: -self._trial(each).gain.value / lead if each else 0
        )
        return Choice(order, tuple(path), {name: max(rises[name], 0) / total for name in order}, substitutes)

    def _will_do(self, features: Sequence[str], best: Trial) -> bool:
        """Within the tolerance, or within the luck of the best list: a standard error, or more for a few of many."""
        trial = self._trial(features)
        rise = mean_among(trial.rows, trial.losses - best.losses, np.arange(len(trial.rows)))
        # The best of m noise features reaches a t value of sqrt(2 log m), and its gain in loss has half of that.
        luck = max(np.sqrt(np.log(len(self.question.columns) / len(features)) / 2), 1)
        return bool(rise.value <= max(self.question.tolerance * best.gain.value, luck * rise.error))

    def _leading(self, features: Features, size: int) -> Features:
        order = self._strongest_first(features)
        return tuple(sorted(sorted(order, key=lambda name: name not in self.question.keep)[:size]))

    @cached_property
    def _additive_order(self) -> Features:
        question = self.question
        sizes = sizes_between(question.sizes[0], question.sizes[-1])
        search = Projection.of(replace(question, sizes=sizes, associates=None), question.rows.take(np.arange(0)))
        return tuple(dict.fromkeys(name for features in search.choose().path[::-1] for name in features))

    def _strongest_first(self, features: Features) -> Features:
        if len(features) > MOST_SHUFFLED:
            return tuple(name for name in self._additive_order if name in features)
        rises = self._rises(features)
        return tuple(sorted(rises, key=lambda name: -rises[name]))

    def _rises(self, features: Features) -> dict[str, float]:
        """What shuffling each feature adds to the loss."""
        trial, rng, names = self._trial(features), np.random.default_rng(self.question.seed), sorted(features)
        donors = np.array([rng.permutation(len(trial.rows)) for _ in range(SHUFFLES)])
        shuffled = trial.swapped([self.question.columns[name] for name in names], donors)
        return {
            name: sum(trial.rise(each).value for each in stack) for name, stack in zip(names, shuffled, strict=True)
        }

    def _trial(self, features: Sequence[str]) -> Trial:
        if (key := frozenset(features)) not in self._trials:
            learner, seed, (held, folds) = self.learner, self.question.seed, self._folds
            parts = tuple((learner.fit(train, features, seed), at) for train, at in folds)
            self._trials[key] = Trial(learner.name, learner.title, "", held, parts, seed)
        return self._trials[key]

    @cached_property
    def _folds(self) -> tuple[Rows, list[tuple[Rows, Array]]]:
        """The rows that are scored, and for each fold its training rows and its positions among them."""
        rows = self.question.rows
        parts = deal(rows, FOLDS, np.random.default_rng(self.question.seed))
        if rows.times is not None and rows.units is None and np.ptp(rows.times):
            late = rows.times > np.quantile(rows.times[rows.times < rows.times.max()], 1 - 1 / FOLDS)
        elif rows.target.events(rows.y) >= FOLDS_BELOW:
            late = parts == 0
        else:
            return rows, [(rows.take(np.flatnonzero(parts != i)), np.flatnonzero(parts == i)) for i in np.unique(parts)]
        return rows.take(np.flatnonzero(late)), [(rows.take(np.flatnonzero(~late)), np.arange(late.sum()))]

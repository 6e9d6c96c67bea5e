"""The whole search, repeated on each fold's training rows and scored on rows that it never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from featreport import Array, Estimate, Learner, Rows, Study, Trial, deal, draw, mean_among

from .choice import Choice, Features, Question, sizes_between
from .projection import Projection
from .refitting import Refitting

ADDITIVE = "an additive model with curves and pair interactions"
# It gives way to a learner that clearly finds more, by over this share of that learner's lead.
MISSED = 0.1
# A search takes a sample of the rows where they have more cells than this, but never fewer rows than that.
MOST_CELLS = 2_000_000
FEWEST_SAMPLED = 2000
# Another learner is refitted at so many sizes, and tried without so many survivors: fewer on a table of more cells.
SIZES, FEWER_SIZES, SMALL_TABLE = 12, 7, 100_000
# With one split, folds within so many of its training rows show how steady the choice is.
STEADINESS_ROWS = 3000
STEADINESS_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Nested:
    """The `choice`, made on `searched` rows, and what such a choice does on the held-out `rows`.

    `curve` is the score at each size, with all features first. `folds` are the lists of the repeated searches, and
    `repeated_on` the number of training rows that they shared, where there was only one split to score on.
    """

    model: str
    is_additive: bool
    choice: Choice
    searched: int
    folds: Sequence[Features]
    repeated_on: int | None
    rows: Rows
    score: Estimate
    curve: Mapping[int, Estimate]
    losses: Array
    full_losses: Array

    @property
    def full_score(self) -> Estimate:
        """With all features."""
        return self.curve[max(self.curve)]

    @property
    def beats_a_guess(self) -> bool:
        """Whether the model does so by more than chance, with the shortlist or with all features."""
        return self._is_clear(self.full_losses) or self._is_clear(self.losses)

    @property
    def cost(self) -> Estimate:
        """The share of the lead over a guess that the shortlist loses, by the delta method on paired rows.

        Where too many features leave the full model no clear lead, it is a share of the shortlist's.
        """
        gains = self._guessed - (self.full_losses if self._is_clear(self.full_losses) else self.losses)
        rises, lead = self.losses - self.full_losses, float(gains @ self.rows.shares)
        share = float(rises @ self.rows.shares) / lead
        return replace(self._mean((rises - share * gains) / lead), value=share)

    def is_outdone_by(self, rival: Trial) -> bool:
        """Whether the model of all features clearly misses a good part of what a rival on the same rows finds."""
        gains = self._guessed - self.rows.target.losses(self.rows.y, rival.outputs)
        missed = gains - (self._guessed - self.full_losses)
        return (self._mean(gains).low or 0) > 0 and (self._mean(missed - MISSED * gains).low or 0) > 0

    @property
    def _guessed(self) -> Array:
        rows = self.rows
        return rows.target.losses(rows.y, np.tile(rows.target.guess(rows.y, rows.shares), (len(rows), 1)))

    def _is_clear(self, losses: Array) -> bool:
        return (self._mean(self._guessed - losses).low or 0) > 0

    def _mean(self, values: Array) -> Estimate:
        return mean_among(self.rows, values, np.arange(len(values)))


def nest(study: Study, features: Sequence[str], keep: Features, tolerance: float, learner: Learner | None) -> Nested:
    """Search by refitting a learner, or else the additive model."""
    holdout, columns = study.models.holdout, {name: study.columns_of(name) for name in sorted(features)}
    width, least = sum(map(len, columns.values())), max(len(keep), 1)
    most = max(MOST_CELLS // width, FEWEST_SAMPLED)
    tries = SIZES if len(holdout.folds[0].train) * width <= SMALL_TABLE else FEWER_SIZES
    spread = np.geomspace(len(columns), least, tries).round().astype(int)
    sizes = tuple(dict.fromkeys(spread.tolist())) if learner else sizes_between(len(columns), least)

    def ask(rows: Rows, turn: int) -> Question:
        rng = study.rng("shortlist", turn)
        return Question(draw(rows, most, rng), columns, keep, tolerance, sizes, int(rng.integers(2**31)))

    jobs = [(ask(fold.train, i), holdout.rows.take(fold.held)) for i, fold in enumerate(holdout.folds)]
    nothing, repeated_on = holdout.rows.take(np.arange(0)), None
    if len(jobs) > 1:
        final = len(jobs)
        jobs.append((ask(holdout.rows, final), nothing))
    else:
        # The held-out rows may be a user's test rows, so the list that is scored is the list that is advised.
        final, rows = 0, draw(jobs[0][0].rows, STEADINESS_ROWS, study.rng("shortlist", "steadiness"))
        parts, repeated_on = deal(rows, STEADINESS_FOLDS, study.rng("shortlist", "parts")), len(rows)
        trains = [rows.take(np.flatnonzero(parts != part)) for part in np.unique(parts)]
        jobs += [(ask(train, i), nothing) for i, train in enumerate(trains, 1) if len(train) and np.ptp(train.y)]
    jobs[final] = replace(jobs[final][0], associates=_associates(study, columns)), jobs[final][1]
    answers = study.map(partial(_search, learner, tries), jobs)
    choices, scored = [choice for choice, _ in answers], len(holdout.folds)
    if learner:
        lists = zip(*((each.kept, *each.path) for each in choices[:scored]), strict=True)
        trials = study.models.cross_validate([(learner, each) for each in lists])
        scores, losses = [each.score(study.metric) for each in trials], [each.losses for each in trials[:2]]
    else:
        outputs = np.empty((len(sizes) + 1, len(holdout.rows), holdout.rows.target.width))
        for fold, (_, predicted) in zip(holdout.folds, answers, strict=False):
            outputs[:, fold.held] = predicted
        scores = [study.metric.score(holdout.rows, each) for each in outputs]
        losses = list(holdout.rows.target.losses(holdout.rows.y, outputs[:2]))
    return Nested(
        learner.title if learner else ADDITIVE,
        learner is None,
        choices[final],
        len(jobs[final][0].rows),
        [each.kept for i, each in enumerate(choices) if i != final],
        repeated_on,
        holdout.rows,
        scores[0],
        dict(zip(sizes, scores[1:], strict=True)),
        *losses,
    )


def _search(learner: Learner | None, tries: int, job: tuple[Question, Rows]) -> tuple[Choice, list[Array]]:
    """The choice, and the additive model's predictions for any held-out rows: with it, and at each size."""
    question, held = job
    if learner:
        return Refitting(question, learner, tries).choose(), []
    search = Projection.of(question, held)
    choice = search.choose()
    return choice, search.predictions(choice) if len(held) else []


def _associates(study: Study, features: Mapping[str, object], least: float = 0.7, most: int = 4) -> dict[str, Features]:
    associations, names = study.associations, list(features)
    place = {name: i for i, name in enumerate(associations.names)}
    at = [place[name] for name in names]
    found = {}
    for name, strengths in zip(names, associations.strength[np.ix_(at, at)], strict=True):
        close = sorted(np.flatnonzero(strengths >= least), key=lambda other: -strengths[other])
        found[name] = tuple(names[other] for other in close if names[other] != name)[:most]
    return found

"""Repeating a search on random halves of the rows, as in stability selection (Meinshausen and Bühlmann, 2010).

How many subsamples there are follows from the table's size alone, never from the clock. The budgets below were set so
that the section takes a few seconds on the tables of `benchmarks/run.py`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from featreport import NotApplicable, prose

from .engine.arrays import Flags, Floats, Ints
from .engine.design_effects import calibrated_problem
from .engine.frame import ModelFrame
from .engine.newton import NoConvergence
from .engine.problem import Problem
from .engine.search import Plan, Search
from .engine.subspace import Subspace, triangular_factor
from .searches import Searches

USUAL_COUNT = 100
FEWEST_COUNT = 10
# The cells (rows × coefficients) that all subsamples together may hold. Each counts extra rows for its fixed work.
LEAST_SQUARES_CELLS = 30_000_000
NEWTON_CELLS = 3_000_000
EXTRA_ROWS = 2_000
# With more coefficients, a half of the rows is usually near separation, where every search by Newton's method is slow.
MOST_COEFFICIENTS = 250
# A large least-squares table is dealt into parts that are compressed once. A subsample is then half of the parts.
PARTS = 64
PARTS_FROM_ROWS = 40_000
# However large the table, a subsample holds half of the groups or of the events, up to so many.
# Both are conventions, which trade time against the evidence in each subsample.
SUBSAMPLE_GROUPS = 50
SUBSAMPLE_EVENTS = 500
# Each half of the table needs two groups or rows.
FEWEST_UNITS = 4


@dataclass(frozen=True)
class Choices:
    """What the subsamples chose. `chosen` is subsamples × features, for those of the `drawn` that could be searched.

    `rows` is their median size. They were drawn `in_parts` if they are made of compressed parts, and `is_capped` says
    that they hold under half of the rows.
    """

    chosen: Flags
    drawn: int
    rows: int
    in_parts: bool
    is_capped: bool

    @property
    def frequency(self) -> Floats:
        return np.asarray(self.chosen.mean(axis=0))


def repeat(searches: Searches, plan: Plan, count: int | None) -> Choices:
    """Run a plan on `count` random subsamples, or on as many as suit the table's size, and return their choices.

    Rows of one unit are drawn together, and classes in proportion. A large table for plain least squares is first dealt
    into PARTS, each compressed once by QR, so that no subsample needs a pass over the rows. Raise NotApplicable if
    there are too few units, or unless most subsamples can be searched.
    """
    frame, problem, study = searches.frame, searches.problem, searches.study
    units = np.arange(frame.rows) if searches.units is None else searches.units
    unit_count, width = int(units.max()) + 1, frame.design.width
    if unit_count < FEWEST_UNITS:
        raise NotApplicable(f"Subsamples need at least {FEWEST_UNITS} groups or rows, and there are {unit_count}.")
    rng = study.rng("stability")
    is_plain_least_squares = not problem.likelihood and not problem.effects
    share = 0.5 if is_plain_least_squares else _subsample_share(frame, unit_count, study.sample_size)
    # A part shrinks to `width` rows, which pays only if it has well over that many.
    in_parts = is_plain_least_squares and len(units) > max(PARTS_FROM_ROWS, 2 * PARTS * width)
    if in_parts:
        # From here on, the parts are the units that are drawn.
        units = rng.permutation(unit_count)[units] % PARTS
        parts = study.map(partial(_compress_part, frame, units), range(PARTS))
        problem_of = partial(_problem_of_parts, problem, parts, np.bincount(units))
        count = count or _usual_count(problem, share * PARTS * width)
    else:
        problem_of = partial(_problem_of_rows, frame, units)
        count = count or _usual_count(problem, share * len(units))
    strata, sizes = _strata(frame, units), np.bincount(units)
    draws = [_draw(strata, share, rng) for _ in range(count)]
    found = [chosen for chosen in study.map(partial(_search, problem_of, plan), draws) if chosen is not None]
    rows = int(np.median([sizes[draw].sum() for draw in draws]))
    if len(found) <= count / 2:
        raise NotApplicable(
            f"The search could be run on only {len(found):,} of {prose.count(count, 'subsample')} of about "
            f"{prose.count(rows, 'row')}: the rest have too few rows for its first model, or a constant target."
        )
    return Choices(np.array(found), count, rows, in_parts, share < 0.5)


def _subsample_share(frame: ModelFrame, units: int, most_rows: int) -> float:
    """Return the share of the units to draw: a half, or less on a table with over twice `most_rows` rows.

    The smaller share gives `most_rows` rows, or more if SUBSAMPLE_GROUPS or SUBSAMPLE_EVENTS need them.
    """
    needs = [most_rows / frame.rows, SUBSAMPLE_GROUPS / units]
    if frame.events < frame.rows:
        needs.append(SUBSAMPLE_EVENTS / frame.events)
    return min(0.5, max(needs))


def _usual_count(problem: Problem, rows: float) -> int:
    """Return how many subsamples of so many rows fit the budget of cells, rounded down to a multiple of 5.

    The count stays from FEWEST_COUNT to USUAL_COUNT. Raise NotApplicable if even the fewest would be slow.
    """
    coefficients = len(problem.empty.owner) * problem.equations
    if problem.likelihood and min(coefficients, rows) > MOST_COEFFICIENTS:
        raise NotApplicable(
            f"The model of all features has {coefficients:,} coefficients, and above {MOST_COEFFICIENTS} even "
            f"{FEWEST_COUNT} subsamples are slow to search. To run them all the same, give "
            f"--set stability.subsamples={FEWEST_COUNT}."
        )
    budget = NEWTON_CELLS if problem.likelihood else LEAST_SQUARES_CELLS
    # Design effects take two more factorisations of each subsample.
    cells = (rows + EXTRA_ROWS) * coefficients * (3 if problem.effects else 1)
    return int(np.clip(budget / cells // 5 * 5, FEWEST_COUNT, USUAL_COUNT))


def _strata(frame: ModelFrame, units: Ints) -> list[Ints]:
    """Group the units by the rarest class that each holds. A target without classes has one stratum."""
    rarest = np.zeros(units.max() + 1, np.intp)
    if frame.classes:
        classes = frame.y.astype(np.intp)
        rarity = np.argsort(np.argsort(-np.bincount(classes), kind="stable"))
        np.maximum.at(rarest, units, rarity[classes])
    return [np.flatnonzero(rarest == stratum) for stratum in np.unique(rarest)]


def _draw(strata: Sequence[Ints], share: float, rng: np.random.Generator) -> Ints:
    """Draw a share of each stratum's units without replacement, and return them sorted.

    The sizes are rounded by systematic sampling, with one random offset, so that each is right on average.
    """
    ends = np.floor(share * np.cumsum([0, *map(len, strata)]) + rng.random()).astype(int)
    takes = zip(strata, np.diff(ends), strict=True)
    return np.sort(np.concatenate([rng.choice(members, take, replace=False) for members, take in takes]))


def _compress_part(frame: ModelFrame, units: Ints, part: int) -> Floats:
    """Return the QR factor R of the rows in one part."""
    rows = frame.take(np.flatnonzero(units == part))
    return rows.compress(rows.weights)


def _problem_of_rows(frame: ModelFrame, units: Ints, draw: Ints) -> Problem:
    """Return the problem of the rows whose units were drawn. It is calibrated by the whole table's pilot."""
    sample = frame.take(np.flatnonzero(np.isin(units, draw, kind="table")))
    if not np.ptp(sample.y):
        raise NotApplicable("The target is constant.")
    return calibrated_problem(sample)


def _problem_of_parts(whole: Problem, parts: Sequence[Floats], sizes: Ints, draw: Ints) -> Problem:
    """Return the least-squares problem of the drawn parts, by factorising their stacked QR factors again."""
    compressed = triangular_factor([np.vstack([parts[part] for part in draw]).T])
    empty = Subspace(compressed, whole.empty.owner, len(whole.features))
    return Problem(empty, replace(whole.loss_of, rows=int(sizes[draw].sum())))


def _search(problem_of: Callable[[Ints], Problem], plan: Plan, draw: Ints) -> Flags | None:
    """Which features are chosen on one subsample, or None if it cannot be searched."""
    try:
        return Search(problem_of(draw), plan).run().model.fit.subspace.chosen
    except (NotApplicable, NoConvergence):
        return None

"""Drawing subsamples without replacement, and repeating a search on each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from featreport import NotApplicable, prose

from .engine.arrays import Flags, Floats, Ints, row_blocks
from .engine.design_effects import pose
from .engine.frame import ModelFrame
from .engine.newton import NoConvergence
from .engine.problem import Problem
from .engine.search import Plan, Search
from .engine.subspace import Subspace, triangle
from .searches import Searches

USUAL_COUNT = 100
FEWEST = 10
# For least squares, the cells that all subsamples together may hold, with each search's fixed work counted as cells.
CELL_BUDGET = 30_000_000
CELLS_PER_SEARCH = 100_000
CELLS_PER_WIDE_FEATURE = 8_000
# For other families, the multiplications that they may take, and the most that the fewest subsamples may.
LEAST_BUDGET = 1e10
BUDGET_PER_ROW = 6e6
FULL_BUDGET = 3.6e10
MOST_WORK = 1.5e11
WORK_PER_STEP = 1e7
# A large least-squares table is dealt into parts that are compressed once; a subsample is half of the parts.
PARTS = 64
PARTS_FROM_ROWS = 40_000
# However large the table, a subsample holds half of the groups or of the events, up to so many.
ENOUGH_GROUPS = 50
ENOUGH_EVENTS = 500
FEWEST_UNITS = 4
PER_TASK = 5


@dataclass(frozen=True)
class Choices:
    """`chosen` has a line for each subsample that could be searched. `rows` is their usual size."""

    chosen: Flags
    drawn: int
    rows: int
    in_parts: bool
    is_capped: bool


def repeat(searches: Searches, plan: Plan, count: int | None, most_rows: int) -> Choices:
    """Search `count` subsamples, or as many as the budget of work allows. Plain least squares ignores `most_rows`."""
    frame, study = searches.frame, searches.study
    units = np.arange(len(frame.y)) if searches.units is None else searches.units
    unit_count, width = int(units.max()) + 1, frame.design.width
    if unit_count < FEWEST_UNITS:
        raise NotApplicable(f"Subsamples need at least {FEWEST_UNITS} groups or rows, and there are {unit_count}.")
    rng = study.rng("stability")
    is_plain = frame.family == "gaussian" and not frame.is_design_based
    in_parts = is_plain and len(units) > max(PARTS_FROM_ROWS, 2 * PARTS * width)
    if in_parts:
        units = rng.permutation(unit_count)[units] % PARTS
    share = 0.5 if is_plain else _share(frame, unit_count, most_rows)
    if count is None and searches.problem.glm:
        count = _count_by_work(searches, plan, share)
    count = count or _count_by_cells(searches, PARTS // 2 * width if in_parts else share * len(units))
    strata = _strata(frame, units)
    draws = [_draw(strata, share, rng) for _ in range(count)]
    sizes = np.bincount(units)
    if in_parts:
        members = np.split(np.argsort(units.astype(np.uint8), kind="stable"), np.cumsum(sizes)[:-1])
        parts = study.map(partial(_compress, frame), members)
        search = partial(_search_parts, parts, sizes, frame.design.owner, len(searches.features), plan)
    else:
        search = partial(_search_rows, frame, units, plan)
    tasks = [draws[start : start + PER_TASK] for start in range(0, count, PER_TASK)]
    found = [each for task in study.map(search, tasks) for each in task if each is not None]
    rows = int(np.median([sizes[draw].sum() for draw in draws]))
    if len(found) <= count / 2:
        raise NotApplicable(
            f"The search could be run on only {len(found):,} of {prose.count(count, 'subsample')} of about "
            f"{prose.count(rows, 'row')}: the rest have too few rows for its first model, or a constant target."
        )
    chosen = np.zeros((len(found), len(searches.features)), bool)
    for line, features in zip(chosen, found, strict=True):
        line[list(features)] = True
    return Choices(chosen, count, rows, in_parts, share < 0.5)


def _share(frame: ModelFrame, units: int, most_rows: int) -> float:
    needs = [most_rows / len(frame.y), ENOUGH_GROUPS / units]
    if frame.events < len(frame.y):
        needs.append(ENOUGH_EVENTS / frame.events)
    return min(0.5, max(needs))


def _count_by_cells(searches: Searches, rows: float) -> int:
    width, problem = searches.frame.design.width, searches.problem
    cells = rows * width + CELLS_PER_SEARCH + CELLS_PER_WIDE_FEATURE * np.sum(np.diff(problem.empty.edges) > 1)
    # With more columns than rows a search runs on to its limit, and turns every cell at each step.
    cells *= max(1, min(rows, width / rows) / 8)
    if problem.effects:
        return _within(CELL_BUDGET / (3 * cells), FEWEST)
    return _within(CELL_BUDGET / cells, 2 * FEWEST)


def _count_by_work(searches: Searches, plan: Plan, share: float) -> int:
    """A subsample takes about the work of the search on all rows, less its share of the rows."""
    path, design = searches.path(plan), searches.frame.design
    setup = design.rows * design.width * (design.width + 100) * (6 if searches.problem.effects else 2)
    blocks = len(row_blocks(design.rows, design.width * searches.problem.equations))
    work = (
        path.work[0] * max(share, 1 / blocks) + share * (path.work[1] + setup) + WORK_PER_STEP * (len(path.moves) + 5)
    )
    if FEWEST * work > MOST_WORK:
        raise NotApplicable(
            f"Even {FEWEST} subsamples would be slow, because one search on this table takes so many fits by "
            f"iteration. To run them all the same, give --set stability.subsamples={FEWEST}."
        )
    return _within(min(LEAST_BUDGET + BUDGET_PER_ROW * design.rows, FULL_BUDGET) / work, FEWEST)


def _within(count: float, fewest: int) -> int:
    return int(np.clip(count // PER_TASK * PER_TASK, fewest, USUAL_COUNT))


def _strata(frame: ModelFrame, units: Ints) -> list[Ints]:
    """The units, sorted by the rarest class that each holds."""
    rarest = np.zeros(units.max() + 1, np.intp)
    if frame.has_classes:
        classes = frame.y.astype(np.intp)
        np.maximum.at(rarest, units, np.argsort(np.argsort(-np.bincount(classes), kind="stable"))[classes])
    return [np.flatnonzero(rarest == stratum) for stratum in np.unique(rarest)]


def _draw(strata: Sequence[Ints], share: float, rng: np.random.Generator) -> Ints:
    """A share of each stratum, rounded up or down at random so that small strata are not favoured."""
    ends = np.floor(share * np.cumsum([0, *map(len, strata)]) + rng.random()).astype(int)
    takes = zip(strata, np.diff(ends), strict=True)
    return np.sort(np.concatenate([rng.choice(members, take, replace=False) for members, take in takes]))


def _compress(frame: ModelFrame, rows: Ints) -> Floats:
    return frame.take(rows).compress()


def _search_rows(frame: ModelFrame, units: Ints, plan: Plan, draws: Sequence[Ints]) -> list[tuple[int, ...] | None]:
    found: list[tuple[int, ...] | None] = []
    for draw in draws:
        sample = frame.take(np.flatnonzero(np.isin(units, draw, kind="table")))
        try:
            found.append(Search(pose(sample), plan).run() if np.ptp(sample.y) else None)
        except (NotApplicable, NoConvergence):
            found.append(None)
    return found


def _search_parts(
    parts: Sequence[Floats], sizes: Ints, owner: Ints, features: int, plan: Plan, draws: Sequence[Ints]
) -> list[tuple[int, ...] | None]:
    found: list[tuple[int, ...] | None] = []
    for draw in draws:
        compressed = triangle([np.vstack([parts[part] for part in draw]).T])
        try:
            found.append(Search(Problem(Subspace(compressed, owner, features), int(sizes[draw].sum())), plan).run())
        except NotApplicable:
            found.append(None)
    return found

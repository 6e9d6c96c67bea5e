"""Many-valued columns that rows share all at once, as one customer's rows share a birth date and an income.

The values come as a matrix of rows by columns, with infinity for a gap so that gaps compare equal.
"""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from ...record.record import Kind
from ..privacy import FEWEST_KEYS
from ..rows import Array

LARGEST_UNIT = 100
PAIRS = 400
FEWEST_PAIRS = 15
# How much more often than by chance a pair of rows must agree. Less than always, since rounded values collide.
AGREEMENT = 0.6


def shared_columns(values: Array, kinds: Sequence[Kind]) -> list[int]:
    """A many-valued column, then the others that rows share whenever they share it. Empty if there is none."""
    rng = np.random.default_rng(0)
    # A date is no anchor: its weekday and its month follow from it, and look like a customer's constants.
    repeating = [place for place, column in enumerate(values.T) if _repeats_beyond_rounding(column)]
    found = {anchor: _sharing(values, kinds, anchor, rng) for anchor in repeating if kinds[anchor] != "date"}
    anchor = max(found, key=lambda anchor: sum(found[anchor].values()), default=None)
    if anchor is None or not (others := found[anchor]):
        return []
    return [anchor, *(other for other, agreement in others.items() if agreement >= max(others.values()) - 0.1)]


def _repeats_beyond_rounding(column: Array) -> bool:
    """Whether it has ties worth a look. The few that rounding makes are fewer than the near misses beside them."""
    steps = np.diff(np.sort(column[column < np.inf]))
    if (ties := len(steps) - np.count_nonzero(steps)) < FEWEST_PAIRS:
        return False
    near = np.count_nonzero(steps < 1.5 * steps[steps > 0].min(initial=np.inf)) - ties
    return bool(ties > min(int(near), len(column) / 20))


def _sharing(values: Array, kinds: Sequence[Kind], anchor: int, rng: np.random.Generator) -> dict[int, float]:
    """The columns in which rows that share the anchor agree, and how far beyond chance."""
    order = np.argsort(values[:, anchor])
    ordered = values[order, anchor]
    starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))
    sizes = np.diff(starts, append=len(ordered))
    repeating = starts[(sizes > 1) & (sizes <= LARGEST_UNIT) & (ordered[starts] < np.inf)]
    pairs = rng.permutation(repeating)[:PAIRS]
    if len(pairs) < FEWEST_PAIRS or len(starts) < FEWEST_KEYS or sizes[sizes > LARGEST_UNIT].sum() > len(order) / 2:
        return {}
    first, second = values[order[pairs]], values[order[pairs + 1]]
    # Chance is judged among the repeating rows, which may be a corner of the table where much is constant.
    chance = (first == first[rng.permutation(len(first))]).mean(axis=0)
    beyond = ((first == second).mean(axis=0) - chance) / np.maximum(1 - chance, 0.25)
    others = [
        other
        for other in np.flatnonzero(beyond >= AGREEMENT).tolist()
        if other != anchor and not _restates(values[order[repeating], other], kinds[anchor], kinds[other], rng)
    ]
    if not others or not _is_evidence(first[:, others], [kinds[other] for other in others], beyond[others]):
        return {}
    return {other: float(beyond[other]) for other in others}


def _restates(along: Array, anchor: Kind, other: Kind, rng: np.random.Generator) -> bool:
    """Whether a column, given at the anchor's repeated values in order, is its name, its band or another unit of it."""
    if "category" in (anchor, other) and len(np.unique(along)) == len(along):
        return True
    ranks = rankdata(along)
    smooth = np.abs(np.diff(ranks)).mean() < 0.5 * np.abs(ranks - rng.permutation(ranks)).mean()
    return anchor != "category" and bool(smooth)


def _is_evidence(shared: Array, kinds: list[Kind], beyond: Array) -> bool:
    """One many-valued number is enough. Categories nest by nature, so it takes several that do not."""
    distinct = [len(np.unique(column)) for column in shared.T]
    enough = max(FEWEST_PAIRS, min(len(shared) / 4, 40))
    if any(kind != "category" and count >= enough for kind, count in zip(kinds, distinct, strict=True)):
        return True
    exact = shared[:, beyond >= 0.98]
    return exact.shape[1] >= 2 and len(np.unique(exact, axis=0)) >= max(6, 2 * max(distinct))

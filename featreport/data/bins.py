"""Bins, percentiles and split points that give away no single row's value."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .digits import as_written
from .privacy import FEWEST_SHOWN, is_masked
from .rows import Array


@dataclass(frozen=True, eq=False)
class Bin:
    """The positions of at least FEWEST_SHOWN rows, and what may be printed about them.

    `typical` is the position of a row in the middle, whose value may go to a model but not into a report. `middle` is
    where a range stands on an axis. A level has none, nor has the bin of gaps.
    """

    label: str
    members: Array
    typical: int
    middle: float | None = None


def level_bins(codes: Array, levels: list[str], most: int) -> list[Bin]:
    """The commonest levels that may be named. Gaps count as a level."""
    names = [*levels, "empty"]
    codes = np.nan_to_num(codes, nan=len(levels)).astype(int)
    counts = np.bincount(codes)
    common = [code for code in np.argsort(-counts, kind="stable") if counts[code] >= FEWEST_SHOWN]
    shown = [code for code in common if not is_masked(names[code])][:most]
    members = {names[code]: np.flatnonzero(codes == code) for code in shown}
    return [Bin(name, each, int(each[0])) for name, each in members.items()]


def range_bins(values: Array, most: int, spell: Callable[[float], str | None], dated: bool) -> list[Bin]:
    """About `most` ranges of like size, in order, and then the gaps."""
    gaps, known = np.flatnonzero(np.isnan(values)), np.flatnonzero(~np.isnan(values))
    known = known[np.argsort(values[known], kind="stable")]
    runs = _runs(known, values[known], most)
    middles = [percentile(values[run], 0.5) for run in runs]
    bins = []
    for place, (run, middle) in enumerate(zip(runs, middles, strict=True)):
        exact = values[run[0]] == values[run[-1]]
        if not exact:
            near = np.diff(middles[max(place - 1, 0) : place + 2]).min(initial=np.ptp(values[run]))
            decimals = 1 - _magnitude(near)
            middle = float(round(middle)) if dated and decimals < 2 else rounded(middle, decimals, values[run])
        label = spell(middle if dated else as_written(middle)) or ""
        bins.append(Bin(label if exact or dated else f"≈{label}", run, int(run[len(run) // 2]), middle))
    return [*bins, Bin("empty", gaps, int(gaps[0]))] if len(gaps) >= FEWEST_SHOWN else bins


def percentile(ordered: Array, share: float) -> float:
    """The mean of the FEWEST_SHOWN sorted values around a percentile, or the value itself if so many rows have it."""
    at = round(share * (len(ordered) - 1))
    if _rows_with(ordered[at], ordered) >= FEWEST_SHOWN:
        return float(ordered[at])
    start = int(np.clip(at - FEWEST_SHOWN // 2, 0, len(ordered) - FEWEST_SHOWN))
    return float(ordered[start : start + FEWEST_SHOWN].mean())


def rounded(value: float, decimals: int, ordered: Array) -> float:
    """A value rounded, with a digit less or more where it would otherwise come out as one row's own."""
    near = [round(value, decimals + more) for more in (0, 1, 2, -1)]
    return next((each for each in near if not _is_rare(each, ordered)), near[0])


def decimals_for(ordered: Array) -> int:
    """The decimals that give three digits of the values' spread."""
    low, high = ordered[[len(ordered) // 20, -1 - len(ordered) // 20]]
    return 2 - _magnitude((high - low) / 3 or ordered[-1] - ordered[0] or 1)


def split_point(ordered: Array, threshold: float) -> float | None:
    """A round number that parts sorted values about as `≤ threshold` does. None if that singles out a few rows."""
    lower = int(np.searchsorted(ordered, threshold, "right"))
    if min(lower, len(ordered) - lower) < FEWEST_SHOWN:
        return None
    below, above = float(ordered[lower - 1]), float(ordered[lower])
    if above - below == 1 and below % 1 == 0:
        return below + 0.5 if _is_rare(below, ordered) else below
    # Near zero, a skewed column needs more decimals than its spread suggests.
    finest = max(decimals_for(ordered), 2 - _magnitude(max(abs(below), abs(above)))) + 1
    near = [
        round(each, decimals) for decimals in range(finest - 2, finest + 1) for each in (threshold, (below + above) / 2)
    ]
    parting = (each for each in near if below <= each < above and not _is_rare(each, ordered))
    return next(parting, rounded((below + above) / 2, finest - 1, ordered))


def _runs(positions: Array, ordered: Array, most: int) -> list[Array]:
    """Runs of sorted rows that never part equal values. Few distinct values each get their own."""
    changes = np.flatnonzero(np.diff(ordered)) + 1
    size = FEWEST_SHOWN if len(changes) < most else max(len(positions) // most, 2 * FEWEST_SHOWN)
    cuts = [0]
    while (next_cut := np.searchsorted(changes, cuts[-1] + size)) < len(changes):
        cuts.append(int(changes[next_cut]))
    if len(cuts) > 1 and len(positions) - cuts[-1] < max(size // 4, FEWEST_SHOWN):
        cuts.pop()
    return [run for run in np.split(positions, cuts[1:]) if len(run) >= FEWEST_SHOWN]


def _rows_with(value: float, ordered: Array) -> int:
    return int(np.searchsorted(ordered, value, "right") - np.searchsorted(ordered, value))


def _is_rare(value: float, ordered: Array) -> bool:
    return 0 < _rows_with(value, ordered) < FEWEST_SHOWN


def _magnitude(value: float) -> int:
    return int(np.floor(np.log10(value)))

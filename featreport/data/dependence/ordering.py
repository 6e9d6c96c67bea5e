"""Rows that follow each other in time though the user named no `time`, told from rows that are merely sorted.

Sorting makes neighbours alike too, but leaves a smooth curve with independent noise. A time series wanders: it is rough
at every scale.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from ...record.record import Kind
from ..rows import Array, Rows

FEWEST_ROWS = 30
MOST_ROWS = 50_000
FEWEST_STRETCHES = 12
FEATURES_TRIED = 20
MOST_KEYS = 3
# A slow feature has this correlation with its last value.
SLOW = 0.6
VERY_SLOW = 0.9
_TIME = re.compile(r"(?i)t|(.*[\W_])?(time|timestamp|date|year|yr|quarter|month|week|day|hour|period)s?")
_BIRTH = re.compile(r"(?i)birth|born|dob")


@dataclass(frozen=True, eq=False)
class Ordering:
    """Each row's time, from a `column` or else from its place, and the target's correlation with its last value."""

    column: str | None
    times: Array
    correlation: float


def find_ordering(rows: Rows, kinds: Mapping[str, Kind]) -> Ordering | None:
    """Try the columns of `kinds` that tell time, and then the order of the rows."""
    if len(rows) < FEWEST_ROWS:
        return None
    clocks = [name for name in sorted(kinds) if _tells_time(rows, name, kinds[name])]
    found = [each for name in clocks for each in _by_column(rows, name, kinds[name] == "date")]
    if not found:
        found = list(_by_place(rows, kinds, clocks))
    return max(found, key=lambda each: each.correlation, default=None)


def changes_of_slow(rows: Rows, columns: Iterable[str]) -> Rows:
    """From one time to the next, the changes in those number columns that hardly move."""
    assert rows.times is not None
    order = np.argsort(rows.times, kind="stable")
    series = {name: pd.Series(rows.values(name)[order]) for name in columns if not rows.levels(name)}
    slow = {name: each for name, each in series.items() if _persistence(each.dropna().to_numpy()) >= VERY_SLOW}
    return Rows(pd.DataFrame(slow).diff(), rows.y[order], rows.target)


def _tells_time(rows: Rows, name: str, kind: Kind) -> bool:
    if kind == "category" or _BIRTH.search(name):
        return False
    return bool(kind == "date" or _TIME.fullmatch(name)) and np.isnan(rows.values(name)).mean() <= 0.05


def _targets(rows: Rows, at: Array) -> list[Array]:
    if not rows.classes:
        return [_tamed(rows.y[at])]
    commonest = np.argsort(-np.bincount(rows.y[at]), kind="stable")
    return [(rows.y[at] == code) * 1.0 for code in commonest[: 1 if rows.classes == 2 else 3]]


def _by_column(rows: Rows, name: str, is_date: bool) -> Iterator[Ordering]:
    """A series with one row at each even step of time, or a date whose days differ by more than a curve explains."""
    times = rows.values(name)
    at = np.flatnonzero(~np.isnan(times))[:: len(rows) // MOST_ROWS + 1]
    moments, codes, counts = np.unique(times[at], return_inverse=True, return_counts=True)
    if len(moments) < 2 * FEWEST_STRETCHES:
        return
    steps = np.diff(moments)
    regular = len(moments) >= 0.9 * len(at) and np.mean(np.abs(steps / np.median(steps) - 1) < 0.11) >= 0.6
    for target in _targets(rows, at) if regular or is_date else ():
        means = np.bincount(codes, target) / counts
        correlation = _persistence(means)
        if (regular and correlation >= 0.3) or (correlation and _wanders(means, np.zeros(len(means)))):
            yield Ordering(name, np.nan_to_num(times, nan=moments[0]), correlation)


def _by_place(rows: Rows, kinds: Mapping[str, Kind], clocks: list[str]) -> Iterator[Ordering]:
    # Rows that belong together are already kept on one side, so each unit counts once.
    at = np.arange(len(rows)) if rows.units is None else np.sort(np.unique(rows.units, return_index=True)[1])
    at = at[-MOST_ROWS:]
    for target in _targets(rows, at):
        if len(at) < FEWEST_ROWS or not (correlation := _persistence(target)):
            continue
        columns = {name: np.nan_to_num(rows.values(name)[at]) for name in sorted(kinds) if name not in clocks}
        blocks = _blocks(target, columns)
        numbers = [each for name, each in columns.items() if kinds[name] == "number" and len(np.unique(each)) > 10]
        free = [each for each in numbers if _turns(each, blocks)]
        # In a table that is sorted by a measurement, or by the target, other columns may follow any curve of it.
        steady = [each for each in numbers if not _turns(each, blocks) and np.median(np.abs(np.diff(each))) != 1]
        keys = [each for each in steady if not _is_trend(each)]
        for key in keys[:MOST_KEYS] if _turns(target, blocks) else [target, *keys[:MOST_KEYS]]:
            free = [_apart_from(key, each) for each in free]
        tried = sorted(((_persistence(each), i) for i, each in enumerate(free)), reverse=True)[:FEATURES_TRIED]
        slow = sum(persistence >= SLOW and _wanders(_tamed(free[i]), blocks) for persistence, i in tried)
        by_itself = correlation >= SLOW / 2 and not keys and _wanders(target, blocks)
        # Without a slow feature to tell the time by, rows held out at random flatter nothing.
        if slow > max(len(tried) / 2, 1) or (by_itself and (slow or clocks or steady)):
            yield Ordering(*_times_of_places(rows, kinds, clocks), correlation)


def _times_of_places(rows: Rows, kinds: Mapping[str, Kind], clocks: list[str]) -> tuple[str | None, Array]:
    """A calendar column, if one runs with the rows: they may be newest first, or hold one series after another."""
    for name in clocks:
        times = np.nan_to_num(rows.values(name), nan=np.nanmin(rows.values(name)))
        steps = np.sign(np.diff(times))
        is_calendar = kinds[name] == "date" or 1500 < times.min() < times.max() < 2300
        if is_calendar and abs(steps.sum()) >= 0.6 * np.abs(steps).sum() > 0:
            if steps.min() < 0 < steps.max():
                return name, times
            return None, np.arange(len(rows)) * np.sign(steps.sum())
    return None, np.arange(len(rows), dtype=float)


def _tamed(values: Array) -> Array:
    return np.asarray(np.clip(values, *np.quantile(values, [0.005, 0.995])))


def _apart_from(key: Array, series: Array) -> Array:
    """What is left of a series beside a smooth curve of what the rows are sorted by."""
    curves = np.column_stack([np.vander(rankdata(key) / len(key), 4), key / np.abs(key).max()])
    return np.asarray(series - curves @ np.linalg.lstsq(curves, series)[0])


def _persistence(series: Array) -> float:
    """The rank correlation of each value with the last, or 0 where that is slight or could be chance."""
    ranks = rankdata(series) - (len(series) + 1) / 2
    correlation = float(ranks[1:] @ ranks[:-1] / (ranks @ ranks or 1))
    return correlation if correlation >= max(0.1, 3.5 / np.sqrt(len(series) or 1)) else 0.0


def _blocks(target: Array, columns: Mapping[str, Array]) -> Array:
    """Codes for the stretches of rows that a column marks off, where the target jumps from one to the next."""
    jumps, borders = np.abs(np.diff(target)), np.zeros(len(target) - 1, dtype=bool)
    for values in columns.values():
        changes = np.diff(values) != 0
        if not 0 < changes.mean() <= 0.5:
            continue
        shares = np.bincount(pd.factorize(values)[0]) / len(values)
        if changes.mean() < (1 - shares @ shares) / 2 and jumps[changes].mean() > 1.2 * jumps[~changes].mean():
            borders |= changes
    return np.concatenate([[0], np.cumsum(borders)])


def _turns(series: Array, blocks: Array) -> bool:
    """Whether a series often changes direction within blocks, which one that the rows were sorted by does not."""
    steps = np.sign(np.diff(series))[np.diff(blocks) == 0]
    steps = steps[steps != 0]
    return len(steps) >= 10 and bool(np.mean(steps[1:] != steps[:-1]) >= 0.1)


def _is_trend(series: Array) -> bool:
    """Whether each step is like the last, as a population's are. Sorted values have random steps, a grid equal ones."""
    step, change = (np.median(np.abs(np.diff(series, order))) for order in (1, 2))
    return bool(0.01 * step < change < 0.6 * step)


def _wanders(series: Array, blocks: Array) -> bool:
    """Whether means of stretches bend more than independent noise around a smooth curve would let them."""
    sums, width = np.concatenate([[0], np.cumsum(series - series.mean())]), 2
    while _turns(series, blocks) and (stretches := len(series) / width) >= FEWEST_STRETCHES:
        means = (sums[width:] - sums[:-width]) / width
        starts = np.flatnonzero(blocks[: 1 - 3 * width] == blocks[3 * width - 1 :])
        if len(starts) < (FEWEST_STRETCHES - 3) * width:
            break
        noise = np.mean(np.square(np.diff(series, 2)[starts + width])) / width
        # The median passes over a few sharp steps, such as those between sorted groups.
        bend = np.square(
            np.median(np.abs(means[starts] - 2 * means[starts + width] + means[starts + 2 * width])) / 0.6745
        )
        smooth = 0.03 * (20 / stretches) ** 4 * means.var()
        if bend > smooth + noise * max(2, np.exp(7 * np.sqrt(width / len(starts)))):
            return True
        width *= 2
    return False

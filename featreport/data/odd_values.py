"""Numbers that are no measurements: codes for “unknown”, and a few wild values that would drown all others."""

import re
from dataclasses import dataclass

import numpy as np

from .privacy import FEWEST_SHOWN, words_of
from .rows import Array

SCREENED_ROWS = 5000
MOST_CODES = 4
MANY_VALUES = 10
# A wild value lies this many times further from the median than the next does.
WILD_RATIO = 8
TAIL = 30
_CODE = re.compile(r"9+[6-9]|9+\.9+|9|([678])\1+")
# Amounts that are truly 0 for some, however far that is from what the others have.
_MAY_BE_NIL = re.compile(
    r"(hour|hr|overtime|salary|wage|pay|earning|income|bonus|pension|rent|mortgage|debt|balance|fee|payment|spend)s?"
)


@dataclass(frozen=True)
class OddValues:
    """A column's sentinel `codes`, and the `limits` of its other values where some are wild."""

    codes: tuple[float, ...] = ()
    limits: tuple[float, float] | None = None

    def __bool__(self) -> bool:
        return bool(self.codes or self.limits)

    def coded(self, values: Array) -> Array:
        """Which values are codes."""
        return np.isin(values, self.codes)

    def wild(self, values: Array) -> Array:
        """Which values are wild."""
        low, high = self.limits or (-np.inf, np.inf)
        return np.asarray(((values < low) | (values > high)) & ~self.coded(values))


def find_odd_values(values: Array, is_target: bool = False, name: str = "") -> OddValues:
    """A number or date column's odd values. A target may well pile up at zero or at a limit, so that is no code."""
    if (step := len(values) // SCREENED_ROWS) > 1:
        ends = np.repeat([np.fmin.reduce(values), np.fmax.reduce(values)], FEWEST_SHOWN)
        if not _stands_apart(_known(np.concatenate([values[::step], ends]))):
            return OddValues()
    ordered = _known(values)
    if not _stands_apart(ordered):
        return OddValues()
    distinct, counts = np.unique(ordered, return_counts=True)
    codes = _codes(distinct, counts, is_target)
    if any(map(_MAY_BE_NIL.fullmatch, words_of(name))):
        codes = tuple(filter(None, codes))
    return OddValues(codes, _limits(ordered[~np.isin(ordered, codes)]))


def _known(values: Array) -> Array:
    ordered = np.sort(values)
    return ordered[: np.searchsorted(ordered, np.nan)]


def _stands_apart(ordered: Array) -> bool:
    """A quick screen, which ordinary columns fail: whether there is a wide step, or a spike at or below zero."""
    if len(ordered) < 2 * FEWEST_SHOWN:
        return False
    low, high = float(ordered[0]), float(ordered[-1])
    spike = low <= 0 and low % 1 == 0 and ordered[FEWEST_SHOWN - 1] == low
    return bool(spike or np.diff(ordered / 2).max() > (high / 2 - low / 2) / 4)


def _codes(distinct: Array, counts: Array, is_target: bool) -> tuple[float, ...]:
    """Codes come in families, such as 97, 98 and 99, so the outermost few values are tried together."""
    codes: list[float] = []
    for side in (-1, 1, -1):
        for size in range(min(MOST_CODES, len(distinct) - 2), 0, -1):
            values, rows = distinct[::side], counts[::side]
            if _are_codes(values[:size], rows[:size], values[size:], rows[size:], is_target):
                codes += values[:size].tolist()
                distinct, counts = values[size:][::side], rows[size:][::side]
                break
    return tuple(sorted(codes))


def _are_codes(outer: Array, rows: Array, rest: Array, others: Array, is_target: bool) -> bool:
    """Each array runs from the outside in."""
    gap, width = abs(float(rest[0]) - float(outer[-1])), abs(float(rest[-1]) - float(rest[0]))
    spike, many = rows.sum() >= FEWEST_SHOWN, len(rest) >= MANY_VALUES
    negative = outer.max() < 0 <= rest.min()
    if all(_CODE.fullmatch(f"{abs(value):.15g}") for value in outer):
        far = gap >= max(width * (0.5 if abs(outer[-1]) > 60 else 1), 3 * np.abs(np.diff(rest)).min())
        is_price = not negative and all(f"{value:.15g}".endswith("9") for value in rest[:MANY_VALUES])
        if gap > 5 * width or (spike and (far or negative) and not is_price):
            return True
    if not spike or not many:
        return False
    if negative and not np.any(outer % 1):
        return bool(rows.max() >= 3 * others[0] or gap >= 3 * np.median(np.diff(rest[:MANY_VALUES])))
    if is_target or rows.min() < FEWEST_SHOWN:
        return False
    if outer.tolist() != [0]:
        return bool(gap >= width * (4 if np.any(outer % 1) else 2) and len(rest) >= 2 * MANY_VALUES and 0 not in outer)
    # An amount that may be nil, such as a debt, also takes small values. A blood pressure does not.
    mean = np.average(rest, weights=others)
    spread = np.sqrt(np.average(np.square(rest / mean - 1), weights=others)) * mean
    return bool(rest[0] > 0 and rows[0] < others.sum() / 2 and gap >= spread and mean >= 3.5 * spread)


def _limits(ordered: Array) -> tuple[float, float] | None:
    """The range of the other values, if a few lie far beyond where their tail leads and hold most of the variance."""
    if len(ordered) < 2 * FEWEST_SHOWN:
        return None
    distances = np.abs(ordered / 2 - ordered[len(ordered) // 2] / 2)
    tail = np.sort(distances[distances > 0])[::-1]
    most = min(max(len(ordered) // 100, 3), len(tail) - 2 * FEWEST_SHOWN)
    steps = -np.diff(np.log(tail[: most + TAIL + 1]))
    for last in np.flatnonzero(steps[: max(most, 0)] >= np.log(WILD_RATIO))[::-1]:
        # In any tail up to a power law's, each step times its rank is about exponential, with one mean (Hill, 1975).
        scaled = (steps * np.arange(1, len(steps) + 1))[last : last + TAIL]
        squares = np.square(tail / tail[0])
        if scaled[0] >= 8 * scaled[1:].mean() and squares[: last + 1].sum() > squares[last + 1 :].sum():
            tame = ordered[distances < tail[last]]
            return float(tame[0]), float(tame[-1])
    return None

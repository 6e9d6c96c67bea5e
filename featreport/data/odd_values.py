"""Noticing numbers that may be no measurements: codes for “unknown”, and a few wild values.

Honest values can look just the same, so nothing here changes a cell. The checks ask about what is found, and the
reference models encode it so that they do well whichever the answer is. The limits are conventions, which only decide
how often a question is asked.
"""

import re
from dataclasses import dataclass

import numpy as np

from .privacy import FEWEST_SHOWN
from .target import Array

# Codes come in families, such as 97, 98 and 99.
LARGEST_FAMILY = 4
# With fewer distinct values a column is a short scale, whose steps may have any size.
MANY_VALUES = 10
# It takes so many values to tell what is ordinary in a column.
FEWEST_VALUES = 10
# A wild value lies this many times as far from the median as the next one does.
WILD_RATIO = 8
# The usual codes of surveys and databases: 9, 97, 999, 99.9, 777 or 8888, with either sign.
USUAL_CODE = re.compile(r"9+[6-9]|9+\.9+|9|([678])\1+")


@dataclass(frozen=True)
class OddValues:
    """The values of a column that look like `codes`, and the `limits` of the others where some are wild."""

    codes: tuple[float, ...] = ()
    limits: tuple[float, float] = (-np.inf, np.inf)

    def __bool__(self) -> bool:
        return bool(self.codes or np.isfinite(self.limits).any())

    def coded(self, values: Array) -> Array:
        """Which values are codes."""
        return np.isin(values, self.codes)

    def wild(self, values: Array) -> Array:
        """Which values are wild."""
        low, high = self.limits
        return np.asarray(((values < low) | (values > high)) & ~self.coded(values))


def find_odd_values(values: Array, is_target: bool = False) -> OddValues:
    """The odd values of a number or date column. A target may well pile up at 0 or at a limit, so that is no code."""
    ordered = np.sort(values)
    ordered = ordered[: np.searchsorted(ordered, np.nan)]
    if len(ordered) < FEWEST_VALUES or not _has_spike_or_wide_step(ordered):
        return OddValues()
    codes = _find_codes(ordered, is_target)
    rest = ordered[~np.isin(ordered, codes)]
    low, high = _limits_without_wild_values(rest)
    ordinary = rest[(low <= rest) & (rest <= high)]
    if len(ordinary) < len(rest):  # Beside a wild value, a code does not seem to stand apart.
        codes = tuple(sorted(codes + _find_codes(ordinary, is_target)))
    return OddValues(codes, (low, high))


def _has_spike_or_wide_step(ordered: Array) -> bool:
    """A quick screen of sorted values, which most columns fail.

    It passes if five rows share a lowest value of 0 or less, or if one step between neighbours spans over a quarter of
    the range. Values are halved so that their differences cannot overflow.
    """
    lowest = ordered[0]
    has_spike = lowest <= 0 and ordered[FEWEST_SHOWN - 1] == lowest
    return bool(has_spike or np.diff(ordered / 2).max() > (ordered[-1] / 2 - lowest / 2) / 4)


def _find_codes(ordered: Array, is_target: bool) -> tuple[float, ...]:
    """The values at either end of a sorted column that look like codes for “unknown”.

    The top is tried, then the bottom, and then the top again, since a low code widens the range and can hide a high
    one. At each end the largest family of codes wins.
    """
    distinct, counts = np.unique(ordered, return_counts=True)
    codes: list[float] = []
    for direction in (-1, 1, -1):
        values, rows = distinct[::direction], counts[::direction]
        for size in range(min(LARGEST_FAMILY, len(values) - 2), 0, -1):
            if _look_like_codes(values, rows, size, is_target):
                codes += values[:size].tolist()
                distinct, counts = values[size:][::direction], rows[size:][::direction]
                break
    return tuple(sorted(codes))


def _look_like_codes(values: Array, rows: Array, size: int, is_target: bool) -> bool:
    """Whether the first `size` of the distinct `values`, which run from the outside in, stand apart as codes do.

    `rows` counts each value's rows. The less the values look like codes, the wider the gap to the rest must be. In
    turn, the cases are: usual codes such as 999, the only negative values of a column, a pile of zeros, and any other
    pile. A pile takes five rows, since a code is named in the report and must be no single person's value.
    """
    outer, rest = values[:size], values[size:]
    gap = abs(float(rest[0]) - float(outer[-1]))
    width = abs(float(rest[-1]) - float(rest[0]))
    usual_step = float(np.median(np.abs(np.diff(rest[:MANY_VALUES]))))
    is_spike = rows[:size].sum() >= FEWEST_SHOWN
    is_only_negative = outer.max() < 0 <= rest.min() and not np.any(outer % 1)

    if all(USUAL_CODE.fullmatch(f"{abs(value):.15g}") for value in outer):
        stands_apart = gap >= width / 2 and gap >= 3 * usual_step
        return bool(gap > 5 * width or (is_spike and (stands_apart or is_only_negative)))
    if not is_spike or len(rest) < MANY_VALUES or rows[:size].sum() > rows[size:].sum():
        return False
    if is_only_negative:
        return bool(rows[:size].max() >= 3 * rows[size] or gap >= 3 * usual_step)
    if is_target or rows[:size].min() < FEWEST_SHOWN:
        return False
    if outer.tolist() == [0]:
        # An amount that may be nil, such as a debt, also takes small values. A blood pressure does not.
        spread = width * np.sqrt(np.cov((rest - rest[0]) / width, fweights=rows[size:]))
        return bool(gap >= 1.5 * spread and gap >= 3 * usual_step)
    return gap >= 2 * width


def _limits_without_wild_values(ordered: Array) -> tuple[float, float]:
    """The lowest and highest of the sorted values that are not wild, or (-inf, inf) if none is wild.

    The k values farthest from the median are wild if the nearest of them is WILD_RATIO times as far out as the next
    value, and they hold over half of the squared distances. The largest such k is taken. It is at most 1% of the
    values, or 3 if that is more, and must leave FEWEST_VALUES that differ from the median. Values are halved so that
    their differences cannot overflow.
    """
    distances = np.abs(ordered / 2 - ordered[len(ordered) // 2] / 2)
    farthest = np.sort(distances[distances > 0])[::-1]
    most = min(max(len(ordered) // 100, 3), len(farthest) - FEWEST_VALUES)
    for wild in range(most, 0, -1):
        if farthest[wild - 1] / WILD_RATIO < farthest[wild]:
            continue
        squares = np.square(farthest / farthest[0])
        if squares[:wild].sum() > squares[wild:].sum():
            ordinary = ordered[distances <= farthest[wild]]
            return float(ordinary[0]), float(ordinary[-1])
    return -np.inf, np.inf

"""Bins, percentiles and split points that give away no single person's value.

Whatever is printed by bin uses these. They are cut by counting people, which bins that only feed a statistic need not
do.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from .digits import as_written
from .privacy import FEWEST_SHOWN, is_rare
from .rows import Array, Rows


@dataclass(frozen=True, eq=False)
class Bin:
    """The positions of the rows of at least FEWEST_SHOWN people, and what may be printed about them.

    `typical` is the position of a row in the middle, whose value may go to a model but not into a report. `middle` is
    where a range stands on an axis. A level has none, nor has the bin of gaps.
    """

    label: str
    members: Array
    typical: int
    middle: float | None = None


@dataclass(frozen=True, eq=False)
class SortedValues:
    """Numbers in rising order and without gaps, each with its row's position and its person."""

    values: Array
    positions: Array
    people: Array

    @classmethod
    def of(cls, values: Array, people: Array | None) -> Self:
        """Without `people`, each row is a person."""
        order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
        return cls(values[order], order, order if people is None else people[order])

    @cached_property
    def has_enough_people(self) -> bool:
        """Whether anything may be said of these values."""
        return len(_first_of_each(self.people)) == FEWEST_SHOWN

    def is_rare(self, value: float) -> bool:
        """Whether somebody has this value, and fewer than five people do."""
        start, end = np.searchsorted(self.values, value), np.searchsorted(self.values, value, "right")
        return 0 < len(_first_of_each(self.people[start:end])) < FEWEST_SHOWN

    def percentile(self, share: float) -> float:
        """The value at a percentile if five people have it, and otherwise the mean of the five people's nearest it."""
        at = round(share * (len(self.values) - 1))
        if not self.is_rare(self.values[at]):
            return float(self.values[at])
        above = at + _first_of_each(self.people[at:])
        below = at - _first_of_each(self.people[at::-1])
        nearest = np.array(sorted({*above, *below}, key=lambda place: (abs(place - at), place)))
        return float(self.values[nearest[_first_of_each(self.people[nearest])]].mean())

    def rounded(self, value: float, decimals: int) -> float:
        """A value rounded, with a digit more or less where it would otherwise come out as one person's own."""
        return self._first_not_rare(round(value, decimals + more) for more in (0, 1, 2, -1))

    def whole_day(self, value: float) -> float:
        """A moment's day, or one beside it where that would be one person's own date."""
        return self._first_not_rare(float(np.floor(value)) + shift for shift in (0, 1, -1))

    @cached_property
    def decimals(self) -> int:
        """The decimals that give three digits of the values' spread."""
        tail = len(self.values) // 20
        spread = (self.values[-1 - tail] - self.values[tail]) / 3
        return 2 - _magnitude(spread or self.values[-1] - self.values[0] or 1)

    def split_point(self, threshold: float) -> float | None:
        """A round number that parts the values about as `≤ threshold` does. None if a side has under five people.

        The threshold and the midpoint of its two neighbouring values are rounded ever more finely, until one lies
        between those values and is nobody's own. Failing that, the rounded midpoint is taken, though it may move a few
        rows.
        """
        cut = int(np.searchsorted(self.values, threshold, "right"))
        if min(len(_first_of_each(side)) for side in np.split(self.people, [cut])) < FEWEST_SHOWN:
            return None
        below, above = float(self.values[cut - 1]), float(self.values[cut])
        if above - below == 1 and below % 1 == 0:
            return self._first_not_rare([below, below + 0.5])
        halfway = (below + above) / 2
        # Near zero, a skewed column needs more decimals than its spread suggests.
        decimals = max(self.decimals, 2 - _magnitude(max(abs(below), abs(above))))
        for more in (-1, 0, 1):
            for point in (round(threshold, decimals + more), round(halfway, decimals + more)):
                if below <= point < above and not self.is_rare(point):
                    return point
        return self.rounded(halfway, decimals)

    def ranges(self, most: int) -> list["SortedValues"]:
        """About `most` ranges of like size, each of five people or more. Equal values are never parted."""
        if not self.has_enough_people:
            return []
        steps = np.flatnonzero(np.diff(self.values)) + 1
        # A few distinct values each get a range of their own.
        size = FEWEST_SHOWN if len(steps) < most else max(len(self.values) // most, 2 * FEWEST_SHOWN)
        starts = [0]
        while True:
            fifth_person = _first_of_each(self.people[starts[-1] :])[-1]
            following = steps[np.searchsorted(steps, starts[-1] + max(size, fifth_person + 1)) :]
            rest = self.people[following[0] :] if len(following) else self.people[:0]
            if len(rest) < size // 4 or len(_first_of_each(rest)) < FEWEST_SHOWN:
                break
            starts.append(int(following[0]))
        parts = (np.split(each, starts[1:]) for each in (self.values, self.positions, self.people))
        return [SortedValues(*part) for part in zip(*parts, strict=True)]

    def _first_not_rare(self, candidates: Iterable[float]) -> float:
        """The first candidate that is no single person's value. Where values lie so close that all are, the first."""
        return min(candidates, key=self.is_rare)


def level_bins(rows: Rows, column: str, most: int) -> list[Bin]:
    """The commonest levels that are not rare. Gaps count as a level."""
    labels = [*rows.levels(column), "empty"]
    codes = np.nan_to_num(rows.values(column), nan=len(labels) - 1).astype(int)
    counts = np.bincount(codes)
    bins: list[Bin] = []
    for code in np.argsort(-counts, kind="stable"):
        if len(bins) == most or counts[code] < FEWEST_SHOWN:
            break
        if not is_rare(labels[code]) and rows.count_people(members := np.flatnonzero(codes == code)) >= FEWEST_SHOWN:
            bins.append(Bin(labels[code], members, int(members[0])))
    return bins


def range_bins(rows: Rows, column: str, most: int, spell: Callable[[float], str | None], is_date: bool) -> list[Bin]:
    """A number or date column in about `most` bins of like size, in order, and then the bin of its gaps.

    Each is labelled with its median, rounded so that it is no single person's value. Where `spell` withholds that, the
    ranges are numbered.
    """
    values = rows.values(column)
    ranges = SortedValues.of(values, rows.people).ranges(most)
    medians = [each.percentile(0.5) for each in ranges]
    bins = []
    for place, (part, middle) in enumerate(zip(ranges, medians, strict=True)):
        width = np.ptp(part.values)
        if width:
            # Enough digits to tell this range from its neighbours.
            distance = np.diff(medians[max(place - 1, 0) : place + 2]).min(initial=width)
            decimals = 1 - _magnitude(distance)
            middle = part.whole_day(middle + 0.5) if is_date and decimals < 2 else part.rounded(middle, decimals)
        label = spell(middle if is_date else as_written(middle))
        if label is None:
            label, middle = f"(range {place + 1})", place + 1
        elif width and not is_date:
            label = f"≈{label}"
        bins.append(Bin(label, part.positions, int(part.positions[len(part.positions) // 2]), middle))
    gaps = np.flatnonzero(np.isnan(values))
    if rows.count_people(gaps) >= FEWEST_SHOWN:
        bins.append(Bin("empty", gaps, int(gaps[0])))
    return bins


def _first_of_each(people: Array) -> Array:
    """The positions at which each of the first five people first appears, or fewer if there are not five.

    It reads a growing start of the array, since a few rows mostly suffice.
    """
    read = FEWEST_SHOWN
    while len(pd.unique(people[:read])) < FEWEST_SHOWN and read < len(people):
        read *= 4
    return np.sort(np.unique(people[:read], return_index=True)[1])[:FEWEST_SHOWN]


def _magnitude(value: float) -> int:
    """The power of ten of a positive number's first digit."""
    return int(np.floor(np.log10(value)))

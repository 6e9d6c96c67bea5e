"""Places values along one side of a chart, and chooses its ticks."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from ...prose import number
from ..digits import HUGE, MOST_DECIMALS, Digits
from ..fonts import width
from .marks import SMALL_SIZE

# Beyond these, differences overflow or vanish.
LARGEST, SMALLEST = 1e150, 1e-150


@dataclass(frozen=True)
class Extent:
    """The values that an axis covers. Its ticks are spelled as percentages, or kept to `whole` numbers, if so asked."""

    low: float
    high: float
    percent: bool = False
    whole: bool = False

    @classmethod
    def of(cls, values: Iterable[float], *, margin: float = 0, percent: bool = False, whole: bool = False) -> Self:
        """Cover the values, with a `margin` at each end as a share of their range."""
        numbers = [min(max(value, -LARGEST), LARGEST) for value in values] or [0]
        low, high = min(numbers), max(numbers)
        if high - low <= max(abs(high) * 1e-9, SMALLEST):
            # A single value gets a tenth of itself on each side.
            low, high = sorted([0.9 * high, 1.1 * high]) if abs(high) > SMALLEST else (0, 1)
        return cls(low - margin * (high - low), high + margin * (high - low), percent, whole)

    def ticks(self, most: int) -> dict[float, str]:
        """Round values within the extent, with their labels."""
        step = self._step(max(most, 2))
        values = [multiple * step for multiple in self._multiples(step)]
        decimals = max(-math.floor(math.log10(step * (100 if self.percent else 1)) + 1e-6), 0)
        largest = max(abs(self.low), abs(self.high))
        if decimals > MOST_DECIMALS or largest >= HUGE:
            digits = max(math.floor(math.log10(largest)) - math.floor(math.log10(step) + 1e-6), 0) + 1
            return {value: number(value, digits) for value in values}
        return {value: Digits(decimals, self.percent).rounded(value) for value in values}

    def ticks_across(self, length: float) -> dict[float, str]:
        """As many ticks as have room for their labels side by side."""
        # Points: a tick for each 34 at most, and 10 between two labels.
        for most in range(max(int(length / 34), 2), 1, -1):
            ticks = self.ticks(most)
            if len(ticks) * (max((width(label, SMALL_SIZE) for label in ticks.values()), default=0) + 10) <= length:
                break
        return ticks

    def _step(self, most: int) -> float:
        """The finest round step that gives at most `most` gaps, or the next finer if that leaves a lone tick."""
        least = (self.high - self.low) / most
        steps = [factor * 10.0 ** math.floor(math.log10(least)) for factor in (0.5, 1, 2, 5, 10)]
        place = next(place for place, step in enumerate(steps) if step >= least * (1 - 1e-9))
        if len(self._multiples(steps[place])) < 2:
            place -= 1
        step = steps[place]
        return max(step, 1) if self.whole and self.high - self.low >= 1 else step

    def _multiples(self, step: float) -> range:
        return range(math.ceil(self.low / step - 1e-6), math.floor(self.high / step + 1e-6) + 1)


@dataclass(frozen=True)
class Scale:
    """An extent laid between two positions on a canvas."""

    extent: Extent
    start: float
    end: float

    @property
    def length(self) -> float:
        """The distance from its start to its end."""
        return self.end - self.start

    @property
    def middle(self) -> float:
        """The position halfway along it."""
        return self.start + self.length / 2

    def __call__(self, value: float) -> float:
        """The position of a value."""
        share = (value - self.extent.low) / (self.extent.high - self.extent.low)
        return self.start + min(max(share, 0), 1) * self.length

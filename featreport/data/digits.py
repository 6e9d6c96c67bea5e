"""How finely a column's numbers were written down."""

import numpy as np

from .rows import Array

_DIGITS = 10.0 ** -np.arange(7)


def last_digit(values: Array) -> float:
    """The unit of the last digit of values without gaps: 1 for whole numbers, and at least single precision's."""
    head = values[:: len(values) // 100 + 1, None] / _DIGITS
    fits = np.abs(head - head.round()).max(axis=0) < 1e-4
    return float(max(_DIGITS[fits].max(initial=0), 2e-7 * np.abs(head[:, 0]).max(), 1e-300))

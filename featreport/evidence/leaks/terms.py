"""The terms of a formula, and the few among many that add up to a response.

The search is forward selection by orthogonal least squares. Each step takes the term x that lowers the residual sum of
squares most, which is by (x·r)² / (x·x), and then projects it out of the residuals r and of all other terms.

`Associations.carriers` searches alike, but in single precision and without a copy of its wide table. An exact formula
needs double precision, and a start from the best pair.
"""

from dataclasses import dataclass

import numpy as np

from ...data.dependence.series import standardised
from ...data.digits import last_digit
from ...data.rows import Array

# The longest formula that is looked for, which bounds the time that the search takes.
MOST_TERMS = 12
# The share of the residuals that a further term must explain. Each of twelve equal parts of a sum explains twice this.
LEAST_GAIN = 0.04
# To divide by less would overflow.
NIL = 1e-60


@dataclass(frozen=True, eq=False)
class FormulaTerm:
    """Values that are worked out from some `columns`. A logarithm has the `inner` term that it is taken of."""

    text: str
    columns: tuple[str, ...]
    values: Array
    inner: "FormulaTerm | None" = None

    def logarithm(self) -> "FormulaTerm":
        """The logarithm of its size, with a gap for 0."""
        sizes = np.abs(self.values)
        return FormulaTerm(f"log {self.text}", self.columns, np.log(np.where(sizes >= NIL, sizes, np.nan)), self)

    def rounding(self) -> Array:
        """Return how far each value may be off for having been rounded: half of its last digit.

        A feature with under 15 distinct values is taken as exact. A logarithm is off by its inner term's relative
        error.
        """
        if self.inner is not None:
            return np.asarray(self.inner.rounding() / np.exp(self.values))
        known = self.values[~np.isnan(self.values)]
        exact = self.columns and len(np.unique(known)) < 15
        return np.full(len(self.values), 0 if exact else last_digit(known) / 2)


def best_terms(y: Array, terms: list[FormulaTerm]) -> list[FormulaTerm]:
    """Return the terms that forward selection picks to explain `y`, in the order in which it picks them.

    It starts from the best pair, since neither term of a difference need say anything alone. It stops at an exact fit,
    at a term that adds too little, or at MOST_TERMS or one term for every five rows.
    """
    known = np.flatnonzero(~np.isnan(y))
    if len(known) < 2 * MOST_TERMS:
        return []
    # The most extreme targets would decide the search alone, and may be the rows that break the formula. So 4% are left
    # out at each end.
    low, high = np.sort(y[known])[[len(known) // 25, -1 - len(known) // 25]]
    known = known[(y[known] >= low) & (y[known] <= high)]
    inputs = standardised(np.array([term.values for term in terms])[:, known])
    residuals = standardised(y[None, known])[0]
    pair = _best_pair(inputs, residuals)
    path: list[int] = []
    while len(path) < min(MOST_TERMS, len(known) // 5) and residuals @ residuals > 1e-12:
        squares = np.einsum("ij,ij->i", inputs, inputs)
        gains = np.square(inputs @ residuals) / np.where(squares > 1e-10, squares, np.inf)
        best = pair[len(path)] if len(path) < 2 else int(gains.round(9).argmax())
        if squares[best] <= 1e-10 or (len(path) >= 2 and gains[best] < LEAST_GAIN * (residuals @ residuals)):
            break
        direction = inputs[best] / np.sqrt(squares[best])
        inputs -= np.outer(inputs @ direction, direction)
        residuals -= (residuals @ direction) * direction
        path.append(best)
    return [terms[i] for i in path]


def robust_fit(inputs: Array, y: Array, share: float) -> tuple[Array, Array]:
    """Return the constant and slopes that best fit a share of the rows (least trimmed squares), and each row's miss.

    Each step refits on the rows that the last fit missed least. Their number is fixed, to bound the time.
    """
    centres = np.median(inputs, axis=0)
    scales = np.maximum(np.abs(inputs - centres).mean(axis=0), NIL)
    design, kept = np.column_stack([np.ones(len(y)), (inputs - centres) / scales]), np.arange(len(y))
    for _ in range(5):
        fit = np.linalg.lstsq(design[kept], y[kept])[0]
        misses = np.abs(y - design @ fit)
        kept = np.argsort(misses)[: int(share * len(y)) + 1]
    return np.array([fit[0] - fit[1:] @ (centres / scales), *(fit[1:] / scales)]), misses


def _best_pair(inputs: Array, y: Array) -> tuple[int, int]:
    """Return the positions of the two standardised terms that together explain most of `y`.

    Not every pair is tried: each term is tried with the one most like it, and the best single term with every other.
    Two terms that correlate by c with each other, and by a and b with y, have R² = a² + (b − ca)² / (1 − c²).
    """
    alike, with_y = inputs @ inputs.T, inputs @ y
    np.fill_diagonal(alike, 0)
    every = np.arange(len(inputs))
    first = np.concatenate([np.full(len(every), np.abs(with_y).argmax()), every])
    second = np.concatenate([every, np.abs(alike).argmax(axis=1)])
    a, b, c = with_y[first], with_y[second], alike[first, second]
    added = np.square(b - c * a) / np.maximum(1 - c**2, 1e-10) * (first != second)
    best = np.argmax((a**2 + added).round(8))  # Rounded, so that ties do not depend on the machine.
    return int(first[best]), int(second[best])

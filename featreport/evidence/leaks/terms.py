"""The terms of a formula, and the few among many that add up to a response."""

from dataclasses import dataclass

import numpy as np

from ...data.digits import last_digit
from ...data.rows import Array

MOST_TERMS = 12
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
        """How far each value may be off for having been rounded. A few whole numbers are taken as exact."""
        if self.inner is not None:
            return np.asarray(self.inner.rounding() / np.exp(self.values))
        known = self.values[~np.isnan(self.values)]
        exact = self.columns and len(np.unique(known)) < 15
        return np.full(len(self.values), 0 if exact else last_digit(known) / 2)


def best_terms(y: Array, terms: list[FormulaTerm]) -> list[FormulaTerm]:
    """A forward search that starts from the best pair, since neither term of a difference need say anything alone."""
    known = np.flatnonzero(~np.isnan(y))
    if len(known) < 2 * MOST_TERMS:
        return []
    # The most extreme targets would decide the search alone, and may be the rows that break the formula.
    low, high = np.sort(y[known])[[len(known) // 25, -1 - len(known) // 25]]
    known = known[(y[known] >= low) & (y[known] <= high)]
    inputs, left = _units(np.array([term.values for term in terms])[:, known]), _units(y[None, known])[0]
    first = _best_pair(inputs, left)
    path: list[int] = []
    while len(path) < min(MOST_TERMS, len(known) // 5) and left @ left > 1e-12:
        gains = np.square(inputs @ left) / np.maximum(room := np.einsum("ij,ij->i", inputs, inputs), 1e-10)
        best = first[len(path)] if len(path) < 2 else int(np.argmax(np.where(room > 1e-10, gains, 0).round(9)))
        if room[best] <= 1e-10 or (len(path) >= 2 and gains[best] < 0.04 * (left @ left)):
            break
        direction = inputs[best] / np.sqrt(room[best])
        inputs -= np.outer(inputs @ direction, direction)
        left -= (left @ direction) * direction
        path.append(best)
    return [terms[i] for i in path]


def robust_fit(inputs: Array, y: Array, share: float) -> tuple[Array, Array]:
    """The constant and slopes that best fit a share of the rows (least trimmed squares), and each row's miss."""
    centres = np.median(inputs, axis=0)
    scales = np.maximum(np.abs(inputs - centres).mean(axis=0), NIL)
    design, kept = np.column_stack([np.ones(len(y)), (inputs - centres) / scales]), np.arange(len(y))
    for _ in range(5):
        fit = np.linalg.lstsq(design[kept], y[kept])[0]
        misses = np.abs(y - design @ fit)
        kept = np.argsort(misses)[: int(share * len(y)) + 1]
    return np.array([fit[0] - fit[1:] @ (centres / scales), *(fit[1:] / scales)]), misses


def _units(values: Array) -> Array:
    """Each row of a matrix centred and of length 1, with 0 for a gap."""
    known = ~np.isnan(values)
    means = np.where(known, values, 0).sum(axis=1) / np.maximum(known.sum(axis=1), 1)
    centred = np.where(known, values - means[:, None], 0)
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    return np.asarray(centred / np.where(lengths > 1e-9 * np.abs(means), lengths, np.inf)[:, None])


def _best_pair(inputs: Array, y: Array) -> tuple[int, int]:
    """Each term is tried with the one most like it, and the best single term with every other."""
    alike, reach = inputs @ inputs.T, inputs @ y
    np.fill_diagonal(alike, 0)
    every, best = np.arange(len(inputs)), int(np.abs(reach).argmax())
    first, second = (
        np.concatenate([np.full(len(every), best), every]),
        np.concatenate([every, np.abs(alike).argmax(axis=1)]),
    )
    between = alike[first, second]
    added = np.square(reach[second] - between * reach[first]) / np.maximum(1 - np.square(between), 1e-10)
    pair = int(np.argmax((np.square(reach[first]) + added * (first != second)).round(8)))
    return int(first[pair]), int(second[pair])

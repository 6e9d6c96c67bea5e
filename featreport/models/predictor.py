"""What a trial needs of a fitted model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from ..data.rows import Array, Rows
from ..data.target import Output

Columns: TypeAlias = tuple[str, ...]
CELLS_A_CALL = 4_000_000


class Predictor(ABC):
    """A fitted model that predicts rows by outputs: one output for regression, and one for each class."""

    output: Output
    # Whether several threads, or other processes, may use it at once.
    parallel: bool = True

    @abstractmethod
    def predict(self, rows: Rows) -> Array:
        """The predictions for some rows."""

    @abstractmethod
    def changes(self, rows: Rows, at: Array, sets: Sequence[Columns], donors: Array) -> Array:
        """How predictions change, by set, repeat, row and output, when the rows `at` take their donors' values."""

    def deciding(self) -> "Predictor":
        """The model as it decides on a class, where that need not be the class with the highest output."""
        return self


def batches(moved: Array, width: int) -> Iterator[tuple[Array, Array]]:
    """The repeats and rows whose values changed, stacked into few calls of bounded size."""
    repeats, rows = np.nonzero(moved)
    size = max(CELLS_A_CALL // width, 1)
    for start in range(0, len(rows), size):
        yield repeats[start : start + size], rows[start : start + size]


def matrix_changes(
    predict: Callable[[Array], Array], matrix: Array, at: Array, sets: Sequence[Array], donors: Array
) -> Array:
    """`Predictor.changes` for any function of a matrix. Each set holds positions of the matrix's columns."""
    before = predict(matrix[at])
    changes = np.zeros((len(sets), *donors.shape, before.shape[1]))
    for change, inputs in zip(changes, sets, strict=True):
        values = matrix[:, inputs]
        for repeats, rows in batches((values[donors] != values[at]).any(axis=-1), matrix.shape[1]):
            stack = matrix.take(at[rows], axis=0)
            stack[:, inputs] = values[donors[repeats, rows]]
            change[repeats, rows] = predict(stack) - before[rows]
    return changes

"""A family's deviance, gradient and Hessian on some columns of a design. Every pass over the rows is made here."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from .arrays import Floats, Ints, row_blocks
from .design import Design
from .families import ModelFamily

# A mean below this is one that the fit has ruled out. A thousand such rows stay within the margin of `bounds.py`.
NEGLIGIBLE = 1e-7


class RowBlock(NamedTuple):
    """Consecutive rows of the design `x`, with their outcomes and weights. The rows are on the last axis."""

    x: Floats
    outcomes: Floats
    weights: Floats


@dataclass(frozen=True)
class Point:
    """Coefficients (columns × equations) and the fit there. `score_vector` is −½ the deviance's gradient.

    `means` and `half_deviances`, which are weighted, have an array for each block of rows. Only a fit that has
    converged has the `cholesky` factor of its Hessian.
    """

    coefficients: Floats
    deviance: float
    score_vector: Floats
    means: list[Floats]
    half_deviances: list[Floats]
    cholesky: Floats | None = None


@dataclass(frozen=True)
class Likelihood:
    """The deviance of one model as a function of its coefficients.

    `blocks` hold the whole design, of which the model has `columns`. `largest` is each column's largest absolute value.
    `negligible` is NEGLIGIBLE, or less where a wild value needs it. `deviance_at_zero` is that of zero coefficients.
    """

    family: ModelFamily
    blocks: list[RowBlock]
    columns: Ints | list[int]
    equations: int
    largest: Floats
    negligible: float
    total_weight: float
    deviance_at_zero: float

    @classmethod
    def of(cls, family: ModelFamily, design: Design, outcomes: Floats, weights: Floats) -> Self:
        """Build the design in blocks of rows. The result has no columns until `select` gives it some."""
        equations = max(len(outcomes) - 1, 1)
        cuts = row_blocks(len(weights), design.width * equations)
        blocks = [RowBlock(design.matrix(rows), outcomes[:, rows], weights[rows]) for rows in cuts]
        largest = _largest_values(blocks)
        at_zero = 2 * np.dot(weights, family.evaluate(outcomes, np.zeros((equations, len(weights))))[0])
        # A value that is 10¹⁵ times the usual outweighs all other rows until its own mean is below 10⁻¹⁵.
        # So a mean is negligible only once its product with the largest value is small too: by convention, 0.01.
        negligible = min(NEGLIGIBLE, 0.01 / largest.max())
        return cls(family, blocks, [], equations, largest, negligible, weights.sum(), at_zero)

    def select(self, columns: Ints | list[int]) -> Self:
        """The likelihood of the model with these columns of the design."""
        return replace(self, columns=columns)

    def transform(self, matrix: Floats) -> Self:
        """The same model, with columns that are `matrix` times the present ones."""
        blocks = [block._replace(x=matrix @ block.x) for block in self.selected()]
        return replace(self, blocks=blocks, columns=np.arange(len(matrix)), largest=_largest_values(blocks))

    def without_easy_rows(self, point: Point, below: float) -> Self:
        """The likelihood of the rows whose deviance at a point is not below a value."""
        blocks = [
            RowBlock(*(array.compress(2 * half_deviances >= below, axis=-1) for array in block))
            for block, half_deviances in zip(self.blocks, point.half_deviances, strict=True)
        ]
        return replace(self, blocks=[block for block in blocks if len(block.weights)])

    def selected(self) -> Iterator[RowBlock]:
        """The blocks with the model's columns alone. Only a small design keeps that copy between passes."""
        if len(self.blocks) == 1:
            return iter([self._only_block])
        return map(self._select, self.blocks)

    def at(self, coefficients: Floats) -> Point:
        """Evaluate the deviance, the score vector and the means at some coefficients, in one pass over the rows."""
        score_vector, all_means, all_half_deviances = np.zeros(coefficients.shape), [], []
        for x, outcomes, weights in self.selected():
            half_deviances, means = self.family.evaluate(outcomes, coefficients.T @ x)
            # Unlike @, np.dot lets other threads run even where the result is small.
            score_vector += np.dot(x, (weights * self.family.errors(outcomes, means)).T)
            all_means.append(means)
            all_half_deviances.append(weights * half_deviances)
        deviance = 2 * sum(block.sum() for block in all_half_deviances)
        return Point(coefficients, deviance, score_vector, all_means, all_half_deviances)

    def hessian(self, point: Point) -> Floats:
        """Return the Hessian of half the deviance at a point, ordered by column and then by equation."""
        blocks = zip(self.selected(), point.means, strict=True)
        return np.asarray(sum(self.family.hessian(block.x, block.weights, means) for block, means in blocks))

    def steepest_falls(self, point: Point, steps: Floats) -> Floats:
        """For each of a stack of steps, return the largest share of itself that any mean loses, to first order.

        This is the f of `bounds.py`. A weighted fall of up to `negligible` is not counted, because under separation
        some means fall for ever, though they are already too small to affect the deviance.
        """
        steepest = np.zeros(len(steps))
        for (x, _, weights), means in zip(self.selected(), point.means, strict=True):
            changes = (steps.mT.reshape(-1, len(x)) @ x).reshape(len(steps), -1, len(weights))
            falls = self.family.relative_falls(means, changes)
            falls -= self.negligible / (means * weights + 1e-300)
            steepest = np.maximum(steepest, falls.max(axis=(1, 2)))
        # Rounding must not pass a mean that falls just below zero as valid.
        return steepest + 1e-10

    def largest_changes(self, steps: Floats) -> Floats:
        """Return an upper bound on how far each step moves any row's predictor, and so on its steepest fall.

        It takes every column at its largest absolute value, and so needs no pass over the rows. It allows for rounding
        as `steepest_falls` does.
        """
        return np.asarray(np.abs(steps).sum(axis=-1) @ self.largest[self.columns] + 1e-10)

    @cached_property
    def _only_block(self) -> RowBlock:
        return self._select(self.blocks[0])

    def _select(self, block: RowBlock) -> RowBlock:
        return block._replace(x=block.x.take(self.columns, axis=0))


def _largest_values(blocks: list[RowBlock]) -> Floats:
    return np.asarray(np.max([np.abs(block.x).max(axis=1) for block in blocks], axis=0))

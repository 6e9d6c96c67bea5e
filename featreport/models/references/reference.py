"""A fitted reference model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...data.rows import Array, Rows
from ...data.sampling import deal, draw
from ...data.target import Target, Tweedie
from ..forest_changes import forest_changes
from ..predictor import Columns, Predictor, matrix_changes
from .encoding import Encoding, fit_encoding
from .leaf_masks import LeafMasks
from .recipes import RECIPES, ReferenceName, Training, needs_own_loss

# XGBoost predicts so many swaps sooner than the masks of its leaves are worked out.
FEW_SWAPS = 3

# Some rows' margins, and how each set's swap moves them.
Moves = tuple[Array, Iterable[Array]]


@dataclass(eq=False)
class Reference(Predictor):
    """The estimator's outputs, times `rescale` plus `offset`, are the predictions."""

    name: ReferenceName
    estimator: Any
    encoding: Encoding
    target: Target
    rescale: Array
    offset: Array

    def __post_init__(self) -> None:
        self.output = "probability" if len(self.offset) > 1 else "value"

    def predict(self, rows: Rows) -> Array:
        outputs: Array = self._outputs(self.encoding.matrix(rows)) @ self.rescale + self.offset
        return outputs

    def changes(self, rows: Rows, at: Array, sets: Sequence[Columns], donors: Array) -> Array:
        matrix, inputs = self.encoding.matrix(rows), [self.encoding.inputs(columns) for columns in sets]
        if self.name in ("decision-tree", "random-forest"):
            changes = forest_changes(self.estimator, matrix, at, inputs, donors)
        elif self.name == "linear" or (self.name == "xgboost" and len(sets) * len(donors) > FEW_SWAPS):
            moves = self._linear_moves if self.name == "linear" else self._boosted_moves
            (margins, moved), link = moves(matrix, at, inputs, donors), self.target.predictions
            before = link(margins)
            changes = np.array([link(margins + move) - before for move in moved])
        else:
            changes = matrix_changes(self._outputs, np.ascontiguousarray(matrix), at, inputs, donors)
        rescaled: Array = (changes.reshape(-1, len(self.rescale)) @ self.rescale).reshape(*changes.shape[:-1], -1)
        return rescaled

    def _outputs(self, matrix: Array) -> Array:
        if self.name == "xgboost":
            raw = self.estimator.inplace_predict(matrix).astype(float).reshape(len(matrix), -1)
            if needs_own_loss(self.target):  # XGBoost knows no link for a custom objective.
                return self.target.predictions(raw)
            return np.hstack([1 - raw, raw]) if raw.shape[1] < len(self.rescale) else np.asarray(raw)
        predict = self.estimator.predict if self.output == "value" else self.estimator.predict_proba
        outputs = np.asarray(predict(matrix)).reshape(len(matrix), -1)
        return outputs.clip(0) if isinstance(self.target, Tweedie) else outputs

    def _linear_moves(self, matrix: Array, at: Array, sets: list[Array], donors: Array) -> Moves:
        slopes = np.atleast_2d(self.estimator.coef_).T
        terms = (matrix[:, inputs] @ slopes[inputs] for inputs in sets)
        return matrix[at] @ slopes + self.estimator.intercept_, (term[donors] - term[at] for term in terms)

    def _boosted_moves(self, matrix: Array, at: Array, sets: list[Array], donors: Array) -> Moves:
        margins = self.estimator.inplace_predict(matrix[at], predict_type="margin").astype(float).reshape(len(at), -1)
        return margins, self._masks.changes(matrix, at, sets, donors)

    @cached_property
    def _masks(self) -> LeafMasks:
        return LeafMasks.of(self.estimator)


def fit_reference(name: ReferenceName, folds: int, rows: Rows, columns: Sequence[str], seed: int) -> Reference:
    """Fit the named model to some rows and columns, with a seed. The `folds` share a budget of work."""
    recipe, rng = RECIPES[name], np.random.default_rng(seed)
    rows = draw(rows, recipe.most_rows or len(rows), rng)
    part = deal(rows, 5, rng)
    encoding, matrix = fit_encoding(rows, columns, part, recipe.fill)
    y, weights, rescale, offset = rows.target.scaled(rows.y, rows.shares)
    estimator = recipe.fit(Training(matrix, y, weights, rows.target, part == 0, seed, folds))
    return Reference(name, estimator, encoding, rows.target, rescale, offset)

"""A fitted reference model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...data.rows import Array, Rows
from ...data.sampling import deal, draw
from ...data.target import TINY, Target, Tweedie
from ..forest_changes import forest_changes
from ..predictor import Columns, Predictor, matrix_changes
from .encoding import Encoding, fit_encoding
from .leaf_masks import LeafMasks
from .recipes import RECIPES, ReferenceName, Training

# Probabilities and rates move this far towards the constant guess, so that none is exactly zero and the loss is finite.
DOUBT = 0.002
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
    y, weights, rescale, offset = _scaled(rows)
    estimator = recipe.fit(Training(matrix, y, weights, rows.target, part == 0, seed, folds))
    return Reference(name, estimator, encoding, rows.target, rescale, offset)


def _scaled(rows: Rows) -> tuple[Array, Array, Array, Array]:
    """The target and weights on a scale that suits every learner's settings, and the way back from its outputs."""
    weights = rows.shares * len(rows)
    guess = rows.target.guess(rows.y, rows.shares)
    if rows.classes:
        seen, y = np.unique(rows.y, return_inverse=True)
        shares = (guess * len(rows) + 1) / (len(rows) + rows.classes)
        return y, weights, np.eye(rows.classes)[seen] * (1 - DOUBT), shares * DOUBT
    if isinstance(rows.target, Tweedie):
        guess = np.maximum(guess, TINY)
        ratios = rows.y / guess
        # Rare claims tell little a row, and a leaf or a penalty must not take them for more.
        return ratios, weights / max(np.square(ratios - 1) @ rows.shares, 1), guess[None] * (1 - DOUBT), guess * DOUBT
    spread = rows.y.std() or 1.0
    return (rows.y - guess) / spread, weights, np.array([[spread]]), guess

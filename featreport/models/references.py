"""A fitted reference model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from ..data.rows import Array, Rows
from ..data.sampling import deal, draw
from .encoding import Encoding, fit_encoding
from .forest_changes import forest_changes
from .learners import RECIPES, ReferenceName, Training
from .predictor import Columns, Predictor, matrix_changes

# Probabilities move this far towards the classes' shares, so that none is exactly zero and log loss stays finite.
DOUBT = 0.002


@dataclass(eq=False)
class Reference(Predictor):
    """The estimator's outputs, times `rescale` plus `offset`, are the predictions."""

    name: ReferenceName
    estimator: Any
    encoding: Encoding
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
        elif self.name == "linear":
            changes = self._linear_changes(matrix, at, inputs, donors)
        else:
            if self.name == "xgboost":
                split_on = [int(name[1:]) for name in self.estimator.get_score()]
                inputs = [np.intersect1d(each, split_on).astype(np.intp) for each in inputs]
            changes = matrix_changes(self._outputs, matrix, at, inputs, donors)
        rescaled: Array = (changes.reshape(-1, len(self.rescale)) @ self.rescale).reshape(*changes.shape[:-1], -1)
        return rescaled

    def _outputs(self, matrix: Array) -> Array:
        if self.name == "xgboost":
            raw = self.estimator.inplace_predict(matrix).astype(float).reshape(len(matrix), -1)
            return np.hstack([1 - raw, raw]) if raw.shape[1] < len(self.rescale) else np.asarray(raw)
        predict = self.estimator.predict if self.output == "value" else self.estimator.predict_proba
        return np.asarray(predict(matrix)).reshape(len(matrix), -1)

    def _linear_changes(self, matrix: Array, at: Array, sets: list[Array], donors: Array) -> Array:
        slopes = np.atleast_2d(self.estimator.coef_).T
        margins = matrix[at] @ slopes + self.estimator.intercept_
        terms = [matrix[:, inputs] @ slopes[inputs] for inputs in sets]
        return np.array([self._link(margins + (term[donors] - term[at])) - self._link(margins) for term in terms])

    def _link(self, margins: Array) -> Array:
        if self.output == "value":
            return margins
        if margins.shape[-1] == 1:
            event = expit(margins)
            return np.concatenate([1 - event, event], axis=-1)
        return np.asarray(softmax(margins, axis=-1))


def fit_reference(name: ReferenceName, rows: Rows, columns: Sequence[str], seed: int) -> Reference:
    """Fit the named model to some rows and columns, with a seed."""
    learner, rng = RECIPES[name], np.random.default_rng(seed)
    rows = draw(rows, learner.most_rows or len(rows), rng)
    part = deal(rows, 5, rng)
    encoding, matrix = fit_encoding(rows, columns, part, learner.fill)
    if rows.classes:
        seen, y = np.unique(rows.y, return_inverse=True)
        shares = (np.bincount(rows.y, rows.shares, rows.classes) * len(rows) + 1) / (len(rows) + rows.classes)
        rescale, offset = np.eye(rows.classes)[seen] * (1 - DOUBT), shares * DOUBT
    else:
        seen, offset, rescale = np.empty(0), np.array([rows.y.mean()]), np.array([[rows.y.std() or 1.0]])
        y = (rows.y - offset[0]) / rescale[0, 0]
    estimator = learner.fit(Training(matrix, y, rows.shares * len(rows), len(seen), part == 0, seed))
    return Reference(name, estimator, encoding, rescale, offset)

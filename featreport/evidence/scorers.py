"""Any scikit-learn scorer, applied to predictions that are already made."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from ..data.rows import Array, Rows
from ..data.sampling import deal
from ..errors import InputError, unknown
from .estimate import Estimate

BLOCKS = 20
# Scorers that run on class codes without complaint, and mean nothing there.
_FOR_AMOUNTS = ("r2", "explained_variance", "_error", "_deviance")


class _Amounts(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Takes predictions in place of features, and hands them back."""

    def predict(self, outputs: Array) -> Array:
        return outputs[:, 0]


class _Classes(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The same for a classifier."""

    def __init__(self, classes: int) -> None:
        self.classes = classes
        self.classes_ = np.arange(classes)

    def predict(self, outputs: Array) -> Array:
        return np.asarray(outputs.argmax(axis=1))

    def predict_proba(self, outputs: Array) -> Array:
        return outputs


@dataclass(frozen=True)
class Scorer:
    """A scorer by its name."""

    name: str

    @property
    def methods(self) -> tuple[str, ...]:
        """The methods of a model that it can score."""
        wanted = get_scorer(self.name)._response_method
        return (wanted,) if isinstance(wanted, str) else tuple(wanted)

    def __call__(self, y: Array, outputs: Array, weights: Array | None) -> float:
        model = _Amounts() if outputs.shape[1] == 1 else _Classes(outputs.shape[1])
        keywords = {} if weights is None else {"sample_weight": weights}
        try:
            return float(get_scorer(self.name)(model, outputs, y, **keywords))
        except (ValueError, TypeError) as error:
            raise InputError(f"The metric {self.name} cannot score this target or its predictions: {error}") from None

    def check(self, rows: Rows) -> None:
        """Refuse a name that is unknown, or that cannot score this target."""
        if self.name not in get_scorer_names():
            raise unknown("metric", self.name, get_scorer_names())
        if any(word in self.name for word in _FOR_AMOUNTS) == bool(rows.classes):
            task = "classification" if rows.classes else "regression"
            raise InputError(f"The metric {self.name} is not for {task}, which is the task here.")
        guess = np.eye(rows.classes)[rows.y] if rows.classes else np.full((len(rows), 1), rows.y.mean())
        with warnings.catch_warnings(action="ignore"):
            self(rows.y, guess, rows.weights)


def jackknife(
    scorer: Scorer, rows: Rows, outputs: Array, shuffled: Array | None = None, donors: Array | None = None
) -> Estimate:
    """A score, or its fall under shuffles, with the error from leaving out each block of rows in turn."""
    block = deal(rows, BLOCKS, np.random.default_rng(0))

    def score(keep: Array, predictions: Array) -> float:
        at = np.nonzero(keep)[-1]
        return scorer(rows.y[at], predictions, None if rows.weights is None else rows.weights[at])

    def without(left_out: int) -> float:
        if shuffled is None or donors is None:
            return score(block != left_out, outputs[block != left_out])
        keep = (block != left_out) & (block[donors] != left_out)
        return score(keep, np.broadcast_to(outputs, shuffled.shape)[keep]) - score(keep, shuffled[keep])

    blocks = int(block.max()) + 1
    try:
        values = np.array([without(each) for each in range(blocks)])
    except InputError:  # A block held a whole class, or every row: there is no interval to give.
        return Estimate(without(-1), np.nan, blocks)
    return Estimate(without(-1), float(np.sqrt(values.var() * (blocks - 1))), blocks)

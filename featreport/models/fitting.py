"""The one way to fit a model: on any rows, and on any features."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..data.rows import Rows
from .predictor import Columns, Predictor


@dataclass(frozen=True, eq=False)
class Learner:
    """A model before it is fitted: a reference model, or the user's `estimator`. It can be sent to a worker.

    `title` names it in a sentence, and `settings` says how it is set up.
    """

    name: str
    title: str
    settings: str
    _columns: Mapping[str, Columns]
    _train: Callable[[Rows, Sequence[str], int], Predictor]

    def fit(self, rows: Rows, features: Iterable[str], seed: int = 0) -> Predictor:
        """A new model that has learnt from these rows alone, and sees only these features."""
        # Sorted, so that the order of the table's columns changes no model.
        columns = sorted(column for feature in features for column in self._columns[feature])
        return self._train(rows, columns, seed)

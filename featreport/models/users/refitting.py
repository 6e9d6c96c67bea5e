"""Fitting a clone of the user's model or estimator as its owner would, on any rows and columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...data.rows import Array, Rows
from ..adapter import Adapter, Training
from .adapted import Adapted, ModelError, name_of
from .decoding import Decoder
from .feed import Feed


@dataclass(frozen=True, eq=False)
class Refitter:
    """A model with its adapter, and how it is fed and read. Every clone gets the `fixed` columns."""

    model: Any
    adapter: Adapter
    adapters: Sequence[Adapter]
    feed: Feed
    decoder: Decoder
    fixed: frozenset[str]

    def fit(self, rows: Rows, columns: Sequence[str], seed: int) -> tuple[Adapted, Feed, Decoder]:
        """A clone that sees only these columns. Where the others cannot be taken out, they are held constant."""
        kept = np.array([column in self.fixed or column in columns for column in self.feed.columns])
        try:
            return self._fit(rows, self.feed, kept, seed)
        except ModelError:
            if kept.all():
                raise
        frame = self.feed.frame(rows)
        constants = {
            self.feed.columns[position]: partial(_constant, _typical(frame.iloc[:, position]))
            for position in np.flatnonzero(~kept).tolist()
        }
        return self._fit(rows, replace(self.feed, casts={**self.feed.casts, **constants}), np.ones_like(kept), seed)

    def _fit(self, rows: Rows, whole: Feed, kept: Array, seed: int) -> tuple[Adapted, Feed, Decoder]:
        """Fit a clone on the `kept` columns of a feed, and return it with how to feed it and how to read it."""
        feed = replace(whole, columns=tuple(column for column, keep in zip(whole.columns, kept, strict=True) if keep))
        training = Training(
            x=feed.given(feed.frame(rows)),
            y=self._outcomes(rows),
            inputs=list(whole.frame(rows.take(np.arange(1))).columns),
            kept=kept,
            weights=self._weights(rows),
            exposure=rows.exposure if self.decoder.exposure_as == "offset" else None,
            seed=seed,
        )
        try:
            clone = Adapted.of(self.adapter.refit(self.model, training), self.adapters)
        except Exception as error:
            source = name_of(self.adapter, "refit")
            raise ModelError(f"Fitting the model again, {source} raised {type(error).__name__}.") from error
        return clone, feed, self.decoder.for_clone(clone, training.y)

    def _outcomes(self, rows: Rows) -> pd.Series:
        """The target as the model learns it: its own class labels, or else rates or counts, whichever it predicts."""
        if rows.classes:
            labels = pd.Series(self.decoder.own_labels, name=rows.target.name)
            return labels.take(rows.y).reset_index(drop=True)
        counted = rows if self.decoder.exposure_as == "rate" else rows.counted()
        return pd.Series(counted.y.copy(), name=rows.target.name)

    def _weights(self, rows: Rows) -> Array | None:
        """The sample weights to fit with, or None if they are all 1 or the model takes none.

        They are those that the model's owner would give: the `weight` column, times the exposure for a model of rates.
        """
        given = np.ones(len(rows)) if rows.given_weights is None else rows.given_weights
        exposure = np.ones(len(rows)) if rows.exposure is None else rows.exposure
        # A sample that favours rare classes has a further factor in its weights, which undoes that.
        sampling = rows.shares / (given * exposure)
        weights = given * exposure if self.decoder.exposure_as == "rate" else given
        if not np.allclose(sampling / sampling.mean(), 1):
            weights = weights * sampling / sampling.mean()
        if np.all(weights == 1) or not self.adapter.takes_weights(self.model):
            return None
        return np.array(weights, float)


def _typical(column: pd.Series) -> Any:
    """One cell that holds the column's median, or its commonest level."""
    if pd.api.types.is_numeric_dtype(column) or column.isna().all():
        return column.sort_values().array[[int(column.count()) // 2]]
    return column[column == column.value_counts().index[0]].array[:1]


def _constant(cell: Any, column: pd.Series) -> Any:
    """A column as long as the given one, with one cell's value and type in every row."""
    return cell.take(np.zeros(len(column), int))

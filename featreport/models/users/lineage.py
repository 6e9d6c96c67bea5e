"""Which of the user's columns each input of their model comes from.

It is found by experiment, so that it holds for any transformer: change some columns, and see which inputs move.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...data.rows import Array, Rows
from ..predictor import swap_values
from .adapted import Adapted
from .feed import Feed

# These bound the time that an experiment on the model takes.
PROBE_ROWS = 2000
MOST_LEVELS = 2000


def probe_rows(rows: Rows) -> Rows:
    """Rows to try a model on: all of a small table, or else PROBE_ROWS evenly spaced ones and some more.

    Those add each column's extremes, a gap where it has one, and up to MOST_LEVELS of its levels.
    """
    if len(rows) <= PROBE_ROWS:
        return rows
    chosen = [np.linspace(0, len(rows) - 1, PROBE_ROWS).astype(int)]
    for _, column in rows.own.items():
        if pd.api.types.is_numeric_dtype(column):
            values = column.to_numpy(float, na_value=np.nan)
            gaps = np.isnan(values)
            ends = np.where(gaps, np.inf, values).argmin(), np.where(gaps, -np.inf, values).argmax()
            chosen.append(np.array([*ends, gaps.argmax()]))
        else:
            chosen.append(np.flatnonzero(~column.duplicated())[:MOST_LEVELS])
    return rows.take(np.unique(np.concatenate(chosen)))


@dataclass(frozen=True, eq=False)
class Lineage:
    """A model, with a `frame` of rows to experiment on."""

    adapted: Adapted
    feed: Feed
    frame: pd.DataFrame

    def inputs(self, frame: pd.DataFrame) -> Any:
        """Some rows as the last model gets them."""
        return self.adapted.transform(self.feed.given(frame))

    @cached_property
    def names(self) -> list[str]:
        """The names of the last model's inputs, or x0, x1 and so on if the steps do not tell them."""
        names, x = self.frame.columns, self.inputs(self.frame)
        if isinstance(x, pd.DataFrame):
            return list(map(str, x.columns))
        try:
            for step in self.adapted.steps:
                names = step.get_feature_names_out(names if hasattr(step, "feature_names_in_") else list(names))
        except (AttributeError, ValueError):
            return [f"x{position}" for position in range(x.shape[1])]
        return list(map(str, names))

    @cached_property
    def sources(self) -> list[set[str]]:
        """For each of those inputs, the columns that it depends on."""
        if not self.adapted.steps:
            return [{column} for column in self.feed.columns]
        return self.trace(lambda frame: _comparable(self.inputs(frame)), self.names)

    def trace(self, compute: Callable[[pd.DataFrame], Array], names: Sequence[str]) -> list[set[str]]:
        """For each output of `compute`, whose `names` are given, the columns of the frame that it depends on.

        Columns are shuffled to see which outputs move. To save calls, they are numbered from 1, and for each binary
        digit those with a 1 are shuffled together, and then those with a 0. If some output moves both times, it depends
        on several columns, and each column is then shuffled alone.
        """
        frame, columns, before = self.frame, self.feed.columns, compute(self.frame)
        order = np.random.default_rng(0).permutation(len(frame))
        donors = np.empty_like(order)
        donors[order] = np.roll(order, 1)

        def moves(changed: Array) -> Array:
            after = compute(swap_values(frame, np.arange(len(frame)), np.flatnonzero(changed), donors))
            if sparse.issparse(after):
                return np.asarray((abs(after - before) > 1e-12).sum(axis=0)).ravel() > 0
            return np.asarray(~np.isclose(before, after, rtol=1e-9, atol=1e-12, equal_nan=True).all(axis=0))

        # An output that depends on one column moves for just the binary digits that are 1 in that column's number.
        numbers, bits = np.arange(1, len(columns) + 1), 1 << np.arange(len(columns).bit_length())
        ones, zeros = (np.array([moves((numbers & bit > 0) == side) for bit in bits]) for side in (True, False))
        if (ones & zeros).any():
            found = np.array([moves(numbers == number) for number in numbers]).T
            sources = [{columns[position] for position in np.flatnonzero(each)} for each in found]
        else:
            sources = [set(columns[number - 1 : number]) if number else set() for number in bits @ ones]
        # What is constant on these rows, such as a level that they lack, can be told only by its name.
        for source, name in zip(sources, names, strict=False):
            if not source:
                name = name.rpartition("__")[2].removeprefix("missingindicator_").removeprefix("C(")
                fitting = [each for each in columns if name.startswith(each) and name[len(each) :][:1] in "_[),"]
                source.update(sorted(fitting, key=len)[-1:])
        return sources


def _comparable(x: Any) -> Any:
    """A model's inputs as numbers. A sparse matrix stays sparse, since the words of a text make too many inputs."""
    return x if sparse.issparse(x) else as_numbers(x)


def as_numbers(x: Any) -> Array:
    """Any matrix or frame as a dense matrix of floats. Text and categories are hashed, so equal values stay equal."""
    frame = pd.DataFrame(x.toarray() if sparse.issparse(x) else x).infer_objects()
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            frame.isetitem(position, pd.util.hash_pandas_object(frame.iloc[:, position], index=False).to_numpy())
    return frame.to_numpy(float, na_value=np.nan)

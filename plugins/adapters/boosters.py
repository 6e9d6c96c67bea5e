"""What the libraries of trees need alike."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from featreport import Array


def coded(x: Any) -> Array:
    """Some rows as floats, in which a category or a text gives its codes."""
    if not isinstance(x, pd.DataFrame):
        return np.asarray(x.toarray() if sparse.issparse(x) else x, dtype=float)
    return np.column_stack([_numbers(column) for _, column in x.items()])


def _numbers(column: pd.Series) -> Array:
    if not pd.api.types.is_numeric_dtype(column):
        column = column.astype("category").cat.codes.where(column.notna())
    return column.to_numpy(float, na_value=np.nan)


def by_output(values: Any, rows: int, inputs: int) -> Array:
    """A library's SHAP values by row, output and input, with the base value last."""
    return np.asarray(values.toarray() if sparse.issparse(values) else values, float).reshape(rows, -1, inputs + 1)


def by_position(trees: Iterable[tuple[Any, Any]]) -> dict[int, Array]:
    """The thresholds on each input, from each tree's positions and thresholds of its splits."""
    splits = list(trees)
    if not splits:
        return {}
    positions, thresholds = (np.concatenate(each) for each in zip(*splits, strict=True))
    order = np.argsort(positions)
    used, starts = np.unique(positions[order].astype(int), return_index=True)
    return dict(zip(used.tolist(), np.split(thresholds[order], starts)[1:], strict=True))

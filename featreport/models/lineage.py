"""Which of the user's columns each input of their model comes from.

It is found by experiment, so that it holds for any transformer: change one column, and see which inputs move.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..data.rows import Array, Rows
from .inspecting import booster_of, unwrap
from .users import UsersModel, swap_values

PROBE_ROWS = 2000
MOST_VALUES = 2000


def inputs_of(model: UsersModel, frame: pd.DataFrame) -> Array:
    """The numbers that the model's last step gets for some rows. A native category gives its codes."""
    steps, final = unwrap(model.estimator)
    values: Any = model.given(frame) if steps else frame
    for step in steps:
        values = step.transform(values)
    boosted = booster_of(final) is not None
    if isinstance(values, pd.DataFrame):
        values = np.column_stack([_as_numbers(column, boosted) for _, column in values.items()])
    inputs = np.asarray(values.toarray() if sparse.issparse(values) else values, dtype=float)
    if not boosted:
        return inputs
    # XGBoost takes its `missing` value, and what a sparse matrix leaves out, for a gap.
    return np.where(
        (inputs == getattr(final, "missing", np.nan)) | (sparse.issparse(values) & (inputs == 0)), np.nan, inputs
    )


def _as_numbers(column: pd.Series, as_codes: bool) -> Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.codes.where(column.notna()) if as_codes else column.astype(object)
    return column.to_numpy(float, na_value=np.nan)


def probe_rows(model: UsersModel, rows: Rows) -> Rows:
    """A few rows that hold each level, each column's extremes and a gap where there is one."""
    chosen = [np.linspace(0, len(rows) - 1, min(PROBE_ROWS, len(rows))).astype(int)]
    for _, column in rows.own.items():
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        if codes.max() < (100 if pd.api.types.is_numeric_dtype(column) else MOST_VALUES):
            chosen.append(np.unique(codes, return_index=True)[1])
        elif pd.api.types.is_numeric_dtype(column):
            chosen.append(np.array([column.argmin(), column.argmax(), column.isna().argmax()]))
    return rows.take(np.unique(np.concatenate(chosen)))


def trace_inputs(model: UsersModel, rows: Rows) -> list[set[str]]:
    """For each input, the columns that it depends on."""
    steps = unwrap(model.estimator)[0]
    if not steps:
        return [{column} for column in model.columns]
    frame, rng = model.frame(rows), np.random.default_rng(0)
    before = inputs_of(model, frame)
    sources: list[set[str]] = [set() for _ in range(before.shape[1])]
    order = rng.permutation(len(frame))
    donors = np.empty_like(order)
    donors[order] = np.roll(order, 1)
    for position, column in enumerate(model.columns):
        after = inputs_of(model, swap_values(frame, np.arange(len(frame)), np.array([position]), donors))
        for moved in np.flatnonzero(~np.isclose(before, after, rtol=1e-9, atol=0, equal_nan=True).all(axis=0)):
            sources[moved].add(column)
    # An input that is constant on these rows, such as a level that they lack, can be told only by its name.
    for source, name in zip(sources, _input_names(steps, list(frame.columns)), strict=False):
        if not source:
            name = name.rpartition("__")[2].removeprefix("missingindicator_")
            fitting = [column for column in model.columns if name == column or name.startswith(f"{column}_")]
            source.update(sorted(fitting, key=len)[-1:])
    return sources


def _input_names(steps: list[Any], names: Any) -> list[str]:
    try:
        for step in steps:
            names = step.get_feature_names_out(names)
    except (AttributeError, ValueError):
        return []
    return [str(name) for name in names]

"""Telling that a model gets a column in another form than it was fitted on, such as unscaled or recoded.

Trees then send every row the same way, an encoder knows no level, and a linear model's predictions are absurd.
"""

from collections.abc import Iterator
from typing import Protocol

import numpy as np
import pandas as pd
from scipy import sparse

from ...data.rows import Array, Rows
from ...data.target import Output
from ..coefficients import Coefficients
from .adapted import Adapted
from .lineage import Lineage, as_numbers
from .scale import FAR

# Predictions are absurd from this multiple of a constant guess's loss: errors of three standard deviations.
ABSURD_LOSS = FAR**2
# Held-out rows may by chance all lie on one side of a split or two in a tail.
FEWEST_SPLITS = 3


class Examined(Protocol):
    """What is read here of a `UsersModel`, whose own module imports this one."""

    output: Output
    _adapted: Adapted
    _probe: Rows
    _was_fitted_on_data: bool

    @property
    def columns(self) -> tuple[str, ...]: ...
    @property
    def coefficients(self) -> Coefficients | None: ...
    @property
    def _lineage(self) -> Lineage: ...
    def predict(self, rows: Rows) -> Array: ...
    def unseen_rows(self, rows: Rows) -> dict[str, int]: ...
    def uses(self, column: str) -> bool: ...


def find_wrong_inputs(model: Examined) -> dict[str, str]:
    """For each such column, the evidence, in words that follow its name."""
    return dict([*_outside_the_levels(model), *_outside_the_splits(model), *_absurd_terms(model)])


def _outside_the_levels(model: Examined) -> Iterator[tuple[str, str]]:
    rows = model._probe
    for column, unseen in model.unseen_rows(rows).items():
        cells = rows.own.iloc[:, rows.own_columns.index(column)]
        if unseen == cells.count() and cells.nunique() > 1:
            yield column, "has none of the levels that the model knows"


def _outside_the_splits(model: Examined) -> Iterator[tuple[str, str]]:
    """Every split parts the rows that it was fitted on, unless it only sets their gaps apart."""
    lineage, thresholds = model._lineage, model._adapted.final.thresholds()
    if not thresholds:
        return
    inputs = lineage.inputs(lineage.frame)
    # What a sparse matrix leaves out is a gap to some libraries.
    is_training = model._was_fitted_on_data and not sparse.issparse(inputs)
    inputs = inputs.tocsc() if sparse.issparse(inputs) else as_numbers(inputs)
    outside: dict[str, list[str | None]] = {}
    for position, splits in thresholds.items():
        if len(lineage.sources[position]) != 1:
            continue
        (column,), values = lineage.sources[position], as_numbers(inputs[:, [position]])[:, 0]
        is_proof = is_training and not np.isnan(values).any()
        if pd.Series(values).nunique() < 2:
            continue
        if len(splits):
            evidence = _side(values, splits, is_proof)
        else:
            evidence = "has none of the levels that the model knows" if is_proof and not model.uses(column) else None
        outside.setdefault(column, []).append(evidence)
    for column, found in outside.items():
        if found[0] and all(found):
            yield column, found[0]


def _side(values: Array, splits: Array, is_proof: bool) -> str | None:
    """Short of proof, the values must lie further from the splits than those lie from each other."""
    # Trees compare in single precision, and put a split that only sets gaps apart at the largest number.
    values, splits = values.astype(np.float32), np.unique(splits[np.abs(splits) < 1e38].astype(np.float32))
    if len(splits) < (1 if is_proof else FEWEST_SPLITS):
        return None
    margin = 0 if is_proof else np.ptp(splits)
    if np.nanmin(values) > splits[-1] + margin:
        return "lies above all of the model's splits on it, in every row"
    if np.nanmax(values) < splits[0] - margin:
        return "lies below all of the model's splits on it, in every row"
    return None


def _absurd_terms(model: Examined) -> Iterator[tuple[str, str]]:
    """The fewest columns without whose terms a linear model's sums come back within the target's range."""
    rows, target = model._probe, model._probe.target
    guess = np.tile(target.guess(rows.y, rows.shares), (len(rows), 1))
    own_loss, guess_loss = (target.losses(rows.y, each) @ rows.shares for each in (model.predict(rows), guess))
    if own_loss < ABSURD_LOSS * guess_loss or model.output == "score" or not (linear := model.coefficients):
        return
    design, usual, spread = linear._design(rows), 0.0, float(FAR)
    if linear.link == "identity":
        usual, spread = rows.y.mean(), rows.y.std()
    elif linear.link == "log":
        usual = np.log(rows.y.mean())
    errors = design @ linear._values.T - usual
    parts = {}
    for column in model.columns:
        terms = [position for position, sources in enumerate(linear._sources) if sources == {column}]
        parts[column] = design[:, terms] @ linear._values[:, terms].T
    culprits = []
    while parts and _size(errors) > spread:
        worst = max(parts, key=lambda column: _size(parts[column]))
        errors = errors - parts.pop(worst)
        culprits.append(worst)
    if _size(errors) <= spread:
        yield from (
            (column, "alone moves the model's predictions far out of the target's range") for column in culprits
        )


def _size(sums: Array) -> float:
    return float(np.median(np.abs(sums).max(axis=1)))

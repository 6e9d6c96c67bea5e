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
# Columns explain absurd predictions once at most this share of the distance is left without them. A convention.
UNEXPLAINED = 0.1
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
    """The columns that the model seems to get in another form than in training, each with the evidence.

    The evidence is worded to follow the column's name.
    """
    return dict([*_outside_the_levels(model), *_outside_the_splits(model), *_absurd_terms(model)])


def _outside_the_levels(model: Examined) -> Iterator[tuple[str, str]]:
    """The columns that vary and yet have none of the levels that the model remembers, each with the evidence."""
    rows = model._probe
    for column, unseen in model.unseen_rows(rows).items():
        cells = rows.own.iloc[:, rows.own_columns.index(column)]
        if unseen == cells.count() and cells.nunique() > 1:
            yield column, "has none of the levels that the model knows"


def _outside_the_splits(model: Examined) -> Iterator[tuple[str, str]]:
    """The columns whose values all lie on one side of a tree model's splits on them, each with the evidence.

    Every split parts the rows that it was fitted on, unless it only sets their gaps apart, so such values are not those
    of training. A column counts only if that holds for every varying input that is made from it alone and is split on.
    """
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
        are_training_values = is_training and not np.isnan(values).any()
        if pd.Series(values).nunique() < 2:
            continue
        if len(splits):
            evidence = _side(values, splits, are_training_values)
        elif are_training_values and not model.uses(column):
            evidence = "has none of the levels that the model knows"
        else:
            evidence = None
        outside.setdefault(column, []).append(evidence)
    for column, found in outside.items():
        if found[0] and all(found):
            yield column, found[0]


def _side(values: Array, splits: Array, are_training_values: bool) -> str | None:
    """The evidence that all values lie above or below all the splits, or None if they do not.

    For training values without gaps, one split proves it. Other values may miss a few splits by chance, so it takes
    FEWEST_SPLITS, and the values must lie further from the splits than those lie from each other.
    """
    # Trees compare in single precision, and put a split that only sets gaps apart at the largest number.
    values, splits = values.astype(np.float32), np.unique(splits[np.abs(splits) < 1e38].astype(np.float32))
    if len(splits) < (1 if are_training_values else FEWEST_SPLITS):
        return None
    margin = 0 if are_training_values else np.ptp(splits)
    if np.nanmin(values) > splits[-1] + margin:
        return "lies above all of the model's splits on it, in every row"
    if np.nanmax(values) < splits[0] - margin:
        return "lies below all of the model's splits on it, in every row"
    return None


def _absurd_terms(model: Examined) -> Iterator[tuple[str, str]]:
    """The columns whose terms put a linear model's predictions far out of the target's range, each with the evidence.

    It applies only from ABSURD_LOSS. Columns are taken out of the linear predictor, each time the one whose
    removal helps most, until its typical distance from the usual value is within the target's standard deviation, or
    within FAR on a link's scale. The usual value is the target's mean, its logarithm under a log link, and otherwise 0.
    If that never happens, no column is named.
    """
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
    distances = design @ linear._values.T - usual
    # Taking a column out also takes what it should have added, so a small part of the distance may well remain.
    spread = max(spread, UNEXPLAINED * _size(distances))
    parts = {}
    for column in model.columns:
        terms = [position for position, sources in enumerate(linear._sources) if sources == {column}]
        parts[column] = design[:, terms] @ linear._values[:, terms].T
    culprits = []
    while parts and _size(distances) > spread:
        # Not simply the largest term: a sound one, such as a year's, may be large and cancelled by the intercept.
        left_without = {column: _size(distances - part) for column, part in parts.items()}
        worst = min(left_without, key=left_without.__getitem__)
        distances = distances - parts.pop(worst)
        culprits.append(worst)
    if _size(distances) <= spread:
        how = "helps to move" if culprits[1:] else "alone moves"
        for column in culprits:
            yield column, f"{how} the model's predictions far out of the target's range"


def _size(sums: Array) -> float:
    """The median over the rows of the largest absolute value among a row's outputs."""
    return float(np.median(np.abs(sums).max(axis=1)))

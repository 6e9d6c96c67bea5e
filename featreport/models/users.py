"""The user's model. It is only ever asked to predict, and it gets the user's own columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import xgboost
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ..data.rows import Array, Rows
from ..data.target import Output, Target
from ..errors import InputError
from .boosters import native_levels, predict_booster, with_levels
from .forest_changes import forest_changes
from .inspecting import booster_of, input_count, input_names, objective_of, outline_of, unwrap
from .labels import class_positions, find_label
from .predictor import Columns, Predictor, batches

SINGLE_TREES = (DecisionTreeClassifier, DecisionTreeRegressor)
FORESTS = (RandomForestClassifier, RandomForestRegressor, ExtraTreesClassifier, ExtraTreesRegressor)
PROBE_ROWS = 200


@dataclass(eq=False)
class UsersModel(Predictor):
    """`columns` are the table's columns that it takes. `positions` finds each class among its outputs.

    A model that answers with the table's own labels, and lists none, has no `positions`. `levels` holds its native
    categories, whose dtype a file cannot carry.
    """

    estimator: Any
    columns: tuple[str, ...]
    target: Target
    method: str = "predict"
    output: Output = "value"
    positions: Sequence[int] = (0,)
    levels: dict[int, list[Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        final = unwrap(self.estimator)[1]
        # Other libraries spread a prediction over the cores themselves, or are not known to be safe in threads.
        self.parallel = type(final).__module__.startswith("sklearn") and "Hist" not in type(final).__name__

    @classmethod
    def of(cls, estimator: Any, columns: tuple[str, ...], target: Target, rows: Rows, event_named: bool) -> Self:
        """Find out how the model answers, and refuse one that does not belong with the table."""
        levels = native_levels(estimator, rows.own)
        if not target.classes:
            return cls(estimator, columns, target, levels=levels)
        method = next(name for name in ("predict_proba", "decision_function", "predict") if hasattr(estimator, name))
        if getattr(unwrap(estimator)[1], "decision_function_shape", None) == "ovo" and method == "decision_function":
            method = "predict"
        model = cls(estimator, columns, target, method, levels=levels)
        raw = model._ask(model.frame(rows.take(np.arange(0, len(rows), max(len(rows) // PROBE_ROWS, 1)))))
        output = _kind_of_output(estimator, method, raw)
        unlisted = output == "label" and not hasattr(estimator, "classes_")
        if unlisted and all(find_label(label, target) is not None for label in pd.unique(raw.ravel())):
            return replace(model, output=output, positions=())
        positions = class_positions(estimator, max(raw.shape[1], 2), target, event_named)
        return replace(model, output=output, positions=positions)

    @property
    def title(self) -> str:
        """The model's kind, such as "RandomForestClassifier in a Pipeline"."""
        final = unwrap(self.estimator)[1]
        name = "XGBoost Booster" if isinstance(final, xgboost.Booster) else type(final).__name__
        return name if final is self.estimator else f"{name} in a {type(self.estimator).__name__}"

    @property
    def outline(self) -> str:
        """Its steps, each with the settings that differ from the defaults. Only plain ones, which can hold no data."""
        steps, final = unwrap(self.estimator)
        return ", then ".join(outline_of(step) for step in (*steps, final))

    @property
    def goes_by_position(self) -> bool:
        """Whether it knows no column names, so that their order is the user's word."""
        return input_names(self.estimator) is None

    def frame(self, rows: Rows) -> pd.DataFrame:
        """The model's columns under the names that it knows."""
        frame = rows.own
        if names := input_names(self.estimator):
            frame.columns = pd.Index(names)
        return with_levels(frame, self.levels)

    def given(self, frame: pd.DataFrame) -> Any:
        """A frame in the form that the model was fitted on."""
        numeric = all(pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes)
        if numeric and self.goes_by_position and input_count(self.estimator) is not None:
            return frame.to_numpy(float, na_value=np.nan)
        return frame

    def predict(self, rows: Rows) -> Array:
        return self._outputs(self.frame(rows))

    def changes(self, rows: Rows, at: Array, sets: Sequence[Columns], donors: Array) -> Array:
        frame = self.frame(rows)
        inputs = [np.flatnonzero([name in columns for name in self.columns]) for columns in sets]
        if type(self.estimator) in SINGLE_TREES + FORESTS and self.output != "label":
            matrix = frame.to_numpy(np.float32, na_value=np.nan)
            return forest_changes(self.estimator, matrix, at, inputs, donors)[..., self.positions]
        before = self._outputs(frame.take(at))
        changes = np.zeros((len(sets), *donors.shape, before.shape[1]))
        for change, positions in zip(changes, inputs, strict=True):
            moved = np.zeros(donors.shape, dtype=bool)
            for position in positions.tolist():
                codes = pd.factorize(frame.iloc[:, position])[0]
                moved |= codes[donors] != codes[at]
            for repeats, places in batches(moved, frame.shape[1]):
                stack = swap_values(frame, at[places], positions, donors[repeats, places])
                change[repeats, places] = self._outputs(stack) - before[places]
        return changes

    def deciding(self) -> Predictor:
        if self.output == "label" or not (hasattr(self.estimator, "classes_") and hasattr(self.estimator, "predict")):
            return self
        return replace(self, method="predict", output="label")

    def _ask(self, frame: pd.DataFrame) -> Array:
        try:
            if isinstance(self.estimator, xgboost.Booster):
                answer = predict_booster(self.estimator, self.given(frame))
            else:
                quiet = {"verbose": 0} if hasattr(self.estimator, "input_shape") else {}  # Keras prints its progress.
                answer = getattr(self.estimator, self.method)(self.given(frame), **quiet)
            return np.asarray(answer).reshape(len(frame), -1)
        except Exception as error:
            cause = str(error).split("Stack trace")[0].strip()
            raise InputError(
                f"The model cannot predict these rows. It says: {type(error).__name__}: {cause}"
            ) from error

    def _outputs(self, frame: pd.DataFrame) -> Array:
        raw = self._ask(frame)
        if self.output == "label":
            return self._one_hot(raw[:, 0])
        if self.output == "value" and (raw.shape[1] != 1 or raw.dtype.kind not in "fiub"):
            raise InputError(f"The target {self.target.name!r} is a number, and the model does not predict one number.")
        raw = raw.astype(float)
        if not np.isfinite(raw).all():
            raise InputError("The model predicts NaN or infinity for some rows. Does it take rows with gaps?")
        if self.output == "probability" and (raw.min() < -1e-6 or raw.max() > 1 + 1e-6):
            raise InputError("The model's outputs are not all between 0 and 1. Give it a predict_proba method.")
        if self.output != "value" and raw.shape[1] == 1:
            # A margin favours the second class and speaks against the first by as much.
            raw = np.hstack([1 - raw, raw] if self.output == "probability" else [-raw / 2, raw / 2])
        return raw[:, self.positions]

    def _one_hot(self, labels: Array) -> Array:
        codes, values = pd.factorize(labels)
        if not self.positions:
            return np.array([_indicator(value, self.target) for value in values])[codes]
        known = list(getattr(self.estimator, "classes_", range(max(self.positions) + 1)))
        return np.array([[known[position] == value for position in self.positions] for value in values], float)[codes]


def swap_values(frame: pd.DataFrame, rows: Array, positions: Array, donors: Array) -> pd.DataFrame:
    """Some rows of a frame, with the columns at `positions` taken from other rows. Every type stays as it was."""
    stack = frame.take(rows).reset_index(drop=True)
    for position in positions:
        stack.isetitem(position, frame.iloc[:, position].take(donors).reset_index(drop=True))
    return stack


def _indicator(label: Any, target: Target) -> Array:
    found = find_label(label, target)
    if found is None:
        raise InputError(f"The model predicts the class label {label!r}, which {target.name!r} does not have.")
    return np.asarray(np.eye(len(target.labels))[found])


def _kind_of_output(estimator: Any, method: str, raw: Array) -> Output:
    if method != "predict":
        return "probability" if method == "predict_proba" else "score"
    if (booster := booster_of(estimator)) is not None:
        objective = objective_of(booster)
        return "score" if objective == "binary:logitraw" else "label" if objective == "binary:hinge" else "probability"
    if raw.shape[1] == 1 and (raw.dtype.kind != "f" or hasattr(estimator, "classes_") or np.all(raw == raw.round())):
        return "label"
    summing = raw.shape[1] == 1 or np.allclose(raw.sum(axis=1), 1, atol=1e-3)
    return "probability" if summing and raw.min() >= 0 and raw.max() <= 1 else "score"

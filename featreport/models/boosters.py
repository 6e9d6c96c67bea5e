"""What XGBoost and LightGBM models need that scikit-learn's do not."""

from typing import Any

import pandas as pd
import pyarrow as pa
import xgboost
from scipy.special import softmax

from ..errors import InputError
from .inspecting import booster_of, objective_of, unwrap


def predict_booster(model: xgboost.Booster, rows: Any) -> Any:
    """A raw Booster's predictions, with probabilities where its objective would give only the class."""
    booster = booster_of(model) or model
    matrix = xgboost.DMatrix(rows, enable_categorical=True)
    if objective_of(booster) == "multi:softmax":
        return softmax(booster.predict(matrix, output_margin=True), axis=1)
    return booster.predict(matrix)


def native_levels(model: Any, frame: pd.DataFrame) -> dict[int, list[Any]]:
    """By position in the frame, the levels that a model with native categories was fitted on, in their order."""
    steps, final = unwrap(model)
    if members := getattr(final, "calibrated_classifiers_", None):
        return {} if steps else native_levels(members[0].estimator, frame)
    if steps:
        return {}
    if type(final).__module__.startswith("lightgbm"):
        booster = getattr(final, "booster_", final)
        positions, levels = booster.params.get("categorical_column", []), booster.pandas_categorical or []
        return dict(zip(positions, levels, strict=True)) if len(positions) == len(levels) else {}
    booster = final.get_booster() if isinstance(final, xgboost.XGBModel) else final
    if not isinstance(booster, xgboost.Booster) or "c" not in (booster.feature_types or ()):
        return {}
    stored = booster.get_categories(export_to_arrow=True)
    pairs = [] if stored.empty() else stored.to_arrow() or []
    return {i: _restored(levels, frame.iloc[:, i]) for i, (_, levels) in enumerate(pairs) if levels is not None}


def with_levels(frame: pd.DataFrame, known: dict[int, list[Any]]) -> pd.DataFrame:
    """Give native categories the dtype that the model was fitted on. A level that it never saw becomes a gap."""
    for position, levels in known.items():
        codes = pd.Index(levels, dtype=object).get_indexer(pd.Index(frame.iloc[:, position].astype(object)))
        frame.isetitem(position, pd.Categorical.from_codes(codes, pd.Index(levels)))
    return frame


def _restored(stored: Any, column: pd.Series) -> list[Any]:
    """Some releases of XGBoost cut the levels' bytes by their lengths in letters, which garbles all but ASCII."""
    if not pa.types.is_string(stored.type):
        return list(stored.to_pylist())
    pieces = stored.view(pa.binary()).to_pylist()
    present = sorted(map(str, column.dropna().unique()))
    if (first := next((piece for piece in pieces if not piece.isascii()), None)) is None or first in map(
        str.encode, present
    ):
        return [piece.decode() for piece in pieces]
    declared = list(map(str, column.cat.categories)) if isinstance(column.dtype, pd.CategoricalDtype) else []
    for levels in (declared, present):
        if list(map(len, levels)) == list(map(len, pieces)) and "".join(levels).encode().startswith(b"".join(pieces)):
            return levels
    raise InputError(
        f"XGBoost garbles level names that are not ASCII, and those of {column.name!r} do not match the model's. "
        "Pass a pandas frame in which that column has the very categories that the model was fitted on."
    )

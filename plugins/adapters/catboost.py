"""CatBoost's models, and its .cbm and JSON files."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from featreport import Array, Branch, Ensemble, InputError, Objective, Signature, TreeMeasure, prose

from .boosters import by_output, coded
from .cloning import STOPPED_EARLY, Cloning

CLASSIFYING = ("Logloss", "CrossEntropy", "MultiClass", "Focal")
OTHER_LOSSES = ("Quantile", "MultiQuantile", "Expectile", "MAE", "MAPE", "Huber", "Lq", "LogCosh", "LogLinQuantile")
SURVIVAL = ("Cox", "Survival")
RANKING = ("YetiRank", "PairLogit", "Query", "LambdaMart", "Stochastic", "GroupQuantile")
MEANING = "How far predictions move, on average, when the feature changes sides. This is feature_importances_."


class CatBoost(Cloning):
    """It is asked before XGBoost, whose files are JSON too."""

    library, priority = "catboost", -9

    def reads(self, start: bytes) -> bool:
        return start.startswith(b"CBM1") or b"".join(start.split()).startswith((b'{"ctr_data"', b'{"features_info"'))

    def open(self, path: Path, trusted: bool, notes: list[str]) -> Any:
        with path.open("rb") as file:
            kind = "cbm" if file.read(4) == b"CBM1" else "json"
        return self.load().CatBoost().load_model(str(path), format=kind)

    def signature(self, model: Any) -> Signature:
        if not model.is_fitted():
            raise InputError(f"The model, a {type(model).__name__}, is not fitted. Call its fit method first.")
        names = list(model.feature_names_)
        signature = Signature(
            title="CatBoost model" if type(model) is self.load().CatBoost else type(model).__name__,
            names=None if names == [str(position) for position in range(len(names))] else names,
            width=len(names),
            task="regression",
        )
        if not (hasattr(model, "predict_proba") or _loss(model).startswith(CLASSIFYING)):
            return signature
        classes = list(model.classes_) or None
        return replace(
            signature,
            task="classification",
            method="predict_proba",
            output="probability",
            classes=classes,
            decides=bool(classes),
        )

    def objective(self, model: Any) -> Objective:
        name, _, settings = _loss(model).partition(":")
        if name.startswith(SURVIVAL + RANKING) or "Ranker" in type(model).__name__:
            raise self.out_of_scope("survival" if name.startswith(SURVIVAL) else "ranking", name)
        power = settings.partition("variance_power=")[2].partition(";")[0]
        if name in ("Tweedie", "Poisson"):
            return Objective(float(power or 1))
        return Objective(0.0, other_loss=name if name.startswith(OTHER_LOSSES) else None)

    def levels(self, model: Any, frame: pd.DataFrame) -> dict[int, Any]:
        others = {*model.get_cat_feature_indices(), *model.get_text_feature_indices()}
        return {position: float for position in range(frame.shape[1]) if position not in others}

    def thresholds(self, model: Any) -> dict[int, list[float]]:
        shares = model.get_feature_importance(type="PredictionValuesChange")
        found = {position: borders for position, borders in model.get_borders().items() if borders}
        return found | {position: [] for position in model.get_cat_feature_indices() if shares[position] > 0}

    def predict(self, model: Any, x: Any, method: str) -> Any:
        if type(model) is not self.load().CatBoost:
            return super().predict(model, x, method)
        # The plain class gives raw sums unless it is told otherwise.
        if _loss(model).startswith(CLASSIFYING):
            return model.predict(x, prediction_type="Probability" if method == "predict_proba" else "Class")
        return model.predict(x, prediction_type="Exponent" if self.objective(model).power else "RawFormulaVal")

    def why_no_refit(self, model: Any) -> str | None:
        return STOPPED_EARLY if model.is_fitted() and model.get_all_params().get("use_best_model") else None

    def tree_kind(self, model: Any) -> str:
        return "catboost"

    def trees(self, model: Any, x: Any) -> Ensemble:
        shares = model.get_feature_importance(type="PredictionValuesChange")
        inputs, leaves = (
            coded(pd.DataFrame(x).infer_objects() if isinstance(x, np.ndarray) else x),
            model.calc_leaf_indexes(self._pool(model, x), 0, 1)[:, 0],
        )
        tree, features = _first_tree(model)
        first = _branch(tree, features, inputs, leaves, model.get_scale_and_bias()[0])
        measure = TreeMeasure("prediction_values_change", "Prediction values change", MEANING, shares)
        return Ensemble(model, inputs, shares > 0, measures=[measure], first=first)

    def contributions(self, model: Any, x: Any) -> Array:
        return by_output(model.get_feature_importance(self._pool(model, x), type="ShapValues"), *x.shape)

    def contribution_work(self, model: Any) -> float:
        # It works out each leaf's values once, so a row costs only a visit to each tree.
        return float(model.tree_count_ * 100)

    def _pool(self, model: Any, x: Any) -> Any:
        kinds = {"cat_features": model.get_cat_feature_indices(), "text_features": model.get_text_feature_indices()}
        return self.load().Pool(x, **{name: positions for name, positions in kinds.items() if positions})


def _loss(model: Any) -> str:
    settings = model.get_params() | (model.get_all_params() if model.is_fitted() else {})
    return str(settings.get("loss_function") or settings.get("objective") or "")


def _first_tree(model: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The first tree as nested nodes, in which each leaf has its number, and what its splits refer to."""
    if model.get_all_params().get("grow_policy", "SymmetricTree") == "SymmetricTree":
        model = model.copy()
        model.shrink(1)
    with TemporaryDirectory() as folder:
        model.save_model(str(path := Path(folder, "model.json")), format="json")
        saved = json.loads(path.read_text(encoding="utf-8"))
    if "trees" in saved:
        return _numbered(saved["trees"][0], count()), saved["features_info"]
    tree = saved["oblivious_trees"][0]
    splits, weights = tree["splits"] or [], tree["leaf_weights"]
    values = np.reshape(tree["leaf_values"], (len(weights), -1))

    def node(level: int, leaf: int) -> dict[str, Any]:
        """Every node of a level makes the same split, which sets one bit of the leaf's number."""
        if level == len(splits):
            return {"leaves": [leaf], "value": values[leaf], "weight": weights[leaf]}
        return _joined(splits[level], node(level + 1, leaf), node(level + 1, leaf + 2**level)) | {"bit": 2**level}

    return node(0, 0), saved["features_info"]


def _numbered(node: dict[str, Any], numbers: Iterator[int]) -> dict[str, Any]:
    if "split" not in node:
        return {**node, "leaves": [next(numbers)]}
    return _joined(node["split"], _numbered(node["left"], numbers), _numbered(node["right"], numbers))


def _joined(split: Any, left: dict[str, Any], right: dict[str, Any]) -> dict[str, Any]:
    return {"split": split, "left": left, "right": right} | {
        key: left[key] + right[key] for key in ("leaves", "weight")
    }


def _branch(node: dict[str, Any], features: dict[str, Any], inputs: Array, leaves: Array, scale: float) -> Branch:
    detail = f"weight {prose.number(node['weight'], 1 if node['weight'] % 1 == 0 else 3)}"
    if "split" not in node:
        return Branch(detail, node["weight"], adds=scale * float(np.ravel(node["value"])[0]))
    position, cut = _position(node["split"], features), np.nan
    left = leaves & node["bit"] == 0 if "bit" in node else np.isin(leaves, node["left"]["leaves"])
    if node["split"]["split_type"] == "FloatFeature":
        values, cut = inputs[:, position], node["split"]["border"]
        gaps_left = features["float_features"][node["split"]["float_feature_index"]]["nan_value_treatment"] != "AsTrue"
        left = np.where(np.isnan(values), gaps_left, values.astype(np.float32) <= cut)
    elif position is not None:
        left = np.isin(inputs[:, position], inputs[left, position])
    children = [_branch(node[side], features, inputs, leaves, scale) for side in ("left", "right")]
    return Branch(detail, node["weight"], position=position, left=left, threshold=cut, children=children)


def _position(split: dict[str, Any], features: dict[str, Any]) -> int | None:
    """The input that a split asks about. None for a statistic of several, or of a text."""
    floats, categories = (features.get(name) or [] for name in ("float_features", "categorical_features"))
    if split["split_type"] == "FloatFeature":
        return int(floats[split["float_feature_index"]]["flat_feature_index"])
    if split["split_type"] == "OnlineCtr":
        # Splits are numbered through the borders of numbers, the levels taken singly, and the statistics' borders.
        before = sum(len(each.get("borders") or each.get("values") or ()) for each in floats + categories)
        statistics = [each for each in features["ctrs"] for _ in each["borders"]]
        elements = statistics[split["split_index"] - before]["elements"]
        split = elements[0] if len(elements) == 1 else {}
    return int(categories[split["cat_feature_index"]]["flat_feature_index"]) if "cat_feature_index" in split else None

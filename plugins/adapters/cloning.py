"""Fitting again whatever follows scikit-learn's conventions, with the estimators inside it, on fewer columns.

`sklearn.clone` cannot serve: it keeps the settings that speak of dropped columns, and fails on CatBoost's categories.
"""

from collections.abc import Iterator
from copy import deepcopy
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from sklearn.base import is_classifier
from sklearn.metrics import get_scorer

from featreport import Adapter, Training

from .column_settings import Inputs, cut, speaks_of_columns

# Without a seed these libraries use a fixed one, so giving them ours would change the owner's model.
BOOSTERS = ("xgboost", "lightgbm", "catboost")
# Attributes that `set_output` and `set_fit_request` leave on an estimator.
CARRIED = ("_sklearn_output_config", "_metadata_request")
STOPPED_EARLY = "stopped early, on rows that it has not kept"


class Cloning(Adapter):
    """An adapter whose models have `get_params` and `fit`."""

    def why_no_refit(self, model: Any) -> str | None:
        if not (hasattr(model, "get_params") and hasattr(model, "fit")):
            return "has no get_params and fit methods"
        if any(_is_frozen(part) and hasattr(part, "predict") for part in _parts(model)):
            return "is frozen"
        return None

    def takes_weights(self, model: Any) -> bool:
        return all(_has_weight_argument(part) for part in _learners(model))

    def refit(self, model: Any, training: Training) -> Any:
        inputs = Inputs(pd.Index(training.inputs), training.kept)
        clone, y = _rebuilt(model, inputs, training.seed), training.y
        prefix, last = _last_step(model)
        arguments = {}
        for name, value in _kept_fit_arguments(last).items():
            if prefix and not inputs.kept.all():
                raise ValueError(f"{name} speaks of the columns that earlier steps make")
            arguments[prefix + name] = cut(name, value, inputs)
        if training.exposure is not None:
            arguments[prefix + "base_margin"] = np.log(training.exposure)
        if any(_library(part) == "xgboost" and is_classifier(part) for part in _parts(clone)):
            y = pd.Series(np.unique(y, return_inverse=True)[1])
        if training.weights is None:
            with sklearn.config_context(enable_metadata_routing=False):
                clone.fit(training.x, y, **arguments)
            return clone
        keyword = _weight_keyword(clone)
        routes = keyword is None or any(hasattr(part, "_metadata_request") for part in _parts(clone))
        with sklearn.config_context(enable_metadata_routing=routes):
            if routes:
                _request_weights(clone)
            arguments["sample_weight" if routes else str(keyword)] = training.weights
            clone.fit(training.x, y, **arguments)
        return clone


def _rebuilt(value: Any, inputs: Inputs | None, seed: int) -> Any:
    """An unfitted copy of an estimator, or a copy of a setting. `inputs` is None behind a step that changes them."""
    if type(value) in (list, tuple):
        return type(value)(_rebuilt(each, inputs, seed) for each in value)
    if not _is_estimator(value):
        return deepcopy(value)
    if inputs is not None and not inputs.kept.all() and _may_go_by_position(value):
        raise ValueError(f"{type(value).__name__} may count on where a column stands")
    if _is_frozen(value):
        return value
    settings = _settings(value, inputs, seed)
    # CatBoost's plain class, which its files open as, takes its settings as one argument.
    clone = type(value)(settings) if type(value).__name__ == "CatBoost" else type(value)(**settings)
    vars(clone).update({name: deepcopy(vars(value)[name]) for name in CARRIED if name in vars(value)})
    return clone


def _settings(model: Any, inputs: Inputs | None, seed: int) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    loses_columns = inputs is None or not inputs.kept.all()
    for name, value in model.get_params(deep=False).items():
        if name == "steps" and loses_columns:
            settings[name] = [_rebuilt(value[0], inputs, seed), *_rebuilt(value[1:], None, seed)]
        elif name in ("transformers", "remainder") and loses_columns:
            settings[name] = _column_transformers(model, inputs, seed)[name]
        elif speaks_of_columns(name, value):
            if inputs is None:
                raise ValueError(f"{name} speaks of the columns that earlier steps make")
            settings[name] = cut(name, deepcopy(value), inputs)
        else:
            settings[name] = _rebuilt(value, inputs, seed)
    if _library(model) not in BOOSTERS and settings.get("random_state", seed) is None:
        settings["random_state"] = seed
    if _library(model) == "catboost":
        settings = {name: value for name, value in settings.items() if name not in ("verbose", "silent")}
        settings.update(logging_level="Silent", allow_writing_files=False)
    return settings


def _column_transformers(model: Any, inputs: Inputs | None, seed: int) -> dict[str, Any]:
    """A ColumnTransformer's settings, without the dropped columns."""
    transformers = []
    for name, step, chosen in model.transformers:
        if callable(chosen) and (inputs is None or not hasattr(model, "transformers_")):
            transformers.append((name, _rebuilt(step, None, seed), chosen))
            continue
        if inputs is None:
            raise ValueError("a ColumnTransformer picks among the columns that earlier steps make")
        # A selector that goes by types could choose otherwise among the columns of a file.
        columns = model._transformer_to_input_indices[name] if callable(chosen) else chosen
        remaining = inputs.remaining(columns)
        if remaining:
            # A single name gives the step a column and not a table, as a text vectoriser needs.
            chosen = remaining[0] if np.isscalar(columns) else remaining
            transformers.append((name, _rebuilt(step, inputs.take(inputs.positions(columns)), seed), chosen))
    return {"transformers": transformers, "remainder": _rebuilt(model.remainder, None, seed)}


def _kept_fit_arguments(model: Any) -> dict[str, Any]:
    """The categories that a fitted booster was told of in `fit`, and not among its settings."""
    if _library(model) == "catboost" and model.is_fitted():
        told = {"cat_features": model.get_cat_feature_indices(), "text_features": model.get_text_feature_indices()}
        return {name: positions for name, positions in told.items() if positions and name not in model.get_params()}
    if _library(model) == "lightgbm" and model.__sklearn_is_fitted__():
        positions = model.booster_.params.get("categorical_column", [])
        # It finds pandas categories by itself.
        if len(positions) != len(model.booster_.pandas_categorical or ()):
            return {"categorical_feature": positions}
    return {}


def _weight_keyword(model: Any) -> str | None:
    """The argument of `fit` that takes weights to every learner. None where only metadata routing does."""
    if hasattr(model, "steps"):
        name, last = model.steps[-1]
        keyword = _weight_keyword(last)
        return keyword and f"{name}__{keyword}"
    inner = {_weight_keyword(each) for each in _inner_learners(model)}
    if hasattr(model, "error_score") or hasattr(model, "regressor"):
        return inner.pop() if inner else "sample_weight"  # A search and a target's transform pass arguments on.
    passes_on = _has_weight_argument(model) or hasattr(model, "estimators")
    return "sample_weight" if passes_on and inner <= {"sample_weight"} else None


def _request_weights(model: Any) -> None:
    """Route weights to learners and scorers and to no transformer, wherever the owner has not said otherwise."""
    for part in _parts(model):
        for method in ("fit", "score"):
            request = getattr(part, f"set_{method}_request", None)
            if request and "sample_weight" in signature(request).parameters:
                asked = getattr(part._get_metadata_request(), method).requests
                if asked.get("sample_weight") is None:
                    request(sample_weight=hasattr(part, "predict"))
        scoring = getattr(part, "scoring", None)
        scorer: Any = get_scorer(scoring) if isinstance(scoring, str) else scoring
        if hasattr(scorer, "set_score_request") and not hasattr(scorer, "_metadata_request"):
            part.scoring = scorer.set_score_request(sample_weight=True)


def _has_weight_argument(model: Any) -> bool:
    """A subclass may take its parent's arguments as keywords."""
    for kind in type(model).__mro__:
        if "fit" in vars(kind):
            arguments = signature(kind.fit).parameters  # type: ignore[attr-defined]
            if "sample_weight" in arguments or not any(each.kind is each.VAR_KEYWORD for each in arguments.values()):
                return "sample_weight" in arguments
    return False


def _learners(model: Any) -> list[Any]:
    """The innermost estimators that predict."""
    return [learner for each in _inner_learners(model) for learner in _learners(each)] or [model]


def _inner_learners(model: Any) -> list[Any]:
    if hasattr(model, "steps"):
        return [model.steps[-1][1]]
    return [each for each in _held(list(model.get_params(deep=False).values())) if hasattr(each, "predict")]


def _parts(model: Any) -> Iterator[Any]:
    yield model
    for each in _held(list(model.get_params(deep=False).values())):
        yield from _parts(each)


def _held(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return [estimator for each in value for estimator in _held(each)]
    return [value] if _is_estimator(value) else []


def _last_step(model: Any) -> tuple[str, Any]:
    """The estimator that a Pipeline ends in, and the prefix that reaches its `fit`."""
    prefix = ""
    while hasattr(model, "steps"):
        name, model = model.steps[-1]
        prefix += f"{name}__"
    return prefix, model


def _may_go_by_position(part: Any) -> bool:
    """Whether it is a transformer that was fitted for good, or that runs code of the user's own."""
    if not hasattr(part, "transform") or hasattr(part, "steps"):
        return False
    runs_own_function = not isinstance(getattr(part, "func", None), np.ufunc | None)
    return runs_own_function or _is_frozen(part) or not type(part).__module__.startswith("sklearn")


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and hasattr(value, "fit") and not isinstance(value, type)


def _is_frozen(part: Any) -> bool:
    return type(part).__name__ == "FrozenEstimator"


def _library(model: Any) -> str | None:
    modules = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    return next((library for library in BOOSTERS if library in modules), None)

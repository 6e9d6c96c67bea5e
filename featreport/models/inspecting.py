"""What can be told about the user's model from the object alone."""

import inspect
import json
from collections.abc import Sequence
from typing import Any

import xgboost
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ..data.roles import Roles
from ..errors import InputError
from ..prose import count, listing
from ..reading import Table, find_column
from ..record.record import Task


def unwrap(model: Any) -> tuple[list[Any], Any]:
    """The transformers that rows pass through, and the estimator that they end in."""
    if isinstance(model, FrozenEstimator):
        return unwrap(model.estimator)
    if hasattr(model, "best_estimator_"):
        return unwrap(model.best_estimator_)
    if hasattr(model, "estimator_") and "Threshold" in type(model).__name__:
        return unwrap(model.estimator_)
    if isinstance(model, Pipeline):
        inner, final = unwrap(model.steps[-1][1])
        # A resampler has no transform, and acts only in training.
        return [step for _, step in model.steps[:-1] if hasattr(step, "transform")] + inner, final
    return [], model


def booster_of(estimator: Any) -> xgboost.Booster | None:
    """The trees that predict, for any of XGBoost's models: none past the round that early stopping chose."""
    booster = estimator.get_booster() if isinstance(estimator, xgboost.XGBModel) else estimator
    if not isinstance(booster, xgboost.Booster):
        return None
    best = booster.attr("best_iteration")
    return booster if best is None or is_linear(booster) else booster[: int(best) + 1]


def is_linear(booster: xgboost.Booster) -> bool:
    """Whether a booster has no trees."""
    return bool(json.loads(booster.save_config())["learner"]["gradient_booster"]["name"] == "gblinear")


def objective_of(booster: xgboost.Booster) -> str:
    """Such as binary:logistic."""
    return str(json.loads(booster.save_config())["learner"]["objective"]["name"])


def outline_of(step: Any) -> str:
    """Such as "Ridge(alpha=10)", with the parts of a Pipeline or ColumnTransformer inside."""
    if not isinstance(step, BaseEstimator):
        return type(step).__name__
    inner = [part[1] for part in getattr(step, "transformers_", getattr(step, "steps", []))]
    parts = [outline_of(part) for part in inner if isinstance(part, BaseEstimator)]
    for name, parameter in inspect.signature(type(step)).parameters.items() if not inner else ():
        parts += _setting(name, getattr(step, name, None), parameter.default)
    if isinstance(step, xgboost.XGBModel):
        parts = [text for name, value in step.get_params().items() for text in _setting(name, value, None)]
    return f"{type(step).__name__}({', '.join(parts)})" if parts else type(step).__name__


def _setting(name: str, value: Any, default: Any) -> list[str]:
    plain = isinstance(value, int | float) or (isinstance(value, str) and value.replace(":", "_").isidentifier())
    return [f"{name}={value}"] if plain and str(value) not in (str(default), "nan") else []


def task_of(model: Any, given: Task | None) -> Task | None:
    """The task that the model was fitted for, or `given` where it does not tell. Refuses what cannot predict."""
    if isinstance(model, type) or not (hasattr(model, "predict") or hasattr(model, "predict_proba")):
        raise InputError(
            f"The model must be a fitted object with predict or predict_proba, unlike {type(model).__name__}."
        )
    task: Task | None = "classification" if hasattr(model, "predict_proba") else None
    if isinstance(model, xgboost.Booster):
        objective = objective_of(model)
        if objective != "reg:logistic":
            task = "classification" if objective.startswith(("binary", "multi")) else "regression"
    elif isinstance(model, BaseEstimator):
        task = "classification" if is_classifier(model) else "regression" if is_regressor(model) else task
        _require_fitted(model)
    if task and given and task != given:
        raise InputError(f"The model was fitted for {task}, and --task says {given}.")
    return task or given


def input_names(model: Any) -> list[str] | None:
    """The columns that the model was fitted on, if it remembers their names."""
    if isinstance(model, xgboost.Booster):
        names = model.feature_names
    elif type(model).__module__.startswith("lightgbm"):
        names = getattr(model, "booster_", model).feature_name()
        names = None if names[0] == "Column_0" else names
    else:
        names = getattr(model, "feature_names_in_", None)
    return None if names is None else [str(name) for name in names]


def input_count(model: Any) -> int | None:
    """How many columns the model takes, if it tells."""
    if isinstance(model, xgboost.Booster):
        return model.num_features()
    if isinstance(shape := getattr(model, "input_shape", None), tuple):
        return int(shape[-1])
    return getattr(model, "n_features_in_", None)


def model_inputs(model: Any, table: Table, roles: Roles) -> tuple[str, ...]:
    """The table's columns that the model takes, in its order."""
    if (names := input_names(model)) is not None:
        return _by_name(names, table.names, type(model).__module__.startswith("lightgbm"))
    expected = input_count(model)
    plain = tuple(name for name in roles.offered if name not in roles.protected)
    for candidate in (roles.offered, plain):
        if expected in (None, len(candidate)):
            # Columns that are labelled by their positions belong in that order, wherever they stand now.
            numbered = tuple(map(str, range(len(candidate))))
            return numbered if set(candidate) == set(numbered) else candidate
    raise InputError(
        f"The model takes {count(expected or 0, 'column')} without names, and the table offers "
        f"{len(roles.offered)}: {listing(roles.offered)}. List the model's columns in their order with --features."
    )


def _by_name(wanted: Sequence[str], names: tuple[str, ...], spaces_replaced: bool) -> tuple[str, ...]:
    spelled = {(name.replace(" ", "_") if spaces_replaced else name): name for name in names}
    found, missing = [], []
    for name in wanted:
        try:
            found.append(spelled[name] if name in spelled else spelled[find_column(name, tuple(spelled))])
        except InputError:
            missing.append(repr(name))
    if missing:
        raise InputError(f"The model needs {count(len(missing), 'column')} that the table lacks: {listing(missing)}.")
    return tuple(found)


def _require_fitted(model: Any) -> None:
    final = unwrap(model)[1]
    # Somebody's own estimator need not follow scikit-learn's naming, and will say for itself if it is not fitted.
    if type(final).__module__.startswith(("sklearn", "xgboost", "lightgbm")):
        try:
            check_is_fitted(final)
        except NotFittedError:
            raise InputError(
                f"The model, a {type(final).__name__}, is not fitted. Call its fit method first."
            ) from None

"""Opening a model's file. Its content decides how, never its name, and only a trusted pickle may run code."""

import warnings
import zipfile
from importlib import import_module
from pathlib import Path
from typing import Any

import joblib
import xgboost
from sklearn.exceptions import InconsistentVersionWarning

from ..errors import InputError
from ..prose import listing

# Types that skops does not trust by default. They hold only data, so a crafted one could crash a run but not run code.
REVIEWED_TYPES = {
    "numpy.dtype",
    "sklearn.tree._tree.Tree",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.utils._bunch.Bunch",
    "xgboost.core.Booster",
    *(f"xgboost.sklearn.XGB{kind}{task}" for kind in ("", "RF") for task in ("Classifier", "Regressor")),
}
# Modules whose own classes and functions only compute: scorers, splitters, optimisers and distances.
REVIEWED_MODULES = {
    *(f"sklearn.metrics._{name}" for name in ("scorer", "regression", "classification", "ranking", "dist_metrics")),
    "sklearn.model_selection._split",
    "sklearn.neural_network._stochastic_optimizers",
    "sklearn.feature_selection._univariate_selection",
}


def open_model(path: Path, trust_pickle: bool) -> tuple[Any, list[str]]:
    """The model in a file, and notes for the report."""
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model = _load(path, trust_pickle)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror or error}.") from None
    except Exception as error:
        _version_notes(path, caught)
        cause = str(error).split("Stack trace")[0].strip()
        raise InputError(
            f"Cannot open the model {path.name}. It is damaged, or needs a library or a version that is not "
            f"installed here. {type(error).__name__}: {cause}"
        ) from None
    return model, _version_notes(path, caught)


def _load(path: Path, trust_pickle: bool) -> Any:
    with path.open("rb") as file:
        start = file.read(2)
    if start.startswith(b"{"):
        return xgboost.Booster(model_file=bytearray(path.read_bytes()))
    if start == b"PK" and zipfile.is_zipfile(path):
        return _load_skops(path, trust_pickle)
    if not trust_pickle:
        raise InputError(
            f"{path.name} is not a skops or XGBoost file. If it is a pickle or joblib file, opening it can run any "
            "code: pass --trust-pickle if you trust where it came from."
        )
    return joblib.load(path)


def _load_skops(path: Path, trust_all: bool) -> Any:
    import skops.io  # Slow to import, and needed only here.

    types = skops.io.get_untrusted_types(file=path)
    if (strangers := sorted(name for name in types if not _is_reviewed(name))) and not trust_all:
        raise InputError(
            f"{path.name} holds types that could run code when opened: {listing(strangers)}. "
            "Pass --trust-pickle if you trust where it came from."
        )
    return skops.io.load(path, trusted=types)


def _is_reviewed(name: str) -> bool:
    module, _, member = name.rpartition(".")
    # A module also holds whatever it imported, and that was not reviewed.
    own = (
        module in REVIEWED_MODULES and getattr(getattr(import_module(module), member, None), "__module__", "") == module
    )
    return own or name in REVIEWED_TYPES


def _version_notes(path: Path, caught: list[warnings.WarningMessage]) -> list[str]:
    for warning in caught:
        if isinstance(warning.message, InconsistentVersionWarning):
            theirs, ours = warning.message.original_sklearn_version, warning.message.current_sklearn_version
            note = f"The model was saved with scikit-learn {theirs}, and {ours} is installed."
            if theirs.split(".")[:2] == ours.split(".")[:2]:
                return [note]
            raise InputError(
                f"{note} Its predictions could differ. "
                f"Install scikit-learn=={theirs}, or fit and save {path.name} again."
            )
    return []

"""Opening a skops file. Without the user's trust it may hold only the model libraries' own types."""

from importlib import import_module
from pathlib import Path
from typing import Any

from featreport import InputError, prose

# Types that skops does not trust by default, since crafted ones can crash a run or read memory out of bounds.
# SciPy's distributions, which a randomised search may hold, stay out: they compile text when they are restored.
TYPES = {
    "collections.OrderedDict",
    "functools.partial",
    "numpy.dtype",
    "numpy.mean",
    "scipy._lib.array_api_compat.numpy._aliases.asarray",
    "scipy._external.array_api_compat.numpy._aliases.asarray",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.cluster._bisect_k_means._BisectingTree",
    "sklearn.cluster._kmeans._kmeans_single_lloyd",
    "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
    "sklearn.multiclass._ConstantPredictor",
    "sklearn.utils._metadata_requests.MetadataRequest",
    "sklearn.utils._metadata_requests.MethodMetadataRequest",
    "scipy.interpolate._bsplines.BSpline",
    "scipy.interpolate._bsplines._BSpline",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.compose._column_transformer._RemainderColsList",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.binning._BinMapper",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
    "sklearn.utils.validation.check_array",
    "xgboost.core.Booster",
    *(f"xgboost.sklearn.XGB{kind}{task}" for kind in ("", "RF") for task in ("Classifier", "Regressor")),
    "lightgbm.basic.Booster",
    *(f"lightgbm.sklearn.LGBM{task}" for task in ("Classifier", "Regressor")),
}
# Modules whose own classes and functions only compute: losses, scorers, splitters, optimisers, kernels and distances.
MODULES = {
    *(f"sklearn._loss.{name}" for name in ("loss", "link", "_loss")),
    *(f"sklearn.metrics._{name}" for name in ("scorer", "regression", "classification", "ranking", "dist_metrics")),
    *(f"sklearn.feature_selection._{name}" for name in ("univariate_selection", "mutual_info")),
    "sklearn.gaussian_process.kernels",
    "sklearn.linear_model._sgd_fast",
    "sklearn.model_selection._split",
    "sklearn.neural_network._stochastic_optimizers",
}


def open_skops(path: Path, trusted: bool) -> Any:
    """The model in a skops file."""
    import skops.io  # Slow to import, and needed only here.

    types = skops.io.get_untrusted_types(file=path)
    if (strangers := sorted(name for name in types if not _is_known(name))) and not trusted:
        raise InputError(
            f"{path.name} holds types that could run code when opened: {prose.listing(strangers)}. "
            "Pass --trust-pickle if you trust where it came from."
        )
    return skops.io.load(path, trusted=types)


def _is_known(name: str) -> bool:
    module, _, member = name.rpartition(".")
    # A module also holds whatever it imported.
    own = module in MODULES and getattr(getattr(import_module(module), member, None), "__module__", "") == module
    return own or name in TYPES

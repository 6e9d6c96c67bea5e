"""statsmodels' fitted results, from a formula, a frame or an array."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from featreport import Adapter, InputError, Linear, Objective, Signature

# By the name of a GLM's family, or of the model's class.
POWERS = {
    **dict.fromkeys(("Gaussian", "OLS", "WLS", "GLS"), 0.0),
    **dict.fromkeys(("Poisson", "NegativeBinomial", "NegativeBinomialP", "GeneralizedPoisson"), 1.0),
    **dict.fromkeys(("ZeroInflatedPoisson", "ZeroInflatedNegativeBinomialP", "HurdleCountModel"), 1.0),
    "Gamma": 2.0,
    "InverseGaussian": 3.0,
}
SHARES = ("Binomial", "Logit", "Probit")


class Statsmodels(Adapter):
    """Results go by position whatever they are given, so they get their columns in order, with their constant."""

    library, priority = "statsmodels", -10

    def signature(self, model: Any) -> Signature:
        if not hasattr(model, "params"):
            raise InputError(f"The model, a {type(model).__name__}, is not fitted. Give what its fit method returns.")
        inner = model.model
        signature = Signature(title=f"statsmodels {type(inner).__name__}", outline=_outline(inner), task="regression")
        if formula := getattr(inner, "formula", None):
            names = _formula_columns(str(formula), inner.data.frame)
            signature = replace(signature, names=names, width=len(names))
        else:
            terms = [name for position, name in enumerate(_terms(model)) if position != _constant(model)]
            unnamed = type(inner.data).__name__ != "PandasData" or all(re.fullmatch(r"\d+", name) for name in terms)
            signature = replace(signature, names=None if unnamed else terms, width=len(terms))
        if classes := _classes(inner):
            return replace(signature, task="classification", output="probability", classes=classes)
        return replace(signature, task=None) if _kind(inner) in SHARES else signature

    def objective(self, model: Any) -> Objective:
        inner = getattr(model, "model", model)
        if type(inner).__name__ == "PHReg":
            raise self.out_of_scope("survival", "Cox")
        power = float(inner.family.var_power) if _kind(inner) == "Tweedie" else POWERS.get(_kind(inner))
        # Both are kept as logarithms.
        given = [each for name in ("offset", "exposure") if (each := getattr(inner, name, None)) is not None]
        offsets = np.sum(np.broadcast_arrays(*given), axis=0) if given else None
        if offsets is None or not np.any(offsets):
            return Objective(power)
        if _link(inner) != "log":
            raise InputError(
                "The model was fitted with an offset that is no logarithm of an exposure, and predicts wrongly "
                "without it. Wrap it in an object whose predict method passes the offset."
            )
        return Objective(power, needs_exposure=True, offsets=np.atleast_1d(offsets))

    def predict(self, model: Any, x: Any, method: str) -> Any:
        return model.predict(_exog(model, x))

    def linear(self, model: Any, x: Any, names: Sequence[str]) -> Linear | None:
        exog, terms = _exog(model, x), _terms(model)
        design = np.asarray(model._transform_predict_exog(exog)[0], dtype=float)
        tables = [np.asarray(model.params)]
        if hasattr(model, "conf_int") and hasattr(model, "normalized_cov_params"):
            tables += list(np.moveaxis(np.asarray(model._results.conf_int()), -1, 0))
        if tables[0].ndim == 2:
            # The first class is the base, and has no terms of its own.
            tables = [np.insert(each, 0, 0, axis=0) for each in (tables[0].T, *tables[1:])]
        values, *ends = (np.atleast_2d(each)[:, : design.shape[1]] for each in tables)
        if getattr(model.model, "formula", None) is None and type(model.model.data).__name__ != "PandasData":
            terms = list(names) if (at := _constant(model)) is None else [*names[:at], "const", *names[at:]]
        low, high = ends or (None, None)
        return Linear(terms, design, values, intercept=_constant(model), low=low, high=high, link=_link(model.model))


def _outline(inner: Any) -> str:
    family = f", {_kind(inner)} family with the {_link(inner)} link" if hasattr(inner, "family") else ""
    formula = getattr(inner, "formula", None)
    return f"{type(inner).__name__}{family}" + (f": {formula}" if formula else "")


def _kind(inner: Any) -> str:
    return type(getattr(inner, "family", inner)).__name__


def _link(inner: Any) -> str | None:
    if hasattr(inner, "family"):
        return type(inner.family.link).__name__.lower()
    return "log" if POWERS.get(_kind(inner)) else "probit" if _kind(inner) == "Probit" else None


def _terms(model: Any) -> list[str]:
    """The design's columns, without the parameters that a model adds, such as a dispersion."""
    inner = model.model
    if isinstance(inner.data.orig_exog, pd.DataFrame):
        return list(map(str, inner.data.orig_exog.columns))
    names = list(map(str, inner.exog_names))
    return names[: len(names) - getattr(inner, "k_extra", 0) if inner.exog is None else inner.exog.shape[1]]


def _constant(model: Any) -> int | None:
    position = model.model.data.const_idx
    return None if position is None or np.ndim(position) else int(position)


def _exog(model: Any, x: Any) -> Any:
    if getattr(model.model, "formula", None):
        # A formula knows its own levels, and refuses a category that lists them in another order.
        categories = [name for name, dtype in x.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]
        return x.astype(dict.fromkeys(categories, object)).reset_index(drop=True)
    matrix, position = pd.DataFrame(x).to_numpy(float, na_value=np.nan), _constant(model)
    if position is None:
        return matrix
    return np.insert(matrix, position, 1 if model.model.exog is None else model.model.exog[0, position], axis=1)


def _formula_columns(formula: str, training: Any) -> list[str]:
    """The training table's columns that the right side names, bare or quoted."""
    target, _, right = formula.partition("~")
    quoted = {name for _, name in re.findall(r"""(["'`])(.*?)\1""", right)}
    bare = set(re.findall(r"(?<![\w.])\w+\b(?!\s*\()", re.sub(r"""(["'`]).*?\1""", "", right)))
    takes_all = re.search(r"(^|[\s+(])\.($|[\s+)-])", right)
    return [name for name in map(str, training) if name in quoted | bare or (takes_all and name != target.strip())]


def _classes(inner: Any) -> list[Any] | None:
    """A formula makes a column for each level of its target, and a binomial model predicts the first of two."""
    if names := getattr(inner, "_ynames_map", None):
        return [_level(name, inner) for name in names.values()]
    if type(inner).__name__ == "OrderedModel":
        return list(inner.labels)
    names = inner.endog_names
    if _kind(inner) in SHARES and isinstance(names, list) and all(name.endswith("]") for name in names):
        return [_level(name, inner) for name in reversed(names)]
    return None


def _level(name: Any, inner: Any) -> Any:
    found = re.fullmatch(r".*?\[(.*)\]", str(name)) if getattr(inner, "formula", None) else None
    return found[1] if found else name

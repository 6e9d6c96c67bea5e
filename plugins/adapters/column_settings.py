"""Settings that speak of a model's columns, such as monotone constraints, cut to the columns that a clone keeps."""

from ast import literal_eval
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from featreport import Array

# The names are those of scikit-learn, XGBoost, LightGBM and CatBoost.
VALUE_FOR_EACH = {
    *("monotonic_cst", "monotone_constraints", "monotone_constraint", "mc"),
    *("feature_types", "feature_weights", "feature_contri", "feature_penalty", "max_bin_by_feature"),
    *("cegb_penalty_feature_lazy", "cegb_penalty_feature_coupled"),
    *("first_feature_use_penalties", "per_object_feature_penalties"),
    *("categories", "drop", "n_bins"),
}
LIST_OF_COLUMNS = {
    *("categorical_features", "categorical_feature", "categorical_column", "cat_features"),
    *("text_features", "embedding_features", "ignored_features", "per_float_feature_quantization"),
}
GROUPS_OF_COLUMNS = {"interaction_cst", "interaction_constraints"}


@dataclass(frozen=True, eq=False)
class Inputs:
    """The `names` of the columns that an estimator took, and which of them are `kept`."""

    names: pd.Index
    kept: Array

    def positions(self, chosen: Any) -> Array:
        """Where some columns stand, given by names, positions, a mask or a slice."""
        numbered = pd.Series(np.arange(len(self.names)), self.names)
        if isinstance(chosen, slice):
            by_name = isinstance(chosen.start, str) or isinstance(chosen.stop, str)
            return (numbered.loc[chosen] if by_name else numbered.iloc[chosen]).to_numpy()
        chosen = np.atleast_1d(chosen).tolist()
        if any(isinstance(each, str) for each in chosen):
            return np.asarray(numbered.loc[chosen])
        return np.asarray(numbered.iloc[chosen])

    def take(self, positions: Array) -> Self:
        """The inputs of an estimator that gets only some of the columns."""
        return type(self)(self.names[positions], self.kept[positions])

    def remaining(self, chosen: Any) -> list[Any]:
        """Those of some columns that are kept: by name if they were named, and otherwise by their new positions."""
        positions = [position for position in self.positions(chosen) if self.kept[position]]
        if any(isinstance(each, str) for each in np.atleast_1d(chosen).tolist()):
            return self.names[positions].tolist()
        return list((np.cumsum(self.kept) - 1)[positions].tolist())


def speaks_of_columns(name: str, value: Any) -> bool:
    """Whether a setting depends on which columns there are. A word such as "auto" does not."""
    if name not in VALUE_FOR_EACH | LIST_OF_COLUMNS | GROUPS_OF_COLUMNS:
        return False
    if isinstance(value, str):
        return value not in ("", "()") and not value.isidentifier()
    return not (value is None or np.isscalar(value) or callable(value))


def cut(name: str, value: Any, inputs: Inputs) -> Any:
    """A setting's value for the kept columns."""
    if not speaks_of_columns(name, value) or inputs.kept.all():
        return value
    if isinstance(value, str):
        return str(cut(name, literal_eval(value), inputs))
    if name in LIST_OF_COLUMNS:
        return inputs.remaining(value)
    if name in GROUPS_OF_COLUMNS:
        groups = [inputs.remaining(list(group)) for group in value]
        return [group for group in groups if group]
    if isinstance(value, Mapping):
        return {new: each for column, each in value.items() for new in inputs.remaining(column)}
    values = [each for each, keep in zip(value, inputs.kept, strict=False) if keep]
    return tuple(values) if isinstance(value, tuple) else values

"""The search as a scikit-learn transformer."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self, get_args

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data
from threadpoolctl import threadpool_limits

from featreport import InputError, NotApplicable, type_frame

from .engine.arrays import Flags, Floats
from .engine.design import MOST_LEVELS, Design
from .engine.model import CriterionName
from .engine.problem import FamilyName, ModelFrame, Problem
from .engine.search import Direction, Plan, Rule, Search
from .options import FamilyOption
from .searches import are_counts

MOST_IMPLIED_CLASSES = 10


class AICSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keep the columns that a search by AIC, AICc or BIC chooses, so that selection can be cross-validated.

    The parameters are the selection sections' options; `keep` holds names, or positions. A pandas frame may hold
    text, dates and gaps, and comes out as a frame of the chosen columns, unchanged. Other input must be numbers.

    After `fit`, `support_` marks the chosen columns, `family_` names the model, `value_` is its criterion, and
    `steps_` lists each move as (action, column, criterion after it).
    """

    def __init__(
        self,
        direction: Direction = "stepwise",
        criterion: CriterionName = "aic",
        *,
        rule: Rule = "alternating",
        family: FamilyOption = "auto",
        keep: Sequence[str | int] = (),
        levels: int = MOST_LEVELS,
    ) -> None:
        self.direction = direction
        self.criterion = criterion
        self.rule = rule
        self.family = family
        self.keep = keep
        self.levels = levels

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803
        """Run the search."""
        self._check_parameters()
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, y, skip_check_array=True)
            table = type_frame(X).tidy
        else:
            numbers, y = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
            table = pd.DataFrame(numbers).add_prefix("x")
        check_consistent_length(table, y)
        self.family_, target = _target(pd.Series(column_or_1d(y, warn=True)).infer_objects(), self.family)
        design = Design.of(table, {name: [name] for name in table.columns}, self.levels)
        plan = Plan(self.direction, self.criterion, self.rule, self._kept(design.features))
        try:
            # On matrices this small, several BLAS threads only get in each other's way.
            with threadpool_limits(1, "blas"):
                path = Search(Problem.of(ModelFrame.of(design, self.family_, target, None)), plan).path()
        except NotApplicable as reason:
            raise InputError(str(reason)) from None
        self.support_ = np.isin(np.arange(len(design.features)), path.chosen)
        self.value_ = path.value
        self.steps_ = [(move.action, design.features[move.feature], move.value) for move in path.moves]
        return self

    def transform(self, X: Any) -> Any:  # noqa: N803
        """The chosen columns."""
        if not isinstance(X, pd.DataFrame):
            return super().transform(X)
        support = self.get_support()
        validate_data(self, X, reset=False, skip_check_array=True)
        return X.loc[:, support]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self, "support_")
        return self.support_

    def _check_parameters(self) -> None:
        kinds = {"direction": Direction, "criterion": CriterionName, "rule": Rule, "family": FamilyOption}
        for name, kind in kinds.items():
            if (given := getattr(self, name)) not in get_args(kind):
                raise InputError(f"{name} cannot be {given!r}. The choices are: {', '.join(get_args(kind))}.")
        if not isinstance(self.levels, Integral) or self.levels < 2:
            raise InputError(f"levels must be a whole number from 2 up, not {self.levels!r}.")

    def _kept(self, names: Sequence[str]) -> tuple[int, ...]:
        places: dict[str | int, int] = {key: place for place, name in enumerate(names) for key in (name, place)}
        keep = [self.keep] if isinstance(self.keep, str) else self.keep
        if unknown := [key for key in keep if key not in places]:
            raise InputError(f"keep names {unknown[0]!r}, which is not a column of X.")
        return tuple(sorted({places[key] for key in keep}))


def _target(y: pd.Series, asked: FamilyOption) -> tuple[FamilyName, Floats]:
    if y.isna().any() or y.isin([np.inf, -np.inf]).any():
        raise InputError("y holds NaN or infinity. Leave out the rows without a target.")
    codes, values = pd.factorize(y)
    if len(values) < 2:
        raise InputError(f"y has only one class or value in {len(y)} sample(s), so there is nothing to select for.")
    is_number = pd.api.types.is_numeric_dtype(y)
    looks_like_classes = not is_number or len(values) == 2
    looks_like_classes |= len(values) <= MOST_IMPLIED_CLASSES and pd.api.types.is_integer_dtype(y)
    if asked in ("binomial", "multinomial") or (asked == "auto" and looks_like_classes):
        if asked == "binomial" and len(values) > 2:
            raise InputError(f"family='binomial' needs two classes, and y has {len(values):,}.")
        return "binomial" if len(values) == 2 else "multinomial", codes.astype(float)
    if not is_number or (asked == "poisson" and not are_counts(y.to_numpy(float))):
        raise InputError(f"family={asked!r} needs y to hold {'counts' if asked == 'poisson' else 'numbers'}.")
    return "poisson" if asked == "poisson" else "gaussian", y.to_numpy(float)

"""A fitted tree model in the user's terms: whose each input is, and what each split asks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..data.privacy import is_masked
from ..data.rows import Array, Rows
from ..errors import NotApplicable
from ..prose import listing
from .inspecting import booster_of, is_linear, unwrap
from .lineage import inputs_of, probe_rows, trace_inputs
from .references import Reference
from .users import FORESTS, SINGLE_TREES, UsersModel

TreeKind = Literal["decision-tree", "random-forest", "xgboost"]


@dataclass(frozen=True, eq=False)
class Trees:
    """`estimator` is a scikit-learn tree or forest, or a Booster of the trees that predict.

    `owners` gives each input's feature, or None for a column that is no feature. `inputs` holds some rows as the trees
    get them. `model` and `rows` are for a reader.
    """

    estimator: Any
    model: str
    rows: str
    is_users: bool
    owners: tuple[str | None, ...]
    _features: tuple[str, ...]
    _sources: tuple[str | None, ...]
    _examples: Rows
    inputs: Array
    _rescale: Array
    _offset: Array
    _spell: Callable[[str, float], str | None]

    def by_feature(self, values: Sequence[float] | Array) -> dict[str, float]:
        """Add up a value for each input into one for each feature. A feature that the model lacks gets 0."""
        totals = dict.fromkeys(self._features, 0.0)
        for owner, value in zip(self.owners, values, strict=True):
            if owner is not None:
                totals[owner] += float(value)
        return totals

    def prediction(self, value: Array) -> Array:
        """A scikit-learn node's value as the target's mean, or as the shares of the study's classes."""
        outputs: Array = value @ self._rescale
        return outputs if len(outputs) > 1 else outputs + self._offset

    def conditions(
        self, position: int, goes_left: Callable[[Array], Array], gap_goes_left: bool, threshold: float = np.nan
    ) -> tuple[str, str]:
        """What a split on an input asks of the user's column, for its left branch and its right."""
        column, inputs = self._sources[position], self.inputs[:, position]
        if column is None or column not in self._examples.table:
            name = column or f"input {position}"
            return f"{name}: one side", f"{name}: the other side"
        left = np.where(np.isnan(inputs), gap_goes_left, goes_left(inputs.astype(np.float32)))
        values = self._examples.values(column)
        if levels := self._examples.levels(column):
            return _level_conditions(column, levels, values, left)
        known = ~np.isnan(values)
        # A value that the model takes for a gap, such as −999, may go against the rest of its side.
        coded = known & np.isnan(inputs)
        plain = known & ~coded if len(set(left[known & ~coded])) == 2 else known
        sides = self._number_conditions(column, values[plain], inputs[plain], left[plain], threshold)
        if sides is None:
            filled, empty = f"{column} is not empty", f"{column} is empty"
            if known.all() or left[~known][0] == left[known][0]:
                return f"{column}: one side", f"{column}: the other side"
            return (empty, filled) if left[~known][0] else (filled, empty)
        for row in np.flatnonzero(known & ~plain)[:1]:
            if left[row] != left[plain][np.abs(values[plain] - values[row]).argmin()]:
                code = self._spell(column, values[row])
                sides = _qualified(sides, left[row], f" or {code}", f" but not {code}")
        return sides if known.all() else _qualified(sides, left[~known][0], " or empty", "")

    def _number_conditions(
        self, column: str, values: Array, inputs: Array, left: Array, threshold: float
    ) -> tuple[str, str] | None:
        if left.all() or not left.any():
            # None of these rows lies past the cut, which can then be told only where the input is the column itself.
            unchanged = len(values) and np.array_equal(values, inputs) and abs(threshold) < np.finfo(np.float32).max / 2
            cut = self._spell(column, float(f"{threshold:.4g}")) if unchanged and self.is_users else None
            return (f"{column} ≤ {cut}", f"{column} > {cut}") if cut else None
        order = np.argsort(values, kind="stable")
        values, inputs, left = values[order], inputs[order], left[order]
        (turns,) = np.nonzero(np.diff(left))
        below, above = values[turns[0]], values[turns[0] + 1]
        if len(turns) > 1:
            return f"{column} in some ranges", f"{column} in the other ranges"
        first, second = inputs[turns[0]], inputs[turns[0] + 1]
        stepped = len(np.unique(inputs)) < len(np.unique(values)) / 2 or np.isnan([threshold, first, second]).any()
        way = 0.5 if stepped else np.clip((threshold - first) / (second - first), 0, 1)
        cut = self._spell(column, _roundest(below + way * (above - below), below, above, values.std()))
        sides = (f"{column} ≤ {cut}", f"{column} > {cut}") if cut else (f"{column} is lower", f"{column} is higher")
        return sides if left[0] else (sides[1], sides[0])


def _qualified(sides: tuple[str, str], on_left: bool, there: str, elsewhere: str) -> tuple[str, str]:
    return (sides[0] + there, sides[1] + elsewhere) if on_left else (sides[0] + elsewhere, sides[1] + there)


def _roundest(cut: float, below: float, above: float, spread: float) -> float:
    """A number near the cut that parts the rows as it does, with too few digits to be one row's own value."""
    if above - below == 1 and below % 1 == 0:
        return below
    magnitude = int(np.floor(np.log10(min(abs(cut), spread) or spread)))
    near = [round(cut - less * 10.0 ** (magnitude - extra), extra - magnitude) for extra in (3, 4) for less in (0, 1)]
    return next((value for value in near if below <= value < above), near[0])


def _level_conditions(column: str, levels: list[str], codes: Array, left: Array) -> tuple[str, str]:
    def named(side: Array) -> list[str]:
        present = pd.Series(codes[side]).value_counts(dropna=False, sort=True).index
        names = ["empty" if np.isnan(code) else levels[int(code)] for code in present]
        return list(dict.fromkeys("a rare or masked level" if is_masked(name) else name for name in names))

    def either(names: list[str]) -> str:
        return listing(names, 3, "or") if names else "a level not in these rows"

    first, second = named(left), named(~left)
    if max(len(first), len(second)) <= 2 and first and second:
        return f"{column} is {either(first)}", f"{column} is {either(second)}"
    if len(first) <= len(second):
        return f"{column} is {either(first)}", f"{column} is anything else"
    return f"{column} is anything else", f"{column} is {either(second)}"


def kind_of(model: UsersModel) -> TreeKind | None:
    """Which tree section describes the user's model, if any does."""
    final = unwrap(model.estimator)[1]
    if (booster := booster_of(final)) is not None:
        return None if is_linear(booster) else "xgboost"
    return (
        "decision-tree" if isinstance(final, SINGLE_TREES) else "random-forest" if isinstance(final, FORESTS) else None
    )


def reference_trees(
    reference: Reference, title: str, train: Rows, where: str, owner: Mapping[str, str], spell: Callable[..., Any]
) -> Trees:
    """A reference model, which was fitted on `train`."""
    sources, features = reference.encoding.owners, tuple(dict.fromkeys(owner.values()))
    # Nodes show the shares of their own rows, without the doubt that predictions get.
    rescale = reference.rescale if reference.output == "value" else np.sign(reference.rescale)
    owners, inputs = tuple(owner[column] for column in sources), reference.encoding.matrix(train)
    return Trees(
        reference.estimator,
        title,
        where,
        False,
        owners,
        features,
        sources,
        train,
        inputs,
        rescale,
        reference.offset,
        spell,
    )


def users_trees(
    model: UsersModel, title: str, rows: Rows, owner: Mapping[str, str], spell: Callable[..., Any]
) -> Trees:
    """The user's model. Raises NotApplicable where an input that it splits on cannot be traced to one feature."""
    final, examples = unwrap(model.estimator)[1], probe_rows(model, rows)
    booster, traced = booster_of(final), trace_inputs(model, examples)
    if booster is None:
        used = final.feature_importances_ > 0
    else:
        names = booster.feature_names or [f"f{i}" for i in range(len(traced))]
        used = np.isin(names, list(booster.get_score()))
    for columns in (columns for columns, matters in zip(traced, used, strict=True) if matters):
        if len({owner.get(column, column) for column in columns}) != 1:
            cause = f"mixes {listing(sorted(columns))}" if columns else "makes inputs that these rows cannot trace"
            raise NotApplicable(
                f"A step of your model {cause} before the trees see them, so a split cannot be credited to one column. "
                "Permutation importance is not affected."
            )
    sources = tuple(min(columns) if len(columns) == 1 else None for columns in traced)
    owners = tuple(owner.get(min(columns)) if columns else None for columns in traced)
    outputs = len(getattr(final, "classes_", [0])) if booster is None else max(model.positions) + 1
    return Trees(
        final if booster is None else booster,
        title,
        "the rows that it was fitted on",
        True,
        owners,
        tuple(dict.fromkeys(owner.values())),
        sources,
        examples,
        inputs_of(model, model.frame(examples)),
        np.eye(outputs)[:, model.positions],
        np.zeros(1),
        spell,
    )

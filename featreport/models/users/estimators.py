"""The user's unfitted estimator, of which clones are fitted on any rows and features. It is never fitted itself."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

from ...data.rows import Rows
from ...data.target import Output
from ...errors import InputError
from ..adapter import METHODS, Adapter, Objective
from ..fitting import Learner
from ..predictor import Columns
from .adapted import Adapted, ModelError, adapter_for, guarded, outline_of
from .decoding import ABSENT, Decoder, find_label
from .feed import Feed, category_casts
from .lineage import probe_rows
from .model import UsersModel

CATEGORY_SETTINGS = ("categorical_features", "categorical_feature", "cat_features")


@dataclass(frozen=True, eq=False)
class Estimator:
    """Anything that scikit-learn can clone. It may be given the table's `columns`."""

    template: Any
    adapters: Sequence[Adapter]
    columns: tuple[str, ...] = ()
    owner: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if isinstance(self.template, type) or not all(hasattr(self.template, each) for each in ("fit", "get_params")):
            raise InputError(
                "--estimator takes an unfitted scikit-learn estimator or Pipeline, such as Ridge(), "
                f"unlike {type(self.template).__name__}. Give a fitted model with --model."
            )
        if any(hasattr(part, "predict") and clone(part) is part for part in _parts(self.template)):
            raise InputError("The estimator is frozen, so its clones cannot be fitted again. Give it with --model.")

    @property
    def output(self) -> Output:
        """What kind of prediction its clones give."""
        found = next((output for method, output in METHODS.items() if hasattr(self.template, method)), None)
        return found or ("label" if is_classifier(self.template) else "value")

    @property
    def adapter(self) -> Adapter:
        """The adapter of the estimator that it ends in."""
        return adapter_for(self._final[1], self.adapters)

    @property
    def objective(self) -> Objective:
        """That estimator's loss."""
        return self.adapter.objective(self._final[1])

    @property
    def named_columns(self) -> set[str]:
        """The columns that its ColumnTransformers ask for by name."""
        chosen = (_listed(each[2]) for part in _parts(self.template) for each in getattr(part, "transformers", ()))
        return {name for names in chosen for name in names if isinstance(name, str)}

    @property
    def description(self) -> str:
        """Its classes and settings, without addresses in memory."""
        settings = sorted(self.template.get_params().items())
        plain = [(name, [_plain(each) for each in _listed(value)]) for name, value in settings]
        return ascii([type(self.template).__name__, plain])

    def learner(self, features: Mapping[str, Columns], rows: Rows) -> Learner:
        """The estimator as the study fits it."""
        final = self._final[1]
        title = type(final).__name__ + ("" if final is self.template else f" in a {type(self.template).__name__}")
        settings = outline_of(self.template)
        if rows.weights is not None and not has_fit_parameter(final, "sample_weight"):
            settings += ", which takes no weights and is fitted without them"
        return Learner("estimator", f"your {title}", settings, features, self._fit)

    @property
    def _final(self) -> tuple[str, Any]:
        """The estimator that a Pipeline or a search ends in, and the prefix that reaches its `fit`."""
        prefix, part = "", self.template
        while hasattr(part, "steps") or hasattr(part, "refit"):
            name, part = part.steps[-1] if hasattr(part, "steps") else ("", part.estimator)
            prefix += f"{name}__" if name else ""
        return prefix, part

    def _fit(self, rows: Rows, columns: Sequence[str], seed: int) -> UsersModel:
        failures = []
        for feed, estimator in self._attempts(rows, set(columns)):
            try:
                return self._fitted(estimator, feed, rows, seed)
            except ModelError as error:
                failures.append(error)
        if set(columns) < set(self.owner):
            raise failures[0]
        raise InputError(f"The estimator cannot be fitted on these rows. {failures[0].detail}") from failures[0]

    def _attempts(self, rows: Rows, kept: set[str]) -> Iterator[tuple[Feed, Any]]:
        """Clones that lack the other columns, and then clones to which those are constant, which suits any code."""
        whole = Feed(self.columns)
        frame, gone = whole.frame(rows), [at for at, column in enumerate(self.columns) if column not in kept]
        if gone and kept and not _goes_by_position(self.template):
            fewer = Feed(tuple(each for each in self.columns if each in kept))
            yield from self._clones(fewer, rows, set(frame.columns[gone]))
        constants = {at: partial(_constant, _typical(frame.iloc[:, at])) for at in gone}
        yield from self._clones(replace(whole, casts=constants), rows, set())

    def _clones(self, feed: Feed, rows: Rows, dropped: set[Any]) -> Iterator[tuple[Feed, Any]]:
        yield feed, _without(clone(self.template), dropped)
        # A file holds no categories, which boosters need in place of text.
        if casts := category_casts([feed.frame(rows)]):
            both = {at: partial(_in_turn, feed.casts.get(at), cast) for at, cast in casts.items()}
            yield replace(feed, casts={**feed.casts, **both}), _without(clone(self.template), dropped)

    def _fitted(self, estimator: Any, feed: Feed, rows: Rows, seed: int) -> UsersModel:
        # Classes are numbered from 0 without a gap, as XGBoost needs them.
        seen, y = np.unique(rows.y, return_inverse=True) if rows.classes else (np.empty(0), rows.y.copy())
        numbers = {code: number for number, code in enumerate(seen.tolist())}
        for name, value in estimator.get_params().items():
            if name.endswith("random_state") and value is None:
                estimator.set_params(**{name: seed})
            elif name.endswith("class_weight") and isinstance(value, dict):
                recoded = {numbers.get(find_label(label, rows.target)): each for label, each in value.items()}
                estimator.set_params(**{name: {number: each for number, each in recoded.items() if number is not None}})
        prefix, final = self._final
        weighs = rows.weights is not None and has_fit_parameter(final, "sample_weight")
        weights = {f"{prefix}sample_weight": rows.shares * len(rows)} if weighs else {}
        with guarded():
            estimator.fit(feed.frame(rows), y, **weights)
        adapted, decoder = Adapted.of(estimator, self.adapters), Decoder(rows.target)
        if rows.classes:
            positions = [numbers.get(code, ABSENT) for code in range(rows.classes)]
            decoder = Decoder(rows.target, adapted.signature.output or "label", range(len(seen)), positions)
        return UsersModel(adapted, feed, decoder, probe_rows(rows), self.owner)


def _parts(estimator: Any) -> list[Any]:
    return [estimator, *(each for each in estimator.get_params().values() if hasattr(each, "get_params"))]


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | np.ndarray | pd.Index) else [value]


def _plain(value: Any) -> str:
    if isinstance(value, tuple | list):
        return str([_plain(each) for each in value])
    is_plain = isinstance(value, str | int | float | dict | np.generic | None)
    return str(value) if is_plain else getattr(value, "__name__", type(value).__name__)


def _goes_by_position(estimator: Any) -> bool:
    """Whether it may count on where a column stands: through a list of positions, or code of the user's own."""
    for part in _parts(estimator):
        settings = part.get_params(deep=False)
        chosen = [*(each[2] for each in settings.get("transformers", ())), *map(settings.get, CATEGORY_SETTINGS)]
        if any(isinstance(item, int | np.integer | np.bool_ | slice) for each in chosen for item in _listed(each)):
            return True
        if settings.get("func") or (hasattr(part, "transform") and not type(part).__module__.startswith("sklearn")):
            return True
    return False


def _without(estimator: Any, dropped: set[Any]) -> Any:
    """A clone whose ColumnTransformers no longer ask for some columns."""
    for part in (part for part in _parts(estimator) if dropped and hasattr(part, "transformers")):
        for position, (name, step, chosen) in enumerate(transformers := list(part.transformers)):
            if not callable(chosen) and not dropped.isdisjoint(_listed(chosen)):
                transformers[position] = (name, step, [each for each in _listed(chosen) if each not in dropped])
        part.transformers = transformers
    return estimator


def _typical(column: pd.Series) -> Any:
    """One cell that holds the column's median, or its commonest level."""
    if pd.api.types.is_numeric_dtype(column) or column.isna().all():
        return column.sort_values().array[[int(column.count()) // 2]]
    return column[column == column.value_counts().index[0]].array[:1]


def _constant(cell: Any, column: pd.Series) -> Any:
    return cell.take(np.zeros(len(column), int))


def _in_turn(first: Any, second: Any, column: pd.Series) -> Any:
    return second(pd.Series(first(column)) if first else column)

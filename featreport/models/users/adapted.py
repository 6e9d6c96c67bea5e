"""A user's model with its adapter, and the same for each model inside it."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ...data.rows import Array
from ...errors import InputError
from ..adapter import Adapter, Levels, Objective, Signature
from ..ensemble import Ensemble


class ModelError(RuntimeError):
    """The user's model failed. The message is fit for a report, and `detail`, which may quote a row, is not."""

    # Whose code raised the error that caused it.
    source = "It"

    @property
    def detail(self) -> str:
        """What the model itself said."""
        if self.__cause__ is None:
            return str(self)
        return f"{self.source} raised {describe_error(self.__cause__)}"


def describe_error(error: BaseException) -> str:
    """An error without the stack trace that native libraries append."""
    return f"{type(error).__name__}: {str(error).split('Stack trace')[0].strip()}"


def name_of(adapter: Adapter, method: str) -> str:
    """An adapter's method as an error names it, with the package that brought it."""
    name = f"{type(adapter).__name__}.{method}"
    return f"{name} (from {adapter.package})" if adapter.package else name


@contextmanager
def blamed_on(adapter: Adapter, method: str) -> Iterator[None]:
    """Turn any error in the block into an InputError that names the adapter's method. Refusals pass unchanged.

    The error's message is quoted, so this is for methods whose errors cannot quote a row. `guarded` is for the others.
    """
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"The adapter failed: {name_of(adapter, method)} raised {describe_error(error)}") from error


def by_priority(adapters: Sequence[Adapter]) -> list[Adapter]:
    """The order in which adapters are asked, which that of installation does not change."""
    return sorted(adapters, key=lambda each: (-each.priority, type(each).__module__, type(each).__qualname__))


def adapter_for(model: Any, adapters: Sequence[Adapter]) -> Adapter:
    """The first adapter that recognises a model."""
    for adapter in by_priority(adapters):
        with blamed_on(adapter, "recognises"):
            if adapter.recognises(model):
                return adapter
    name = f"the class {model.__name__}" if isinstance(model, type) else type(model).__name__
    raise InputError(
        f"The model must be a fitted object with predict or predict_proba, or have an adapter, unlike {name}."
    )


@dataclass(frozen=True, eq=False)
class Adapted:
    """A fitted model. A wrapper's `signature` and `objective` hold what it takes over from its `members`."""

    model: Any
    adapter: Adapter
    signature: Signature
    objective: Objective
    members: tuple[Self, ...]
    adapters: Sequence[Adapter]

    @classmethod
    def of(cls, model: Any, adapters: Sequence[Adapter]) -> Self:
        """A fitted model with its adapter, and likewise each model inside it. One that is unfitted or out of scope is
        refused.

        A wrapper takes over from its members what they know better: the columns' names if no step changes them, and the
        objective and the kind of output unless it adjusts their predictions.
        """
        adapter = adapter_for(model, adapters)
        with blamed_on(adapter, "objective"):
            objective = replace(adapter.objective(model))
        with blamed_on(adapter, "signature"):
            signature = replace(adapter.signature(model))
        members = tuple(cls.of(each, adapters) for each in signature.members)
        inner = [each.signature for each in members]
        if members and not signature.steps:
            # A member that has kept the names as they were tells them best.
            best_named = min(inner, key=lambda each: (each.names is None, each.underscores))
            signature = replace(
                signature, names=best_named.names, width=best_named.width, underscores=best_named.underscores
            )
        if len({each.objective.power for each in members}) == 1 and not signature.adjusts:
            objective = members[0].objective
        if members and all(each.objective.other_loss for each in members):
            objective = replace(objective, other_loss=members[0].objective.other_loss)
        if len(members) == 1 and inner[0].output == "score" and not signature.adjusts:
            # A booster's predict_proba may give margins, which its wrapper passes on.
            signature = replace(signature, output="score", decides=inner[0].decides)
        parallel = signature.parallel and all(each.parallel for each in inner)
        return cls(model, adapter, replace(signature, parallel=parallel), objective, members, adapters)

    def walk(self) -> Iterator[Self]:
        """The model and all that are inside it."""
        yield self
        for member in self.members:
            yield from member.walk()

    @property
    def chain(self) -> list[Self]:
        """The model, and those inside it for as long as there is just one."""
        return [self, *self.members[0].chain] if len(self.members) == 1 else [self]

    @property
    def final(self) -> Self:
        """The model that the rows end in."""
        return self.chain[-1]

    @property
    def steps(self) -> list[Any]:
        """The transformers that rows pass through on their way to `final`."""
        return [step for each in self.chain for step in each.signature.steps]

    @property
    def title(self) -> str:
        """Such as "RandomForestClassifier in a Pipeline"."""
        name = self.final.signature.title
        return name if self.final is self else f"{name} in a {self.signature.title}"

    @contextmanager
    def guarded(self, method: str) -> Iterator[None]:
        """Run a method of the adapter on some rows. Its error may quote one, so the message holds only its type."""
        try:
            yield
        except ModelError:
            raise
        except Exception as error:
            source = name_of(self.adapter, method)
            cause = ", perhaps on values that a shuffle put together" if method == "predict" else ""
            failure = ModelError(
                f"{source} raised {type(error).__name__} on some rows{cause}. "
                "Its message may quote a row, so only --strict shows it."
            )
            failure.source = source
            raise failure from error

    @contextmanager
    def named_in_refusals(self) -> Iterator[None]:
        """A refusal may rest on a mistake in an adapter, so one that is not built in is named."""
        try:
            yield
        except InputError as error:
            if self.adapter.package == __name__.partition(".")[0]:
                raise
            raise InputError(f"{error} The adapter {type(self.adapter).__name__} describes this model.") from error

    def levels(self, frame: pd.DataFrame) -> dict[int, Levels]:
        """What `Adapter.levels` says of the model, and of its members for the columns that reach them unchanged."""
        found = self._own_levels(frame)
        try:
            inputs = self._through(self.signature.steps, frame)
        except ModelError:
            return found  # The steps need the columns in another form.
        if not isinstance(inputs, pd.DataFrame):
            return found
        for member in self.members:
            for place, levels in member.levels(inputs).items():
                if levels is float:
                    continue
                position = place if inputs is frame else _unchanged(inputs.iloc[:, place], frame)
                if position is not None and not isinstance(found.get(position), pd.CategoricalDtype):
                    found[position] = levels
        return found

    def check_inputs(self, x: Any, has_training_levels: bool) -> None:
        """Raise ModelError where the model, or one inside it, would silently number the levels of a column anew."""
        for position, known in self._own_levels(x).items() if isinstance(x, pd.DataFrame) else ():
            name = x.columns[position]
            if known is float and pd.api.types.infer_dtype(x.iloc[:, position]) in ("string", "categorical"):
                raise ModelError(
                    f"It knows {name!r} as a number, and the table holds text or categories there. "
                    "Give that column as the numbers that the model was fitted on."
                )
            if isinstance(known, pd.CategoricalDtype) and known.categories is None and not has_training_levels:
                raise ModelError(
                    f"It has not recorded the levels of {name!r}. Give its training rows as DATA and the others as "
                    "--test, or pass a pandas frame with the categories of training."
                )
        inputs = self._through(self.signature.steps, x)
        for member in self.members:
            member.check_inputs(inputs, has_training_levels)

    @cached_property
    def ensemble(self) -> Ensemble | None:
        """Its trees, if it is a sum of trees."""
        with self.guarded("trees"):
            return self.adapter.trees(self.model)

    def thresholds(self) -> dict[int, Array]:
        """By position, the values at which its trees split an input, or those of members that get the same columns."""
        found = self.ensemble.thresholds() if self.ensemble else {}
        for member in () if self.signature.steps else self.members:
            for position, each in member.thresholds().items():
                found[position] = np.append(found.get(position, ()), each)
        return found

    def ask(self, x: Any, method: str | None = None) -> Array:
        """The model's own answer, as rows by outputs."""
        with self.guarded("predict"):
            answer = np.asarray(self.adapter.predict(self.model, x, method or self.signature.method))
            if len(answer) != x.shape[0]:
                raise ValueError(f"it gave {len(answer)} answers for {x.shape[0]} rows")
            return answer.reshape(len(answer), -1)

    def transform(self, x: Any) -> Any:
        """Some rows as `final` gets them."""
        return self._through(self.steps, x)

    def _through(self, steps: Sequence[Any], x: Any) -> Any:
        with self.guarded("predict"):
            for step in steps:
                x = step.transform(x)
        return x

    def _own_levels(self, frame: pd.DataFrame) -> dict[int, Levels]:
        with blamed_on(self.adapter, "levels"):
            return dict(self.adapter.levels(self.model, frame))


def _unchanged(column: pd.Series, frame: pd.DataFrame) -> int | None:
    """The position in a frame of a column that some steps passed on as it was, perhaps with a prefix to its name."""
    for position, (name, original) in enumerate(frame.items()):
        if str(column.name).rpartition("__")[2] == str(name) and np.array_equal(column.isna(), original.isna()):
            return position if column.dropna().tolist() == original.dropna().tolist() else None
    return None


def outline_of(step: Any) -> str:
    """Such as "Ridge(alpha=10)", with the parts of a composite inside. Only plain settings, which can hold no data."""
    if not hasattr(step, "get_params"):
        return type(step).__name__
    inner = [part[1] for name in ("transformers", "steps", "estimators") for part in getattr(step, name, None) or ()]
    parts = [outline_of(part) for part in (*inner, getattr(step, "remainder", None)) if hasattr(part, "get_params")]
    defaults = {name: each.default for name, each in inspect.signature(type(step)).parameters.items()}
    for name, value in () if inner else step.get_params(deep=False).items():
        plain = isinstance(value, int | float) or (isinstance(value, str) and value.replace(":", "_").isidentifier())
        if plain and str(value) not in (str(defaults.get(name)), "nan"):
            parts.append(f"{name}={value}")
    return f"{type(step).__name__}({', '.join(parts)})" if parts else type(step).__name__

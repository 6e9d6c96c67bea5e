"""A user's model with its adapter, and the same for each model inside it."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ...data.rows import Array
from ...errors import InputError
from ..adapter import Adapter, Objective, Signature


class ModelError(RuntimeError):
    """The user's model failed. The message is fit for a report, and `detail`, which may quote a row, is not."""

    @property
    def detail(self) -> str:
        """What the model itself said."""
        cause = self.__cause__
        return f"It says: {describe_error(cause)}" if cause else str(self)


def describe_error(error: BaseException) -> str:
    """An error without the stack trace that native libraries append."""
    return f"{type(error).__name__}: {str(error).split('Stack trace')[0].strip()}"


@contextmanager
def guarded() -> Iterator[None]:
    """Run the model's own code, whose errors may quote a row."""
    try:
        yield
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(
            f"The model raised {type(error).__name__} on some rows, perhaps on values that a shuffle put together. "
            "Its message may quote a row, so only --strict shows it."
        ) from error


def by_priority(adapters: Sequence[Adapter]) -> list[Adapter]:
    """The order in which adapters are asked, which that of installation does not change."""
    return sorted(adapters, key=lambda each: (-each.priority, type(each).__module__, type(each).__qualname__))


def adapter_for(model: Any, adapters: Sequence[Adapter]) -> Adapter:
    """The first adapter that recognises a model."""
    if found := next((each for each in by_priority(adapters) if each.recognises(model)), None):
        return found
    name = f"the class {model.__name__}" if isinstance(model, type) else type(model).__name__
    raise InputError(f"The model must be a fitted object with predict or predict_proba, unlike {name}.")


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
        """Refuses a model that is not fitted, or is out of scope."""
        adapter = adapter_for(model, adapters)
        objective, signature = adapter.objective(model), adapter.signature(model)
        members = tuple(cls.of(each, adapters) for each in signature.members)
        inner = [each.signature for each in members]
        if members and not signature.steps:
            # A member that has kept the names as they were is the better witness.
            witness = min(inner, key=lambda each: (each.names is None, each.underscores))
            signature = replace(signature, names=witness.names, width=witness.width, underscores=witness.underscores)
        if len({each.objective.power for each in members}) == 1 and not signature.adjusts:
            objective = members[0].objective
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

    def levels(self, frame: pd.DataFrame) -> dict[int, pd.CategoricalDtype | list[Any]]:
        """What `Adapter.levels` says of the model, and of the members that get the same columns."""
        found = dict(self.adapter.levels(self.model, frame))
        for member in () if self.signature.steps else self.members:
            for position, levels in member.levels(frame).items():
                if not isinstance(found.get(position), pd.CategoricalDtype):
                    found[position] = levels
        return found

    def ask(self, x: Any, method: str | None = None) -> Array:
        """The model's own answer, as rows by outputs."""
        with guarded():
            answer = self.adapter.predict(self.model, x, method or self.signature.method)
            return np.asarray(answer).reshape(len(x), -1)

    def transform(self, x: Any) -> Any:
        """Some rows as `final` gets them."""
        with guarded():
            for step in self.steps:
                x = step.transform(x)
        return x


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

"""What all stored values have in common: they are frozen, checked when made, and strict JSON."""

import inspect
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, wraps
from itertools import takewhile
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypeVar, dataclass_transform

from pydantic import AfterValidator, ConfigDict, TypeAdapter, ValidationError
from pydantic_core import ArgsKwargs

from ..errors import unknown
from ..prose import listing

T = TypeVar("T")

STORED_DIGITS = 10
_IN_WORDS = {
    "Cell": "text, a finite number, an Interval or None",
    "Block": "a block, such as a Text or a Table",
    "Panel": "Bars, Boxes, Swarm or Lines",
}


def _rounded(value: float) -> float:
    # The last digits depend on the order of summation, and the record must not.
    return float(f"{value:.{STORED_DIGITS}g}") + 0.0


Number: TypeAlias = Annotated[float, AfterValidator(_rounded)]

if TYPE_CHECKING:
    Many: TypeAlias = Sequence[T]
else:
    Many = Annotated[tuple[T, ...], "any sequence goes in, and a tuple is kept"]


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def stored(cls: type[T]) -> type[T]:
    """Make a class a frozen dataclass that checks its fields against their annotations."""
    made: Any = dataclass(frozen=True)(cls)
    made.__pydantic_config__ = ConfigDict(allow_inf_nan=False)
    names = list(inspect.signature(made).parameters)

    @wraps(made.__init__)
    def checked(self: T, /, *args: Any, **kwargs: Any) -> None:
        # A stored record may have keys from a later release, but a call may not.
        if extra := [name for name in kwargs if name not in names]:
            raise TypeError(str(unknown(f"{cls.__name__} field", extra[0], (n for n in names if n != "type"))))
        try:
            _adapter(made).validator.validate_python(ArgsKwargs(args, kwargs), self_instance=self)
        except ValidationError as error:
            raise _in_a_sentence(error, cls, names) from None

    made.__init__ = checked
    return cls


@cache
def _adapter(cls: type) -> TypeAdapter[Any]:
    return TypeAdapter(cls)


def _in_a_sentence(error: ValidationError, cls: type, names: Sequence[str]) -> Exception:
    first, owner = error.errors()[0], cls.__name__
    problem = first["msg"].removeprefix("Value error, ").removesuffix(".")
    if not first["loc"]:
        return ValueError(f"In this {owner}, {problem}.")
    head, *rest = first["loc"]
    if first["type"] == "unexpected_positional_argument":
        return TypeError(f"{owner} takes only {listing(names[: int(head)])} by position, and other fields by name.")
    name = names[head] if isinstance(head, int) else head
    if first["type"] == "missing" and not rest:
        return TypeError(f"{owner} needs its {name}.")
    indices = list(takewhile(lambda step: isinstance(step, int), rest))
    wanted = cls.__annotations__[name].replace("Many[", "").rstrip("]")
    # For a union or a nested class, Pydantic speaks of one member or one inner field.
    if len(indices) < len(rest) or first["type"] in ("dataclass_type", "model_attributes_type", "union_tag_not_found"):
        problem = f"it must be {_IN_WORDS.get(wanted, f'of the type {wanted}')}"
    problem = problem.replace("Input should", "it must").replace("a valid tuple", "a list")
    place = name + "".join(f"[{index}]" for index in indices)
    return ValueError(f"{owner}'s {place} cannot be {reprlib.repr(first['input'])}: {problem}.")

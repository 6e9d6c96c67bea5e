"""What all stored values have in common: they are frozen, checked when made, and strict JSON."""

from collections.abc import Callable, Sequence
from dataclasses import field
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypeVar, cast, dataclass_transform

import pydantic

T = TypeVar("T")

STORED_DIGITS = 10
_CONFIG = pydantic.ConfigDict(allow_inf_nan=False, defer_build=True)


def _rounded(value: float) -> float:
    # The last digits depend on the order of summation, and the record must not.
    return float(f"{value:.{STORED_DIGITS}g}") + 0.0


Number: TypeAlias = Annotated[float, pydantic.AfterValidator(_rounded)]

if TYPE_CHECKING:
    Many: TypeAlias = Sequence[T]
else:
    Many = Annotated[tuple[T, ...], "any sequence goes in, and a tuple is kept"]


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def stored(cls: type[T]) -> type[T]:
    """Make a class a frozen dataclass that checks its fields against their annotations."""
    decorate: Callable[[Any], Any] = pydantic.dataclasses.dataclass(frozen=True, config=_CONFIG)
    return cast(type[T], decorate(cls))

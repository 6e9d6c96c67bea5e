"""Every setting, under the one name that it has as a flag, a keyword and a key of the config file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from .errors import InputError, unknown

DEFAULT_SAMPLE = 20_000
# Settings that may name a file or a folder.
PATHS = ("model", "estimator", "challenger", "test", "dictionary", "theme")

Family = Literal["gaussian", "poisson", "gamma", "tweedie"]


def _as_list(names: Any) -> Any:
    return [names] if isinstance(names, str | int) else names


# A frame's labels may be numbers, and a class may be a boolean; the record spells them all as text.
Name = Annotated[str, BeforeValidator(str)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_as_list)]


class Settings(BaseModel):
    """The checked settings of one run. docs/settings.md says what each means."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    target: Name
    features: Names = ()
    drop: Names = ()
    categorical: Names = ()
    task: Literal["regression", "classification"] | None = None
    positive: Name | None = None
    group: Name | None = None
    time: Name | None = None
    weight: Name | None = None
    exposure: Name | None = None
    family: Family | None = None
    segments: Names = ()
    dictionary: Any = None
    model: Any = None
    estimator: Any = None
    challenger: Any = None
    test: Any = None
    held_out: bool = False
    trust_pickle: bool = False
    metric: Any = None
    together: dict[Name, Names] = {}
    protected: Names = ()
    cleared: dict[Name, Annotated[str, Field(min_length=1)]] = {}
    sheet: Name | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    only: Names = ()
    skip: Names = ()
    options: dict[str, Any] = {}
    seed: Annotated[int, Field(ge=0)] = 0
    jobs: Annotated[int, Field(ge=1)] | None = None
    sample: Annotated[int, Field(ge=100)] = DEFAULT_SAMPLE
    strict: bool = False
    title: str | None = None
    about: dict[Name, Name] = {}
    theme: Path | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """Check settings as a user gave them. None stands for the default."""
        for name in given:
            if name not in cls.model_fields:
                raise unknown("setting", name, cls.model_fields)
        if given.get("target") is None:
            raise InputError("Name the column to predict with --target.")
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(
                f"The setting {problem['loc'][0]} cannot be {problem['input']!r}: {problem['msg']}."
            ) from None

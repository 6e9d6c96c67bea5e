"""A section's options: its function's keyword-only parameters, checked against their annotations."""

import inspect
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, get_args, get_origin

from pydantic import TypeAdapter, ValidationError

from .errors import InputError, unknown
from .hooks import Method
from .reading.table import find_column
from .settings import Names

FeatureNames = Annotated[Names, "names of features"]
Options = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Option:
    """One option of one section."""

    name: str
    annotation: Any
    default: Any

    def check(self, key: str, value: Any) -> Any:
        """The value as the annotation's type. Text from a flag is converted, and one item may stand for a list."""
        if isinstance(value, str) and _is_collection(self.annotation):
            value = [value]
        try:
            return TypeAdapter(self.annotation).validate_python(value)
        except ValidationError as error:
            raise InputError(f"The option {key} cannot be {value!r}: {error.errors()[0]['msg']}.") from None


def options_of(method: Method) -> dict[str, Option]:
    """The options that a method takes."""
    options = {}
    for name, parameter in inspect.signature(method.run, eval_str=True).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY:
            if parameter.default is parameter.empty:
                raise TypeError(f"the option {name} of {method.name} needs a default")
            annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
            options[name] = Option(name, annotation, parameter.default)
    return options


def check_options(methods: list[Method], given: Mapping[str, Any]) -> Options:
    """Each section's checked options. One that names the section wins over one that names its kind."""
    checked: Options = {method.name: {} for method in methods}
    for key, value in sorted(given.items(), key=lambda pair: pair[0].partition(".")[0] in checked):
        scope, dot, name = key.partition(".")
        if not dot:
            raise InputError(f"An option is named SECTION.OPTION, such as backward.criterion, unlike {key!r}.")
        reached = {method.name: options_of(method) for method in methods if scope in (method.name, method.kind)}
        if not reached:
            raise unknown("section or kind", scope, dict.fromkeys([*checked, *(method.kind for method in methods)]))
        offered = [f"{scope}.{option}" for options in reached.values() for option in options]
        if key not in offered:
            raise unknown("option", key, dict.fromkeys(offered))
        for section, options in reached.items():
            if name in options:
                checked[section][name] = options[name].check(key, value)
    return checked


def resolve_features(methods: Iterable[Method], checked: Options, features: tuple[str, ...]) -> None:
    """Spell the features that options name as the study does, and refuse those that it lacks."""
    for method in methods:
        values = checked[method.name]
        for name, value in values.items():
            if options_of(method)[name].annotation == FeatureNames:
                try:
                    values[name] = tuple(find_column(feature, features) for feature in value)
                except InputError as error:
                    raise InputError(f"The option {method.name}.{name} takes features. {error}") from None


def _is_collection(annotation: Any) -> bool:
    origin = get_origin(annotation)
    if origin is Annotated:
        return _is_collection(get_args(annotation)[0])
    return isinstance(origin, type) and issubclass(origin, Collection)

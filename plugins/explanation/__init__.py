"""How a model's predictions come about: SHAP values and interactions."""

from collections.abc import Iterator

from featreport import Method, hookimpl


@hookimpl
def featreport_methods() -> Iterator[Method]:
    yield from ()

"""What a validator asks next: expectations, segments and coefficients."""

from collections.abc import Iterator

from featreport import Method, hookimpl


@hookimpl
def featreport_methods() -> Iterator[Method]:
    yield from ()

"""One adapter for each model library."""

from collections.abc import Iterator

from featreport import Adapter, hookimpl


@hookimpl
def featreport_adapters() -> Iterator[Adapter]:
    yield from ()

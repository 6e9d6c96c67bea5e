"""Word and Excel."""

from collections.abc import Iterator

from featreport import Format, hookimpl


@hookimpl
def featreport_formats() -> Iterator[Format]:
    yield from ()

"""The fewest features that keep the score."""

from collections.abc import Iterator

from featreport import Method, hookimpl


@hookimpl
def featreport_summaries() -> Iterator[Method]:
    yield from ()

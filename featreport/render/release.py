"""The name that a page gives for the program that made it."""

from importlib.metadata import version


def generator() -> str:
    """This release, which need not be the one that made the page's record."""
    return f"featreport {version('featreport')}"

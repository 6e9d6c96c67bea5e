"""Lets a section or a block show itself in a notebook."""

from collections.abc import Callable
from typing import Any, ClassVar


class Shown:
    """What a notebook can display. The record knows nothing of markup, so report.py supplies `as_html`."""

    as_html: ClassVar[Callable[[Any], str]]

    def _repr_html_(self) -> str:
        return self.as_html()

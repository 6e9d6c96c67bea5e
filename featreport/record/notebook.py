"""Lets a section or a block show itself in a notebook. This is the one place where the record calls on render/."""

from typing import Any


class Shown:
    """What a notebook can display."""

    def _repr_html_(self: Any) -> str:
        from ..render.formats import part_in_frame

        return part_in_frame(self)

"""The user's dictionary: what each feature means, and what is expected of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ..errors import InputError
from ..settings import Settings
from .roles import Layout


@dataclass(frozen=True)
class Definition:
    """One row of the dictionary. `direction` is how the target should move as the feature rises."""

    label: str = ""
    unit: str = ""
    direction: Literal["up", "down"] | None = None
    known: Literal["before", "after"] | None = None
    rationale: str = ""


def read_dictionary(settings: Settings, layout: Layout) -> Mapping[str, Definition]:
    """Each described feature's definition."""
    if settings.dictionary is not None:
        raise InputError("A dictionary cannot be read yet.")
    return {}

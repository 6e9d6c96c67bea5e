"""The user's dictionary: what each feature means, and what is expected of it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

from ..errors import InputError, unknown
from ..reading import find_column, read_text_table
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
    source: str = ""


HEADS = ("feature", *(each.name for each in fields(Definition)))
WORDS = {"direction": ("up", "down"), "known": ("before", "after")}


def read_dictionary(settings: Settings, layout: Layout) -> Mapping[str, Definition]:
    """The definition of each feature, or other column of the table, that the dictionary names."""
    if settings.dictionary is None:
        return {}
    try:
        return _definitions(settings, layout)
    except InputError as error:
        raise InputError(f"In the dictionary: {error}") from None


def _definitions(settings: Settings, layout: Layout) -> dict[str, Definition]:
    """Read the dictionary's rows, by the name that the table has for each. Unknown and repeated names are refused."""
    table = read_text_table(settings.dictionary, "feature", settings.encoding)
    heads = {label: find_column(label, HEADS) for label in table.columns if not label.startswith("Unnamed: ")}
    if "feature" not in heads.values():
        raise InputError("There is no column 'feature', which says what each row is about.")
    members = (column for columns in layout.features.values() for column in columns)
    others = (each.name for each in layout.left_out)
    names = tuple(dict.fromkeys([*layout.features, *members, *others, layout.roles.target]))
    found: dict[str, Definition] = {}
    for line, row in table.iterrows():
        said: dict[str, Any] = {head: row[label] for label, head in heads.items() if row[label]}
        if "feature" not in said:
            raise InputError(f"Row {line} names no feature.")
        # An apostrophe is how a spreadsheet is told that =1+1 is text.
        typed = said.pop("feature")
        name = find_column(typed if typed in names else typed.removeprefix("'"), names)
        if name in found:
            raise InputError(f"{name!r} has more than one row.")
        said |= {head: _word(name, head, said[head]) for head in WORDS if head in said}
        found[name] = Definition(**said)
    return found


def _word(feature: str, head: str, typed: str) -> str:
    """A cell under `direction` or `known` in lower case. Any word but that head's two is refused."""
    if typed.casefold() not in WORDS[head]:
        raise InputError(f"Under {head!r}, for {feature!r}: {unknown('word', typed, WORDS[head])}")
    return typed.casefold()

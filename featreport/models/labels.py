"""Matching a classifier's outputs to the table's classes. A mismatch would flip every sign, so nothing is guessed."""

from typing import Any

from ..data.target import Target, spell
from ..errors import InputError
from ..prose import listing

_AS_NUMBER = {"true": "1", "false": "0"}


def find_label(label: Any, target: Target) -> int | None:
    """The code of the class that a model's label stands for, whatever its type or letter case."""
    if spell(label) in target.labels:
        return target.labels.index(spell(label))
    alike = [code for code, known in enumerate(target.labels) if _loosely(known) == _loosely(label)]
    return alike[0] if len(alike) == 1 else None


def class_positions(model: Any, outputs: int, target: Target, event_named: bool) -> list[int]:
    """For each of the target's classes, the position of its output. A model without labels counts from 0."""
    known = getattr(model, "classes_", None)
    labels = list(range(outputs) if known is None else known)
    codes = [find_label(label, target) for label in labels]
    if all(codes.count(code) == 1 for code in range(len(target.labels))):
        return [codes.index(code) for code in range(len(target.labels))]
    coded = [_loosely(label) for label in labels] == ["0", "1"] and len(target.labels) == 2
    if coded and event_named:
        return [0, 1]
    fix = "Say which class the model's 1 stands for with --positive." if coded else "Give the table the model's labels."
    raise InputError(
        f"The model's class labels are {listing(map(spell, labels))}, and those of {target.name!r} are "
        f"{listing(target.labels)}. {fix}"
    )


def _loosely(label: Any) -> str:
    text = spell(label).strip().casefold()
    return _AS_NUMBER.get(text, text)

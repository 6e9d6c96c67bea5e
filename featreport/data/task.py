"""Telling what kind of target a column is, and which class is the event."""

import pandas as pd

from ..errors import InputError, unknown
from ..record.record import Kind, Task
from ..settings import Family
from .privacy import FEWEST_SHOWN
from .target import Amount, Classes, Target, Tweedie, spell

MOST_CLASSES = 100
MOST_AMBIGUOUS = 10
EVENTS = (("y", "n"), ("t", "f"), ("1", "0"), ("1", "-1"))
POWERS = {"poisson": 1.0, "tweedie": 1.5, "gamma": 2.0}


def read_target(
    name: str,
    column: pd.Series,
    kind: Kind,
    task: Task | None = None,
    positive: str | None = None,
    family: Family | None = None,
    power: float | None = None,
) -> Target:
    """Decide the task and the classes from a column without gaps. `power` is that of a Tweedie family."""
    if family and task == "classification":
        raise InputError(f"--family and --exposure are for a number, and the task for {name!r} is classification.")
    task = "regression" if family else task
    if kind == "date":
        raise InputError(f"The target {name!r} holds dates. Give a number, such as a count of days, or classes.")
    # The first rows settle it for most number columns, and counting a million distinct values is slow.
    varied = kind == "number" and column.head(1000).nunique() > MOST_CLASSES
    counts = (column.head(1000) if varied else column).value_counts(sort=False).sort_index()
    counts = counts[counts > 0]
    if len(counts) < 2:
        raise InputError(f"The target {name!r} has the same value in every row, so there is nothing to predict.")
    if (task or _implied_task(name, kind, counts)) == "classification":
        return _classes(name, {spell(value): int(rows) for value, rows in counts.items()}, positive)
    if kind != "number":
        raise InputError(f"Regression needs numbers, and the target {name!r} holds text such as {counts.index[0]!r}.")
    if positive is not None:
        raise InputError(f"--positive names a class, and the target {name!r} is read as a number to predict.")
    return Tweedie(name, power=power or POWERS[family]) if family in POWERS else Amount(name)


def _implied_task(name: str, kind: Kind, counts: pd.Series) -> Task:
    if kind == "category" or len(counts) == 2:
        return "classification"
    if len(counts) <= MOST_AMBIGUOUS and all(float(value).is_integer() for value in counts.index):
        raise InputError(
            f"The target {name!r} holds {len(counts)} different whole numbers, which may be amounts or classes. "
            "Say which with --task regression or --task classification."
        )
    return "regression"


def _classes(name: str, counts: dict[str, int], positive: str | None) -> Target:
    if len(counts) > min(MOST_CLASSES, sum(counts.values()) / 2):
        raise InputError(
            f"The target {name!r} has too many different values to be classes: it looks like free text or an amount. "
            f"The limit is {MOST_CLASSES} classes, each of several rows."
        )
    if sorted(counts.values())[-2] < FEWEST_SHOWN:
        raise InputError(f"Too few rows: the target {name!r} needs two classes of at least {FEWEST_SHOWN} rows each.")
    labels = list(counts)
    if len(labels) == 2:
        event = _named(positive, labels) if positive is not None else _event(counts)
        labels.sort(key=lambda label: label == event)
    elif positive is not None:
        raise InputError(f"--positive is for two classes, and the target {name!r} has {len(labels)}.")
    return Classes(name, tuple(labels), tuple(labels))


def _named(positive: str, labels: list[str]) -> str:
    alike = [label for label in labels if positive.casefold() in (label.casefold(), f"{label}.0")]
    if positive not in labels and not alike:
        raise unknown("class", positive, labels)
    return positive if positive in labels else alike[0]


def _event(counts: dict[str, int]) -> str:
    for event, other in (tuple(counts), tuple(reversed(counts))):
        if event.casefold() in ("true", "yes") or (event.casefold(), other.casefold()) in EVENTS:
            return event
    return min(reversed(counts), key=counts.__getitem__)

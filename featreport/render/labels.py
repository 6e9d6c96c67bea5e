"""Fits names and titles into the room that a chart has for them."""

import re
from collections import Counter
from collections.abc import Iterable

from .fonts import width
from .text import exact, flowing

# A word with the sign after it. It also ends at a capital or a digit, and a long run of letters is taken in pieces.
WORD = re.compile(r"(?:[A-Z]?[a-z]{1,11}|\d{1,8}|[^\W\d_]{1,4}|.)[\W_]?")
MOST_LINES = 3


def shortened(names: Iterable[str], room: float, size: float, among: Iterable[str] = ()) -> dict[str, str]:
    """A label that fits for each name. It tells the name from the others, and where it can from all those `among`."""
    names = list(names)
    others = {*names, *among}
    labels = {name: _abbreviated(name, others, room, size) for name in names}
    uses = Counter(labels.values())
    for number, name in enumerate(labels, 1):
        if uses[labels[name]] > 1:
            labels[name] = _abbreviated(name, others, room - width(f" #{number}", size), size) + f" #{number}"
    return labels


def wrapped(sentence: str, room: float, size: float) -> list[str]:
    """A title broken between words, and cut if it needs more than MOST_LINES."""
    lines: list[str] = []
    for word in flowing(sentence).split():
        if lines and (len(lines) == MOST_LINES or width(f"{lines[-1]} {word}", size) <= room):
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return [_abbreviated(line, (), room, size) for line in lines]


def _abbreviated(name: str, others: Iterable[str], room: float, size: float) -> str:
    """Leave out words until the name fits: first those that most names with its start have too, from the end."""
    label = exact(name)
    if width(label, size) <= room:
        return label
    words = WORD.findall(label)
    # A name could be mistaken for this one if it agrees for half the length of a label.
    start = name[: int(len(name) * room / width(label, size) / 2)]
    uses = Counter(word for other in others if other.startswith(start) for word in set(WORD.findall(other)))
    for place in sorted(range(len(words)), key=lambda place: (uses[words[place]], place), reverse=True):
        words[place] = "…"
        label = re.sub("…+", "…", "".join(words))
        if width(label, size) <= room:
            break
    return label

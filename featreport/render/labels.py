"""Fits names and titles into the room that a chart has for them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from os.path import commonprefix

from .fonts import width
from .text import exact, flowing

CONTEXT = 4


def shortened(names: Sequence[str], room: float, size: float) -> list[str]:
    """Names cut to fit. Names that differ still differ, and show where if they can."""
    whole = list(dict.fromkeys(map(exact, names)))
    short = {name: _cut(name, room, size) for name in whole}
    for label, count in Counter(short.values()).items():
        if count > 1:
            alike = [name for name in whole if short[name] == label]
            start = max(len(commonprefix(alike)) - CONTEXT, 0)  # noqa: RUF071
            short.update({name: _from(name, start, room, size) for name in alike})
    counts = Counter(short.values())
    for place, name in enumerate(whole, 1):
        if counts[short[name]] > 1:
            mark = f" #{place}"
            short[name] = _cut(name, room - width(mark, size), size) + mark
    return [short[exact(name)] for name in names]


def wrapped(sentence: str, room: float, size: float) -> list[str]:
    """A title broken between words, in at most three lines."""
    lines: list[str] = []
    for word in flowing(sentence).split():
        if lines and (len(lines) == 3 or width(f"{lines[-1]} {word}", size) <= room):
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return [_cut(line, room, size) for line in lines]


def _cut(name: str, room: float, size: float) -> str:
    if width(name, size) <= room:
        return name
    room -= width("…", size)
    if name.count(" ") > 1:  # A phrase is known by its start, and a code by both its ends.
        return _start(name, room, size).rstrip() + "…"
    head = _start(name, room * 0.6, size)
    return f"{head}…{_start(name[::-1], room - width(head, size), size)[::-1]}"


def _from(name: str, start: int, room: float, size: float) -> str:
    head = _start(name[:start], room * 0.25, size)
    label = name if len(head) == start else f"{head}…{name[start:]}"
    return label if width(label, size) <= room else _start(label, room - width("…", size), size) + "…"


def _start(name: str, room: float, size: float) -> str:
    return name[: bisect_right(list(accumulate(width(letter, size) for letter in name)), room)]

"""What every kind of chart has: a legend, tick labels along the bottom and a title under them."""

from collections.abc import Callable, Sequence

from ..fonts import width
from ..labels import shortened, wrapped
from .canvas import LINE_HEIGHT, Canvas
from .marks import SMALL_SIZE

KEY_WIDTH = 14.0
KEY_GAP = 9.0
# Draws a legend's key from the given left edge, centred on the given height.
Key = Callable[[float, float], None]


def legend(canvas: Canvas, entries: Sequence[tuple[str, Key]], left: float = 0) -> float:
    """Write the entries that have a name in rows along the top, and return the height reached."""
    named = [entry for entry in entries if entry[0]]
    if not named:
        return 0
    x, y = left, LINE_HEIGHT / 2
    names = shortened([name for name, _ in named], canvas.width - KEY_WIDTH - 4, SMALL_SIZE)
    for name, (_, key) in zip(names, named, strict=True):
        needed = KEY_WIDTH + 4 + width(name, SMALL_SIZE)
        if x and x + needed > canvas.width + 0.01:
            x, y = 0, y + LINE_HEIGHT + 1
        key(x, y)
        canvas.label(x + KEY_WIDTH + 4, y, name, minor=True)
        x += needed + KEY_GAP
    return y + LINE_HEIGHT


def legend_width(entries: Sequence[tuple[str, Key]]) -> float:
    """The width of a legend in one row."""
    return sum(KEY_WIDTH + 4 + width(name, SMALL_SIZE) + KEY_GAP for name, _ in entries if name) - KEY_GAP


def centred(canvas: Canvas, x: float, y: float, text: str) -> None:
    """Write a minor label centred on `x`, or as near as keeps it on the canvas."""
    half = width(text, SMALL_SIZE) / 2
    canvas.label(max(min(x, canvas.width - half), half), y, text, "middle", minor=True)


def axis_title(canvas: Canvas, title: str, x: float, top: float) -> float:
    """Write a title centred on `x`, and return the height reached."""
    lines = wrapped(title, canvas.width, SMALL_SIZE)
    for place, line in enumerate(lines):
        centred(canvas, x, top + (place + 0.6) * LINE_HEIGHT, line)
    return top + len(lines) * LINE_HEIGHT + 2

"""What every kind of chart has: a legend along the top, and tick labels and a title along the bottom."""

from collections.abc import Mapping

from ..fonts import width
from ..labels import shortened, wrapped
from .canvas import LINE_HEIGHT, Canvas, Pen
from .marks import SMALL_SIZE

# Points: the sample of a pen, the same with the space after it, and the space between two entries.
SAMPLE_WIDTH = 14.0
KEY_WIDTH = 17.0
KEY_GAP = 9.0


def legend(canvas: Canvas, pens: Mapping[str, Pen], title: str = "") -> float:
    """Write a title, and the pens that have a name beside it or else under it. Returns the height reached."""
    lines = wrapped(title, canvas.width, SMALL_SIZE)
    for place, line in enumerate(lines):
        canvas.label(0, (place + 0.5) * LINE_HEIGHT, line)
    bottom = len(lines) * LINE_HEIGHT
    labels = shortened(filter(None, pens), canvas.width - KEY_WIDTH, SMALL_SIZE)
    widths = [KEY_WIDTH + width(label, SMALL_SIZE) + KEY_GAP for label in labels.values()]
    right = canvas.width + KEY_GAP
    x = right - sum(widths)
    if not title or x < width(title, SMALL_SIZE) + KEY_GAP:
        x = right  # The first entry starts a new row.
    for (name, label), needed in zip(labels.items(), widths, strict=True):
        if x + needed > right + 0.01:
            x, bottom = 0, bottom + LINE_HEIGHT
        y = bottom - LINE_HEIGHT / 2
        canvas.stroke([(x, y), (x + SAMPLE_WIDTH, y)], pens[name])
        canvas.marker(x + SAMPLE_WIDTH / 2, y, pens[name])
        canvas.label(x + KEY_WIDTH, y, label, whole=name)
        x += needed
    canvas.layer += 1
    return bottom


def centred(canvas: Canvas, x: float, y: float, text: str, whole: str = "") -> None:
    """Write a label centred on `x`, or as near as keeps it on the canvas."""
    half = width(text, SMALL_SIZE) / 2
    canvas.label(max(min(x, canvas.width - half), half), y, text, "middle", whole=whole)


def axis_title(canvas: Canvas, title: str, x: float, top: float) -> float:
    """Write a title centred on `x`. Returns the height reached."""
    for line in wrapped(title, canvas.width, SMALL_SIZE):
        centred(canvas, x, top + 6, line)
        top += LINE_HEIGHT
    return top + 2

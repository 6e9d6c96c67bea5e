"""What a reader sees of a page."""

import io

import numpy as np
from PIL import Image

IN_SIGHT = """element => {
    const box = element.getBoundingClientRect();
    return box.height > 0 && box.bottom > 0 && box.top < innerHeight && box.right > 0 && box.left < innerWidth;
}"""


def in_sight(element):
    """Whether some of an element lies in the window."""
    return element.evaluate(IN_SIGHT)


def pixels(element):
    """A screenshot, as red, green and blue from 0 to 1."""
    return np.asarray(Image.open(io.BytesIO(element.screenshot())).convert("RGB")) / 255


def contrast(element):
    """The ratio of the lightest to the darkest luminance in an element, after WCAG 2, with a gamma of 2.2."""
    luminance = pixels(element) ** 2.2 @ [0.2126, 0.7152, 0.0722]
    return (luminance.max() + 0.05) / (luminance.min() + 0.05)


def features_table(page):
    """The table on page one that has a row for each feature."""
    return page.locator(".front .searchable").first


def names_shown(table):
    """The first cell of each row that is not filtered out."""
    return table.locator("tbody tr:visible td:first-child").all_text_contents()

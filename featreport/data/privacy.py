"""The rule of five, and the stand-ins for labels that may not be printed.

Five is the usual smallest cell in the disclosure control of published tables.
"""

import re

FEWEST_SHOWN = 5
# With fewer distinct values, a column that is titled like a key is more likely a plain category. A convention.
FEWEST_KEYS = 20
_RARE = re.compile(r"\(rare \d+\)")
_HIDDEN = re.compile(r"\(hidden \d+\)")


def is_rare(label: str) -> bool:
    """Whether a label stands in for a level of under five people, about which nothing may be printed."""
    return bool(_RARE.fullmatch(label))


def is_hidden(label: str) -> bool:
    """Whether a label stands in for one that may name a person. Its figures may be printed under the stand-in."""
    return bool(_HIDDEN.fullmatch(label))

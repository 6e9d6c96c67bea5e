"""Words that mean something other than a value."""

import re
import unicodedata

LARGEST_EXACT = 2**53
SPACES = " \t\r\n\0\xa0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"

# Only software writes these, so they are gaps even among text.
MACHINE_GAPS = (
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#NV", "#WERT!"),
    *("\\N", "<NA>", "NULL", "NaN", "nan", "NaT"),
)
# In lower case. These are gaps among numbers, dates and true or false, but may be real categories among text.
GAP_WORDS = frozenset(
    {word.lower() for word in MACHINE_GAPS}
    | {"na", "n/a", "n.a.", "n.a", "n/d", "n.d.", "k.a.", "none", "(null)", "missing", "(blank)", "blank", "unknown"}
    | {"-", "--", "---", "–", "—", ".", "..", "...", "…", "?", "??", "*", ":", "없음", "결측"}
)

_TOTAL = re.compile(
    r"((grand |sub-?)?totals?|totale|totaal|sum|summe|gesamt|insgesamt|average|mean|합계|총계|소계|평균|合計|合计)\W*",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"\W{0,3}\d[\d\W]*([eE][-+]?\d+)?")


def trim(text: str) -> str:
    """Without outer spaces, with single inner ones, and with each accent as one character."""
    return unicodedata.normalize("NFC", " ".join(text.strip(SPACES).split()))


def is_total(text: str) -> bool:
    """Whether this is the label of a totals row."""
    return _TOTAL.fullmatch(text) is not None


def is_figure(text: str) -> bool:
    """Whether this looks like a number or a date rather than a name."""
    return _FIGURE.fullmatch(text) is not None


def spell(cell: object) -> str:
    """A cell as text: nothing for a gap, and a whole number without a point."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return "" if cell != cell else str(cell + 0.0).removesuffix(".0")
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return "" if cell is None else str(cell)

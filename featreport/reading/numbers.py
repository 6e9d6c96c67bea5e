"""Numbers as people write them, and whether a column of text is made of them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from .values import FEW_VALUES, TEXT, Floats, Mask, Undecided, Values, as_mask, extract, matches, to_floats
from .words import GAP_WORDS, LARGEST_EXACT, SPACES

MARK_NAMES = {".": "point", ",": "comma"}
RARE_SHARE = 0.02
STRAY_SHARE = 0.1
LEADING_ZERO = r"^0\d+$"

_CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|KRW|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr\.?|zł|Kč|원"
_NUMBER = (
    rf"^(?P<bound>[<>]=?|[≤≥~])? ?(?P<lead>[-+(–]?) ?(?P<before>{_CURRENCY})? ?(?P<inner>[-(]?)"
    r"(?P<digits>(?:\d(?:[\d.,'’ ]*[\d.])?|[.,]\d+)(?:[eE][-+]?\d+)?) ?"
    rf"(?:(?P<after>{_CURRENCY})|(?P<unit>[%‰]|[\pL°][\pL°/.]{{0,11}}|[a-z/]{{1,5}}[23]))?(?P<tail>[-+)]?)$"
)
_GAPS = pa.array([*GAP_WORDS, ""])
_ACCOUNTING_ZERO = r"^\p{Sc} *-$|^- *\p{Sc}$"
_DIGITS = {
    ".": r"^(\d*|[1-9]\d{0,2}([, '’]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?([eE][-+]?\d+)?$",
    ",": r"^(\d*|[1-9]\d{0,2}([. '’]\d{3})+)(,\d*)?([eE][-+]?\d+)?$",
}


@dataclass(frozen=True)
class Numbers:
    """A number for each distinct value, with the decimal mark and the unit that they were written in."""

    numbers: Floats
    decimal: str | None
    unit: str
    notes: list[str]


class NumberSpellings:
    """The distinct values of a column, taken apart into sign, currency, digits and unit."""

    def __init__(self, values: Values) -> None:
        self.values = values
        self.dashes = matches(values.plain, _ACCOUNTING_ZERO)
        self.parts = extract(pc.if_else(self.dashes, "0", values.plain), _NUMBER)
        self.stored = ~np.isnan(values.stored)
        self.infinite = matches(values.plain, r"(?i)^[-+]?(inf|infinity|∞)$") & ~self.stored
        opened = self._is("lead", "(") | self._is("inner", "(")
        written = ~self._is("digits", "") & ~self.stored & (opened == self._is("tail", ")"))
        self.fits = {mark: written & matches(self.parts["digits"], pattern) for mark, pattern in _DIGITS.items()}
        self.written = self.fits["."] | self.fits[","]
        self.shaped = self.written | self.stored | self.infinite
        self.bounded = self.written & (~self._is("bound", "") | self._is("tail", "+"))
        self.marked = self.written & matches(self.parts["digits"], "[.,]")
        self.unit = self._commonest(self.parts["unit"], self.shaped)
        # A zero needs no unit, but 800 beside 5k is on another scale.
        zero = self._is("digits", "0") | (values.stored == 0) | self.infinite
        self.other_unit = self.shaped & ~self._is("unit", self.unit) & ~zero

    def _is(self, part: str, text: str) -> Mask:
        return as_mask(pc.equal(self.parts[part], text))

    def _commonest(self, texts: pa.Array, mask: Mask) -> str:
        encoded = texts.dictionary_encode()
        rows = np.bincount(np.array(encoded.indices), self.values.counts * mask)
        return str(encoded.dictionary[rows.argmax()].as_py()) if len(rows) else ""

    def are_codes(self) -> bool:
        """Whether leading zeros matter here, as in postcodes, and are not a slip in a column of amounts."""
        padded = matches(self.values.plain, LEADING_ZERO)
        if not padded.any() or self.marked.any():
            return False
        same_length = len(pc.unique(pc.utf8_length(self.values.plain.filter(self.shaped)))) == 1
        return same_length or self.values.rows(padded) > max(1, RARE_SHARE * self.values.rows(self.shaped))

    def are_amounts(self) -> bool:
        """Whether the column is numbers with at most some strays, and not categories of which some are numbers."""
        values = self.values
        if not values.mostly(self.shaped) or self.are_codes():
            return False
        filled = values.rows(~values.gap_words)
        words = ~self.shaped & ~values.gap_words
        if self.shaped.sum() <= FEW_VALUES:
            labels = self.bounded | self.other_unit | (words & matches(values.plain, r"\d"))
            rare = values.rows(words) <= max(1, RARE_SHARE * filled)
            return rare and not labels.any() and self.unit in ("", "%")
        if len(pc.unique(self.parts["unit"])) > FEW_VALUES:  # street addresses, or keys that end in letters
            words |= self.other_unit
        measured = values.rows(self.marked | (self.stored & (values.stored != np.round(values.stored)))) > filled / 4
        return bool(measured or words.sum() <= FEW_VALUES or values.rows(words) <= STRAY_SHARE * filled)

    def read(self, given: str | None, likely: str | None) -> Numbers:
        """Read with the `given` decimal mark, else the one that the column shows, else the `likely` one."""
        values = self.values
        mark = given or self._decimal(likely)
        readable = self.fits[mark or "."]
        self._refuse_mixtures(readable, mark)
        digits = pc.replace_substring_regex(self.parts["digits"], "[. '’]" if mark == "," else "[, '’]", "")
        numbers = to_floats(pc.replace_substring(digits, ",", "."), readable)
        negative = matches(self.parts["lead"], "[-–(]") | ~self._is("inner", "") | self._is("tail", "-")
        numbers = np.where(self.infinite, np.inf, numbers)
        numbers[negative | (self.infinite & matches(values.plain, "^-"))] *= -1
        numbers = np.where(self.stored, values.stored, numbers)
        notes = self._notes(mark) + values.leave_as_gaps(~self.shaped, "number")
        return Numbers(numbers, mark, self.unit, notes)

    def _decimal(self, likely: str | None) -> str | None:
        if not self.marked.any():
            return None
        points = self.values.rows(self.fits["."] & ~self.fits[","])
        commas = self.values.rows(self.fits[","] & ~self.fits["."])
        if points or commas:
            return "." if points >= commas else ","
        if likely is None and matches(self.values.plain, r"[$£¥₩]\d+,\d{3}$|,\d{3} ?원$").any():
            return "."
        if likely is None:
            raise Undecided(
                f"{self.values.quote(self.marked)}, where the mark could separate decimals or thousands. "
                "Name the decimal mark with --decimal . or --decimal ,"
            )
        return likely

    def _currencies(self) -> pa.Array:
        return pc.if_else(self._is("before", ""), self.parts["after"], self.parts["before"])

    def _refuse_mixtures(self, readable: Mask, mark: str | None) -> None:
        if (wrong := self.written & ~readable).any():
            raise InputError(
                f"{self.values.quote(wrong)}, but its numbers are read with a decimal {MARK_NAMES[mark or '.']}. "
                "Write them all in one way, and name the mark with --decimal."
            )
        currencies = self._currencies()
        priced = self.written & matches(currencies, ".")
        other_currency = priced & ~as_mask(pc.equal(currencies, self._commonest(currencies, priced)))
        if (mixed := self.other_unit | other_currency).any():
            raise InputError(
                f"{self.values.quote(mixed)}, which is not in the unit or currency of the rest. Write the column in "
                "one unit, or name it with --categorical if it holds codes, or with --drop."
            )

    def _notes(self, mark: str | None) -> list[str]:
        values = self.values
        grouped = self.written & matches(self.parts["digits"], "[. '’]" if mark == "," else "[, '’]")
        priced = self.written & matches(self._currencies(), ".")
        bracketed = self.written & (self._is("tail", ")") | self._is("tail", "-"))
        notes = ["Read with a decimal comma."] if mark == "," else []
        if grouped.any():
            notes.append(f"Read with thousands separators in {values.cells(grouped)}.")
        if priced.any():
            notes.append(f"Read without the currency sign in {values.cells(priced)}.")
        if self.dashes.any():
            notes.append(f"Read as zero: {values.cells(self.dashes)} with a currency sign and a dash.")
        if self.unit == "%":
            notes.append("Read as percentages, on which 100 is the whole.")
        elif self.unit:
            notes.append(f"Read as numbers, without the unit “{self.unit}” that follows each.")
        if bracketed.any():
            notes.append(f"Read as negative: {values.cells(bracketed)} in brackets or with a minus sign at the end.")
        if self.bounded.any():
            notes.append(
                f"Read as the bound itself: {values.cells(self.bounded)} with a bound, such as “less than” or "
                "“or more”, in place of an exact number."
            )
        return notes


def marks_shown(cells: list[str]) -> set[str]:
    """The decimal marks of the fractions among these cells that can be read in only one way."""
    numbers = NumberSpellings(Values.of("", pd.Series(cells, dtype=TEXT), ""))
    bare = ~matches(numbers.parts["unit"], r"\pL")
    return {
        mark
        for mark, other in (".,", ",.")
        if (bare & numbers.fits[mark] & ~numbers.fits[other] & matches(numbers.parts["digits"], rf"[{mark}]\d")).any()
    }


class PlainNumbers:
    """Casts a column block by block, for as long as each cell is a bare number or a usual word for a gap.

    Such cells need none of the decisions above, which take fifty times as long.
    """

    def __init__(self, most_rows: int, decimal: str | None) -> None:
        self.numbers = np.empty(most_rows)
        self.decimal = decimal
        self.gap_words: Counter[str] = Counter()
        self.has_commas = False

    def add(self, texts: pa.ChunkedArray, start: int) -> bool:
        """Store these cells from the row `start` on, or say that they are not plain."""
        numbers = None if self.gap_words else self._cast(texts)
        if numbers is None:
            texts = pc.utf8_trim(texts, SPACES)
            words = pc.is_in(pc.ascii_lower(texts), _GAPS)
            self.gap_words.update(filter(None, texts.filter(words).to_pylist()))
            numbers = self._cast(pc.if_else(words, None, texts))
        if numbers is not None:
            self.numbers[start : start + len(numbers)] = numbers
        return numbers is not None

    def _cast(self, texts: pa.ChunkedArray) -> Floats | None:
        if self.decimal != "." and pc.any(pc.match_substring(texts, ".")).as_py():
            return None
        if self.decimal == "," and pc.any(pc.match_substring(texts, ",")).as_py():
            texts, self.has_commas = pc.replace_substring(texts, ",", "."), True
        try:
            numbers: Floats = pc.cast(texts, pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            return None
        if np.count_nonzero(np.abs(numbers) < LARGEST_EXACT) + texts.null_count < len(numbers):
            return None
        whole = not (numbers > np.floor(numbers)).any()
        return None if whole and pc.any(pc.match_substring_regex(texts, LEADING_ZERO)).as_py() else numbers

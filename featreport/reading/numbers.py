"""Numbers as people write them, and whether a column of text is made of them."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..prose import count
from .typed_column import Notation, Reading, TypedColumn
from .values import FEW_CELLS, FEW_VALUES, Floats, Mask, Undecided, Values, as_mask, extract, matches, to_floats
from .words import GAP_WORDS, LARGEST_EXACT, SPACES

MARK_NAMES = {".": "point", ",": "comma"}
RARE_SHARE = 0.02  # Leading zeros or words in up to this share of the rows are slips, and make no category.
LEADING_ZERO = r"^0\d+$"

_CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|KRW|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr\.?|zł|Kč|원"
# For example "<5", "-$3.00", "$(6.00)", "12,50 €", "7 m2" or "10+".
_NUMBER = (
    rf"^(?P<bound>[<>]=?|[≤≥~])? ?(?P<lead>[-+(–]?) ?(?P<before>{_CURRENCY})? ?(?P<inner>[-(]?)"
    r"(?P<digits>(?:\d(?:[\d.,'’ ]*[\d.])?|[.,]\d+)(?:[eE][-+]?\d+)?) ?"
    rf"(?:(?P<after>{_CURRENCY})|(?P<unit>[%‰]|[\pL°][\pL°/.]{{0,11}}|[a-z/]{{1,5}}[23]))?(?P<tail>[-+)]?)$"
)
_FRACTION = re.compile(r"[^\w.,]*(?P<digits>(\d[\d.,'’ ]*)?(?P<mark>[.,])\d+([eE][-+]?\d+)?)\W*")
_GAPS = pa.array([*GAP_WORDS, ""])
_ACCOUNTING_ZERO = r"^\p{Sc} *-$|^- *\p{Sc}$"
_THOUSANDS = {".": "[, '’]", ",": "[. '’]"}
# The digits that each decimal mark allows. With a point, they may also be grouped in India's way: 12,34,567.
_DIGITS = {
    ".": r"^(\d*|[1-9]\d{0,2}([, '’]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?([eE][-+]?\d+)?$",
    ",": r"^(\d*|[1-9]\d{0,2}([. '’]\d{3})+)(,\d*)?([eE][-+]?\d+)?$",
}


class NumberSpellings:
    """The distinct values of a column, taken apart into sign, currency, digits and unit.

    Each mask has an entry for each value. `stored` values are numbers in the source, `written` ones are text that
    `fits` one decimal mark or both, and `shaped` ones are either, or infinite. `marked` ones have a point or a comma.
    """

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
        if self.shaped.sum() <= FEW_VALUES:  # A short scale, unless it has labels such as 3+ or 36 months.
            labels = self.bounded | self.other_unit | (words & values.have_digits)
            words_are_rare = values.rows(words) <= max(1, RARE_SHARE * filled)
            return words_are_rare and not labels.any() and self.unit in ("", "%")
        if len(pc.unique(self.parts["unit"])) > FEW_VALUES:  # street addresses, or keys that end in letters
            words |= self.other_unit
        # Codes are whole numbers, so many fractions mean amounts, whatever else the column holds.
        fractions = self.marked | (self.stored & (values.stored != np.round(values.stored)))
        if values.rows(fractions) > filled / 4:
            return True
        return bool(words.sum() <= FEW_VALUES or values.rows(words) <= FEW_CELLS * filled)

    def read(self, given: str | None, likely: str | None) -> TypedColumn:
        """Read with the `given` decimal mark, else the one that the column shows, else the `likely` one."""
        values = self.values
        mark = given or self._decimal(likely)
        readable = self.fits[mark or "."] & ~self._in_another_currency()
        digits = pc.replace_substring_regex(self.parts["digits"], _THOUSANDS[mark or "."], "")
        numbers = to_floats(pc.replace_substring(digits, ",", "."), readable)
        numbers[self.infinite] = np.inf
        negative = matches(self.parts["lead"], "[-–(]") | ~self._is("inner", "") | self._is("tail", "-")
        numbers[negative | (self.infinite & matches(values.plain, "^-"))] *= -1
        numbers[self.stored] = values.stored[self.stored]
        numbers[self.other_unit] = np.nan

        style = f" in {self.unit}" if self.unit else ""
        if mark and (self.written & ~self.fits[mark]).any():
            style += f" with a decimal {MARK_NAMES[mark]}"
        column = values.as_column("number", numbers, self._notes(mark, readable), style)
        finite = finite_numbers(values.name, column.tidy)
        return replace(
            column,
            form=finite.form,
            tidy=finite.tidy,
            own=for_the_model(values, column.tidy),
            notes=column.notes + finite.notes,
            notation=Notation(decimal=mark),
            unit=self.unit,
        )

    def _decimal(self, likely: str | None) -> str | None:
        """The mark that more cells need. If every cell fits both, the `likely` one, or else that of the currency."""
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

    def _in_another_currency(self) -> Mask:
        currencies = self._currencies()
        priced = self.written & matches(currencies, ".")
        other: Mask = priced & as_mask(pc.not_equal(currencies, self._commonest(currencies, priced)))
        return other

    def _notes(self, mark: str | None, readable: Mask) -> list[str]:
        values = self.values
        grouped = readable & matches(self.parts["digits"], _THOUSANDS[mark or "."])
        priced = readable & matches(self._currencies(), ".")
        bracketed = readable & (self._is("tail", ")") | self._is("tail", "-"))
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


def finite_numbers(name: str, numbers: Floats) -> TypedColumn:
    """A column of these numbers, with a gap for each infinite one."""
    infinite = np.isinf(numbers)
    notes = []
    if infinite.any():
        notes.append(Reading(name, f"Read as gaps: {count(int(infinite.sum()), 'infinite value')}.", made_gaps=True))
        numbers = np.where(infinite, np.nan, numbers)
    return TypedColumn("empty" if np.isnan(numbers).all() else "number", numbers, notes=notes)


def for_the_model(values: Values, numbers: Floats) -> Any:
    """Each row's number as pandas would read it, without rounding whole ones that are too long for a float."""
    if (np.abs(numbers) >= LARGEST_EXACT).any() and not np.isnan(numbers).any():
        whole = pd.to_numeric(pd.Series(values.texts.to_pylist()), errors="coerce").to_numpy()
        if whole.dtype.kind in "iu":
            return whole[values.codes]
    return narrow(numbers)


def narrow(numbers: Floats) -> Any:
    """Whole numbers without gaps as integers, and any others as they are."""
    is_whole = (numbers == np.trunc(numbers)) & (np.abs(numbers) < LARGEST_EXACT)
    return numbers.astype(np.int64) if is_whole.all() else numbers


def mark_shown(cells: Iterable[str]) -> str | None:
    """The commoner decimal mark among those of a column's cells that can be read in only one way."""
    marks: Counter[str] = Counter()
    for fraction in filter(None, map(_FRACTION.fullmatch, cells)):
        fitting = [mark for mark, pattern in _DIGITS.items() if re.match(pattern, fraction["digits"])]
        if fitting == [fraction["mark"]]:
            marks.update(fitting)
    return max(marks, key=marks.__getitem__, default=None)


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
        """None if a cell needs a decision: it has the other mark or a leading zero, or is no exact, finite number."""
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
        are_whole = not (numbers > np.floor(numbers)).any()
        if are_whole and pc.any(pc.match_substring_regex(texts, LEADING_ZERO)).as_py():
            return None
        return numbers

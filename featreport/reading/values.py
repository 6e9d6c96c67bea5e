"""A column seen through its distinct values, so that each spelling is read once."""

import unicodedata
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..errors import InputError
from ..prose import count, listing
from .words import GAP_WORDS, SPACES, is_total, spell

Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]

FEW_VALUES = 10
TEXT = pd.StringDtype("pyarrow", na_value=np.nan)  # what "str" means from pandas 3 on


class Undecided(InputError):
    """A column that reads in two ways. The table's other columns may yet settle which."""


@dataclass(frozen=True)
class Values:
    """The distinct values of a column that are not blank. Every mask has one entry for each of them.

    `codes` gives each row's value, or -1. `stored` is the number where the source holds one, and NaN for text.
    """

    name: str
    texts: pa.Array
    stored: Floats
    codes: NDArray[np.intp]
    places: pd.Index
    row_word: str

    @classmethod
    def of(cls, name: str, column: pd.Series, row_word: str) -> Self:
        try:
            codes, distinct = pd.factorize(column)
        except (TypeError, NotImplementedError):  # lists and the like
            codes, distinct = pd.factorize(column.astype(object).map(str, na_action="ignore"))
        texts, stored = _spell_all(distinct)
        values = cls(name, pc.utf8_trim(texts, SPACES), stored, codes, column.index, row_word)
        return values.without(values.among([""]))

    def without(self, gaps: Mask) -> Self:
        """The same column with these values as gaps."""
        if not gaps.any():
            return self
        renumbered = np.append(np.where(gaps, -1, np.cumsum(~gaps) - 1), -1)
        return replace(self, texts=self.texts.filter(~gaps), stored=self.stored[~gaps], codes=renumbered[self.codes])

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    @cached_property
    def plain(self) -> pa.Array:
        """The texts with full-width digits, no-break spaces and minus signs as their ASCII twins."""
        if pc.all(pc.string_is_ascii(self.texts)).as_py():
            return self.texts
        # A power or a footnote mark must not become one more digit.
        guarded = pc.replace_substring_regex(self.texts, r"(\d)\p{No}", r"\1^1")
        # Before version 26, Arrow's own normalisation takes Korean syllables apart.
        normal = [unicodedata.normalize("NFKC", text).replace("−", "-") for text in guarded.to_pylist()]
        return pa.array(normal, self.texts.type)

    @cached_property
    def gap_words(self) -> Mask:
        return as_mask(pc.is_in(pc.utf8_lower(self.texts), pa.array(GAP_WORDS, self.texts.type)))

    def among(self, texts: Any) -> Mask:
        return as_mask(pc.is_in(self.texts, pa.array(texts, self.texts.type)))

    def rows(self, mask: Mask) -> int:
        return int(self.counts[mask].sum())

    def cells(self, mask: Mask) -> str:
        return count(self.rows(mask), "cell")

    def spread(self, numbers: Floats) -> Floats:
        """One number for each row, from one for each value."""
        return np.append(numbers, np.nan)[self.codes]

    def quote(self, mask: Mask) -> str:
        """The start of an error message, which points at the first of these values."""
        row = int(np.append(mask, False)[self.codes].argmax())
        text = self.texts[self.codes[row]].as_py()[:60]
        others = self.rows(mask) - 1
        more = f" (and {count(others, 'more such cell')})" if others else ""
        return f"Column {self.name!r} has {text!r} in {self.row_word} {self.places[row]}{more}"

    def mostly(self, mask: Mask) -> bool:
        """Whether these values make up the column: they fill most of it, or are many beside a handful of words."""
        rest = ~mask & ~self.gap_words
        outnumber = mask.sum() > FEW_VALUES and rest.sum() <= FEW_VALUES // 2
        return bool(mask.any() and (self.rows(mask) >= self.rows(rest) or outnumber))

    def leave_as_gaps(self, unread: Mask, what: str) -> list[str]:
        """Say which words became gaps among numbers or dates. A cell with a digit may be a value, so it is refused."""
        if not unread.any():
            return []
        gaps, strays = unread & self.gap_words, unread & ~self.gap_words
        if (doubtful := strays & matches(self.plain, r"\d")).any():
            raise InputError(
                f"{self.quote(doubtful)}, which does not read as a {what} like the rest. Correct or empty such cells, "
                "or name the column with --categorical if it holds codes, or with --drop."
            )
        totals = strays.copy()
        totals[strays] = [is_total(text) for text in self.texts.filter(strays).to_pylist()]
        if totals.any():
            raise InputError(f"{self.quote(totals)}. Delete the rows of totals from the table.")
        notes = [gap_note(self.rows(gaps), self.texts.filter(gaps).to_pylist())] if gaps.any() else []
        if strays.any():
            notes.append(f"Read as gaps: {self.cells(strays)} with a word in place of a {what}.")
        return notes


def gap_note(cells: int, words: list[str]) -> str:
    """The note for cells that hold one of the usual words for a gap."""
    quoted = (f"“{word}”" for word in sorted(set(words)))
    return f"Read as gaps: {count(cells, 'cell')} marked {listing(quoted)}."


def as_mask(flags: pa.Array) -> Mask:
    return np.array(flags.fill_null(False), dtype=bool)


def matches(texts: pa.Array, pattern: str) -> Mask:
    return as_mask(pc.match_substring_regex(texts, pattern))


def extract(texts: pa.Array, pattern: str) -> dict[str, pa.Array]:
    """Each named group of the pattern, empty where it or the whole pattern does not match."""
    found = pc.extract_regex(texts, pattern)
    return {field.name: part.fill_null("") for field, part in zip(found.type, found.flatten(), strict=True)}


def to_floats(texts: pa.Array, readable: Mask) -> Floats:
    """NaN wherever the text is not `readable`."""
    return np.array(pc.cast(pc.if_else(readable, texts, None), pa.float64()), dtype=float)


def _spell_all(distinct: Any) -> tuple[pa.Array, Floats]:
    if isinstance(distinct.dtype, pd.CategoricalDtype):
        distinct = distinct.categories[distinct.codes]
    if isinstance(distinct.dtype, pd.StringDtype):
        return pa.chunked_array(pa.array(distinct, pa.large_string())).combine_chunks(), np.full(len(distinct), np.nan)
    if distinct.dtype.kind in "iu":
        return pc.cast(pa.array(np.asarray(distinct)), pa.large_string()), np.asarray(distinct, dtype=float)
    if distinct.dtype == np.float32:  # or the code 0.1 would be spelled 0.10000000149
        distinct = np.asarray(distinct).astype(str).astype(float)
    cells = distinct.tolist()
    stored = [float(Decimal(cell) if isinstance(cell, int) else cell) if _is_number(cell) else np.nan for cell in cells]
    return pa.array(map(spell, cells), pa.large_string()), np.array(stored, dtype=float)


def _is_number(cell: object) -> bool:
    return isinstance(cell, int | float | Decimal | np.integer | np.floating) and not isinstance(cell, bool)

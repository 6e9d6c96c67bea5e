"""Gather blocks of text cells into columns. Plain numbers are converted at once, so their text is never held whole."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..prose import count
from .columns import LARGEST_EXACT
from .numbers import LEADING_ZERO
from .records import Block
from .table import Reading
from .values import Floats, gap_note
from .words import GAP_WORDS, SPACES


class _PlainNumbers:
    """A column for as long as each cell is a number that needs no decision, or a usual word for a gap."""

    def __init__(self, most_rows: int, decimal: str | None) -> None:
        self.numbers = np.empty(most_rows)
        self.decimal = decimal
        self.gap_words: Counter[str] = Counter()
        self.has_commas = False

    def add(self, texts: pa.ChunkedArray, start: int) -> bool:
        numbers = self._convert(texts)
        if numbers is None:
            texts = pc.utf8_trim(texts, SPACES)
            words = pc.is_in(pc.utf8_lower(texts), pa.array([*GAP_WORDS, ""]))
            self.gap_words.update(filter(None, texts.filter(words).to_pylist()))
            numbers = self._convert(pc.if_else(words, None, texts))
        if numbers is not None:
            self.numbers[start : start + len(numbers)] = numbers
        return numbers is not None

    def _convert(self, texts: pa.ChunkedArray) -> Floats | None:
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


def gather(
    blocks: Callable[[], Iterator[Block]],
    names: Sequence[str],
    may_be_numbers: Sequence[bool],
    most_rows: int,
    decimal: str | None,
) -> tuple[pd.DataFrame, list[Reading]]:
    """A frame of float and text columns, indexed by line, and the notes on its float columns."""
    plain = {at: _PlainNumbers(most_rows, decimal) for at, may in enumerate(may_be_numbers) if may}
    texts: dict[int, list[pa.Array]] = {at: [] for at in range(len(names)) if at not in plain}
    lines, rows, short_rows = [np.empty(0, dtype=np.int64)], 0, 0
    for block in blocks():
        for at in [at for at, column in plain.items() if not column.add(block.cells[at], rows)]:
            del plain[at]
            if not rows:
                texts[at] = []
        _extend(texts, block)
        lines.append(block.lines)
        rows += len(block.lines)
        short_rows += block.short_rows
    # Words such as None and NA are gaps only beside a number.
    plain = {at: each for at, each in plain.items() if not (each.gap_words and np.isnan(each.numbers[:rows]).all())}
    # A column that stopped being plain after the first block needs its text from the start.
    if late := {at: list[pa.Array]() for at in range(len(names)) if at not in plain and at not in texts}:
        for block in blocks():
            _extend(late, block)
    columns: dict[int, Any] = {at: each.numbers[:rows] for at, each in plain.items()}
    columns |= {
        at: pd.array(pa.chunked_array(chunks, pa.string()), dtype="str") for at, chunks in (texts | late).items()
    }
    frame = pd.DataFrame(dict(sorted(columns.items())), index=np.concatenate(lines), copy=False)
    return frame, _notes({names[at]: each for at, each in plain.items()}, short_rows)


def _extend(texts: dict[int, list[pa.Array]], block: Block) -> None:
    for at, chunks in texts.items():
        chunks += block.cells[at].chunks


def _notes(plain: dict[str, _PlainNumbers], short_rows: int) -> list[Reading]:
    notes = []
    if short_rows:
        lines = count(short_rows, "line")
        notes.append(Reading(None, f"Filled with gaps at the end: {lines} with fewer cells than the header."))
    if any(each.has_commas for each in plain.values()):
        notes.append(Reading(None, "Numbers are read with a decimal comma."))
    return notes + [
        Reading(name, gap_note(each.gap_words.total(), list(each.gap_words)))
        for name, each in plain.items()
        if each.gap_words
    ]

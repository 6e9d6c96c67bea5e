"""Which spellings in a column of categories are the same level."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..prose import count, listing
from .typed_column import Reading
from .values import FEWEST_ROWS_TO_QUOTE, Mask, Values, matches
from .words import MACHINE_GAPS, is_total, trim

LONGEST_CODE = 3  # Codes this short, such as the ratings Aa and AA, may differ in letter case alone.
TRUTHS = {"true": "True", "false": "False"}

_WHOLE = re.compile(r"^(-?\d+)[.,]0{1,2}$")


def true_or_false(values: Values) -> Mask:
    return matches(values.texts, "(?i)^(true|false)$")


def is_truth(values: Values) -> bool:
    """Whether the column holds true and false, and otherwise only gaps."""
    truths = true_or_false(values)
    return bool(truths.any() and (truths | values.gap_words).all())


def read_levels(
    values: Values, *, words_are_gaps: bool, exact: bool = False, known: Sequence[str] = ()
) -> tuple["pd.Categorical[str]", list[Reading]]:
    """The column as categories: the `known` ones, then the others in order. Keys are `exact`, and never merged."""
    gaps = values.gap_words if words_are_gaps else values.among(MACHINE_GAPS)
    readings = values.notes_on_words(gaps)
    values = values.without(gaps)
    spellings = _respell(values, exact, known)
    counts = values.counts.tolist()
    levels = spellings if exact else _merge(spellings, counts, known)
    merged = sum(
        amount
        for amount, spelling, level in zip(counts, spellings, levels, strict=True)
        if spelling != level and level not in TRUTHS.values()
    )
    notes = []
    if merged:
        notes.append(
            f"Joined to the usual spelling of their level: {count(merged, 'cell')} in another letter case or form."
        )
    if not exact:
        notes += _unseen(levels, counts, known) + _doubtful_levels(values, levels)
    readings += [Reading(values.name, note) for note in notes]
    categories = pd.Index([*known, *sorted(set(levels).difference(known))], dtype="str")
    positions = np.append(categories.get_indexer(pd.Index(levels, dtype="str")), -1)
    return pd.Categorical.from_codes(positions[values.codes], categories), readings


def _respell(values: Values, exact: bool, known: Sequence[str]) -> list[str]:
    """Each value without stray spaces, and each number as DATA or a person would write it."""
    texts: list[str] = values.texts.to_pylist()
    if not exact:
        texts = [trim(text) for text in texts]
    present = set(known)
    # Software writes whole codes as 1.0 once their column has a gap. In a key, 1.0 beside 1.5 may be meant.
    if matches(values.texts, r"^-?\d+([.,]0{1,2})?$" if exact else r"^-?\d+([.,]\d+)?$").all():
        texts = [text if text in present else _WHOLE.sub(r"\1", text) for text in texts]
    if known and not np.isnan(values.stored).all():
        # A source that stores the codes as numbers has lost the zeros that DATA's text had.
        twins = {float(level): level for level in known if re.fullmatch(r"-?\d{1,15}(\.\d+)?", level)}
        texts = [
            text if text in present else twins.get(number, text)
            for text, number in zip(texts, values.stored.tolist(), strict=True)
        ]
    return texts


def _merge(spellings: list[str], counts: list[int], known: Sequence[str]) -> list[str]:
    """Each spelling's level: DATA's spelling of it, else its commonest."""
    has_yes_and_no = {"yes", "no"} <= {text.lower() for text in (*spellings, *known) if len(text) <= LONGEST_CODE}
    keys = [_key(text, has_yes_and_no) for text in spellings]
    rows: Counter[tuple[str, str]] = Counter()
    for key, spelling, amount in zip(keys, spellings, counts, strict=True):
        rows[key, spelling] += amount
    usual = dict(rows.keys())
    if len(usual) < len(rows):  # Some key has several spellings. Sorted so, the commonest is the last and stays.
        usual = dict(sorted(rows, key=lambda pair: (rows[pair], pair)))
    if usual.keys() <= TRUTHS.keys():
        usual = dict(TRUTHS)
    usual |= {_key(level, has_yes_and_no): level for level in known}
    return [usual[key] for key in keys]


def _key(text: str, has_yes_and_no: bool) -> str:
    """What all spellings of one level have in common. Beside yes, NO is an answer and not Norway."""
    normal = unicodedata.normalize("NFKC", text)
    folded = normal.casefold().removesuffix(".")
    is_word = len(folded) > LONGEST_CODE or (has_yes_and_no and folded in ("yes", "no"))
    return folded if is_word else normal


def _unseen(levels: list[str], counts: list[int], known: Sequence[str]) -> list[str]:
    new = set(levels).difference(known)
    if not known or not new:
        return []
    rows = sum(amount for level, amount in zip(levels, counts, strict=True) if level in new)
    return [f"Not seen in training: {count(len(new), 'level')}, in {count(rows, 'row')}."]


def _doubtful_levels(values: Values, levels: list[str]) -> list[str]:
    """Levels that are kept although they may not be categories."""
    notes = []
    if (words := values.gap_words & (values.counts >= FEWEST_ROWS_TO_QUOTE)).any():
        quoted = listing(f"“{word}”" for word in sorted(set(values.texts.filter(words).to_pylist())))
        notes.append(
            f"Kept as a category, not as gaps, because the column is text: {values.cells(words)} with {quoted}."
        )
    for level, amount in zip(levels, values.counts, strict=True):
        if amount >= FEWEST_ROWS_TO_QUOTE and "total" in level.lower() and is_total(level):
            notes.append(f"Kept as data, although they may be totals of other rows: {amount:,} rows with “{level}”.")
    return notes

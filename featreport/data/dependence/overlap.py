"""Test rows that DATA already holds, as copies or as other rows of the same group.

A copy is equal in every feature and in the target. A group is named, or is what `repeats.py` found in DATA.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..rows import Array, Rows
from .repeats import Repeats
from .ties import row_hashes

# The share of DATA that must be left without the overlap, for models that are fitted on it to stand for the table. A
# convention.
SMALLEST_SHARE_LEFT = 0.2


@dataclass(frozen=True, eq=False)
class Overlap:
    """How many test rows are `copies` of rows of DATA, and how many others share the columns `by` with one.

    `in_data` marks the rows of DATA that they are tied to.
    """

    copies: int
    related: int
    by: tuple[str, ...]
    in_data: Array

    @property
    def can_be_removed(self) -> bool:
        """Whether enough of DATA is left to fit the reference models without those rows."""
        return bool((~self.in_data).mean() >= SMALLEST_SHARE_LEFT and (~self.in_data).sum() >= 10)


def find_overlap(
    rows: Rows,
    test: Rows,
    columns: Sequence[str],
    repeats: Repeats | None,
    links: Sequence[tuple[tuple[str, ...], Array, Array]],
) -> Overlap | None:
    """The test rows that are copies of rows of DATA or are linked to some, or None if there are none.

    Copies count only if there are more than chance would give. Links get no such test: one shared key is overlap. Each
    link holds the names of some columns, and their codes in DATA and in the test rows.
    """
    ours, theirs = _hashes_with_target(rows, columns), _hashes_with_target(test, columns)
    copies = np.isin(theirs, ours)
    # In a coarse table, a test row has an equal in DATA as often as a row of DATA has another. Only a share
    # four standard errors above that is overlap. DATA's own ties come in pairs, which doubles their variance.
    # Where DATA is known to hold true copies, its ties measure that copying and not chance, so every copy counts.
    chance = 0.0 if repeats and repeats.copies else pd.Index(ours).duplicated(keep=False).mean()
    if copies.mean() <= chance + 4 * np.sqrt(chance * (1 - chance) * (1 / len(test) + 2 / len(rows))):
        copies[:] = False
    in_data, related = np.isin(ours, theirs[copies]), np.zeros(len(test), dtype=bool)
    by: list[str] = []
    for names, own, other in links:
        shared = np.isin(other, own)
        if shared.any():
            related |= shared & ~copies
            in_data |= np.isin(own, other)
            by += names
    if not in_data.any():
        return None
    return Overlap(int(copies.sum()), int(related.sum()), tuple(dict.fromkeys(by)), in_data)


def _hashes_with_target(rows: Rows, columns: Sequence[str]) -> Array:
    table = rows.table[list(columns)]
    return row_hashes(pd.concat([table, pd.DataFrame(rows.y, table.index)], axis=1, ignore_index=True))


def unnamed_links(
    rows: Rows, test: Rows, keys: Sequence[pd.DataFrame], repeats: Repeats | None
) -> Iterator[tuple[tuple[str, ...], Array, Array]]:
    """What ties test rows to DATA's where the user named no group: keys, and the columns that repeated rows share."""
    if rows.times is not None and test.times is not None and test.times.min() >= rows.times.max():
        return  # In a test on later rows, the same customers return by design.
    for name in (name for name in keys[0] if name in keys[1]):
        own, other = (each[name] for each in keys)
        if not (_counts_rows(own) and _counts_rows(other)):
            codes = joint_codes([own, other])
            yield (str(name),), codes[0], codes[1]
    if repeats and not repeats.copies and all(name in rows.table and name not in keys[0] for name in repeats.columns):
        names = list(repeats.columns)
        yield repeats.columns, row_hashes(rows.table[names]), row_hashes(test.table[names])


def joint_codes(keys: Sequence[pd.Series]) -> list[Array]:
    """Codes that are equal for equal keys, in one table or across two. A row with no key belongs with no other."""
    codes = pd.factorize(pd.concat(keys))[0]
    codes = np.where(codes < 0, codes.max() + 1 + np.arange(len(codes)), codes)
    return np.split(codes, np.cumsum([len(each) for each in keys])[:-1])


def _counts_rows(key: pd.Series) -> bool:
    """Whether a key only numbers its file's rows from 0 or 1, with up to 5% of the numbers skipped.

    Two files that each number their own rows share those numbers, and no customer.
    """
    return bool(
        pd.api.types.is_numeric_dtype(key) and key.is_unique and key.min() <= 1 and key.max() <= 1.05 * len(key)
    )

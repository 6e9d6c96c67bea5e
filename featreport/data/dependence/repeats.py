"""Finding rows that belong together though the user named no group: copies, or one customer's rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...record.record import Kind
from ..privacy import FEWEST_KEYS
from ..rows import Array, Rows
from .shared_columns import LARGEST_UNIT, shared_columns
from .ties import excess_of_ties, row_hashes

# These bound the time that the search takes.
SCREENED_CELLS = 1_000_000
FIRST_COMPARED = 5
# Copies take this many times as many equal rows as chance gives. It is a convention, and is high because dependence
# among many columns multiplies ties severalfold.
EXCESS_OF_COPIES = 20


@dataclass(frozen=True, eq=False)
class Repeats:
    """Rows with equal `units` share their values in `columns`. With `copies`, that is every feature."""

    units: Array
    columns: tuple[str, ...]
    copies: bool
    key: str | None = None

    @property
    def rows(self) -> int:
        """How many rows share their unit with another."""
        sizes = np.bincount(self.units)
        return int(sizes[sizes > 1].sum())

    @property
    def sets(self) -> int:
        """How many units have more than one row."""
        return int((np.bincount(self.units) > 1).sum())


def find_repeats(
    rows: Rows, columns: Sequence[str], kinds: Mapping[str, Kind], keys: pd.DataFrame, cleared: Collection[str]
) -> Repeats | None:
    """The sets of rows that belong together, or None if the rows seem independent.

    Three signs are tried in turn: one of the `keys` repeats (that with the fewest values is taken), rows share several
    many-valued columns at once, or rows are equal in every column. A `cleared` column ties no rows.
    """
    repeating = [(column.nunique(), str(name)) for name, column in keys.items() if not column.dropna().is_unique]
    if repeating:
        name = min(repeating)[1]
        return Repeats(_gapless_units(keys[[name]]), (name,), False, name)
    columns = sorted(columns)
    screened = np.random.default_rng(0).permutation(len(rows))[: max(SCREENED_CELLS // len(columns), 2000)]
    values = np.array([rows.values(name)[screened] for name in columns]).T
    values[np.isnan(values)] = np.inf
    is_category = np.array([kinds[name] == "category" for name in columns])
    names = tuple(columns[i] for i in shared_columns(values, is_category, [kinds[name] == "date" for name in columns]))
    if 0 < len(names) < len(columns) and not any(name in cleared for name in names):
        units = _gapless_units(rows.table[list(names)])
        if np.bincount(units).max() <= max(LARGEST_UNIT, len(rows) // FEWEST_KEYS):
            key = next((name for name in names if _could_be_a_key(rows.values(name), units)), None)
            return Repeats(units, names, False, key)
    return _copies(rows.table[columns], values, is_category)


def _could_be_a_key(values: Array, units: Array) -> bool:
    """Whether a column holds whole numbers, one for each unit."""
    known = ~np.isnan(values)
    return not np.any(values[known] % 1) and len(np.unique(values[known])) == len(np.unique(units[known]))


def _copies(table: pd.DataFrame, screened: Array, is_category: Array) -> Repeats | None:
    """The sets of rows that are equal in every column, if there are far more than chance gives.

    `screened` is a sample of the table as a matrix, on which chance is judged. A table with only a few distinct rows is
    a grid of categories, and holds no copies.
    """
    # Hashing every column of a tall table is slow, and a few often tell all rows apart.
    if pd.Index(row_hashes(table.iloc[:, :FIRST_COMPARED])).is_unique:
        return None
    units = pd.factorize(row_hashes(table))[0]
    sizes = np.bincount(units)
    if sizes.max() == 1 or len(sizes) < len(units) / LARGEST_UNIT or len(sizes) < FEWEST_KEYS:
        return None
    # In a table of a few coarse columns, different people have equal rows by chance, and those are independent.
    if excess_of_ties(screened, is_category) <= EXCESS_OF_COPIES:
        return None
    return Repeats(units, tuple(table.columns), True)


def _gapless_units(table: pd.DataFrame) -> Array:
    """Codes for equal rows. A row whose first column is empty belongs with no other."""
    codes = np.where(table.iloc[:, 0].isna(), -1 - np.arange(len(table)), pd.factorize(row_hashes(table))[0])
    return np.asarray(pd.factorize(codes)[0])

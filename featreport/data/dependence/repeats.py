"""Finding rows that belong together though the user named no group: copies, or one customer's rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...record.record import Kind
from ..privacy import FEWEST_KEYS
from ..rows import Array, Rows
from .shared_columns import LARGEST_UNIT, shared_columns

SCREENED_CELLS = 1_000_000
COLUMNS_COMPARED = 60
FIRST_COMPARED = 5


@dataclass(frozen=True, eq=False)
class Repeats:
    """Rows with equal `units` share their values in `columns`. With `copies`, that is every feature."""

    units: Array
    columns: tuple[str, ...]
    copies: bool
    key: str | None = None

    @property
    def rows(self) -> int:
        """How many rows have a fellow."""
        sizes = np.bincount(self.units)
        return int(sizes[sizes > 1].sum())

    @property
    def sets(self) -> int:
        """How many units have more than one row."""
        return int((np.bincount(self.units) > 1).sum())


def find_repeats(
    rows: Rows, columns: Sequence[str], kinds: Mapping[str, Kind], keys: pd.DataFrame, cleared: Collection[str]
) -> Repeats | None:
    """Rows that share one of the `keys`, many-valued columns, or every value. A `cleared` column ties no rows."""
    repeating = [(column.nunique(), str(name)) for name, column in keys.items() if not column.dropna().is_unique]
    if repeating:
        name = min(repeating)[1]
        return Repeats(_gapless_units(keys[[name]]), (name,), False, name)
    columns = sorted(columns)
    screened = np.random.default_rng(0).permutation(len(rows))[: max(SCREENED_CELLS // len(columns), 2000)]
    values = np.array([rows.values(name)[screened] for name in columns]).T
    values[np.isnan(values)] = np.inf
    names = tuple(columns[i] for i in shared_columns(values, [kinds[name] for name in columns]))
    if 0 < len(names) < len(columns) and not any(name in cleared for name in names):
        units = _gapless_units(rows.table[list(names)])
        if np.bincount(units).max() <= max(LARGEST_UNIT, len(rows) // FEWEST_KEYS):
            key = next((name for name in names if _could_be_a_key(rows.values(name), units)), None)
            return Repeats(units, names, False, key)
    return _copies(rows.table[list(columns)], values, np.array([kinds[name] == "category" for name in columns]))


def row_hashes(table: pd.DataFrame) -> Array:
    """Numbers that are equal for equal rows, in one table or across two."""
    return np.asarray(pd.util.hash_pandas_object(table, index=False))


def _could_be_a_key(values: Array, units: Array) -> bool:
    known = ~np.isnan(values)
    return not np.any(values[known] % 1) and len(np.unique(values[known])) == len(np.unique(units[known]))


def _chance_of_a_copy(values: Array, categories: Array) -> float:
    """How often two rows would be equal if the columns were independent. One that restates another does not count."""
    codes = [pd.factorize(column)[0] for column in values.T]
    pairs = len(values) * (len(values) - 1)
    chances = np.array([((counts := np.bincount(each)) @ (counts - 1) + 1) / pairs for each in codes])
    finest = np.argsort(chances, kind="stable")[:COLUMNS_COMPARED]
    alike = pd.DataFrame(values[:, finest]).rank().corr().abs().to_numpy() > 0.9
    kept: list[int] = []
    for place, column in enumerate(finest):
        renamed = (categories[[column, finest[k]]].any() and (codes[column] == codes[finest[k]]).all() for k in kept)
        if not alike[place, kept].any() and not any(renamed):
            kept.append(place)
    return float(chances[finest[kept]].prod())


def _copies(table: pd.DataFrame, screened: Array, categories: Array) -> Repeats | None:
    # Hashing every column of a tall table is slow, and a few often tell all rows apart.
    if pd.Index(row_hashes(table.iloc[:, :FIRST_COMPARED])).is_unique:
        return None
    units = pd.factorize(row_hashes(table))[0]
    sizes = np.bincount(units)
    if sizes.max() == 1 or len(sizes) < len(units) / LARGEST_UNIT or len(sizes) < FEWEST_KEYS:
        return None
    # In a table of a few coarse columns, different people have equal rows by chance, and those are independent.
    expected = _chance_of_a_copy(screened, categories) * len(units) * (len(units) - 1)
    return Repeats(units, tuple(table.columns), True) if sizes @ (sizes - 1) > 20 * expected else None


def _gapless_units(table: pd.DataFrame) -> Array:
    """Codes for equal rows. A row whose first column is empty belongs with no other."""
    codes = np.where(table.iloc[:, 0].isna(), -1 - np.arange(len(table)), pd.factorize(row_hashes(table))[0])
    return np.asarray(pd.factorize(codes)[0])

"""The table as a study holds it: its rows, the roles of its columns, and what may be printed."""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from ..reading import Reading
from ..record.record import Kind, Task
from ..runner import Runner
from ..settings import Settings
from . import privacy
from .associations import ASSOCIATION_ROWS, Associations, measure_associations
from .bins import Bin, decimals_for, level_bins, percentile, range_bins, rounded, split_point
from .dependence.ordering import Ordering, changes_of_slow, find_ordering
from .dependence.overlap import Overlap, find_overlap, unnamed_links
from .dependence.repeats import Repeats, find_repeats
from .dependence.synthetic import Synthetic, find_synthetic
from .dictionary import Definition
from .identifiers import find_identifier
from .oddities import Oddity, oddities_of_column, oddities_of_target
from .people import FEWEST_PEOPLE
from .roles import Layout
from .rows import Array, Rows
from .sampling import draw
from .splits import LATEST, Holdout, all_held_out, hold_out, latest_share

T = TypeVar("T")
R = TypeVar("R")
SORTED_ROWS = 50_000


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """The part of a Study that needs no model.

    `rows` holds every row of DATA that has a target, of `rows_read` in all, and `test` the test rows if any were given.
    """

    rows: Rows
    test: Rows | None
    readings: tuple[Reading, ...]
    rows_read: int
    dictionary: Mapping[str, Definition]
    _layout: Layout
    _keys: tuple[pd.DataFrame, ...]
    _settings: Settings
    _powers_of_ten: Mapping[str, int]
    _shared: dict[Hashable, Any] = field(default_factory=dict, init=False)
    _locks: dict[Hashable, threading.Lock] = field(default_factory=dict, init=False)

    # The target and the columns

    @property
    def target(self) -> str:
        """The target's name."""
        return self.rows.target.name

    @property
    def task(self) -> Task:
        """Regression or classification."""
        return self.rows.target.task

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes, in the order of their codes. Of two, the event comes second."""
        return self.rows.target.classes

    @property
    def positive(self) -> str | None:
        """The event, where there are two classes."""
        return self.rows.target.positive

    @cached_property
    def features(self) -> tuple[str, ...]:
        """The features, in the table's order. A set of `together` is one feature."""
        return tuple(self._layout.features)

    def columns_of(self, feature: str) -> tuple[str, ...]:
        """The columns of `rows.table` that a feature consists of."""
        return self._layout.features[feature]

    def feature_of(self, column: str) -> str | None:
        """The feature that a column is, or is part of."""
        return self._owner.get(column)

    def kind(self, column: str) -> Kind:
        """Whether a column is a number, a category or a date."""
        return self._layout.kinds[column]

    @property
    def group(self) -> str | None:
        """The column that says which rows belong together."""
        return self._layout.roles.group

    @property
    def weight(self) -> str | None:
        """The column that weighs the rows."""
        return self._layout.roles.weight

    @property
    def time(self) -> str | None:
        """The column that the user named to put the rows in order of time."""
        return self._layout.roles.time

    @property
    def exposure(self) -> str | None:
        """The column that the target was counted over."""
        return self._layout.roles.exposure

    @property
    def segments(self) -> tuple[str, ...]:
        """The columns by whose values the results are broken down."""
        return self._layout.roles.segments

    @property
    def protected(self) -> tuple[str, ...]:
        """The protected columns."""
        return self._layout.roles.protected

    @property
    def naming_rows(self) -> tuple[str, ...]:
        """The text columns that name each row. They are features only where the user's model takes them."""
        return self._layout.naming_rows

    @property
    def cleared(self) -> Mapping[str, str]:
        """The reasons that a person gave in answer to questions, by column or by a finding's code."""
        return MappingProxyType(self._layout.cleared)

    @property
    def missing(self) -> Mapping[str, tuple[str | int | float, ...]]:
        """The values that a person said mean “unknown”, by column. They are gaps in `rows`."""
        return MappingProxyType(self._settings.missing)

    # What may be printed

    def is_masked(self, level: str) -> bool:
        """Whether a level stands in for a name that is too rare, or too much of a key, to print."""
        return privacy.is_masked(level)

    def is_identifier(self, column: str) -> bool:
        """Whether a number column's values identify rows or people, so that none may be printed."""
        if column == self.target:
            return False
        named = privacy.is_named_like_key(column) and self._distinct(column) >= privacy.FEWEST_KEYS
        return (
            named
            or column in self._layout.personal
            or column in self._identifiers
            or (self.repeats is not None and self.repeats.key == column)
        )

    def spell(self, column: str, value: float) -> str | None:
        """A value of a number or date column as text, or None if it may not be printed."""
        if self.is_identifier(column):
            return None
        if self.kind(column) == "date":
            return str(np.datetime64(round(value * 1440), "m")).replace("T", " ").removesuffix(" 00:00")
        return f"{value:{'' if self._holds_years(column) else ','}.10g}".replace("-", "−")

    def bins(self, column: str, rows: Rows | None = None, most: int = 10) -> list[Bin]:
        """All rows, or those given, in bins that may be printed: the commonest levels, or ranges and then the gaps.

        Rows of a rare or masked level are in none, and an identifier has no bins.
        """
        rows = self.rows if rows is None else rows
        if self.kind(column) == "category":
            return level_bins(rows.values(column), rows.levels(column), most)
        if self.is_identifier(column):
            return []
        return range_bins(rows.values(column), most, partial(self.spell, column), self.kind(column) == "date")

    def spell_percentiles(self, column: str, shares: Iterable[float], values: Array | None = None) -> list[str | None]:
        """Percentiles of a column, or of some of its `values`, as text that is no single row's value."""
        ordered = self._ordered(column) if values is None else np.sort(values[~np.isnan(values)])
        if len(ordered) < privacy.FEWEST_SHOWN:
            return [None for _ in shares]
        decimals, points = decimals_for(ordered), [percentile(ordered, share) for share in shares]
        dated = self.kind(column) == "date"
        return [self.spell(column, np.floor(each) if dated else rounded(each, decimals, ordered)) for each in points]

    def spell_split(self, column: str, threshold: float) -> str | None:
        """The number in `column ≤ threshold` as text that is no single row's value, or None if it cannot be."""
        point = split_point(self._ordered(column), threshold)
        return None if point is None else self.spell(column, point)

    # Shared work

    @cached_property
    def oddities(self) -> tuple[Oddity, ...]:
        """What looks like a code for “unknown” or a wild value, in the target and the features. No cell was changed."""
        tables = [self.rows] if self.test is None else [self.rows, self.test]
        units = {name: 10.0**power for name, power in self._powers_of_ten.items()}
        found = list(oddities_of_target(tables, units.get(self.target, 1)))
        for column in self._owner:
            if self.kind(column) != "category" and not self.is_identifier(column):
                values = np.concatenate([rows.values(column) for rows in tables])
                found += oddities_of_column(column, values, units.get(column, 1), self.kind(column) == "date")
        return tuple(found)

    @cached_property
    def synthetic(self) -> Synthetic | None:
        """Rows that oversampling seems to have made up."""
        if "synthetic-rows" in self.cleared:
            return None
        numbers = sorted(column for column in self._owner if self.kind(column) == "number")
        return find_synthetic(self.rows, self.test, numbers)

    @cached_property
    def repeats(self) -> Repeats | None:
        """Rows of DATA that belong together though no `group` says so."""
        return self._find_repeats(self.rows, self._ties[0])

    @cached_property
    def overlap(self) -> Overlap | None:
        """Test rows that DATA holds too."""
        rows, test = self.rows, self.test
        if test is None:
            return None
        links = list(unnamed_links(rows, test, self._ties, self.repeats)) if self.group is None else []
        if self.group is not None and rows.units is not None and test.units is not None:
            links.append(((self.group,), rows.units, test.units))
        return find_overlap(rows, test, list(self._owner), self.repeats, links)

    @cached_property
    def ordering(self) -> Ordering | None:
        """The order in time of DATA's rows, where they have one though no `time` says so."""
        if self.time is not None or "ordered-rows" in self.cleared:
            return None
        kinds = {column: self.kind(column) for column in self._owner if column not in self.cleared}
        return find_ordering(self._in_units, kinds)

    @cached_property
    def doubt(self) -> str | None:
        """Why the held-out rows can bear no verdict, if so."""
        if self.synthetic and (self.test is None or self.synthetic.in_test):
            return "Some held-out rows seem to have been made up by oversampling, and on those even noise looks useful."
        if self.test is None and not self._settings.held_out and self._latest_share is None and self.ordering:
            return "The rows follow each other in time, and the earlier or the later ones have one value of the target."
        return None

    @cached_property
    def associations(self) -> Associations:
        """How much the features, and the protected columns, say about each other."""
        table = self.rows.table
        others = {name: (name,) for name in self.protected if name in table and name not in self._layout.features}
        rows = self.sample(ASSOCIATION_ROWS)
        found = measure_associations(rows, {**self._layout.features, **others})
        if rows.times is None:
            return found
        # Unrelated slow series agree in their levels by chance, so they must agree in their changes too.
        changes = changes_of_slow(rows, (name for name in self.features if self.columns_of(name) == (name,)))
        if len(slow := changes.table.columns.tolist()) > 1:
            pairs = np.ix_(*[[found.names.index(name) for name in slow]] * 2)
            moving = measure_associations(changes, {name: (name,) for name in slow}).explained
            found.explained[pairs] = np.minimum(found.explained[pairs], moving)
        return found

    @property
    def sample_size(self) -> int:
        """The most rows that the user allows a slow model."""
        return self._settings.sample

    def sample(self, most: int) -> Rows:
        """A seeded sample of the rows that keeps rare classes, and rows that belong together."""
        return self.shared(("sample", most), lambda: draw(self._grouped, most, self.rng("sample")))

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Work that several sections of one package need, done once."""
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._shared:
                self._shared[key] = compute()
        return cast(T, self._shared[key])

    # Randomness and parallel work

    @property
    def seed(self) -> int:
        """The run's seed."""
        return self._settings.seed

    def rng(self, *purpose: str | int) -> np.random.Generator:
        """A generator that depends only on the seed and the purpose, never on which other sections run."""
        return self._runner.rng(*purpose)

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Apply a function through joblib. It may run in another process, so pass it arrays and not the Study."""
        return self._runner.map(function, items)

    @cached_property
    def _runner(self) -> Runner:
        return Runner(self.seed, self._settings.jobs)

    @cached_property
    def _owner(self) -> dict[str, str]:
        return {column: name for name, columns in self._layout.features.items() for column in columns}

    @cached_property
    def _in_units(self) -> Rows:
        return self.rows.with_units(self.repeats.units) if self.repeats else self.rows

    @cached_property
    def _grouped(self) -> Rows:
        """The rows with the units and the times that were found in them."""
        return replace(self._in_units, times=self.ordering.times) if self.ordering else self._in_units

    @cached_property
    def _latest_share(self) -> float | None:
        if self.ordering:
            return latest_share(self._grouped, self.rng)
        return None if self.time is None else LATEST

    @cached_property
    def _ties(self) -> list[pd.DataFrame]:
        """In DATA and in any test table, the keys that tie rows together."""

        def ties(name: str, column: pd.Series) -> bool:
            personal = name in self._layout.personal and column.nunique() >= FEWEST_PEOPLE
            is_cleared = name in self.cleared or "repeated-rows" in self.cleared
            return not is_cleared and (personal or privacy.is_key(name, column.nunique(), column.count()))

        names = sorted(str(name) for name, column in self._keys[0].items() if ties(str(name), column))
        return [keys[[name for name in names if name in keys]] for keys in self._keys]

    @cached_property
    def _holdout(self) -> Holdout:
        """The folds on which models are fitted and scored."""
        rows, test, overlap = self._grouped, self.test, self.overlap
        if test is not None and (repeats := self._find_repeats(test, self._ties[1])):
            test = test.with_units(repeats.units)
        apart = rows.take(np.flatnonzero(~overlap.in_data)) if overlap and overlap.can_be_removed else rows
        return hold_out(apart, test, self._latest_share, self.sample_size, self.rng)

    @cached_property
    def _users_holdout(self) -> Holdout:
        """The rows on which a model that the user fitted is scored."""
        if self._settings.held_out and self.time is None:
            return all_held_out(self._grouped, self.sample_size, self.rng)
        return self._holdout

    @cached_property
    def _identifiers(self) -> dict[str, str]:
        found = {name: find_identifier(self.rows, name, self.kind(name)) for name in self._owner}
        return {name: evidence for name, evidence in found.items() if evidence}

    def _distinct(self, column: str) -> int:
        return self.shared(("distinct", column), lambda: self.rows._table[column].nunique())

    def _ordered(self, column: str) -> Array:
        values = self.sample(SORTED_ROWS).values(column)
        return self.shared(("ordered", column), lambda: np.sort(values[~np.isnan(values)]))

    def _holds_years(self, column: str) -> bool:
        values = (self.rows.y if column == self.target else self.rows.values(column))[:1000]
        return not np.any((values < 1800) | (values > 2300))

    def _find_repeats(self, rows: Rows, keys: pd.DataFrame) -> Repeats | None:
        if self.group is not None or "repeated-rows" in self.cleared:
            return None
        columns = list(self._owner)
        return find_repeats(rows, columns, self._layout.kinds, keys, self.cleared)

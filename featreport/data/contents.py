"""The table's rows, and the part that each column plays."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType

from ..reading import Reading
from ..record.record import Kind, Task
from ..settings import Settings
from .dictionary import Definition
from .roles import Layout
from .rows import Rows


@dataclass(frozen=True, eq=False, repr=False)
class Contents:
    """The part of a Study that only looks up what was read and what the user named.

    `rows` holds every row of DATA that has a target, of `rows_read` in all, and `test` the test rows if any were given.
    """

    rows: Rows
    test: Rows | None
    readings: tuple[Reading, ...]
    rows_read: int
    dictionary: Mapping[str, Definition]
    _layout: Layout
    _settings: Settings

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

    @cached_property
    def _owner(self) -> dict[str, str]:
        return {column: name for name, columns in self._layout.features.items() for column in columns}

"""From typed tables to the rows that a study uses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..reading import TypedTable
from .dependence.overlap import joint_codes
from .hiding import reason_to_hide_labels, stand_ins
from .labels import YES_AND_NO
from .people import find_people, people_per_level
from .roles import Layout
from .rows import CACHED_ROWS, Array, Rows
from .selecting import part_of
from .target import Target
from .titles import is_titled_like_key


def key_columns(table: TypedTable, layout: Layout, usable: Array) -> pd.DataFrame:
    """Columns that name people or are titled like keys. Even one that was dropped tells which rows belong together."""
    keys = {name for name in table.names if name in layout.person_keys or is_titled_like_key(name)}
    positions = [i for i, name in enumerate(table.names) if name in keys and name != layout.roles.target]
    return part_of(table.own.iloc[:, positions].set_axis([table.names[i] for i in positions], axis=1), usable)


def prepare_rows(
    frames: list[pd.DataFrame],
    owns: list[pd.DataFrame | None],
    used: tuple[str, ...],
    layout: Layout,
    target: Target,
    keys: Sequence[pd.DataFrame],
) -> list[Rows]:
    """DATA's rows and the test rows, with the same stand-ins for levels and the same codes for groups and people."""
    tables = [
        replace(_rows(frame, layout, target), _own=own, own_columns=used)
        for frame, own in zip(frames, owns, strict=True)
    ]
    if layout.roles.group is not None:
        units = joint_codes([frame[layout.roles.group] for frame in frames])
        tables = [rows.with_units(codes) for rows, codes in zip(tables, units, strict=True)]
    everyone = None
    if people := find_people(tables, keys, layout):
        tables = [replace(rows, people=codes) for rows, codes in zip(tables, people, strict=True)]
        everyone = np.concatenate(people)

    categories = [column for column in tables[0].table if layout.kinds[str(column)] == "category"]
    levels = {str(column): _shown_levels(str(column), frames, everyone, layout) for column in categories}
    if target.classes:
        target = replace(target, classes=_shown_classes(tables, everyone, layout))
    return [replace(rows, _table=_renamed(rows.table, levels), target=target) for rows in tables]


def _rows(frame: pd.DataFrame, layout: Layout, target: Target) -> Rows:
    """One table's Rows, with the columns that the report uses. With an exposure, the target becomes a rate.

    Weights are scaled to a mean of 1, and are None if they are all equal.
    """
    roles = layout.roles

    def values(column: str | None) -> Array | None:
        return None if column is None else frame[column].to_numpy(copy=True)

    columns = [column for members in layout.features.values() for column in members]
    columns += [name for name in (*roles.protected, *roles.segments) if name in frame]
    y, given_weights, exposure = target.encode(frame[target.name]), values(roles.weight), values(roles.exposure)
    weights = np.ones(1) if given_weights is None else given_weights
    if exposure is not None:
        y, weights = y / exposure, weights * exposure
    return Rows(
        frame[list(dict.fromkeys(columns))],
        y,
        target,
        weights=None if np.all(weights == weights[0]) else weights / weights.mean(),
        times=values(roles.time),
        exposure=exposure,
        given_weights=given_weights,
    )


def _shown_levels(column: str, frames: list[pd.DataFrame], people: Array | None, layout: Layout) -> list[str]:
    """A category's levels as they may be printed, counting the people of DATA and the test rows together."""
    # The last table has the levels of all, since the test rows' new levels are added after DATA's.
    levels = frames[-1][column].cat.categories.tolist()
    codes = np.concatenate([frame[column].cat.codes for frame in frames])
    return _shown(column, levels, codes, people, column in layout.reasons_to_hide, layout)


def _shown_classes(tables: list[Rows], people: Array | None, layout: Layout) -> tuple[str, ...]:
    """The target's classes as they may be printed."""
    target, codes = tables[0].target, np.concatenate([rows.y for rows in tables])
    may_name_people = reason_to_hide_labels(target.name, target.labels) is not None
    shown = _shown(target.name, target.labels, codes, people, may_name_people, layout)
    # However few people have the event, a reader must be told which it is.
    return target.labels if all(label.casefold() in YES_AND_NO for label in target.labels) else tuple(shown)


def _shown(
    column: str, labels: Sequence[str], codes: Array, people: Array | None, may_name_people: bool, layout: Layout
) -> list[str]:
    """Some labels with stand-ins for the rare and the hidden.

    `codes` gives each row's label, and `people` its person.
    """
    counts = people_per_level(codes, people, len(labels))
    if people is not None and counts.max() == 1:
        # This is the people's own key. Its labels are hidden rather than rare, so that `unmasked` can show them.
        counts, may_name_people = people_per_level(codes, None, len(labels)), True
    return stand_ins(labels, counts, may_name_people, column in layout.roles.unmasked)


def _renamed(table: pd.DataFrame, levels: dict[str, list[str]]) -> pd.DataFrame:
    """The table with these names for its categories' levels."""
    for column, names in levels.items():
        table[column] = pd.Categorical.from_codes(table[column].cat.codes, pd.Index(names))
    # A copy holds like columns in one block, from which rows are taken in one go.
    return table.copy() if len(table) <= CACHED_ROWS else table

"""From typed tables to the rows that a study uses."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..errors import InputError
from ..prose import count
from ..reading import Reading, TypedTable
from .dependence.overlap import joint_codes
from .privacy import is_named_like_key, masked_levels
from .roles import Layout, Roles
from .rows import CACHED_ROWS, Array, Rows
from .target import Target

FEWEST_ROWS = 10


def usable_rows(table: TypedTable, roles: Roles, where: str, readings: list[Reading]) -> Array:
    """Which rows have a target and some weight. Those that do not are noted in `readings`."""
    usable = table.tidy[roles.target].notna().to_numpy()
    noun = "row" if where == "DATA" else "test row"
    if not usable.all():
        readings.append(Reading(roles.target, f"Left out: {count(int((~usable).sum()), noun)} with no target."))
    _check_roles(table, roles, usable, noun)
    if roles.weight is not None:
        weights = table.tidy[roles.weight].to_numpy()
        if (weights[usable] < 0).any():
            raise InputError(f"The weight column {roles.weight!r} has negative values.")
        if zeros := int((weights[usable] == 0).sum()):
            readings.append(Reading(roles.weight, f"Left out: {count(zeros, noun)} with a weight of 0."))
        usable = usable & (weights > 0)
    if usable.sum() < FEWEST_ROWS:
        raise InputError(
            f"Too few rows: {where} has {count(int(usable.sum()), 'row')} with a value in the target "
            f"{roles.target!r}, and at least {FEWEST_ROWS} are needed."
        )
    return usable


def _check_roles(table: TypedTable, roles: Roles, usable: Array, noun: str) -> None:
    for role, column in (("weight", roles.weight), ("time", roles.time), ("exposure", roles.exposure)):
        if column is None:
            continue
        if table.kinds[column] == "category":
            raise InputError(
                f"The {role} column {column!r} must hold {'numbers or dates' if role == 'time' else 'numbers'}."
            )
        if gaps := int(table.tidy[column][usable].isna().sum()):
            raise InputError(f"The {role} column {column!r} is empty in {count(gaps, noun)}. Fill or remove them.")
    if roles.exposure is not None and (wrong := int((table.tidy[roles.exposure][usable] <= 0).sum())):
        raise InputError(
            f"The exposure column {roles.exposure!r} is 0 or less in {count(wrong, noun)}. "
            "An exposure must be positive: correct or remove them."
        )


def part_of(frame: pd.DataFrame, usable: Array) -> pd.DataFrame:
    """The usable rows of a frame."""
    return frame if usable.all() else frame[usable].reset_index(drop=True)


def key_columns(table: TypedTable, layout: Layout, usable: Array) -> pd.DataFrame:
    """Columns that name people or are named like keys. Even one that was dropped tells which rows belong together."""
    keys = {name for name in table.names if name in layout.personal or is_named_like_key(name)} - {layout.roles.target}
    named = [i for i, name in enumerate(table.names) if name in keys]
    return part_of(table.own.iloc[:, named].set_axis([table.names[i] for i in named], axis=1), usable)


def prepare_rows(
    frames: list[pd.DataFrame], owns: list[pd.DataFrame | None], used: tuple[str, ...], layout: Layout, target: Target
) -> list[Rows]:
    """DATA's rows and the test rows, with the same level names and the same codes for groups."""
    roles = layout.roles
    columns = [column for members in layout.features.values() for column in members]
    columns = list(
        dict.fromkeys([*columns, *(name for name in (*roles.protected, *roles.segments) if name in frames[0])])
    )
    shown = [frame[columns].copy(deep=False) for frame in frames]
    for column in columns:
        if layout.kinds[column] == "category":
            names = masked_levels(column, [frame[column] for frame in frames], column in layout.personal)
            for frame in shown:
                frame[column] = pd.Categorical.from_codes(frame[column].cat.codes, pd.Index(names))
    units: Sequence[Array | None] = (
        joint_codes([frame[roles.group] for frame in frames]) if roles.group else [None] * len(frames)
    )
    prepared = []
    for frame, tidy, own, codes in zip(frames, shown, owns, units, strict=True):
        y, weights = target.encode(frame[target.name]), frame[roles.weight].to_numpy() if roles.weight else np.ones(1)
        exposure = frame[roles.exposure].to_numpy(copy=True) if roles.exposure else None
        if exposure is not None:
            y, weights = y / exposure, weights * exposure
        prepared.append(
            Rows(
                # A copy holds like columns in one block, from which rows are taken in one go.
                tidy.copy() if len(tidy) <= CACHED_ROWS else tidy,
                y,
                target,
                weights=None if np.all(weights == weights[0]) else weights / weights.mean(),
                units=codes,
                times=frame[roles.time].to_numpy(copy=True) if roles.time else None,
                exposure=exposure,
                _own=own,
                own_columns=used,
            )
        )
    return prepared

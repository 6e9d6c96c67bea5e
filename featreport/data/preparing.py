"""From typed tables to the rows that a study uses."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..reading import TypedTable
from .dependence.overlap import joint_codes
from .privacy import is_named_like_key, masked_levels
from .roles import Layout
from .rows import CACHED_ROWS, Array, Rows
from .selecting import part_of
from .target import Target


def key_columns(table: TypedTable, layout: Layout, usable: Array) -> pd.DataFrame:
    """Columns that name people or are named like keys. Even one that was dropped tells which rows belong together."""
    keys = {name for name in table.names if name in layout.personal or is_named_like_key(name)} - {layout.roles.target}
    named = [i for i, name in enumerate(table.names) if name in keys]
    return part_of(table.own.iloc[:, named].set_axis([table.names[i] for i in named], axis=1), usable)


def prepare_rows(
    frames: list[pd.DataFrame],
    owns: list[pd.DataFrame | None],
    used: tuple[str, ...],
    layout: Layout,
    target: Target,
    keys: Sequence[pd.DataFrame] = (),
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
                given_weights=frame[roles.weight].to_numpy(copy=True) if roles.weight else None,
            )
        )
    return prepared

"""From the user's table, model and settings to a Study."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .data.dictionary import read_dictionary
from .data.preparing import key_columns, part_of, prepare_rows, usable_rows
from .data.roles import assign_roles, lay_out
from .data.rows import Array, Rows
from .data.task import read_target
from .errors import InputError
from .evidence.metrics import choose_metric
from .models.adapter import Adapter
from .models.files import open_model
from .models.inspecting import model_inputs, task_of
from .models.users import UsersModel
from .reading import Reading, Table, read_tables
from .settings import PATHS, Settings
from .study import Study

HASHED_PREDICTIONS = 200


@dataclass(frozen=True)
class Inputs:
    """What a run was given, for its provenance."""

    data: Any
    table: pd.DataFrame
    test_table: pd.DataFrame | None
    predictions: Array | None
    paths: tuple[Path, ...]


def as_path(source: Any) -> Path | None:
    """The path, if that is how a table or a model was given."""
    return Path(source) if isinstance(source, str | os.PathLike) else None


def build_study(data: Any, settings: Settings, adapters: Sequence[Adapter] = ()) -> tuple[Study, Inputs]:
    """Read and check everything, so that unusable input is refused before any method runs."""
    estimator, readings = _open_model(settings)
    table, test = read_tables(settings, data)
    tables = [table] if test is None else [table, test]
    roles = assign_roles(table, settings)
    readings += table.readings
    if test is not None:
        readings += [Reading(each.column, f"In the test rows: {each.note}") for each in test.readings]
    kept = [usable_rows(each, roles, where, readings) for each, where in zip(tables, ("DATA", "test"), strict=False)]
    frames = [part_of(each.tidy, usable) for each, usable in zip(tables, kept, strict=True)]

    task = settings.task if estimator is None else task_of(estimator, settings.task)
    family = settings.family or ("poisson" if roles.exposure else None)
    column, kind = frames[0][roles.target], table.kinds[roles.target]
    target = read_target(roles.target, column, kind, task, settings.positive, family)
    used = () if estimator is None else model_inputs(estimator, table, roles)
    layout = lay_out(table, frames[0], roles, used, settings.cleared)
    owns = [_own(each, used, usable) if used else None for each, usable in zip(tables, kept, strict=True)]
    rows = prepare_rows(frames, owns, used, layout, target)

    model = (
        None if estimator is None else UsersModel.of(estimator, used, target, rows[0], settings.positive is not None)
    )
    if model and roles.target in used:
        _refuse_if_it_reads_the_target(model, rows[0])
    metric = choose_metric(settings.metric, model.output if model else None, rows[-1])
    keys = tuple(key_columns(each, layout, usable) for each, usable in zip(tables, kept, strict=True))
    study = Study(
        rows=rows[0],
        test=None if test is None else rows[1],
        readings=tuple(readings),
        rows_read=len(table.tidy),
        dictionary=read_dictionary(settings, layout),
        _layout=layout,
        _keys=keys,
        _settings=settings,
        model=model,
        metric=metric,
    )
    paths = tuple(
        path.resolve() for source in (data, *(getattr(settings, name) for name in PATHS)) if (path := as_path(source))
    )
    predictions = model.predict(rows[-1].take(np.arange(min(len(rows[-1]), HASHED_PREDICTIONS)))) if model else None
    return study, Inputs(data, table.tidy, None if test is None else test.tidy, predictions, paths)


def _open_model(settings: Settings) -> tuple[Any, list[Reading]]:
    if settings.held_out and (settings.model is None or settings.test is not None):
        raise InputError("--held-out says that --model never saw DATA. It needs --model, and does not go with --test.")
    if settings.model is not None and settings.test is None and not settings.held_out:
        raise InputError(
            "A model must be judged on held-out rows, which it never saw. "
            "Name them with --test FILE, or say with --held-out that it never saw DATA."
        )
    if not (path := as_path(settings.model)):
        return settings.model, []
    estimator, notes = open_model(path, settings.trust_pickle)
    return estimator, [Reading(None, note) for note in notes]


def _refuse_if_it_reads_the_target(model: UsersModel, rows: Rows) -> None:
    """A Pipeline that was fitted on the whole table may name the target among its columns, and drop it."""
    at = np.arange(min(len(rows), HASHED_PREDICTIONS))
    others = np.where(rows.y[at] == rows.y.min(), rows.y.argmax(), rows.y.argmin())
    if np.abs(model.changes(rows, at, [(model.target.name,)], others[None])).max() > 1e-9:
        raise InputError(f"The model takes the target {model.target.name!r} as an input. Check --target.")


def _own(table: Table, used: tuple[str, ...], usable: Array) -> pd.DataFrame:
    position = {name: i for i, name in enumerate(table.names)}
    if lacking := [name for name in used if name not in position]:
        raise InputError(f"The model needs the column {lacking[0]!r}, which the test rows lack.")
    return part_of(table.own.iloc[:, [position[name] for name in used]], usable)

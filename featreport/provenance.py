"""What it takes to repeat a run, with no folder, user or host name in it."""

import hashlib
import platform
import shlex
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .building import Inputs, as_path
from .record.record import Fingerprint, Provenance
from .registry import Entry
from .settings import PATHS, Settings

LIBRARIES = ("featreport", "numpy", "pandas", "scipy", "scikit-learn", "statsmodels", "xgboost", "matplotlib")


def provenance_of(settings: Settings, inputs: Inputs, entries: list[Entry]) -> Provenance:
    """The hashes, settings, versions and call of a run."""
    plain = _plain(settings)
    defaults = _plain(Settings(target=""))
    changed = {name: value for name, value in plain.items() if value != defaults[name]}
    data = _fingerprint(inputs.data, _table_hash(inputs.table))
    from_files = data.file and all(as_path(given) for name in PATHS if (given := getattr(settings, name)) is not None)
    return Provenance(
        created=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        data=data,
        test=None if inputs.test_table is None else _fingerprint(settings.test, _table_hash(inputs.test_table)),
        model=None if inputs.predictions is None else _fingerprint(settings.model, _model_hash(inputs.predictions)),
        settings=plain,
        versions=dict(library_versions()),
        plugins={entry.package: entry.version for entry in entries},
        call=_command(data.file or "", changed) if from_files else _python_call(data.file, changed),
    )


@cache
def library_versions() -> tuple[tuple[str, str], ...]:
    """The versions of Python and of the libraries that compute and draw."""
    return (("python", platform.python_version()), *((name, version(name)) for name in LIBRARIES))


def _plain(settings: Settings) -> dict[str, Any]:
    plain = settings.model_copy(update=dict.fromkeys(PATHS)).model_dump(mode="json", fallback=str)
    for name in PATHS:
        if (given := getattr(settings, name)) is not None:
            path = as_path(given)
            plain[name] = path.name if path else f"<{type(given).__name__}>"
    plain["options"] = {key: _without_folder(value) for key, value in plain["options"].items()}
    return plain


def _without_folder(value: Any) -> Any:
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value


def _fingerprint(source: Any, content: str) -> Fingerprint:
    if not (path := as_path(source)):
        return Fingerprint(None, None, content)
    with path.open("rb") as file:
        return Fingerprint(path.name, hashlib.file_digest(file, "sha256").hexdigest(), content)


def _table_hash(table: pd.DataFrame) -> str:
    """A hash of the values as they were read, so that it is the same for any spelling or format of the table."""
    digest = hashlib.sha256()
    for name, column in table.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            digest.update(ascii([name, *column.cat.categories]).encode())
            digest.update(column.cat.codes.to_numpy("<i8").data)
        else:
            values = column.to_numpy("<f8") + 0.0  # Adding zero makes −0.0 plain.
            values[np.isnan(values)] = np.nan  # A NaN has many bit patterns.
            digest.update(ascii([name]).encode())
            digest.update(values.data)
    return digest.hexdigest()


def _model_hash(predictions: np.ndarray) -> str:
    """A model's bytes differ between two saves of it. What it predicts does not."""
    return hashlib.sha256(np.ascontiguousarray(predictions.round(12) + 0.0, dtype="<f4").data).hexdigest()


def _command(file: str, changed: dict[str, Any]) -> str:
    words = [word for name, value in changed.items() for word in _flags(name, value)]
    return shlex.join(["featreport", "run", file, *words])


def _flags(name: str, value: Any) -> Iterator[str]:
    flag = "--set" if name == "options" else f"--{name.replace('_', '-')}"
    if isinstance(value, bool):
        yield flag if value else f"--no-{flag[2:]}"
    elif isinstance(value, dict):
        escaped = {key.replace("=", r"\="): items for key, items in value.items()}
        yield from _flags(name, [f"{key}={item}" for key, items in escaped.items() for item in _listed(items)])
    else:
        for item in _listed(value):
            yield from (flag, str(item))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _python_call(file: str | None, changed: dict[str, Any]) -> str:
    keywords = [
        f"{name}={name if name in PATHS and value.startswith('<') else repr(value)}" for name, value in changed.items()
    ]
    return f"featreport.analyze({', '.join([repr(file) if file else 'table', *keywords])})"

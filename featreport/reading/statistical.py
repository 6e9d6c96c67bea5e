"""Read a SAS, SPSS or Stata file, with its dates and value labels."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from ..errors import InputError
from .limits import check_size
from .table import Reading
from .values import FEW_VALUES
from .words import spell

_READERS: dict[str, Callable[..., Any]] = {
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".xpt": pyreadstat.read_xport,
    ".dta": pyreadstat.read_dta,
    ".sav": pyreadstat.read_sav,
}


def read_statistical(path: Path, encoding: str | None) -> tuple[pd.DataFrame, list[Reading]]:
    """The table, in which a column with value labels is a category of those labels."""
    read = _READERS[path.suffix.lower()]
    try:
        _, meta = read(path, metadataonly=True, encoding=encoding)
        # A transport file does not count its rows, but they all have one length.
        rows = meta.number_rows or path.stat().st_size // max(1, sum(meta.variable_storage_width.values()))
        check_size(rows, meta.number_columns)
        frame, meta = read(path, dates_as_pandas_datetime=True, encoding=encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"The file {path.name!r} cannot be read: {error}. If its text is at fault, name the --encoding."
        ) from None
    readings = []
    for name, labels in meta.variable_value_labels.items():
        present = set(frame[name].dropna().unique())
        if len(present - labels.keys()) > FEW_VALUES:
            readings.append(Reading(name, "Read without its value labels, which cover only some of its values."))
        else:
            levels = {value: labels.get(value) or spell(value) for value in present}
            frame[name] = frame[name].map(levels).astype("category")
            readings.append(Reading(name, "Read as categories, named by its value labels."))
    return frame, readings

"""The ways in which columns give the target away. Each search returns evidence that follows a column's name."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...data.rows import Rows
from ...data.splits import ENOUGH_ROWS
from .encodings import find_encodings
from .events import find_event_marks
from .fillings import find_fillings
from .formulas import find_formulas
from .single import find_single_leaks
from .windows import find_windows

LEAK_ROWS = 5000


def find_leaks(
    rows: Rows, sample: Rows, test: Rows | None, columns: Sequence[str], dates: Sequence[str], seed: int
) -> dict[str, str]:
    """The evidence against each column. A `sample` of the rows is searched, and all are read where that matters."""
    if len(sample) < ENOUGH_ROWS:
        return {}
    numbers = sorted(column for column in columns if not sample.levels(column))
    whole = rows if test is None else _joined(rows, test, columns)
    windows = find_windows(whole, sample, columns, dates)
    # Where several searches find a column, the later one says more exactly what it is.
    found = find_event_marks(rows, sample, columns, seed) | find_single_leaks(sample, columns, seed)
    found |= find_fillings(sample, numbers)
    found |= find_encodings(whole, sample, len(whole) - len(rows), columns)
    # With the leaking window, honest lags of the target would complete a formula.
    found |= find_formulas(sample, [name for name in numbers if name not in windows]) | windows
    return {column: found[column] for column in columns if column in found}


def _joined(rows: Rows, test: Rows, columns: Sequence[str]) -> Rows:
    """DATA and then the test rows, since a feature may have been worked out before they were parted."""
    table = pd.DataFrame({name: np.concatenate([rows.values(name), test.values(name)]) for name in columns}, copy=False)
    parts = {name: (getattr(rows, name), getattr(test, name)) for name in ("weights", "units", "times", "exposure")}
    shared: dict[str, Any] = {
        name: np.concatenate(pair) for name, pair in parts.items() if all(each is not None for each in pair)
    }
    return Rows(table, np.concatenate([rows.y, test.y]), rows.target, **shared)

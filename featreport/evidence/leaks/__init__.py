"""The ways in which columns give the target away. Each search returns evidence that follows a column's name."""

from collections.abc import Sequence

from ...data.rows import Rows
from .encodings import find_encodings
from .events import find_event_marks
from .formulas import find_formulas
from .single import find_single_leaks

LEAK_ROWS = 5000
FEWEST_ROWS = 30


def find_leaks(rows: Rows, sample: Rows, columns: Sequence[str], seed: int) -> dict[str, str]:
    """The evidence against each column. A `sample` of the rows is searched, and all are read where that matters."""
    if len(sample) < FEWEST_ROWS:
        return {}
    numbers = sorted(column for column in columns if not sample.levels(column))
    found = find_event_marks(rows, sample, columns, seed) | find_single_leaks(sample, columns, seed)
    found |= find_encodings(rows, sample, numbers, sorted(set(columns) - set(numbers)))
    found |= find_formulas(sample, numbers)
    return {column: found[column] for column in columns if column in found}

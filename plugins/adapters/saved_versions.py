"""scikit-learn's models predict as they did only under the release that saved them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sklearn.exceptions import InconsistentVersionWarning

from featreport import InputError


@contextmanager
def checked_version(path: Path, notes: list[str]) -> Iterator[None]:
    """While a file is loaded, note another patch release and refuse another minor one, also where loading fails."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            yield
        finally:
            found = [each.message for each in caught if isinstance(each.message, InconsistentVersionWarning)]
            for warning in found[:1]:
                theirs, ours = warning.original_sklearn_version, warning.current_sklearn_version
                notes.append(f"{path.name} was saved with scikit-learn {theirs}, and {ours} is installed.")
                if theirs.split(".")[:2] != ours.split(".")[:2]:
                    raise InputError(
                        f"{notes[-1]} Its predictions could differ. "
                        f"Install scikit-learn=={theirs}, or fit and save it again."
                    )

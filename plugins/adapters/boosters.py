"""What the libraries of trees need alike."""

from typing import Any

import numpy as np
from scipy import sparse

from featreport import Array


def by_output(values: Any, rows: int, inputs: int) -> Array:
    """A library's SHAP values by row, output and input, with the base value last."""
    return np.asarray(values.toarray() if sparse.issparse(values) else values, float).reshape(rows, -1, inputs + 1)

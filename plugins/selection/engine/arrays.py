"""Array types, and the cutting of rows into blocks that fit in the processor's cache."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]

BLOCK_CELLS = 2**18


def row_blocks(rows: int, width: int, least: int = 512) -> Iterator[slice]:
    size = max(BLOCK_CELLS // max(width, 1), least)
    return (slice(start, start + size) for start in range(0, rows, size))

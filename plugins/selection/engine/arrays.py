"""Array types, and the cutting of rows into blocks that fit in the processor's cache."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]

BLOCK_CELLS = 2**20


def row_blocks(rows: int, width: int, least: int = 4096) -> list[slice]:
    size = max(BLOCK_CELLS // max(width, 32), least)
    return [slice(start, start + size) for start in range(0, rows, size)]

"""How far two sets of rows differ in one column."""

import numpy as np
from scipy.stats import chi2

from .rows import Array, Rows

# The population stability index from which credit-risk practice calls a shift large.
LARGE_SHIFT = 0.2
BINS = 10


def population_stability(before: Rows, after: Rows, of: str | tuple[Array, Array]) -> tuple[float, float]:
    """The population stability index, and the chance of one so large between two samples of one population.

    `of` is a column, or a number for each row on either side, such as a model's predictions. The index is Σ (p − q)
    log(p / q) over the cells' shares p and q. Without a shift, it is about (1/n + 1/m) times a chi-square. A number's
    cells are cut at the deciles of `before`, and a category's are its commonest levels and the rest. Gaps have a cell
    of their own.
    """
    old, new = (before.values(of), after.values(of)) if isinstance(of, str) else of
    if isinstance(of, str) and before.levels(of):
        levels, counts = np.unique(np.concatenate([old, new]), return_counts=True)
        common = levels[np.argsort(-counts, kind="stable")[: 2 * BINS]]
        cells = [np.where(np.isin(values, common), values + 2, 1) for values in (old, new)]
    else:
        known = old[~np.isnan(old)]
        edges = np.unique(np.quantile(known, np.linspace(0, 1, BINS + 1)[1:-1])) if len(known) else np.empty(0)
        # A value on an edge gets a cell of its own, or a column of mostly zeros would fall in one.
        cells = [1 + np.searchsorted(edges, values) + np.searchsorted(edges, values, "right") for values in (old, new)]
    codes = [np.where(np.isnan(values), 0, each).astype(int) for values, each in zip((old, new), cells, strict=True)]
    size = max(each.max() for each in codes) + 1
    shares = np.array([np.bincount(each, rows.shares, size) for each, rows in zip(codes, (before, after), strict=True)])
    sizes = np.array([_independent_rows(before), _independent_rows(after)])
    shares = shares[:, shares.any(axis=0)]
    # Half a row is added to each cell, so that an empty one has a finite logarithm.
    shares = (shares + 0.5 / sizes.min()) / (1 + shares.shape[1] * 0.5 / sizes.min())
    index = float((shares[0] - shares[1]) @ np.log(shares[0] / shares[1]))
    return index, float(chi2.sf(index / (1 / sizes).sum(), max(shares.shape[1] - 1, 1)))


def _independent_rows(rows: Rows) -> float:
    """Kish's effective sample size, with the rows of each unit counted as one."""
    by_unit: Array = np.bincount(rows.unit_codes(), rows.shares)
    return float(1 / (by_unit @ by_unit))

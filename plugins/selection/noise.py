"""How often a feature that has nothing to do with the target would be selected on subsamples of one table."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import bdtr, chdtrc, chdtri, chndtr

from .engine.arrays import Floats, Ints
from .engine.model import Criterion
from .engine.weighting import residuals
from .searches import Searches
from .subsamples import Choices

LUCKY = 0.95
_QUANTILES = (np.arange(100) + 0.5) / 100


@dataclass(frozen=True)
class Noise:
    """For each feature, the frequency of noise of its shape: on average, and the most for all but the `LUCKY`.

    Subsamples share rows, so noise that happens to fit the whole table is selected again and again.
    """

    coefficients: Ints
    average: Floats
    reach: Floats

    @classmethod
    def of(cls, searches: Searches, choices: Choices, chosen: tuple[int, ...]) -> Self:
        problem, rows = searches.problem, choices.rows
        widths = problem.empty.rank_changes(np.arange(problem.features))
        # The rank of the rest of the model that a feature usually joins.
        others = np.rint(1 + np.median(choices.chosen @ widths) - widths * (choices.chosen.mean(axis=0) > 0.5))
        others = np.clip(others, 1, max(rows // 2, 1)).astype(np.intp)
        penalty = Criterion(searches.options.criterion, rows, problem.equations).penalty
        with np.errstate(invalid="ignore"):
            hurdles = penalty(others + widths, others + widths) - penalty(others, others)
            # Bartlett's correction: on few rows the likelihood ratio runs larger than χ².
            hurdles *= np.maximum(rows - others - widths / 2 - 1, 1) / rows
        hurdles = np.nan_to_num(hurdles / _inflation(searches, chosen), nan=1e6, posinf=1e6)
        degrees, share = widths * problem.equations, rows / problem.rows
        cases = list(zip(degrees.tolist(), hurdles.round(2).tolist(), strict=True))
        rates = {case: _rates(*case, share, len(choices.chosen)) for case in set(cases)}
        average, reach = np.array([rates[case] for case in cases]).T
        return cls(degrees, average, reach)


def _rates(degrees: int, hurdle: float, share: float, count: int) -> tuple[float, float]:
    """Given its χ² on all rows, a subsample's statistic is noncentral χ², and the count of selections binomial."""
    if degrees == 0:
        return 0.0, 0.0
    luck = chdtri(degrees, _QUANTILES) * share / (1 - share)
    chances = np.clip(1 - chndtr(hurdle / (1 - share), degrees, luck), 0, 1)
    at_most = bdtr(np.arange(count + 1)[:, None], count, chances).mean(axis=1)
    return float(chdtrc(degrees, hurdle)), int(np.argmax(at_most >= LUCKY)) / count


def _inflation(searches: Searches, chosen: tuple[int, ...]) -> Floats:
    """How much larger than χ² each feature's statistic runs: through overdispersion, and through groups."""
    data, groups = searches.data, searches.groups
    inflation = np.ones(len(searches.features))
    if data.family == "poisson" and data.weights is None:
        inflation *= max(searches.final(chosen).dispersion, 0.01)
    if groups is None or len(groups) == groups.max() + 1:
        return inflation
    errors, sizes = residuals(data, searches.problem, chosen)[0], np.bincount(groups)
    squares = np.sum(errors**2) + 1e-300
    products = sum(np.sum(np.bincount(groups, line) ** 2) for line in errors) - squares
    likeness = np.clip(products / (sizes @ (sizes - 1)) / (squares / len(groups)), 0, 1)
    # Kish's design effect: the errors' likeness within groups, times the feature's.
    sums, spread = np.zeros((len(sizes), data.design.width)), np.zeros(data.design.width)
    for rows, block in data.blocks(None):
        np.add.at(sums, groups[rows], block[:-1].T)
        spread += np.sum(block[:-1] ** 2, axis=1)
    means = sums.sum(axis=0) / len(groups)
    between, spread = np.sum((sums - np.outer(sizes, means)) ** 2, axis=0), spread - len(groups) * means**2
    ratios = np.bincount(data.design.owner[1:], (between / np.maximum(spread, 1e-12))[1:], len(inflation))
    widths = np.bincount(data.design.owner[1:], minlength=len(inflation))
    return np.asarray(inflation * np.maximum(1 + likeness * (ratios / np.maximum(widths, 1) - 1), 0.01))

"""How often a feature that has nothing to do with the target would be selected on subsamples of one table."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import bdtr, chdtrc, chdtri, chndtr

from .engine.arrays import Floats, Ints
from .engine.model import Criterion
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
        # Every criterion but the plain Poisson one allows for the dispersion itself.
        is_plain_poisson = searches.frame.family == "poisson" and not searches.frame.is_design_based
        hurdles /= max(searches.final(chosen).dispersion, 0.01) if is_plain_poisson else 1
        hurdles = np.nan_to_num(hurdles, nan=1e6, posinf=1e6)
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

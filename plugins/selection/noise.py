"""How often a feature that has nothing to do with the target would be selected on subsamples of one table.

Such a feature is selected when its likelihood ratio, which is about χ² on its number of coefficients, exceeds the
*hurdle*: the penalty that it adds. Subsamples share rows. If its statistic on all rows is T, then on a share s of them
the statistic over 1 − s is noncentral χ², with the noncentrality T s / (1 − s). Given T, the count of selections is
binomial, and the mixture over T gives the frequency that luck reaches.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
from scipy.special import bdtr, chdtrc, chdtri, chndtr

from .engine.arrays import Floats, Ints
from .engine.design_effects import calibrate
from .engine.dispersion import ignored_dispersion
from .engine.model import ScoredModel
from .searches import Searches
from .subsamples import Choices

# One noise feature in 20 is luckier.
LUCKY = 0.95
# The mixture is taken over these quantiles of T.
QUANTILES = (np.arange(100) + 0.5) / 100


@dataclass(frozen=True)
class Noise:
    """For each feature, the frequency of noise with as many coefficients: on average, and with luck."""

    coefficients: Ints
    average: Floats
    lucky: Floats

    @classmethod
    def of(cls, searches: Searches, choices: Choices, model: ScoredModel) -> Self:
        """`model` is the one that was chosen on all rows."""
        problem, rows = searches.problem, choices.rows
        widths = problem.empty.rank_changes(np.array(problem.features))
        # The rank of the rest of the model that a feature usually joins.
        others = np.rint(1 + np.median(choices.chosen @ widths) - widths * (choices.frequency > 0.5))
        others = np.clip(others, 1, max(rows // 2, 1))
        penalty = replace(model.criterion, rows=rows).penalty
        with np.errstate(invalid="ignore"):
            hurdles = penalty(others + widths, others + widths) - penalty(others, others)
        # Bartlett's correction: on few rows the likelihood ratio runs larger than χ².
        hurdles *= np.maximum(rows - others - widths / 2 - 1, 1) / rows / _inflation(searches, model, widths)
        # Where AICc has no rows to spare, no noise gets in.
        hurdles = np.nan_to_num(hurdles, nan=1e6, posinf=1e6).round(2)
        degrees, rates = widths * problem.equations, cache(_rates)
        found = [rates(*case, rows / problem.rows, len(choices.chosen)) for case in zip(degrees, hurdles, strict=True)]
        return cls(degrees, *np.transpose(found))


def _rates(degrees: int, hurdle: float, share: float, count: int) -> tuple[float, float]:
    """The average frequency and the lucky one, among `count` subsamples."""
    if degrees == 0:
        return 0.0, 0.0
    noncentralities = chdtri(degrees, QUANTILES) * share / (1 - share)
    chances = np.clip(1 - chndtr(hurdle / (1 - share), degrees, noncentralities), 0, 1)
    at_most = bdtr(np.arange(count + 1)[:, None], count, chances).mean(axis=1)
    return chdtrc(degrees, hurdle), int(np.argmax(at_most >= LUCKY)) / count


def _inflation(searches: Searches, model: ScoredModel, widths: Ints) -> Floats | float:
    """How much larger than χ² each feature's statistic runs, through what the criterion does not allow for."""
    frame = searches.frame
    if searches.units is None or frame.groups is not None:
        return ignored_dispersion(frame, model.fit)
    # Rows that only look alike are no groups to the criterion, which so charges less than their design effects.
    grouped = calibrate(replace(frame, groups=searches.units))[1]
    needed, charged = (
        np.maximum(effects.explained_changes(np.arange(len(widths))) if effects else widths, 0.01)
        for effects in (grouped.effects, searches.problem.effects)
    )
    return np.asarray(needed / charged)

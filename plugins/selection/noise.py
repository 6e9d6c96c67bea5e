"""How often a feature that has nothing to do with the target would be selected on subsamples of one table."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import bdtr, chdtrc, chdtri, chndtr

from .engine.arrays import Floats, Ints
from .engine.design_effects import calibrate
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
        hurdles = np.nan_to_num(hurdles / _inflation(searches, chosen, widths), nan=1e6, posinf=1e6)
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


def _inflation(searches: Searches, chosen: tuple[int, ...], widths: Ints) -> Floats | float:
    """How much larger than χ² each feature's statistic runs, through what the criterion does not allow for."""
    frame = searches.frame
    if searches.units is None or frame.groups is not None:
        return searches.final(chosen).dispersion if frame.family == "poisson" else 1.0
    grouped = calibrate(replace(frame, groups=searches.units))[1]
    needed, given = (
        widths if effects is None else effects.changes(np.arange(len(widths)), effects.carried)
        for effects in (grouped.effects, searches.problem.effects)
    )
    return np.asarray(np.maximum(needed, 0.01) / np.maximum(given, 0.01))

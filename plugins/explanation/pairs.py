"""Finding the pairs that act together in a model, and confirming them on held-out rows.

The model only proposes: for each pair, the part of its prediction that neither feature gives alone. A pair holds if
that part explains held-out outcomes which a sum of curves, one for each feature, cannot. So a curve, or a product that
correlated features turn into one, does not count.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.optimize import minimize_scalar

from featreport import Array, Estimate, Rows, Study, Trial

PAIRED, CURVED = 10, 20
SCREENED_ROWS, MOST_ROWS = 400, 4000
LEVEL = 0.025
# The share of the model's lead over a guess below which a pair is not worth a reader's time.
SLIGHT = 0.005
PAIR_KNOTS, PAIR_TERMS = 4, 12
NEWTON_STEPS = 8


@dataclass(frozen=True)
class Pair:
    """`gain` is the share of the model's lead over a guess that the pair adds to the sum of curves."""

    features: tuple[str, str]
    gain: Estimate


def find_pairs(study: Study, trial: Trial, features: Sequence[str]) -> tuple[list[Pair], list[str], Trial]:
    """The pairs that hold, strongest first; the features that were paired; and the rows that were used."""
    trial = trial.sample(MOST_ROWS * 2 // max(trial.rows.target.width, 2), study.rng("pairs"))
    leading = _by_influence(study, trial.sample(SCREENED_ROWS, study.rng("pairs", "screen")), features)
    paired, rows = leading[:PAIRED], trial.rows
    matrix, owners = study.encoded(rows)
    inputs = {name: matrix[:, np.equal(owners, name)] for name in leading[:CURVED]}
    terms = _joint_parts(study, trial, {name: _basis(inputs[name], PAIR_KNOTS)[:, :PAIR_TERMS] for name in paired})
    if not terms:
        return [], paired, trial
    knots = int(np.clip(rows.target.events(rows.y) // (10 * len(inputs)), 3, 12))
    curves = np.column_stack([np.ones(len(rows)), *(_basis(each, knots) for each in inputs.values())])
    return _confirm(trial, curves, terms), paired, trial


def _shuffled_margins(study: Study, trial: Trial, sets: Sequence[Sequence[str]]) -> Array:
    """How far one shuffle of each set of features moves the predictions, on the link scale."""
    donors = study.rng("pairs", "donors").permutation(len(trial.rows))
    columns = [tuple(column for name in names for column in study.columns_of(name)) for names in sets]
    return np.asarray(trial.margins(trial.swapped(columns, donors[None])[:, 0]) - trial.margins(trial.outputs))


def _by_influence(study: Study, trial: Trial, features: Sequence[str]) -> list[str]:
    """The features that move the predictions, most first. The target has no say, so the test is not flattered."""
    moves = np.square(_shuffled_margins(study, trial, [[name] for name in features])).mean(axis=(1, 2))
    return [name for size, name in sorted(zip(-moves.astype(np.float32), features, strict=True)) if size < 0]


def _joint_parts(study: Study, trial: Trial, bases: dict[str, Array]) -> dict[tuple[str, str], Array]:
    """For each pair, what shuffling both does beyond shuffling each, smoothed over the two features' values."""
    if not (pairs := list(combinations(bases, 2))):
        return {}
    moves = _shuffled_margins(study, trial, [*([name] for name in bases), *pairs])
    alone, spread = dict(zip(bases, moves, strict=False)), trial.margins(trial.outputs).var(axis=0).sum()
    terms = {}
    for (first, second), both in zip(pairs, moves[len(bases) :], strict=True):
        joint = both - alone[first] - alone[second]
        if joint.var(axis=0).sum() > 1e-4 * spread:
            left, right = (np.column_stack([np.ones(len(joint)), bases[name]]) for name in (first, second))
            grid = (left[:, :, None] * right[:, None, :]).reshape(len(joint), -1)
            # Each fold by itself, since the other folds' models have seen its outcomes.
            for _, at in trial.parts:
                own = grid[at]
                joint[at] = own @ np.linalg.solve(own.T @ own + np.eye(own.shape[1]) / 10, own.T @ joint[at])
            terms[first, second] = joint
    return terms


def _basis(inputs: Array, knots: int) -> Array:
    """Broken lines through each input's quantiles."""
    columns = []
    for values in inputs.T:
        distinct = np.unique(values)
        at = distinct if len(distinct) <= knots else np.unique(np.quantile(values, np.linspace(0, 1, knots)))
        columns += [np.interp(values, at, peak) for peak in np.eye(len(at))[1:]]
    return np.array(columns).reshape(-1, len(inputs)).T


def _confirm(trial: Trial, curves: Array, terms: dict[tuple[str, str], Array]) -> list[Pair]:
    """Take the best pair while one holds. Each joins the curves, so that a pair that only mimics it drops out."""
    rows, lead = trial.rows, trial.gain.value
    margins, found, tests = _fit(rows, curves), [], len(terms)
    # Residuals of a fit to these very rows are too small. And folds learn from each other, which doubles the variance.
    caution = np.sqrt(min(len(trial.parts), 2) * len(rows) / max(len(rows) - curves.shape[1], 1))
    while terms:
        gradient, curvature = rows.target.derivatives(rows.y, margins)
        weighted = curves * (rows.shares * curvature.mean(axis=1))[:, None]
        stacked = np.concatenate(list(terms.values()), axis=1)
        stacked -= curves @ np.linalg.lstsq(weighted.T @ curves, weighted.T @ stacked, 1e-9)[0]
        own = dict(zip(terms, np.split(stacked, len(terms), axis=1), strict=True))
        pulls = {pair: _mean(rows, -(gradient * term).sum(axis=1), caution) for pair, term in own.items()}
        gains = {pair: _gain(rows, margins, own[pair]) for pair in own if pulls[pair].p_value < LEVEL / tests}
        best = max(gains, key=lambda pair: round(gains[pair].value / lead, 9), default=None)
        if best is None or gains[best].value < SLIGHT * lead:
            break
        found.append(Pair(best, gains[best].times(1 / lead)))
        curves = np.column_stack([curves, terms.pop(best) / own[best].std()])
        margins = _fit(rows, curves, margins)
    return sorted(found, key=lambda pair: -pair.gain.value)


def _fit(rows: Rows, basis: Array, start: Array | None = None) -> Array:
    """The margins of a lightly penalised regression, by Newton steps on one margin at a time."""
    target = rows.target
    constant = np.tile(target.margins(target.guess(rows.y, rows.shares)), (len(rows), 1))
    ridge = np.eye(basis.shape[1]) * (rows.shares @ target.derivatives(rows.y, constant)[1]).mean() / len(rows)
    margins = offset = constant if start is None else start
    slopes = np.zeros((basis.shape[1], margins.shape[1]))

    def loss(trying: Array) -> float:
        return float(_losses(rows, offset + basis @ trying) @ rows.shares + np.vdot(trying, ridge @ trying) / 2)

    for _ in range(NEWTON_STEPS):
        gradient, curvature = (each * rows.shares[:, None] for each in target.derivatives(rows.y, margins))
        pull = basis.T @ gradient + ridge @ slopes
        step = np.transpose(
            [
                np.linalg.solve(basis.T * bend @ basis + ridge, way)
                for bend, way in zip(curvature.T, pull.T, strict=True)
            ]
        )
        before, slopes = loss(slopes), min((slopes - step / 2**halved for halved in range(4)), key=loss)
        margins = offset + basis @ slopes
        if loss(slopes) > before * (1 - 1e-4):
            break
    return margins


def _gain(rows: Rows, margins: Array, term: Array) -> Estimate:
    """How far the loss falls when the best multiple of a term is added."""
    size = minimize_scalar(lambda size: _losses(rows, margins + size * term) @ rows.shares, bounds=(0, 5)).x
    return _mean(rows, _losses(rows, margins) - _losses(rows, margins + size * term))


def _losses(rows: Rows, margins: Array) -> Array:
    return rows.target.losses(rows.y, rows.target.predictions(margins))


def _mean(rows: Rows, values: Array, caution: float = 1) -> Estimate:
    mean = float(values @ rows.shares)
    return Estimate.of(mean, (values - mean) * rows.shares * caution, rows.unit_codes())

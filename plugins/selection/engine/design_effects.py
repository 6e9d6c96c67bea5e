"""Keeping a criterion fair where the likelihood overstates the evidence: weights, groups and overdispersion.

Lumley and Scott's design-based penalty makes k into tr(H⁻¹J), the sum of the coefficients' design effects. H is the
weighted information and J the variance of the weighted score, summed within groups. A quasi family's deviance is
divided by its dispersion. All three are taken once, at a pilot model. A candidate's own residuals would shrink just
where it overfits, and so waive the penalty that is there to stop it.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from .arrays import Floats, row_blocks
from .frame import ModelFrame, Residuals
from .glm import GLMFit
from .model import Fit
from .problem import Problem, scaled_deviance
from .search import Plan, Search
from .subspace import TOLERANCE, Subspace, triangle

# Rows that the pilot fits perfectly say nothing about their variance. This share of the target's stands in for it.
LEAST_VARIANCE = 1e-6
LEAST_EXPECTED = 0.01
# A tall table's pilot is chosen on evenly spaced rows, which hold at least so many rows and events.
PILOT_ROWS = 25_000
PILOT_EVENTS = 2_000
PILOT_ROUNDS = 5
EVENTS_PER_COEFFICIENT = 2
# Counts are overdispersed from this dispersion up, if a test also finds them this many deviations too variable.
OVERDISPERSED = 1.1
SURE = 3.09


def calibrate(frame: ModelFrame, keep_poisson: bool = False) -> tuple[ModelFrame, Problem]:
    """The frame with a pilot if it needs one, and its problem. Overdispersed counts become quasi-Poisson."""
    problem = Problem.of(frame)
    may_be_overdispersed = frame.family == "poisson" and not keep_poisson and not frame.is_design_based
    if not (frame.is_quasi or frame.is_design_based or may_be_overdispersed):
        return frame, problem
    pilot = residuals(frame, problem.fit(_pilot(frame, problem)))
    piloted = replace(frame, pilot=pilot)
    if may_be_overdispersed:
        if not _is_overdispersed(frame, pilot):
            return frame, problem
        weights = frame.prior_weights / frame.prior_weights.mean()
        piloted = replace(piloted, overdispersion=dispersion(frame, pilot))
        piloted = replace(piloted, family="quasipoisson", weights=weights if np.ptp(weights) else None, exposure=None)
        return piloted, pose(piloted)
    return piloted, _adjusted(piloted, problem)


def pose(frame: ModelFrame) -> Problem:
    """The problem of searching a calibrated frame, or some rows of one."""
    problem = Problem.of(frame)
    return _adjusted(frame, problem) if frame.pilot else problem


def residuals(frame: ModelFrame, fit: Fit) -> Residuals:
    """The variances include the dispersion that the family's own likelihood allows for."""
    if isinstance(fit, GLMFit):
        likelihood, means, deviance = fit.glm.likelihood, fit.means, fit.solution.deviance
        errors, variances = likelihood.errors(means), likelihood.variances(means)
        if frame.family == "gamma" and (rise := fit.glm.loss(1.001 * deviance) - fit.loss) > 0:
            variances = variances * 0.001 * deviance / rise
        return Residuals(errors, variances, fit.subspace.rank)
    errors = np.hstack([block[-1] - fit.coefficients.T @ block[fit.subspace.basis] for block in frame.blocks(None)])
    return Residuals(
        errors, np.full(errors.shape, np.average(errors[0] ** 2, weights=frame.weights)), fit.subspace.rank
    )


def dispersion(frame: ModelFrame, found: Residuals) -> float:
    """Pearson's dispersion, or the factor by which the score of pure noise varies too much if that is larger."""
    squares, expected = _squares(frame, found)
    ratio = max(np.mean(squares / expected), squares.sum() / expected.sum())
    # It is the events that a fit uses up, however many zeros lie between them.
    return max(float(ratio / max(1 - found.rank / max(frame.events, 1), 0.25)), LEAST_VARIANCE)


def group_sums(frame: ModelFrame, scores: Floats) -> Iterator[Floats]:
    """Blocks of the design times each line of `scores`, summed within groups: lines × equations × groups."""
    rows = len(frame.y)
    groups = np.arange(rows) if frame.groups is None else frame.groups
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1, append=-1))
    cuts = [block.start for block in row_blocks(rows, frame.design.width * len(scores))]
    for first, last in pairwise(np.unique(np.searchsorted(starts, [*cuts, rows]))):
        members = order[starts[first] : starts[last]]
        block = frame.design.matrix(members)[:, None] * scores[:, members]
        yield block if frame.groups is None else np.add.reduceat(block, starts[first:last] - starts[first], axis=2)


def _pilot(frame: ModelFrame, problem: Problem) -> tuple[int, ...]:
    """Forward selection by a BIC that counts groups, and takes the errors within each to be all alike.

    A dispersion is measured on the full model where the events allow, since a missed feature would pass for it.
    """
    everything = tuple(range(problem.features))
    start = everything if EVENTS_PER_COEFFICIENT * problem.subspace(everything).rank <= frame.events else ()
    if start and not frame.is_design_based:
        return start
    if (stride := min(len(frame.y) // PILOT_ROWS, frame.events // PILOT_EVENTS)) > 1:
        thinned = frame.take(np.arange(0, len(frame.y), stride))
        frame, problem = (thinned, Problem.of(thinned)) if np.ptp(thinned.y) else (frame, problem)
    has_dispersion = frame.is_quasi or frame.family == "poisson"
    if frame.is_design_based:
        weights = frame.prior_weights / frame.prior_weights.mean()
        scale = np.mean(weights**2) if has_dispersion else 1
        problem = replace(problem, effects=_effects(frame, weights * scale, weights[None]))
    plan = Plan("forward", "bic", rows=None if frame.groups is None else max(int(frame.groups.max()) + 1, 8))
    if not has_dispersion:
        return Search(problem, plan).run()
    chosen, before = start, np.inf
    for _ in range(PILOT_ROUNDS):
        now = dispersion(frame, residuals(frame, problem.fit(chosen)))
        if now > 0.9 * before:
            break
        chosen, before = Search(_with_dispersion(problem, now), plan).run(), now
    return chosen


def _squares(frame: ModelFrame, found: Residuals) -> tuple[Floats, Floats]:
    """Each row's squared score, and what the family expects of it. A tiny expectation would swamp their ratios."""
    expected = frame.prior_weights * found.variances[0]
    return (frame.prior_weights * found.errors[0]) ** 2, np.maximum(expected, LEAST_EXPECTED * expected.mean())


def _is_overdispersed(frame: ModelFrame, pilot: Residuals) -> bool:
    """By Pearson's test, or by Dean and Lawless's, which sees more where counts are small."""
    squares, expected = _squares(frame, pilot)
    excess = np.sum((squares - frame.prior_weights * pilot.variances[0]) / expected) + pilot.rank
    pearson = excess / np.sqrt(np.sum(2 + 1 / expected))
    dean_lawless = np.sum(squares - frame.prior_weights * frame.y) / np.sqrt(2 * expected @ expected)
    return bool(max(pearson, dean_lawless) > SURE) and dispersion(frame, pilot) >= OVERDISPERSED


def _with_dispersion(problem: Problem, value: float) -> Problem:
    assert problem.glm
    return replace(problem, glm=replace(problem.glm, loss=partial(scaled_deviance, value, 0.0)))


def _adjusted(frame: ModelFrame, problem: Problem) -> Problem:
    assert frame.pilot
    errors, variances, weights = frame.pilot.errors, frame.pilot.variances.sum(axis=0), frame.prior_weights
    scale = dispersion(frame, frame.pilot) if frame.is_quasi else 1.0
    if frame.is_quasi:
        problem = _with_dispersion(problem, scale)
    if not frame.is_design_based:
        return problem
    least = LEAST_VARIANCE * residuals(frame, problem.fit(())).variances.sum(axis=0).mean()
    information = scale * weights * (variances + least)
    if frame.groups is None:
        errors = np.linalg.norm(errors, axis=0, keepdims=True)
    scores = weights * np.where(errors < 0, -1, 1) * np.sqrt(errors**2 + least / len(errors))
    if frame.groups is not None and frame.weights is None:
        # A row on its own has the variance that the model gives it, so that without groups the penalty is plain.
        scores = np.where(np.bincount(frame.groups)[frame.groups] == 1, np.sqrt(information / len(scores)), scores)
    return replace(problem, effects=_effects(frame, information, scores))


def _effects(frame: ModelFrame, information: Floats, scores: Floats) -> Subspace:
    """A subspace in which H is the identity and which carries a root of J, from each row's information and scores."""
    upper = triangle(block[:-1] for block in frame.blocks(information))
    lengths = np.maximum(np.linalg.norm(upper, axis=0), 1e-300)
    _, sizes, axes = np.linalg.svd(upper / lengths, full_matrices=False)
    real = sizes > TOLERANCE / 100
    sizes, axes = sizes[real, None], axes[real]
    whitening = axes / sizes / lengths
    root = triangle(whitening @ sums.reshape(len(sums), -1) for sums in group_sums(frame, scores))
    return Subspace(np.hstack([sizes * axes, root.T]), frame.design.owner, len(frame.design.features))

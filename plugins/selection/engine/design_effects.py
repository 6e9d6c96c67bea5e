"""Keeping a criterion fair where the likelihood overstates the evidence: weights, groups and overdispersion.

The design-based AIC of Lumley and Scott (2015) makes k into tr(H⁻¹J), the sum of the coefficients' design effects. H is
the weighted information and J the variance of the weighted score, summed within groups. A quasi family's deviance is
divided by its dispersion. All three are taken once, at a *pilot* model. A candidate's own residuals would shrink just
where it overfits, and so waive the penalty that is there to stop it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .arrays import Floats
from .dispersion import LEAST_VARIANCE, dispersion, is_overdispersed
from .frame import ModelFrame, Residuals
from .log_link import Poisson, QuasiPoisson
from .problem import Problem
from .search import Plan, Search
from .subspace import TOLERANCE, Subspace, triangular_factor

# For speed, a tall table's pilot is chosen on evenly spaced rows, which hold at least so many rows and events.
PILOT_ROWS = 25_000
PILOT_EVENTS = 2_000
# The pilot and its dispersion depend on each other. They are found in turn, until the dispersion falls by under 10%.
PILOT_ROUNDS = 5
# With fewer events, the full model uses up over half of them and cannot measure a dispersion.
EVENTS_PER_COEFFICIENT = 2
# With fewer groups, ln n is below 2, and BIC would be laxer than AIC.
FEWEST_GROUPS_COUNTED = 8


def calibrate(frame: ModelFrame, keep_poisson: bool = False) -> tuple[ModelFrame, Problem]:
    """The frame with a pilot if it needs one, and its problem. Overdispersed counts become quasi-Poisson."""
    problem = Problem.of(frame)
    if frame.family.is_quasi or frame.is_design_based:
        frame = replace(frame, pilot=_pilot(frame, problem))
        return frame, _adjusted(frame, problem)
    if isinstance(frame.family, Poisson) and not keep_poisson:
        pilot = _pilot(frame, problem)
        if is_overdispersed(frame, pilot):
            frame = replace(frame, pilot=pilot, overdispersion=dispersion(frame, pilot))
            weights = frame.exposure / frame.exposure.mean()
            frame = replace(frame, family=QuasiPoisson(), weights=weights, exposure=np.ones(frame.rows))
            return frame, calibrated_problem(frame)
    return frame, problem


def calibrated_problem(frame: ModelFrame) -> Problem:
    """The problem of searching a frame that `calibrate` returned, or some rows of one."""
    return _adjusted(frame, Problem.of(frame))


def _pilot(frame: ModelFrame, problem: Problem) -> Residuals:
    """A dispersion is measured on the full model where the events allow, since a missed feature would pass for it."""
    start: Sequence[int] = ()
    if EVENTS_PER_COEFFICIENT * problem.empty.toggled(*problem.features).rank <= frame.events:
        start = problem.features
    if frame.is_design_based or not start:
        start = _choose_pilot(frame, problem, start)
    return frame.residuals(problem.fit(start))


def _choose_pilot(frame: ModelFrame, problem: Problem, start: Sequence[int]) -> Sequence[int]:
    """Forward selection by a BIC that counts groups, and takes the errors within each to be all alike."""
    stride = min(frame.rows // PILOT_ROWS, frame.events // PILOT_EVENTS)
    if stride > 1 and np.ptp(frame.y[::stride]):
        frame = frame.take(np.arange(0, frame.rows, stride))
        problem = Problem.of(frame)
    needs_dispersion = frame.family.is_quasi or isinstance(frame.family, Poisson)
    if frame.is_design_based:
        weights = frame.prior_weights / frame.prior_weights.mean()
        # Kish's design effect of the weights is part of a dispersion already, and must not count twice.
        kish = np.mean(weights**2) if needs_dispersion else 1
        problem = replace(problem, effects=_effects(frame, weights * kish, weights[None]))
    plan = Plan("forward", "bic")
    if frame.groups is not None:
        plan = replace(plan, rows=max(frame.group_count, FEWEST_GROUPS_COUNTED))
    if not needs_dispersion:
        return Search(problem, plan).run().model.chosen
    chosen, before = start, np.inf
    for _ in range(PILOT_ROUNDS):
        now = dispersion(frame, frame.residuals(problem.fit(chosen)))
        if now > 0.9 * before:
            break
        chosen, before = Search(problem.with_dispersion(now), plan).run().model.chosen, now
    return chosen


def _adjusted(frame: ModelFrame, problem: Problem) -> Problem:
    """The problem with the dispersion and the design effects of the frame's pilot, if it has one."""
    if frame.pilot is None:
        return problem
    if frame.family.is_quasi:
        problem = problem.with_dispersion(dispersion(frame, frame.pilot))
    if not frame.is_design_based:
        return problem
    errors, weights = frame.pilot.errors, frame.prior_weights
    least = LEAST_VARIANCE * frame.residuals(problem.fit(())).variances.sum(axis=0).mean()
    information = problem.loss_of.dispersion * weights * (frame.pilot.variances.sum(axis=0) + least)
    if frame.groups is None:
        # Without sums within groups, only the size of a row's error counts, so its equations can be pooled.
        errors = np.linalg.norm(errors, axis=0, keepdims=True)
    scores = weights * np.copysign(np.sqrt(errors**2 + least / len(errors)), errors)
    if frame.groups is not None and not frame.is_weighted:
        # A row on its own has the variance that the model gives it, so that without groups the penalty is plain.
        is_alone = np.bincount(frame.groups)[frame.groups] == 1
        scores = np.where(is_alone, np.sqrt(information / len(scores)), scores)
    return replace(problem, effects=_effects(frame, information, scores))


def _effects(frame: ModelFrame, information: Floats, scores: Floats) -> Subspace:
    """The design in coordinates where H is the identity, with a square root of J as its targets.

    The sum of squares that any features explain of those targets is then their tr(H⁻¹J).
    """
    upper = frame.compress(information)[:, :-1]
    lengths = np.maximum(np.linalg.norm(upper, axis=0), 1e-300)
    left, sizes, axes = np.linalg.svd(upper / lengths, full_matrices=False)
    # Keep every direction that a Subspace could count as rank.
    real = sizes > TOLERANCE / 100
    x = frame.times(axes[real] / sizes[real, None] / lengths)
    root = triangular_factor(frame.group_sums(x * each) for each in scores)
    return Subspace(np.hstack([left.T[real] @ upper, root.T]), frame.design.owner, len(frame.design.features))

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
from .subspace import RANK_TOLERANCE, Subspace, triangular_factor

# For speed, a tall table's pilot is chosen on evenly spaced rows, with about this many rows and events or more.
PILOT_ROWS = 25_000
PILOT_EVENTS = 2_000
# The pilot and its dispersion are found alternately, until a round leaves over this share of the last dispersion.
# Both limits are conventions, which trade a better pilot against more searches.
PILOT_ROUNDS = 5
SETTLED_SHARE = 0.9
# With fewer events, the full model uses up over half of them and cannot measure a dispersion.
EVENTS_PER_COEFFICIENT = 2
# With fewer groups, ln n is below 2, and BIC would be laxer than AIC.
FEWEST_GROUPS_COUNTED = 8


def calibrate(frame: ModelFrame, keep_poisson: bool = False) -> tuple[ModelFrame, Problem]:
    """Prepare a frame for searching, and return it with its problem.

    A quasi family or a design-based criterion gets a pilot, whose residuals are stored in the frame and set the
    problem's dispersion and design effects. Poisson counts without weights or groups are tested for overdispersion, and
    become quasi-Poisson if they show it, unless `keep_poisson` forbids that.
    """
    problem = Problem.of(frame)
    if frame.family.is_quasi or frame.is_design_based:
        frame = replace(frame, pilot=_pilot_residuals(frame, problem))
        return frame, _apply_pilot(frame, problem)
    if isinstance(frame.family, Poisson) and not keep_poisson:
        pilot = _pilot_residuals(frame, problem)
        if is_overdispersed(frame, pilot):
            frame = replace(frame, pilot=pilot, overdispersion=dispersion(frame, pilot))
            weights = frame.exposure / frame.exposure.mean()
            frame = replace(frame, family=QuasiPoisson(), weights=weights, exposure=np.ones(frame.rows))
            return frame, calibrated_problem(frame)
    return frame, problem


def calibrated_problem(frame: ModelFrame) -> Problem:
    """The problem of searching a frame that `calibrate` returned, or some rows of one."""
    return _apply_pilot(frame, Problem.of(frame))


def _pilot_residuals(frame: ModelFrame, problem: Problem) -> Residuals:
    """Fit the pilot model, and return its residuals.

    Where only a dispersion is needed and there are enough events, the pilot is the full model, since a missed feature
    would pass for dispersion. Otherwise `_choose_pilot` selects its features.
    """
    features: Sequence[int] = ()
    if EVENTS_PER_COEFFICIENT * problem.empty.toggled(*problem.features).rank <= frame.events:
        features = problem.features
    if frame.is_design_based or not features:
        features = _choose_pilot(frame, problem, features)
    return frame.residuals(problem.fit(features))


def _choose_pilot(frame: ModelFrame, problem: Problem, first_guess: Sequence[int]) -> Sequence[int]:
    """Return the pilot's features, as chosen by forward selection with BIC from the intercept alone.

    No residuals are known yet, so the design effects assume the worst: that all errors in a group are equal. BIC's n is
    then the number of groups.

    For Poisson and the quasi families, the criterion needs a dispersion, which itself needs a model. So the two
    alternate: the dispersion is measured on the model of `first_guess`, a search is run with it, the dispersion is
    measured on the result, and so on until it settles. `first_guess` has no other use.
    """
    stride = min(frame.rows // PILOT_ROWS, frame.events // PILOT_EVENTS)
    if stride > 1 and np.ptp(frame.y[::stride]):
        frame = frame.take(np.arange(0, frame.rows, stride))
        problem = Problem.of(frame)
    needs_dispersion = frame.family.is_quasi or isinstance(frame.family, Poisson)
    if frame.is_design_based:
        weights = frame.prior_weights / frame.prior_weights.mean()
        # A dispersion already holds Kish's design effect of the weights. Multiplying H by that effect divides it out
        # of the penalty tr(H⁻¹J), so that it counts only once.
        kish = np.mean(weights**2) if needs_dispersion else 1
        problem = replace(problem, effects=_design_effects(frame, information=weights * kish, scores=weights[None]))
    plan = Plan("forward", "bic")
    if frame.groups is not None:
        plan = replace(plan, rows=max(frame.group_count, FEWEST_GROUPS_COUNTED))
    if not needs_dispersion:
        return Search(problem, plan).run().model.chosen
    chosen, last_dispersion = first_guess, np.inf
    for _ in range(PILOT_ROUNDS):
        new_dispersion = dispersion(frame, frame.residuals(problem.fit(chosen)))
        if new_dispersion > SETTLED_SHARE * last_dispersion:
            break
        chosen = Search(problem.with_dispersion(new_dispersion), plan).run().model.chosen
        last_dispersion = new_dispersion
    return chosen


def _apply_pilot(frame: ModelFrame, problem: Problem) -> Problem:
    """Return the problem with the dispersion and the design effects that the frame's pilot gives, if it has one.

    A row adds to H by its variance under the pilot, and to J by its weighted residual there.
    """
    if frame.pilot is None:
        return problem
    if frame.family.is_quasi:
        problem = problem.with_dispersion(dispersion(frame, frame.pilot))
    if not frame.is_design_based:
        return problem
    errors, weights = frame.pilot.errors, frame.prior_weights
    # A row that the pilot fits perfectly still gets a trace of variance, so that H and J keep their rank.
    least_variance = LEAST_VARIANCE * frame.residuals(problem.fit(())).variances.sum(axis=0).mean()
    information = problem.loss_of.dispersion * weights * (frame.pilot.variances.sum(axis=0) + least_variance)
    if frame.groups is None:
        # Without sums within groups, only the size of a row's error counts, so its equations can be pooled.
        errors = np.linalg.norm(errors, axis=0, keepdims=True)
    scores = weights * np.copysign(np.sqrt(errors**2 + least_variance / len(errors)), errors)
    if frame.groups is not None and not frame.is_weighted:
        # A row on its own has the variance that the model gives it, so that without groups the penalty is plain.
        is_alone = np.bincount(frame.groups)[frame.groups] == 1
        scores = np.where(is_alone, np.sqrt(information / len(scores)), scores)
    return replace(problem, effects=_design_effects(frame, information, scores))


def _design_effects(frame: ModelFrame, information: Floats, scores: Floats) -> Subspace:
    """Return a Subspace in which the sum of squares that any features explain is their tr(H⁻¹J).

    H is the design's Gram matrix, with each row weighted by its `information`. J sums the outer products of the groups'
    score vectors, to which each row adds its columns times its entry in `scores` (equations × rows). A singular value
    decomposition gives coordinates in which H is the identity, and a square root of J in those coordinates becomes the
    Subspace's targets.
    """
    upper = frame.compress(information)[:, :-1]
    lengths = np.maximum(np.linalg.norm(upper, axis=0), 1e-300)
    left, singular_values, axes = np.linalg.svd(upper / lengths, full_matrices=False)
    # Keep every direction that a Subspace could count as rank.
    is_kept = singular_values > RANK_TOLERANCE / 100
    x = frame.times(axes[is_kept] / singular_values[is_kept, None] / lengths)
    root = triangular_factor(frame.group_sums(x * each) for each in scores)
    return Subspace(np.hstack([left.T[is_kept] @ upper, root.T]), frame.design.owner, len(frame.design.features))

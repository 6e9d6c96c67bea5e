"""Logistic, multinomial and Poisson fits. Most candidates are ruled out by a bound, and the rest are fitted."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import lapack

from .arrays import Flags, Floats, Ints, row_blocks
from .families import Likelihood
from .newton import NoConvergence, Solution, least_cost, maximise, most_gain, solve
from .subspace import Subspace

# Past this, columns are so nearly dependent that a fit needs orthonormal ones, and bounds cannot be trusted.
ILL_CONDITIONED = 1e4


@dataclass(frozen=True)
class Outlook:
    """Each feature's move as the curvature here predicts it: its Wald or score statistic, and its Newton step."""

    statistics: Floats
    trusted: Flags
    basis_steps: Floats
    own_steps: Floats


@dataclass(frozen=True)
class GLMFit:
    """One fitted model. `drop_floors` holds what is known so far of the loss without each chosen feature."""

    subspace: Subspace
    family: Likelihood
    x: Floats
    solution: Solution
    drop_floors: Floats

    @classmethod
    def of(cls, subspace: Subspace, family: Likelihood, x: Floats) -> Self:
        solution = _fit(subspace, family, x, None, np.inf)
        assert solution is not None
        return cls(subspace, family, x, solution, np.full(len(subspace.chosen), solution.loss))

    @property
    def loss(self) -> float:
        return self.solution.loss

    def estimates(self, features: Ints) -> Floats:
        estimates = np.full(len(features), self.loss)
        for side, outlook, sign in self._sides(features):
            estimates[side] += sign * outlook.statistics[features[side]]
        return np.where(self.subspace.chosen[features], np.maximum(estimates, self.drop_floors[features]), estimates)

    def floors(self, features: Ints, estimates: Floats, ceilings: Floats) -> Floats:
        floors = np.where(self.subspace.chosen[features], self.drop_floors[features], self.family.perfect)
        for side, outlook, sign in self._sides(features):
            # A bound is never tighter than the estimate, so only some are worth working out.
            wanted = side & outlook.trusted[features] & (floors <= ceilings) & (estimates > ceilings)
            if len(bounded := features[wanted]):
                statistics, fall = outlook.statistics[bounded], self._steepest_falls(outlook, bounded)
                change = least_cost(statistics, fall) if sign > 0 else -most_gain(statistics, fall)
                floors[wanted] = np.maximum(floors[wanted], self.loss + change)
        self.drop_floors[features] = floors
        return floors

    def moved(self, feature: int, ceiling: float = np.inf) -> Self | None:
        dropping = self.subspace.chosen[feature]
        outlook = self._drops if dropping else self._adds
        subspace = self.subspace.moved(feature)
        start = np.where((self.subspace.owner == feature)[:, None], outlook.own_steps, 0)
        start[self.subspace.basis] += self.solution.coefficients + outlook.basis_steps[feature]
        solution = _fit(subspace, self.family, self.x, start[subspace.basis], ceiling)
        if dropping:
            self.drop_floors[feature] = ceiling if solution is None else solution.loss
        if solution is None:
            return None
        # A smaller model fits no better, so floors outlast a drop, though not an add.
        floors = (
            np.maximum(self.drop_floors, solution.loss) if dropping else np.full(len(subspace.chosen), solution.loss)
        )
        return type(self)(subspace, self.family, self.x, solution, floors)

    def _sides(self, features: Ints) -> Iterator[tuple[Flags, Outlook, int]]:
        chosen = self.subspace.chosen[features]
        if chosen.any():
            yield chosen, self._drops, 1
        if not chosen.all():
            yield ~chosen, self._adds, -1

    def _blank_outlook(self) -> Outlook:
        features, equations = len(self.subspace.chosen), self.family.equations
        steps = np.zeros((features, self.subspace.rank, equations))
        return Outlook(np.zeros(features), np.zeros(features, bool), steps, np.zeros((len(self.x), equations)))

    @cached_property
    def _drops(self) -> Outlook:
        outlook, equations = self._blank_outlook(), self.family.equations
        if _ill_conditioned(self.subspace):
            return outlook
        upper = lapack.dpotri(self.solution.root)[0]
        covariance = upper + np.triu(upper, 1).T
        for features, places in _by_width(self.subspace.owner[self.subspace.basis]):
            cells = (places[..., None] * equations + np.arange(equations)).reshape(len(features), -1)
            own = covariance[cells[:, :, None], cells[:, None, :]]
            values = self.solution.coefficients.ravel()[cells]
            pull, sound = _solve_each(own, values, own)
            outlook.statistics[features] = np.einsum("fi,fi->f", values, pull)
            steps = -np.einsum("fi,fij->fj", pull, covariance[cells])
            outlook.basis_steps[features] = steps.reshape(len(features), -1, equations)
            # Where aliased columns step in, the smaller model is not this one with some coefficients at zero.
            outlook.trusted[features] = sound & (self.subspace.rank_changes(features) == -places.shape[1])
        return outlook

    @cached_property
    def _adds(self) -> Outlook:
        outlook, family, means = self._blank_outlook(), self.family, self.solution.means
        if _ill_conditioned(self.subspace):
            return outlook
        new, gradients = self.subspace.new_columns(), family.gradient(means, self.x)
        for features, places in _by_width(self.subspace.owner[new]):
            columns, count = new[places], len(features)
            own = family.curvature(means, self.x, columns)
            cross = family.curvature(means, self.x, np.array(self.subspace.basis), columns.ravel())
            explained = solve(self.solution.root, cross).T.reshape(count, -1, len(cross))
            # The basis's last trace of gradient counts: a nearly dependent column magnifies it.
            gradient = gradients[columns].reshape(count, -1) - explained @ gradients[self.subspace.basis].ravel()
            steps, sound = _solve_each(own - explained @ cross.T.reshape(explained.shape).mT, gradient, own)
            outlook.statistics[features] = np.einsum("fi,fi->f", gradient, steps)
            outlook.trusted[features] = sound
            outlook.own_steps[columns] = steps.reshape(*columns.shape, -1)
            outlook.basis_steps[features] = -(steps[:, None] @ explained).reshape(count, -1, family.equations)
        return outlook

    def _steepest_falls(self, outlook: Outlook, features: Ints) -> Floats:
        equations, owner = self.family.equations, self.subspace.owner
        steps = outlook.basis_steps[features].mT.reshape(-1, self.subspace.rank)
        own = np.flatnonzero(np.isin(owner, features) & outlook.own_steps.any(axis=1))
        groups = [(np.searchsorted(features, each), own[places]) for each, places in _by_width(owner[own])]
        falls = np.zeros(len(features))
        for rows in row_blocks(self.x.shape[1], 4 * len(steps) + self.subspace.rank):
            x = self.x[:, rows]
            changes = (steps @ x[self.subspace.basis]).reshape(len(features), equations, -1)
            for places, columns in groups:
                changes[places] += np.einsum("fwq,fwn->fqn", outlook.own_steps[columns], x[columns])
            falls = np.maximum(falls, self.family.steepest_fall(self.solution.means, changes, rows))
        return falls


def _ill_conditioned(subspace: Subspace) -> bool:
    return bool(np.abs(subspace.duals).max() > ILL_CONDITIONED)


def _fit(subspace: Subspace, family: Likelihood, x: Floats, start: Floats | None, ceiling: float) -> Solution | None:
    """Fit from `start` if that beats a constant guess and converges, and else from the constant guess."""
    lines, constant = x[subspace.basis], np.zeros((subspace.rank, family.equations))
    constant[0] = family.intercept
    if _ill_conditioned(subspace):
        turn = subspace.whitening()
        found = maximise(family, turn @ lines, np.asarray(np.linalg.solve(turn.T, constant), float), ceiling)
        return found and Solution(found.loss, turn.T @ found.coefficients, found.means, found.root)
    if start is not None and family.evaluate(start.T @ lines)[0] < family.constant_loss:
        with suppress(NoConvergence):
            return maximise(family, lines, start, ceiling)
    return maximise(family, lines, constant, ceiling)


def _by_width(owners: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Features that own equally many places, with a line of those places for each."""
    order = np.argsort(owners, kind="stable")
    features, starts, widths = np.unique(owners[order], return_index=True, return_counts=True)
    for width in np.unique(widths[features >= 0]):
        alike = (widths == width) & (features >= 0)
        yield features[alike], order[starts[alike, None] + np.arange(width)]


def _solve_each(matrices: Floats, vectors: Floats, sizes: Floats) -> tuple[Floats, Flags]:
    """Solve a stack of symmetric systems, and say which are far from singular beside the diagonals of `sizes`."""
    scales = np.sqrt(np.einsum("fii->fi", sizes) + 1e-30)
    values, axes = np.linalg.eigh(matrices / scales[:, :, None] / scales[:, None, :])
    along = np.einsum("fij,fi->fj", axes, vectors / scales) / np.maximum(values, 1e-8)
    return np.einsum("fij,fj->fi", axes, along) / scales, values[:, 0] > 1e-8

"""Fits by iteration. Most candidates are ruled out by a bound, and the rest are fitted."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import lapack

from .arrays import Flags, Floats, Ints
from .likelihoods import GLMLikelihood
from .newton import DesignBlocks, Iterate, NoConvergence, Solution, factorise, least_cost, maximise, most_gain, solve
from .subspace import Subspace

# Past this, columns are so nearly dependent that a fit needs orthonormal ones, and bounds cannot be trusted.
ILL_CONDITIONED = 1e4
BOUNDED_CELLS = 2**17
FEW_BLOCKS = 4


@dataclass(frozen=True)
class GLM:
    """A likelihood on a design. `loss` turns a deviance into the fit's part of a criterion, and rises with it."""

    likelihood: GLMLikelihood
    columns: DesignBlocks
    loss: Callable[[Floats | float], Floats]

    def fit(self, basis: Ints, turn: Floats | None, starts: Sequence[Floats] = (), ceiling: float = np.inf) -> Solution:
        """Fit from the best of the `starts`, but give up once the loss is certain to lie above the ceiling.

        Nearly dependent columns need a `turn` that makes them orthonormal.
        """

        def is_hopeless(deviance: Floats | float) -> bool:
            return bool(self.loss(np.maximum(deviance, 0)) > ceiling)

        columns, constant = self.columns.only(basis, turn), np.zeros((len(basis), self.likelihood.equations))
        constant[0] = self._constant.coefficients[0]
        if turn is not None:
            found = maximise(columns, columns.at(np.asarray(np.linalg.solve(turn.T, constant), float)), is_hopeless)
            return replace(found, coefficients=turn.T @ found.coefficients)
        point = min(map(columns.at, starts), key=lambda point: point.deviance, default=None)
        if point and point.deviance < self._constant.deviance:
            with suppress(NoConvergence):
                return maximise(columns, point, is_hopeless)
        return maximise(columns, columns.at(constant), is_hopeless)

    def tallied_apart(self) -> Self:
        """The same, with a tally of work that goes on from this one's and does not add to it."""
        return replace(self, columns=replace(self.columns, work=self.columns.work.copy()))

    @cached_property
    def _constant(self) -> Iterate:
        return self.columns.only(np.arange(1)).at(self.likelihood.intercept()[None])


@dataclass(frozen=True)
class Outlook:
    """Each feature's move as the curvature here predicts it: its Wald or score statistic, and its Newton step."""

    statistics: Floats
    trusted: Flags
    basis_steps: Floats
    own_steps: Floats


@dataclass(frozen=True)
class GLMFit:
    """One fitted model. `drop_floors` holds what is known so far of the loss without each chosen feature.

    `shifts` says how the coefficients changed when each feature's move was last tried, here or `earlier`.
    """

    subspace: Subspace
    glm: GLM
    solution: Solution
    drop_floors: Floats
    earlier: Mapping[int, Floats] = field(default_factory=dict)
    shifts: dict[int, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, subspace: Subspace, glm: GLM) -> Self:
        glm = glm.tallied_apart()
        solution = glm.fit(np.array(subspace.basis), _turn(subspace))
        return cls(subspace, glm, solution, np.full(len(subspace.chosen), glm.loss(solution.deviance)))

    def copy(self) -> Self:
        return replace(
            self, glm=self.glm.tallied_apart(), drop_floors=self.drop_floors.copy(), shifts=self.shifts.copy()
        )

    @property
    def work(self) -> Ints:
        return self.glm.columns.work.copy()

    @cached_property
    def loss(self) -> float:
        return float(self.glm.loss(self.solution.deviance))

    @property
    def coefficients(self) -> Floats:
        return self.solution.coefficients

    @cached_property
    def columns(self) -> DesignBlocks:
        return self.glm.columns.only(np.array(self.subspace.basis))

    @cached_property
    def point(self) -> Iterate:
        return self.columns.at(self.solution.coefficients)

    @property
    def means(self) -> Floats:
        return np.hstack(self.point.means)

    def estimates(self, features: Ints) -> Floats:
        chosen, deviances = self.subspace.chosen[features], np.full(len(features), self.solution.deviance)
        for side, outlook, sign in self._sides(features):
            deviances[side] += sign * outlook.statistics[features[side]]
        return np.maximum(self.glm.loss(np.maximum(deviances, 0)), self._known_floors(features, chosen))

    def floors(self, features: Ints, estimates: Floats, ceilings: Floats) -> Floats:
        chosen = self.subspace.chosen[features]
        floors = self._known_floors(features, chosen)
        for side, outlook, sign in self._sides(features):
            # A bound is never tighter than the estimate, so only some are worth working out.
            wanted = side & outlook.trusted[features] & (floors <= ceilings) & (estimates > ceilings)
            floors[wanted] = np.maximum(floors[wanted], self._bounds(outlook, sign, features[wanted], ceilings[wanted]))
        self.drop_floors[features[chosen]] = floors[chosen]
        return floors

    def moved(self, feature: int, ceiling: float = np.inf) -> Self | None:
        dropping = self.subspace.chosen[feature]
        outlook = self._drops if dropping else self._adds
        own, basis = self.subspace.owner == feature, np.array(self.subspace.basis)
        here = np.zeros(outlook.own_steps.shape)
        here[basis] = self.coefficients
        step = np.where(own[:, None], outlook.own_steps, 0)
        step[basis] += outlook.basis_steps[feature]
        # On a tall table the curvature's guess is good, and a second start only costs a pass.
        is_worth_trying = feature in self.earlier and len(self.glm.columns.blocks) < FEW_BLOCKS
        starts = [here + step, here + self.earlier[feature]] if is_worth_trying else [here + step]
        # Most fits are given up, so where the new basis is plain to see, the span is only worked out afterwards.
        solution = None
        if outlook.trusted[feature]:
            new = basis[:0] if dropping else self.subspace.new_columns()
            basis = np.append(basis[~own[basis]], new[own[new]])
            with suppress(NoConvergence):
                solution = self.glm.fit(basis, None, [start[basis] for start in starts], ceiling)
        if solution is None or solution.root is not None:
            subspace = self.subspace.moved(feature)
            if solution is None or subspace.basis != basis.tolist() or _ill_conditioned(subspace):
                basis = np.array(subspace.basis)
                solution = self.glm.fit(basis, _turn(subspace), [start[basis] for start in starts], ceiling)
        self.shifts[feature] = -here
        self.shifts[feature][basis] += solution.coefficients
        loss = float(self.glm.loss(max(solution.deviance, 0)))
        if dropping:
            self.drop_floors[feature] = loss
        if solution.root is None:
            return None
        # A smaller model fits no better, so floors outlast a drop, though not an add.
        floors = np.maximum(self.drop_floors, loss) if dropping else np.full(len(subspace.chosen), loss)
        return type(self)(subspace, self.glm, solution, floors, ChainMap(self.shifts, dict(self.earlier)))

    def _known_floors(self, features: Ints, chosen: Flags) -> Floats:
        return np.where(chosen, self.drop_floors[features], self.glm.loss(0.0))

    def _sides(self, features: Ints) -> Iterator[tuple[Flags, Outlook, int]]:
        chosen = self.subspace.chosen[features]
        if chosen.any():
            yield chosen, self._drops, 1
        if not chosen.all():
            yield ~chosen, self._adds, -1

    def _bounds(self, outlook: Outlook, sign: int, features: Ints, ceilings: Floats) -> Floats:
        """Floors under the loss after some drops or adds. The rows are visited only where a quick limit fails."""
        owner, basis, reach = self.subspace.owner, self.subspace.basis, self.glm.columns.reach

        def floors(falls: Floats) -> Floats:
            change = (least_cost if sign > 0 else most_gain)(outlook.statistics[features], falls)
            return self.glm.loss(np.maximum(self.solution.deviance + sign * change, 0))

        falls = np.abs(outlook.basis_steps[features]).sum(axis=2) @ reach[basis]
        falls += np.bincount(owner + 1, np.abs(outlook.own_steps).sum(axis=1) * reach)[features + 1]
        unsettled = np.flatnonzero(floors(falls) <= ceilings)
        size = max(BOUNDED_CELLS // self.glm.columns.blocks[0][1].y.size, 1)
        for some in np.split(unsettled, range(size, len(unsettled), size)) if len(unsettled) else ():
            own = np.flatnonzero(np.isin(owner, features[some]) & outlook.own_steps.any(axis=1))
            own_steps = outlook.own_steps[own] * (owner[own] == features[some, None])[..., None]
            steps = np.hstack([outlook.basis_steps[features[some]], own_steps])
            falls[some] = self.columns.only(np.append(basis, own)).steepest_falls(self.point, steps)
        return floors(falls)

    def _blank_outlook(self) -> Outlook:
        features, equations = len(self.subspace.chosen), self.glm.likelihood.equations
        steps, own_steps = np.zeros((features, self.subspace.rank, equations)), (len(self.subspace.owner), equations)
        return Outlook(np.zeros(features), np.zeros(features, bool), steps, np.zeros(own_steps))

    @cached_property
    def _drops(self) -> Outlook:
        outlook, equations = self._blank_outlook(), self.glm.likelihood.equations
        if _ill_conditioned(self.subspace):
            return outlook
        upper = lapack.dpotri(self.solution.root)[0]
        covariance = upper + np.triu(upper, 1).T
        for features, places in _by_width(self.subspace.owner[self.subspace.basis]):
            cells = _cells(places, equations)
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
        outlook, equations, basis = self._blank_outlook(), self.glm.likelihood.equations, self.subspace.basis
        if _ill_conditioned(self.subspace):
            return outlook
        new = self.subspace.new_columns()
        sets = [(features, new[places]) for features, places in _by_width(self.subspace.owner[new])]
        gradients, with_basis, *within = self._slopes([columns for _, columns in sets])
        root = factorise(with_basis[:, _cells(np.array(basis), equations)])
        for (features, columns), own in zip(sets, within, strict=True):
            cross, count = with_basis[:, _cells(columns.ravel(), equations)], len(features)
            explained = solve(root, cross).T.reshape(count, -1, len(cross))
            # The basis's last trace of gradient counts: a nearly dependent column magnifies it.
            gradient = gradients[columns].reshape(count, -1) - explained @ gradients[basis].ravel()
            steps, sound = _solve_each(own - explained @ cross.T.reshape(explained.shape).mT, gradient, own)
            outlook.statistics[features] = np.einsum("fi,fi->f", gradient, steps)
            outlook.trusted[features] = sound
            outlook.own_steps[columns] = steps.reshape(*columns.shape, -1)
            outlook.basis_steps[features] = -(steps[:, None] @ explained).reshape(count, -1, equations)
        return outlook

    def _slopes(self, sets: list[Ints]) -> list[Floats]:
        """Every column's gradient, its information with the basis, and the information within each of the sets."""
        everything, totals = self.glm.columns, [np.zeros(())] * (2 + len(sets))
        work = len(everything.reach) * self.glm.likelihood.equations * (self.coefficients.size + 100)
        for (x, likelihood), means in zip(everything.passing(work), self.point.means, strict=True):
            parts = [x @ (likelihood.weights * likelihood.errors(means)).T]
            parts.append(likelihood.information(means, x[self.subspace.basis], x))
            parts += [likelihood.information(means, x[columns]) for columns in sets]
            totals = [total + part for total, part in zip(totals, parts, strict=True)]
        return totals


def _ill_conditioned(subspace: Subspace) -> bool:
    return bool(np.abs(subspace.duals).max() > ILL_CONDITIONED)


def _turn(subspace: Subspace) -> Floats | None:
    return subspace.whitening() if _ill_conditioned(subspace) else None


def _cells(places: Ints, equations: int) -> Ints:
    """The places of some columns' coefficients, among those of all equations."""
    return np.asarray((places[..., None] * equations + np.arange(equations)).reshape(*places.shape[:-1], -1))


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

"""What a set of features spans, worked out in the small space of coefficients instead of on the rows."""

from collections.abc import Iterable
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import blas, lapack

from .arrays import Flags, Floats, Ints

# A column adds rank if the others leave more than this share of its length. R's lm has the same tolerance.
TOLERANCE = 1e-7


def triangle(blocks: Iterable[Floats]) -> Floats:
    """R of the QR factorisation of a tall matrix, given as transposed blocks of its rows, which are overwritten."""
    found: Floats | None = None
    for block in blocks:
        upper = _upper(block.T)
        found = upper if found is None else _upper(np.vstack([found, upper]))
    assert found is not None
    return found


def _upper(tall: Floats) -> Floats:
    packed = lapack.dgeqrt(min(32 if tall.shape[1] > 100 else 8, *tall.shape), tall, overwrite_a=True)[0]
    return np.asarray(np.triu(packed[: tall.shape[1]]))


def _independent(columns: Floats) -> tuple[Floats, Ints]:
    """An orthonormal basis, and the columns that add rank when taken in order."""
    kept = np.flatnonzero(np.einsum("ij,ij->j", columns, columns) > TOLERANCE**2)
    while len(kept):
        packed, factors, *_ = lapack.dgeqrf(columns[:, kept])
        small = np.abs(packed.diagonal()) <= TOLERANCE
        if not small.any():
            return lapack.dorgqr(packed[:, : len(factors)], factors)[0], kept[: len(factors)]
        kept = np.delete(kept, small.argmax())
    return columns[:, :0], kept


def _mirror(vector: Floats, axis: int) -> Floats:
    """The unit normal of the reflection that turns a vector onto an axis."""
    normal = vector.copy()
    normal[axis] += np.copysign(np.sqrt(vector @ vector), vector[axis])
    return np.asarray(normal / np.sqrt(normal @ normal))


def _reflect(rows: Floats, normal: Floats) -> None:
    blas.dger(-2.0, normal @ rows, normal, a=rows.T, overwrite_a=True)


class Subspace:
    """The compressed design, turned so that the chosen features fill its first `rank` rows.

    Columns of `compressed` past those that `owner` describes, such as the target, are turned along: see `carried`.
    `basis` lists the chosen columns that add rank, and `duals` is the transposed inverse of their square.
    """

    def __init__(self, compressed: Floats, owner: Ints, features: int) -> None:
        self.owner = owner
        self.edges = np.searchsorted(owner, np.arange(features + 1))
        lengths = np.linalg.norm(compressed[:, : len(owner)], axis=0)
        self.lengths = np.where(lengths > 0, lengths, 1)
        self.turned = np.array(compressed, order="C")
        self.turned[:, : len(owner)] /= self.lengths
        self.chosen: Flags = np.zeros(features, bool)
        self.basis: list[int] = []
        self.duals: Floats = np.empty((0, 0))
        self._admit(0)

    @property
    def rank(self) -> int:
        return len(self.basis)

    @property
    def carried(self) -> Floats:
        return self.turned[:, len(self.owner) :]

    def moved(self, *features: int) -> Self:
        """The span with each of these features dropped if it was chosen, and added if not."""
        new = copy(self)
        vars(new).pop("_gains", None)
        vars(new).pop("_losses", None)
        new.turned, new.chosen, new.basis = self.turned.copy(), self.chosen.copy(), self.basis.copy()
        for feature in features:
            columns: Iterable[int] = range(self.edges[feature], self.edges[feature + 1])
            new.chosen[feature] ^= True
            if not new.chosen[feature]:
                for column in [column for column in columns if column in new.basis]:
                    new._release(column)
                columns = new.aliased().tolist()
            for column in columns:
                new._admit(column)
        return new

    def aliased(self) -> Ints:
        """The chosen columns that add no rank."""
        spare = np.append(self.chosen, False)[self.owner]
        spare[self.basis] = False
        return np.flatnonzero(spare)

    def whitening(self) -> Floats:
        """The matrix that turns the basis columns of the design into orthonormal ones."""
        return np.asarray(self.duals / self.lengths[self.basis])

    def rank_changes(self, features: Ints) -> Ints:
        """How the rank would change with each feature's move."""
        return np.rint(self.changes(features)).astype(np.intp)

    def changes(self, features: Ints, probes: Floats | None = None) -> Floats:
        """How each feature's move would change the squared length of the probes' projection onto the span.

        Probes are columns in the coordinates of `turned`. The default, all axes, measures the rank.
        """
        change = np.zeros(len(self.chosen))
        chosen = self.chosen[features]
        if chosen.any():
            change -= self._measure(*self._losses, None if probes is None else probes[: self.rank])
        if not chosen.all():
            change += self._measure(*self._gains, None if probes is None else probes[self.rank :])
        return change[features]

    def new_columns(self) -> Ints:
        """The columns that would join the basis if their feature alone were added."""
        return self._gains[0]

    def _measure(self, columns: Ints, directions: Floats, probes: Floats | None) -> Floats:
        along = directions if probes is None else probes.T @ directions
        return np.bincount(self.owner[columns], np.einsum("ij,ij->j", along, along), len(self.chosen)).astype(float)

    @cached_property
    def _gains(self) -> tuple[Ints, Floats]:
        """Those columns, and for each feature an orthonormal basis of what it would add."""
        rest = self.turned[self.rank :, : len(self.owner)]
        lengths = np.sqrt(np.einsum("ij,ij->j", rest, rest))
        columns = np.flatnonzero((lengths > TOLERANCE) & ~np.append(self.chosen, True)[self.owner])
        directions = rest.T[columns].T / lengths[columns]
        live = np.ones(len(columns), bool)
        edges = np.searchsorted(columns, self.edges)
        widths = np.diff(edges)
        # Features of one width are taken together, and only those with a column that adds nothing one by one.
        for width in np.unique(widths[widths > 1]):
            places = edges[:-1][widths == width, None] + np.arange(width)
            if width <= len(rest):
                bases, triangles = np.linalg.qr(rest.T[columns[places]].mT)
                directions.T[places] = bases.mT
                places = places[(np.abs(np.einsum("fii->fi", triangles)) <= TOLERANCE).any(axis=1)]
            for own in places:
                basis, kept = _independent(rest[:, columns[own]])
                directions[:, own[kept]] = basis
                live[own] = False
                live[own[kept]] = True
        return (columns, directions) if live.all() else (columns[live], directions[:, live])

    @cached_property
    def _losses(self) -> tuple[Ints, Floats]:
        """The basis columns, and for each feature a square root of the projection onto what it alone spans."""
        order = np.argsort(self.basis)[1:]
        columns, directions = np.array(self.basis)[order], self.duals[:, order]
        directions /= np.sqrt(np.einsum("ij,ij->j", directions, directions))
        edges = np.searchsorted(columns, self.edges)
        for feature in np.flatnonzero(np.diff(edges) > 1):
            own = slice(edges[feature], edges[feature + 1])
            directions[:, own] = lapack.dorgqr(*lapack.dgeqrf(directions[:, own])[:2])[0]
        if len(aliased := self.aliased()):
            # Another feature's aliased columns step in for part of what a feature spans.
            overlap = directions.T @ self.turned[: self.rank, aliased]
            overlap[self.owner[columns][:, None] == self.owner[aliased]] = 0
            for feature in np.unique(self.owner[columns[(np.abs(overlap) > TOLERANCE).any(axis=1)]]):
                own = slice(edges[feature], edges[feature + 1])
                covered, _ = _independent(overlap[own])
                directions[:, own] -= directions[:, own] @ covered @ covered.T
        return columns, directions

    def _admit(self, column: int) -> None:
        rank = self.rank
        rest = self.turned[rank:, column]
        if rest @ rest <= TOLERANCE**2:
            return
        _reflect(self.turned[rank:], _mirror(rest, 0))
        pivot = self.turned[rank, column]
        duals = np.zeros((rank + 1, rank + 1))
        duals[:rank, :rank] = self.duals
        duals[rank, :rank] = self.turned[:rank, column] @ self.duals / -pivot
        duals[rank, rank] = 1 / pivot
        self.duals = duals
        self.basis.append(column)

    def _release(self, column: int) -> None:
        place = self.basis.index(column)
        normal = _mirror(self.duals[:, place], -1)
        duals = np.ascontiguousarray(np.delete(self.duals, place, axis=1))
        _reflect(self.turned[: self.rank], normal)
        _reflect(duals, normal)
        self.duals = duals[:-1]
        del self.basis[place]

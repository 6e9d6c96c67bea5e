"""What a set of features spans, worked out in the small space of coefficients instead of on the rows.

The design X is factorised once as QR. The columns of R have the same inner products as those of X, so every
least-squares question about X can be put to R. As features come and go, Householder reflections keep R rotated so that
the chosen columns lie in its first `rank` coordinates. What any column has in the other coordinates is then its
residual on the chosen ones.
"""

from collections.abc import Iterable
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import blas, lapack

from .arrays import Flags, Floats, Ints

# A column adds rank if the others leave more than this share of its length. R's lm has the same tolerance.
RANK_TOLERANCE = 1e-7
# A Hessian squares the columns' condition number, so beyond this it keeps under half of its digits.
ILL_CONDITIONED = 1e4


def triangular_factor(blocks: Iterable[Floats]) -> Floats:
    """R of the QR factorisation of a tall matrix. Its blocks of rows come as columns × rows, and are overwritten."""
    factors = (_upper_triangle(block.T) for block in blocks)
    factor = next(factors)
    for another in factors:
        factor = _upper_triangle(np.vstack([factor, another]))
    return factor


def _upper_triangle(tall: Floats) -> Floats:
    """Return R of a matrix's QR factorisation. The matrix may be overwritten."""
    # LAPACK's block size affects only the speed.
    panel = 32 if tall.shape[1] > 100 else 8
    packed = lapack.dgeqrt(min(panel, *tall.shape), tall, overwrite_a=True)[0]
    return np.asarray(np.triu(packed[: tall.shape[1]]))


def _independent(columns: Floats) -> tuple[Floats, Ints]:
    """Return an orthonormal basis of the columns' span, and the positions of the columns that add rank in order.

    QR is repeated, each time without the first column whose residual on the earlier ones is within RANK_TOLERANCE.
    """
    kept = np.arange(columns.shape[1])
    while len(kept):
        packed, factors, *_ = lapack.dgeqrf(columns[:, kept])
        small = np.abs(packed.diagonal()) <= RANK_TOLERANCE
        if not small.any():
            return lapack.dorgqr(packed[:, : len(factors)], factors)[0], kept[: len(factors)]
        kept = np.delete(kept, small.argmax())
    return columns[:, :0], kept


def _householder(vector: Floats, axis: int) -> Floats:
    """The unit normal of the reflection that takes a vector onto an axis."""
    normal = vector.copy()
    normal[axis] += np.copysign(np.sqrt(vector @ vector), vector[axis])
    return np.asarray(normal / np.sqrt(normal @ normal))


def _reflect(matrix: Floats, normal: Floats) -> None:
    """Reflect each column of a C-ordered matrix, in place, in the plane with this unit normal: M −= 2 n nᵀM."""
    blas.dger(-2.0, normal @ matrix, normal, a=matrix.T, overwrite_a=True)


def _squared_lengths(columns: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", columns, columns))


class Subspace:
    """The span of the chosen features. It starts with the intercept alone.

    `rotated` is R with each of the design's columns scaled to a length of 1. `basis` lists the chosen columns that add
    rank, which form a square B in its first rows. `dual_basis` is the transposed inverse of B: each of its columns is
    the direction that one column of the basis spans and no other does.
    """

    def __init__(self, compressed: Floats, owner: Ints, features: int) -> None:
        """`compressed` is R, with any targets after the design's columns. `owner` has each column's feature."""
        self.owner = owner
        # Feature i has the columns from edges[i] up to edges[i + 1].
        self.edges = np.searchsorted(owner, np.arange(features + 1))
        lengths = np.linalg.norm(compressed[:, : len(owner)], axis=0)
        self.lengths = np.where(lengths > 0, lengths, 1)
        self.rotated = np.array(compressed, order="C")
        self.rotated[:, : len(owner)] /= self.lengths
        self.chosen: Flags = np.zeros(features, bool)
        self.basis: list[int] = []
        self.dual_basis: Floats = np.empty((0, 0))
        self._add_column(0)

    @property
    def rank(self) -> int:
        return len(self.basis)

    @property
    def targets(self) -> Floats:
        """The columns that follow the design's, such as the target. They are rotated along with it."""
        return self.rotated[:, len(self.owner) :]

    @property
    def is_ill_conditioned(self) -> bool:
        """Whether the basis is so nearly dependent that a Hessian on it would lose too many digits."""
        return bool(np.abs(self.dual_basis).max() > ILL_CONDITIONED)

    def toggled(self, *features: int) -> Self:
        """The span with each of these features dropped if it was chosen, and added if not."""
        new = copy(self)
        for cached in ("_add_changes", "_drop_changes"):
            vars(new).pop(cached, None)
        new.rotated, new.chosen, new.basis = self.rotated.copy(), self.chosen.copy(), self.basis.copy()
        for feature in features:
            columns: Iterable[int] = range(self.edges[feature], self.edges[feature + 1])
            new.chosen[feature] ^= True
            if not new.chosen[feature]:
                for column in columns:
                    new._drop_column(column)
                # Columns that the feature made redundant may now add rank.
                columns = new._aliased().tolist()
            for column in columns:
                new._add_column(column)
        return new

    def whitening(self) -> Floats:
        """The matrix that turns the basis columns of the design into orthonormal ones."""
        return np.asarray(self.dual_basis / self.lengths[self.basis])

    def padded(self, values: Floats, columns: Ints | list[int] | None = None) -> Floats:
        """Values for the basis, or for other columns, among zeros for the rest of the design."""
        padded = np.zeros((len(self.owner), *values.shape[1:]))
        padded[self.basis if columns is None else columns] = values
        return padded

    def new_columns(self) -> Ints:
        """The columns that would join the basis if their feature alone were added."""
        return self._add_changes[0]

    def rank_changes(self, features: Ints) -> Ints:
        """How the rank would change with each feature's move."""
        return np.asarray(self._changes(features)[0].round(), np.intp)

    def explained_changes(self, features: Ints) -> Floats:
        """How each feature's move would change the sum of squares of the `targets` that the span explains."""
        return np.asarray(self._changes(features)[1])

    def _changes(self, features: Ints) -> Floats:
        """Return two rows: the change in rank with each feature's move, and that in the explained sum of squares."""
        chosen, changes = self.chosen[features], np.zeros((2, len(self.chosen)))
        if chosen.any():
            changes -= self._drop_changes
        if not chosen.all():
            changes += self._add_changes[1]
        return changes[:, features]

    def _rank_and_explained(self, columns: Ints, directions: Floats, targets: Floats) -> Floats:
        """Return two rows, with an entry for each feature: its rank, and the targets' sum of squares that it explains.

        `directions` has a vector for each of the `columns`. Those of one feature are orthonormal, or such vectors
        projected on a smaller space, so their squared lengths add up to the rank.
        """
        sizes = _squared_lengths(directions), _squared_lengths(targets.T @ directions)
        return np.array([np.bincount(self.owner[columns], each, len(self.chosen)) for each in sizes])

    @cached_property
    def _add_changes(self) -> tuple[Ints, Floats]:
        """The columns that would add rank, and the rank and explained sum of squares that each feature would add.

        A feature adds the span of its columns' residuals on the chosen ones.
        """
        residuals = self.rotated[self.rank :, : len(self.owner)]
        lengths = np.sqrt(_squared_lengths(residuals))
        columns = np.flatnonzero((lengths > RANK_TOLERANCE) & ~self.chosen[self.owner])
        directions = residuals[:, columns] / lengths[columns]
        adds_rank = np.ones(len(columns), bool)
        for own in self._multi_column_slices(columns):
            basis, kept = _independent(residuals[:, columns[own]])
            directions[:, own.start + kept] = basis
            adds_rank[own] = False
            adds_rank[own.start + kept] = True
        columns = columns[adds_rank]
        return columns, self._rank_and_explained(columns, directions[:, adds_rank], self.targets[self.rank :])

    @cached_property
    def _drop_changes(self) -> Floats:
        """The rank and the explained sum of squares that would be lost by dropping each chosen feature.

        A feature alone spans its columns of the dual basis, less whatever other features' aliased columns cover.
        """
        # The intercept, column 0, is never dropped.
        order = np.argsort(self.basis)[1:]
        columns, directions = np.array(self.basis)[order], self.dual_basis[:, order]
        directions /= np.sqrt(_squared_lengths(directions))
        for own in self._multi_column_slices(columns):
            # Make the feature's directions orthonormal, by QR.
            directions[:, own] = lapack.dorgqr(*lapack.dgeqrf(directions[:, own])[:2])[0]
        # What another feature's aliased columns would span in a feature's place is not lost with it.
        aliased, owners = self._aliased(), self.owner[columns]
        overlap = directions.T @ self.rotated[: self.rank, aliased]
        overlap[owners[:, None] == self.owner[aliased]] = 0
        overlaps = np.abs(overlap) > RANK_TOLERANCE
        for feature in set(owners[overlaps.any(axis=1)]):
            is_own = owners == feature
            covered, _ = _independent(overlap[is_own][:, overlaps[is_own].any(axis=0)])
            directions[:, is_own] -= directions[:, is_own] @ covered @ covered.T
        return self._rank_and_explained(columns, directions, self.targets[: self.rank])

    def _multi_column_slices(self, columns: Ints) -> list[slice]:
        """For each feature that has several of these sorted columns, return the slice of them that it owns."""
        edges = np.searchsorted(columns, self.edges)
        return [slice(edges[feature], edges[feature + 1]) for feature in np.flatnonzero(np.diff(edges) > 1)]

    def _aliased(self) -> Ints:
        """The chosen columns that add no rank."""
        is_aliased = self.chosen[self.owner]
        is_aliased[self.basis] = False
        return np.flatnonzero(is_aliased)

    def _add_column(self, column: int) -> None:
        """Add a column to the basis, in place, unless it adds no rank.

        Its residual is reflected onto the next coordinate, and the dual basis gains a row and a column by the formula
        for the inverse of a block triangular matrix.
        """
        rank = self.rank
        residual = self.rotated[rank:, column]
        if residual @ residual <= RANK_TOLERANCE**2:
            return
        _reflect(self.rotated[rank:], _householder(residual, 0))
        pivot = self.rotated[rank, column]
        dual_basis = np.zeros((rank + 1, rank + 1))
        dual_basis[:rank, :rank] = self.dual_basis
        dual_basis[rank, :rank] = self.rotated[:rank, column] @ self.dual_basis / -pivot
        dual_basis[rank, rank] = 1 / pivot
        self.dual_basis = dual_basis
        self.basis.append(column)

    def _drop_column(self, column: int) -> None:
        """Take a column out of the basis, in place, if it is there.

        The direction that it alone spans is reflected onto the span's last coordinate, which then leaves the span.
        """
        if column not in self.basis:
            return
        place = self.basis.index(column)
        normal = _householder(self.dual_basis[:, place], -1)
        dual_basis = np.ascontiguousarray(np.delete(self.dual_basis, place, axis=1))
        _reflect(self.rotated[: self.rank], normal)
        _reflect(dual_basis, normal)
        self.dual_basis = dual_basis[:-1]
        del self.basis[place]

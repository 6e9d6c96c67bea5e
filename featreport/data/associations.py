"""How much features say about each other, numbers and categories alike."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from .rows import Array, Rows

# These bound the time that all pairs take. They are conventions.
ASSOCIATION_ROWS = 5000
BINS = 12
LEVELS_EXPLAINED = 30
MOST_CARRIERS = 12
# The usual rule of thumb for a strong correlation, at which one feature explains about half of the other's variance.
STRONG = 0.7
# A carrier must explain this share of a feature's variance. A convention, which keeps the lists short.
SLIGHT_SHARE = 0.005


@dataclass(frozen=True, eq=False)
class Associations:
    """`explained[a, b]` is the share of a's variation that b accounts for, beyond what chance would.

    It is the adjusted correlation ratio. A number varies as its ranks do, and a category as its levels' indicators do.
    Only values are explained, and not gaps, since columns that are empty in the same rows may have nothing else alike.
    """

    names: tuple[str, ...]
    explained: Array
    rows: int
    # The features as centred columns of numbers, the feature of each such signal, and each feature's rows with a value.
    _signals: Array
    _owners: Array
    _known_rows: Array

    @cached_property
    def strength(self) -> Array:
        """The matrix of associations from 0 to 1: the root of the share explained, in whichever direction is larger.

        For two numbers that rise together, it is close to Spearman's ρ.
        """
        strength: Array = np.sqrt(np.maximum(self.explained, self.explained.T))
        np.fill_diagonal(strength, 1)
        return strength

    def between(self, first: str, second: str) -> float:
        """The strength of two features' association."""
        return float(self.strength[self._position[first], self._position[second]])

    def predicts(self, predictor: str, other: str) -> float:
        """How well one feature predicts another, from 0 to 1: the root of the share that it explains."""
        return float(np.sqrt(self.explained[self._position[other], self._position[predictor]]))

    def groups(self, among: Collection[str]) -> list[tuple[str, ...]]:
        """Sets of two or more features whose members are strongly associated, on average."""
        if len(among) < 2:
            return []
        among = sorted(among)  # Or the order of the columns would break the ties.
        labels = hierarchy.fcluster(self._linkage(among), 1 - STRONG, criterion="distance")
        sets: dict[int, list[str]] = {}
        for name, label in zip(among, labels.tolist(), strict=True):
            sets.setdefault(label, []).append(name)
        return [tuple(members) for members in sets.values() if len(members) > 1]

    def clustered(self, among: Collection[str]) -> list[str]:
        """Features in an order that puts the associated ones side by side."""
        names = list(among)
        return [names[i] for i in hierarchy.leaves_list(self._linkage(among))] if len(names) > 1 else names

    def carriers(self, name: str, among: Collection[str]) -> tuple[list[str], float]:
        """The few other features that together best reproduce one, and their multiple correlation with it.

        Signals are chosen by forward selection. One backward pass then drops those that add under SLIGHT_SHARE.
        """
        own = self._signals[:, self._owners == self._position[name]].astype(float)
        allowed = np.isin(self._owners, [self._position[other] for other in among if other != name])
        total = np.square(own).sum()

        chosen = (
            self._add_while_it_helps(own.copy(), allowed, self._known_rows[self._position[name]]) if total > 0 else []
        )
        basis, place = self._signals[:, chosen].astype(float), {signal: i for i, signal in enumerate(chosen)}
        gram, products = basis.T @ basis, basis.T @ own

        def residual_squares(signals: list[int]) -> float:
            at = [place[signal] for signal in signals]
            return float(total - np.vdot(products[at], np.linalg.solve(gram[np.ix_(at, at)], products[at])))

        # An early choice is often made needless by the later ones.
        for signal in list(chosen):
            rest = [other for other in chosen if other != signal]
            if residual_squares(rest) - residual_squares(chosen) < SLIGHT_SHARE * total:
                chosen = rest
        names = list(dict.fromkeys(self.names[self._owners[signal]] for signal in chosen))
        return names, float(np.sqrt(max(1 - residual_squares(chosen) / total, 0))) if chosen else 0.0

    def _add_while_it_helps(self, residual: Array, allowed: Array, known_rows: int) -> list[int]:
        """The positions of the `allowed` signals that forward selection by least squares picks to explain `residual`.

        After each pick, Gram–Schmidt takes its direction out of the residual and of the other signals' products and
        sums of squares. It picks at most one signal for ten rows, and changes `residual` and `allowed` in place. Gains
        are rounded and ties go by name, so that the order of the columns plays no part.
        """
        total, basis, unused_squares = np.square(residual).sum(), np.empty((self.rows, 0)), self._squares.copy()
        along = (self._signals.T @ residual.astype(np.float32)).astype(float)
        chosen: list[int] = []
        while allowed.any() and len(chosen) < min(MOST_CARRIERS, known_rows // 10):
            gains = np.square(along).sum(axis=1) / np.maximum(unused_squares, 0.1)
            best = int(self._by_name[np.argmax(np.where(allowed, gains.round(2), -1)[self._by_name])])
            # Stop at a gain that is slight, or that the best of so many candidates would reach by chance.
            # The largest of m chi-squares on one degree of freedom exceeds 2 log(20 m) in under 1 case of 20.
            chance = 2 * np.log(20 * allowed.sum()) / known_rows * np.square(residual).sum()
            if gains[best] < max(SLIGHT_SHARE * total, chance):
                break
            direction = self._signals[:, best] - basis @ (basis.T @ self._signals[:, best])
            direction /= np.linalg.norm(direction)
            taken, overlap = direction @ residual, direction.astype(np.float32) @ self._signals
            residual -= np.outer(direction, taken)
            along -= np.outer(overlap, taken)
            unused_squares -= np.square(overlap)
            basis, allowed[best] = np.column_stack([basis, direction]), False
            chosen.append(best)
        return chosen

    @cached_property
    def _by_name(self) -> Array:
        return np.argsort(np.array(self.names)[self._owners], kind="stable")

    @cached_property
    def _squares(self) -> Array:
        return np.asarray(np.square(self._signals).sum(axis=0, dtype=float))

    @cached_property
    def _position(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.names)}

    def _linkage(self, among: Collection[str]) -> Array:
        """The average-linkage clustering of some features, with 1 − strength as their distance."""
        at = [self._position[name] for name in among]
        return np.asarray(hierarchy.linkage(squareform(1 - self.strength[np.ix_(at, at)], checks=False), "average"))


def measure_associations(rows: Rows, features: Mapping[str, tuple[str, ...]]) -> Associations:
    """How much of each feature's variation each other feature explains.

    A column explains in two ways, and the better counts: by the means within its cells (the correlation ratio), and by
    a straight line in its first signal. Each share is adjusted for its degrees of freedom, as adjusted R² is. A set of
    columns is explained as a whole, and explains as much as its best column does.
    """
    described = {column: _describe(rows, column) for columns in features.values() for column in columns}
    owner = {column: i for i, columns in enumerate(features.values()) for column in columns}
    signals = np.column_stack([signal for signal, _ in described.values()]).astype(np.float32)
    owners = np.concatenate([np.full(signal.shape[1], owner[column]) for column, (signal, _) in described.items()])
    totals = np.maximum(np.bincount(owners, np.square(signals).sum(axis=0, dtype=float)), 1e-12)
    explained, size = np.zeros((len(features), len(features))), len(rows)
    known = np.array([max(_are_known(rows.values(each)).sum() for each in columns) for columns in features.values()])
    firsts = np.column_stack([signal[:, 0] for signal, _ in described.values()]).astype(np.float32)
    along = np.square(firsts.T @ signals, dtype=float) / np.maximum(np.square(firsts).sum(axis=0), 1e-12)[:, None]
    for i, (column, (_, cells)) in enumerate(described.items()):
        counts = np.bincount(cells)
        members = sparse.csc_array((np.ones(size, np.float32), cells, np.arange(size + 1)))
        between = (np.square(members @ signals, dtype=float) / counts[:, None]).sum(axis=0)
        for part, degrees in ((between, len(counts) - 1), (along[i], 1)):
            share = 1 - (1 - np.bincount(owners, part) / totals) * (known - 1) / np.maximum(known - 1 - degrees, 1)
            explained[owner[column]] = np.maximum(
                explained[owner[column]], np.minimum(share, 1) * (known > 1 + degrees)
            )
    # Single precision differs between machines in its last digits, and a tie must not turn on them.
    explained = explained.T.round(4)
    # Sums and differences hold between amounts and not between ranks, so carriers are sought among amounts.
    starts = np.cumsum([0, *(signal.shape[1] for signal, _ in described.values())])
    for start, column in zip(starts, described, strict=False):
        if not rows.levels(column) and not _is_tick_box(rows.values(column)):
            signals[:, start] = _amounts(rows.values(column))
    return Associations(tuple(features), explained, size, np.asfortranarray(signals), owners, known)


def _amounts(values: Array) -> Array:
    """A number column clipped at six standard deviations, centred, and with 0 for a gap.

    It is scaled to a standard deviation of ½, which is that of the indicator of a level that half of the rows have.
    """
    known = values[~np.isnan(values)]
    scaled = np.nan_to_num(np.clip((values - known.mean()) / known.std(), -6, 6))
    return np.asarray((scaled - scaled.mean()) / (2 * scaled.std()))


def _is_tick_box(values: Array) -> bool:
    """Whether a column holds one value at most, as a tick box does, so that its gaps are its other value."""
    return not np.fmin.reduce(values) < np.fmax.reduce(values)


def _are_known(values: Array) -> Array:
    return np.asarray(~np.isnan(values) | _is_tick_box(values))


def _describe(rows: Rows, column: str) -> tuple[Array, Array]:
    """A column as centred signals to be explained, which are 0 in a gap, and as codes of cells that explain others.

    A category's signals are the indicators of its commonest levels, and its cells are its levels, with those of under
    three rows pooled. A number's one signal is its rank, which √3 scales to a standard deviation of ½. Its cells are up
    to BINS quantile bins of 25 rows or more. Gaps have a cell of their own.
    """
    values = rows.values(column)
    known = _are_known(values)
    if rows.levels(column) or _is_tick_box(values):
        codes = pd.factorize(values, use_na_sentinel=False)[0]
        counts = np.bincount(codes, known)
        commonest = np.argsort(-counts, kind="stable")[: min(LEVELS_EXPLAINED, np.count_nonzero(counts))]
        signals = codes[:, None] == commonest
        cells = np.where((counts[codes] < 3) & known, -1, codes)
    else:
        ranks = np.zeros(len(values))
        _, places, ties = np.unique(values[known], return_inverse=True, return_counts=True)
        ranks[known] = (np.cumsum(ties) - ties / 2)[places] / len(places)
        signals = ranks[:, None] * np.sqrt(3)
        cells = np.where(known, (ranks * np.clip(len(places) // 25, 1, BINS)).astype(int), -1)
    return (signals - signals[known].mean(axis=0)) * known[:, None], np.unique(cells, return_inverse=True)[1]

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

ASSOCIATION_ROWS = 5000
STRONG = 0.7
BINS = 12
LEVELS_EXPLAINED = 30
MOST_CARRIERS = 12
SLIGHT = 0.005


@dataclass(frozen=True, eq=False)
class Associations:
    """`explained[a, b]` is the share of a's variation that b accounts for, beyond what chance would.

    A number varies as its ranks and its gaps do, and a category as its levels' indicators do.
    """

    names: tuple[str, ...]
    explained: Array
    rows: int
    _signals: Array
    _owners: Array

    @cached_property
    def strength(self) -> Array:
        """From 0 to 1, the same both ways. For two numbers that rise together, it is close to Spearman's ρ."""
        strength: Array = np.sqrt(np.maximum(self.explained, self.explained.T))
        np.fill_diagonal(strength, 1)
        return strength

    def between(self, first: str, second: str) -> float:
        """The strength of two features' association."""
        return float(self.strength[self._position[first], self._position[second]])

    def predicts(self, predictor: str, other: str) -> float:
        """The same, in one direction."""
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
        """The few other features that together best reproduce one, and how well, from 0 to 1."""
        own = self._signals[:, self._owners == self._position[name]].astype(float)
        allowed = np.isin(self._owners, [self._position[other] for other in among if other != name])
        total = np.square(own).sum()

        chosen = self._add_while_it_helps(own.copy(), allowed) if total > 0 else []
        basis, place = self._signals[:, chosen].astype(float), {signal: i for i, signal in enumerate(chosen)}
        gram, reach = basis.T @ basis, basis.T @ own

        def left_by(signals: list[int]) -> float:
            at = [place[signal] for signal in signals]
            return float(total - np.vdot(reach[at], np.linalg.solve(gram[np.ix_(at, at)], reach[at])))

        # An early choice is often made needless by the later ones.
        for signal in list(chosen):
            if left_by(rest := [other for other in chosen if other != signal]) - left_by(chosen) < SLIGHT * total:
                chosen = rest
        names = list(dict.fromkeys(self.names[self._owners[signal]] for signal in chosen))
        return names, float(np.sqrt(max(1 - left_by(chosen) / total, 0))) if chosen else 0.0

    def _add_while_it_helps(self, residual: Array, allowed: Array) -> list[int]:
        total, basis, room = np.square(residual).sum(), np.empty((self.rows, 0)), self._squares.copy()
        along = (self._signals.T @ residual.astype(np.float32)).astype(float)
        chosen: list[int] = []
        while allowed.any() and len(chosen) < min(MOST_CARRIERS, self.rows // 10):
            reach = np.square(along).sum(axis=1) / np.maximum(room, 0.1)
            best = int(self._by_name[np.argmax(np.where(allowed, reach.round(2), -1)[self._by_name])])
            # Stop at a gain that is slight, or that the best of so many candidates would reach by chance.
            chance = 2 * np.log(20 * allowed.sum()) / self.rows * np.square(residual).sum()
            if reach[best] < max(SLIGHT * total, chance):
                break
            direction = self._signals[:, best] - basis @ (basis.T @ self._signals[:, best])
            direction /= np.linalg.norm(direction)
            taken, overlap = direction @ residual, direction.astype(np.float32) @ self._signals
            residual -= np.outer(direction, taken)
            along -= np.outer(overlap, taken)
            room -= np.square(overlap)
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
        at = [self._position[name] for name in among]
        return np.asarray(hierarchy.linkage(squareform(1 - self.strength[np.ix_(at, at)], checks=False), "average"))


def measure_associations(rows: Rows, features: Mapping[str, tuple[str, ...]]) -> Associations:
    """Measure every pair. A set of columns is explained as a whole, and explains as much as its best column does."""
    described = {column: _describe(rows, column) for columns in features.values() for column in columns}
    owner = {column: i for i, columns in enumerate(features.values()) for column in columns}
    signals = np.column_stack([signal for signal, _ in described.values()]).astype(np.float32)
    owners = np.concatenate([np.full(signal.shape[1], owner[column]) for column, (signal, _) in described.items()])
    totals = np.maximum(np.bincount(owners, np.square(signals).sum(axis=0, dtype=float)), 1e-12)
    explained, size = np.zeros((len(features), len(features))), len(rows)
    firsts = np.column_stack([signal[:, 0] for signal, _ in described.values()]).astype(np.float32)
    along = np.square(firsts.T @ signals, dtype=float) / np.maximum(np.square(firsts).sum(axis=0), 1e-12)[:, None]
    for i, (column, (_, cells)) in enumerate(described.items()):
        counts = np.bincount(cells)
        members = sparse.csc_array((np.ones(size, np.float32), cells, np.arange(size + 1)))
        between = (np.square(members @ signals, dtype=float) / counts[:, None]).sum(axis=0)
        for part, spent in ((between, len(counts) - 1), (along[i], 1)):
            share = 1 - (1 - np.bincount(owners, part) / totals) * (size - 1) / max(size - 1 - spent, 1)
            explained[owner[column]] = np.maximum(explained[owner[column]], np.minimum(share, 1))
    # Single precision differs between machines in its last digits, and a tie must not turn on them.
    explained = explained.T.round(4)
    # Sums and differences hold between amounts and not between ranks, so carriers are sought among amounts.
    starts = np.cumsum([0, *(signal.shape[1] for signal, _ in described.values())])
    for start, column in zip(starts, described, strict=False):
        if not rows.levels(column):
            signals[:, start] = _amounts(rows.values(column))
    return Associations(tuple(features), explained, size, np.asfortranarray(signals), owners)


def _amounts(values: Array) -> Array:
    """Centred, with the spread of a category's indicator, and with outliers drawn in."""
    known = values[~np.isnan(values)]
    if not len(known) or not np.ptp(known):
        return np.zeros(len(values))
    scaled = np.nan_to_num(np.clip((values - known.mean()) / known.std(), -6, 6))
    return np.asarray((scaled - scaled.mean()) / (2 * scaled.std()))


def _describe(rows: Rows, column: str) -> tuple[Array, Array]:
    """A column as centred signals to be explained, and as cells that explain others."""
    values = rows.values(column)
    gaps = np.isnan(values)
    if rows.levels(column):
        codes = pd.factorize(values, use_na_sentinel=False)[0]
        counts = np.bincount(codes)
        signals = codes[:, None] == np.argsort(-counts, kind="stable")[:LEVELS_EXPLAINED]
        cells = np.where(counts[codes] < 3, -1, codes)
    else:
        ranks = np.full(len(values), 0.5)
        _, places, ties = np.unique(values[~gaps], return_inverse=True, return_counts=True)
        ranks[~gaps] = (np.cumsum(ties) - ties / 2)[places] / max(len(places), 1)
        signals = np.column_stack([ranks * np.sqrt(3), gaps] if gaps.any() else [ranks * np.sqrt(3)])
        cells = np.where(gaps, -1, (ranks * min(BINS, max(len(values) // 25, 1))).astype(int))
    return signals - signals.mean(axis=0), np.unique(cells, return_inverse=True)[1]

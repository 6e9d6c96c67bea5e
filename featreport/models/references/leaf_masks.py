"""Shuffling for the reference XGBoost model, whose trees are shallow.

Each leaf of a tree is a bit, and each split rules out the leaves on the side that a row does not take (QuickScorer:
Lucchese and others, 2015). The splits on a shuffled feature give a mask from the donor row, the other splits give one
from the row itself, and the first bit that both leave open is the new leaf.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ...data.rows import Array

DEPTH = 4
LEAVES = 2**DEPTH
# Trees are taken in groups whose arrays fit in the processor's cache.
CELLS_A_GROUP = 2**20
SPLIT = np.dtype([("input", "i4"), ("threshold", "f4"), ("gap_goes_left", "?"), ("left", "u2"), ("right", "u2")])
NO_SPLIT = (-1, 0, False, 0, 0)


@dataclass(frozen=True, eq=False)
class LeafMasks:
    """For each tree its `splits`, with the leaves on either side, its leaves' `values`, and the margin it adds to."""

    splits: Array
    values: Array
    margins: Array

    @classmethod
    def of(cls, booster: Any) -> Self:
        """Read a Booster that is at most `DEPTH` deep."""
        model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
        splits, values = zip(*map(_read, model["trees"]), strict=True)
        table, margins = np.array(list(splits), SPLIT), np.eye(max(model["tree_info"]) + 1)[model["tree_info"]]
        return cls(table, np.array(values), margins)

    def changes(self, matrix: Array, at: Array, sets: Sequence[Array], donors: Array) -> Array:
        """How the margins change, by set, repeat, row and margin. `matrix` is float32."""
        changes, lines = np.zeros((len(sets), donors.size, self.margins.shape[1])), np.ascontiguousarray(matrix.T)
        own, takes = lines.take(at, axis=1), np.vstack([at, donors])
        size = CELLS_A_GROUP // max(len(at) * LEAVES, takes.size, len(matrix)) + 1
        for start in range(0, len(self.splits), size):
            splits, values, margins = (each[start : start + size] for each in (self.splits, self.values, self.margins))
            ruled_out, used = _ruled_out(splits, own[splits["input"]]), set(splits["input"].ravel().tolist())
            for change, inputs in zip(changes, sets, strict=True):
                if wanted := used.intersection(inputs.tolist()):
                    swapped = (splits["input"][..., None] == list(wanted)).any(axis=-1)
                    trees = np.flatnonzero(swapped.any(axis=1))
                    leaves = _leaves(splits[trees], swapped[trees], ruled_out[trees], lines, takes)
                    reached = values.take(leaves + trees[:, None, None] * LEAVES)
                    change += (reached[:, 1:] - reached[:, :1]).reshape(len(trees), -1).T @ margins[trees]
        return changes.reshape(len(sets), *donors.shape, -1)


def _leaves(splits: Array, swapped: Array, own: Array, lines: Array, takes: Array) -> Array:
    """By tree, line of `takes` and row: the leaf if the swapped splits see the row taken, and the rest their `own`."""
    slots = np.cumsum(swapped, axis=1)[swapped] - 1
    given = np.zeros((len(splits), slots.max() + 1, lines.shape[1]), np.uint16)
    given[np.nonzero(swapped)[0], slots] = _ruled_out(splits[swapped], lines[splits["input"][swapped]])
    own[swapped] = 0
    closed = np.bitwise_or.reduce(given, axis=1).take(takes, axis=1) | np.bitwise_or.reduce(own, axis=1)[:, None]
    return np.asarray(np.bitwise_count(closed & ~(closed + 1)))


def _ruled_out(splits: Array, values: Array) -> Array:
    """The leaves that each split rules out, for each of its values."""
    split = splits[..., None]
    goes_left = (values < split["threshold"]) | (np.isnan(values) & split["gap_goes_left"])
    return np.asarray(goes_left * (split["left"] ^ split["right"]) ^ split["left"])


def _read(tree: Mapping[str, Any]) -> tuple[list[tuple[Any, ...]], list[float]]:
    """A tree's splits and values. A leaf above the last level is the first of those that would lie under it."""
    splits: list[tuple[Any, ...]] = []
    values = [0.0] * LEAVES

    def visit(node: int, first: int, width: int) -> None:
        left, right, value = (tree[key][node] for key in ("left_children", "right_children", "split_conditions"))
        if left < 0:
            values[first] = value
            return
        half = width // 2
        leaves = (2**half - 1) << first
        splits.append((tree["split_indices"][node], value, tree["default_left"][node], leaves, leaves << half))
        visit(left, first, half)
        visit(right, first + half, half)

    visit(0, 0, LEAVES)
    return splits + [NO_SPLIT] * (LEAVES - 1 - len(splits)), values

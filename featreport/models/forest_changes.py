"""Shuffling for scikit-learn's trees. A row is sent down a tree again only if a split on its path would flip."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..data.rows import Array


def trees_of(estimator: Any) -> list[Any]:
    """The low-level trees of a decision tree or a forest."""
    return [each.tree_ for each in getattr(estimator, "estimators_", [estimator])]


def forest_changes(estimator: Any, matrix: Array, at: Array, sets: Sequence[Array], donors: Array) -> Array:
    """How the mean of the trees changes, by set, repeat, row and output. `matrix` is float32."""
    trees, own = trees_of(estimator), np.ascontiguousarray(matrix[at])
    repeats, outputs = len(donors), trees[0].value.shape[2]
    set_of = np.full(matrix.shape[1], len(sets), dtype=np.int16 if len(sets) < 2**15 else np.int32)
    if len(rounds := _disjoint(sets)) > 1:
        found = [forest_changes(estimator, matrix, at, [sets[i] for i in each], donors) for each in rounds]
        return np.asarray(np.concatenate(found)[np.argsort(np.concatenate(rounds))])
    for number, inputs in enumerate(sets):
        set_of[inputs] = number
    # For each input, what each row would get in each repeat.
    given = [np.ascontiguousarray(matrix[:, inputs][donors.T].transpose(2, 0, 1)) for inputs in sets]
    place = np.zeros(matrix.shape[1], dtype=np.intp)
    for inputs in sets:
        place[inputs] = np.arange(len(inputs))
    changes = np.zeros((len(sets), len(at) * repeats, outputs))
    for tree in trees:
        values = tree.value[:, 0, :]
        rows, columns, thresholds, went_left, leaves = _paths(tree, own)
        order = np.argsort(set_of[columns], kind="stable")
        ends = np.searchsorted(set_of[columns][order], np.arange(len(sets) + 1))
        for number in np.flatnonzero(np.diff(ends)).tolist():
            splits = order[ends[number] : ends[number + 1]]
            new, threshold = given[number][place[columns[splits]], rows[splits]], thresholds[splits, None]
            # Written so that a gap, which fails both comparisons, counts as a flip.
            stays = np.where(went_left[splits, None], new <= threshold, new > threshold)
            flipped = np.flatnonzero(~stays)
            moved = np.zeros(len(at) * repeats, dtype=bool)
            moved[rows[splits][flipped // repeats] * repeats + flipped % repeats] = True
            pairs = np.flatnonzero(moved)
            stack = own.take(pairs // repeats, axis=0)
            stack[:, sets[number]] = given[number].reshape(len(sets[number]), -1)[:, pairs].T
            changes[number, pairs] += values[tree.apply(stack)] - values[leaves[pairs // repeats]]
    return changes.reshape(len(sets), len(at), repeats, outputs).swapaxes(1, 2) / len(trees)


def _disjoint(sets: Sequence[Array]) -> list[list[int]]:
    """The sets' numbers, in rounds within which no two sets share an input."""
    rounds: list[tuple[set[int], list[int]]] = []
    for number, inputs in enumerate(map(set, sets)):
        if not (free := [each for each in rounds if each[0].isdisjoint(inputs)]):
            rounds.append((set(), []))
        taken, members = (free or rounds[-1:])[0]
        taken |= inputs
        members.append(number)
    return [members for _, members in rounds]


def _paths(tree: Any, matrix: Array) -> tuple[Array, Array, Array, Array, Array]:
    """Every split that every row meets: the row, the input, the threshold and the side. Then each row's leaf."""
    # Walked up from the leaves, because decision_path sends every gap to the right in scikit-learn 1.6.
    parents, inner = np.zeros(tree.node_count, np.intp), np.flatnonzero(tree.children_left >= 0)
    parents[tree.children_left[inner]] = parents[tree.children_right[inner]] = inner
    paths = np.empty((tree.max_depth + 1, len(matrix)), np.intp)
    paths[0] = tree.apply(matrix)
    for step in range(tree.max_depth):
        paths[step + 1] = parents[paths[step]]
    below_root = paths > 0
    rows, nodes = np.nonzero(below_root)[1], paths[below_root]
    splits = parents[nodes]
    return rows, tree.feature[splits], tree.threshold[splits], tree.children_left[splits] == nodes, paths[0]

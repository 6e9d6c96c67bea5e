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
    if len(rounds := _disjoint(sets)) > 1:
        found = [forest_changes(estimator, matrix, at, [sets[i] for i in each], donors) for each in rounds]
        return np.asarray(np.concatenate(found)[np.argsort(np.concatenate(rounds))])
    trees, own, repeats = trees_of(estimator), np.ascontiguousarray(matrix[at]), len(donors)
    set_of, place = np.full(matrix.shape[1], -1), np.zeros(matrix.shape[1], np.intp)
    edges = np.cumsum([0, *map(len, sets)])
    for number, inputs in enumerate(sets):
        set_of[inputs], place[inputs] = number, np.arange(edges[number], edges[number + 1])
    # For each input of the sets, what each row would get in each repeat.
    given = matrix.T[np.concatenate(sets)].take(donors.T.ravel(), axis=1)
    has_gaps, row_of = np.isnan(given).any(), np.repeat(np.arange(len(at)), repeats)
    changes = np.zeros((len(sets), len(row_of), trees[0].value.shape[2]))
    for tree in trees:
        *splits, leaves = _paths(tree, own)
        wanted = np.flatnonzero(set_of[splits[1]] >= 0)
        rows, columns, thresholds, went_left = (each[wanted] for each in splits)
        new = given.reshape(-1, repeats).take(place[columns] * len(at) + rows, axis=0)
        flips = (new <= thresholds[:, None]) != went_left[:, None]
        flipped = np.flatnonzero(flips | np.isnan(new) if has_gaps else flips)
        split, moved = flipped // repeats, np.zeros(changes.shape[:2], bool)
        moved.ravel()[(set_of[columns] * len(at) + rows).take(split) * repeats + flipped % repeats] = True
        values = tree.value[:, 0, :]
        before = values.take(leaves, axis=0)
        for number in np.flatnonzero(moved.any(axis=1)).tolist():
            pairs = np.flatnonzero(moved[number])
            rows = row_of.take(pairs)
            stack = own.take(rows, axis=0)
            stack[:, sets[number]] = given[edges[number] : edges[number + 1]].take(pairs, axis=1).T
            change = values.take(tree.apply(stack), axis=0) - before.take(rows, axis=0)
            changes[number][pairs] = changes[number].take(pairs, axis=0) + change
    return changes.reshape(len(sets), len(at), repeats, changes.shape[2]).swapaxes(1, 2) / len(trees)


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

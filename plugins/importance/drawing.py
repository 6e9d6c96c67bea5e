"""The top of a fitted tree, as nodes that a reader can follow."""

from typing import Any

import numpy as np

from featreport import FEWEST_SHOWN, Array, Node, Study, TreeNodes, Trees, prose

from .common import class_name
from .conditions import conditions

# Where a node's weight says nothing of its rows, more examples must reach it, since a tree may draw only a part.
FEWEST_UNCOUNTED = 3 * FEWEST_SHOWN


def draw_tree(study: Study, trees: Trees, tree: Any, depth: int) -> Node:
    """Return the root of a scikit-learn tree, down to `depth` splits. A node of too few people is withheld."""
    large = tree.n_node_samples >= FEWEST_SHOWN
    # The shades span the predictions of the nodes that may be shown. The first thousand suffice for that.
    means = [trees.prediction(value)[-1] for value in tree.value[large, 0][:1000]] or [0.0]

    def node(index: int, condition: str, reached: Array, level: int) -> Node:
        children, inner = [], bool(tree.children_left[index] >= 0)
        if not large[index] or _has_few_people(trees, reached):
            return _withheld(study, condition, inner, is_certain=not (large[index] and trees.is_users))
        if inner and level < depth:
            left = _going_left(trees, tree, index)
            sides = conditions(study, trees, tree.feature[index], left, tree.threshold[index])
            children = [
                node(tree.children_left[index], sides[0], reached & left, level + 1),
                node(tree.children_right[index], sides[1], reached & ~left, level + 1),
            ]
        detail, shade = _prediction(study, trees.prediction(tree.value[index, 0]), min(means), max(means))
        rows = prose.count(int(tree.n_node_samples[index]), "row")
        return Node(condition, f"{rows} · {detail}", shade, children, inner and not children)

    return node(0, "All rows", np.ones(len(trees.inputs), bool), 0)


def draw_boosted_tree(study: Study, trees: Trees, depth: int) -> Node:
    """Return the root of the first boosted tree, down to `depth` splits. A node of too few people is withheld.

    Where the library does not count a node's rows, both its weight and the examples that reach it must be enough.
    """
    ensemble = trees.ensemble
    tree, counts_rows = ensemble.trees[0], ensemble.counts_rows

    def node(index: int, condition: str, reached: Array, level: int) -> Node:
        is_split, is_light = bool(tree.left[index] >= 0), tree.rows is not None and tree.rows[index] < FEWEST_SHOWN
        few_examples = reached.sum() < (FEWEST_UNCOUNTED if tree.rows is None else FEWEST_SHOWN)
        if is_light or (few_examples and not counts_rows) or _has_few_people(trees, reached):
            return _withheld(study, condition, is_split, is_certain=is_light and counts_rows)
        details = _details(tree, index, counts_rows)
        if not is_split:
            if tree.rows is None and not trees.saw_examples:
                return Node(condition, "a leaf of an unknown number of rows")
            if tree.values.shape[1] == 1 and not np.isnan(tree.values[index, 0]):
                details.append(f"adds {prose.number(tree.values[index, 0])}")
        if not is_split or level == depth:
            return Node(condition, " · ".join(details), continues=is_split)
        left, position = ensemble.goes_left(tree, index, trees.inputs), int(tree.input[index])
        positions = ensemble.derived.get(position, [position])
        threshold = np.nan if position in ensemble.derived or index in tree.categories else tree.threshold[index]
        sides = conditions(study, trees, positions[0] if len(positions) == 1 else None, left, threshold)
        children = [
            node(tree.left[index], sides[0], reached & left, level + 1),
            node(tree.right[index], sides[1], reached & ~left, level + 1),
        ]
        return Node(condition, " · ".join(details), children=children)

    return node(0, "All rows", np.ones(len(trees.inputs), bool), 0)


def _details(tree: TreeNodes, index: int, counts_rows: bool) -> list[str]:
    """List what the library records of a node, such as its rows, cover and gain."""
    details = [prose.count(int(tree.rows[index]), "row")] if counts_rows and tree.rows is not None else []
    for name, values in tree.details.items():
        if not np.isnan(values[index]):
            details.append(f"{name} {prose.number(values[index], 1 if values[index] % 1 == 0 else 3)}")
    return details


def _has_few_people(trees: Trees, reached: Array) -> bool:
    """Whether too few people reach a node. A tree counts only rows, so the examples must tell."""
    return trees.examples.people is not None and trees.examples.count_people(reached) < FEWEST_SHOWN


def _withheld(study: Study, condition: str, continues: bool, is_certain: bool) -> Node:
    size = f"under {study.fewest_shown}"
    return Node(condition, size if is_certain else f"perhaps {size}", continues=continues)


def _going_left(trees: Trees, tree: Any, index: int) -> Array:
    """Mark the examples that a scikit-learn tree's node would send left, whether or not they reach it."""
    position, matrix = tree.feature[index], trees.inputs
    inputs = matrix[:, position].astype(np.float32)
    left = inputs <= tree.threshold[index]
    if (is_category := getattr(trees.estimator, "is_categorical_", None)) is not None and is_category[position]:
        # Such a split has no threshold, and the rows that take it show its levels.
        paths = tree.decision_path(np.ascontiguousarray(matrix, np.float32))
        left = np.isin(inputs, inputs[paths[:, [tree.children_left[index]]].toarray()[:, 0] > 0])
    return np.where(np.isnan(inputs), bool(tree.missing_go_to_left[index]), left)


def _prediction(study: Study, value: Array, lowest: float, highest: float) -> tuple[str, float]:
    """Describe a node's prediction, and give its shade from 0 to 1. A mean is shaded from `lowest` to `highest`."""
    if len(value) == 1:
        return f"mean {prose.number(value[0])}", float(np.clip((value[0] - lowest) / (highest - lowest or 1), 0, 1))
    code = study.rows.target.leading_output(value)
    name = class_name(study, study.classes[code])
    return f"{prose.percent(value[code])} {name if name == study.classes[code] else f'with {name}'}", float(value[code])

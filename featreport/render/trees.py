"""Lays out a decision tree as nested lists, so that its text wraps and can be searched."""

from dataclasses import replace

from ..record.blocks import Node

# An outline any deeper has no room left for its text.
MOST_LEVELS = 12


def pruned(node: Node, levels: int = MOST_LEVELS) -> Node:
    """The top of a tree. A node whose branches are cut off says that it continues."""
    if levels == 1 and node.children:
        return replace(node, children=(), continues=True)
    return replace(node, children=[pruned(child, levels - 1) for child in node.children])


def depth(node: Node) -> int:
    """The number of levels in a tree, its root included."""
    return 1 + max(map(depth, node.children), default=0)


def continues(node: Node) -> bool:
    """Whether some branch of a tree is not drawn."""
    return node.continues or any(map(continues, node.children))


def share(levels: int, level: int) -> float:
    """How much of the width that is left a node takes, so that each level gets a column. The root's is narrower."""
    if level == levels:
        return 1
    if level == 1:
        return 0.7 / (levels - 0.3)
    return 1 / (levels - level + 1) - 0.02

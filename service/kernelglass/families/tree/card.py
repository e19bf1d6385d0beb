"""A tree's entries on the model card."""

from collections.abc import Collection
from heapq import heappop, heappush
from typing import Any

from kernelglass.families.tree.model import Tree
from kernelglass.families.tree.working import labels_at
from kernelglass.model import Model

_OUTLINED_SPLITS = 31


def describe(model: Model, hidden: Collection[str], shows_rows: bool) -> dict[str, Any]:
    trees = model.estimators(Tree)
    card: dict[str, Any] = {"depth": max(tree.depth for tree in trees)}
    if shows_rows and model.rule is None:
        card["outline"] = _outline(model, trees[0])
    return card | {"counts": {"leaves": sum(len(tree.rows) - len(tree.splits) for tree in trees)}}


def _outline(model: Model, tree: Tree) -> list[dict[str, Any]]:
    """The splits that most training rows passed, and their children."""
    waiting, opened = [(0, 0)], dict[int, list[int]]()
    while waiting and len(opened) < _OUTLINED_SPLITS:
        if split := tree.split_at(node := heappop(waiting)[1]):
            opened[node] = list(split[1:])
            for child in opened[node]:
                heappush(waiting, (-int(tree.rows[child]), child))
    nodes = sorted([0, *(child for children in opened.values() for child in children)])
    return [
        {"node": node, "rows": int(tree.rows[node]), "prediction": label, "leaf": tree.split_at(node) is None}
        | ({"children": opened[node]} if node in opened else {})
        for node, label in zip(nodes, labels_at(model, model.members[0], tree, nodes), strict=True)
    ]

"""What the fragments of a tree add to a weighted sum of subset tree kernels: by node, and the weightiest of them."""

import heapq
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.special import roots_legendre

from kernelglass.core.arrays import Dense, Vector, blocks
from kernelglass.core.checkpoints import checked, checkpoint
from kernelglass.numerics.structured.kernel import UnfitValueError
from kernelglass.numerics.structured.labels import shortened
from kernelglass.numerics.structured.trees.brackets import Tree
from kernelglass.numerics.structured.trees.forest import Group

MOST_PAIRS = 10**7  # of a node and a subtree with its production; bounds the memory that shares take
MOST_STEPS = 2 * 10**8
SEARCH_STEPS = 10**7
_STEPS_A_FRAGMENT = 2_000
_STEPS_A_POINT = 20  # for one pair at one point of the quadrature


def node_shares(tree: Tree, groups: dict[int, Group], worth: Vector, decay: float) -> Vector:
    """Each fragment's worth, shared equally by its productions.

    With the decay times t, a fragment of n productions weighs t^n as much, and t^(n-1) integrates to 1/n over 0..1.
    Gauss-Legendre quadrature gives that integral exactly, so no fragment is ever listed.
    """
    shares = np.zeros(len(tree.labels))
    pairs = sum(group.size for group in groups.values())
    _check_size(pairs, MOST_PAIRS)
    links = {node: _links(tree, groups, node) for node in groups}
    points_needed = (_largest_fragment(groups, links) + 1) // 2
    _check_size(pairs * points_needed, MOST_STEPS)
    points, point_weights = roots_legendre(max(points_needed, 1))
    for block in blocks(len(points), pairs):
        t = (points[block] + 1) / 2
        inside: dict[int, Dense] = {}  # the weight of the fragments that begin at the node, by subtree and point
        for node, group in checked(groups.items()):
            inside[node] = np.tile(decay * t, (group.size, 1))
            for child, rows, child_rows in links[node]:
                inside[node][rows] *= 1 + inside[child][child_rows]
        # The worth of the fragments that hold the node: those that begin at it, then those that come down to it.
        holding = {node: inside[node] * worth[group.span, None] for node, group in groups.items()}
        for node in checked(reversed(groups)):
            for child, rows, child_rows in links[node]:
                reached = inside[child][child_rows]
                np.add.at(holding[child], child_rows, holding[node][rows] * (reached / (1 + reached)))
            shares[node] += holding[node].sum(axis=0) @ (point_weights[block] / (2 * t))
    return shares


def quadrature_work(groups: dict[int, Group]) -> int:
    """The most direct steps that `node_shares` takes, since no fragment is larger than all the matching nodes."""
    pairs = sum(group.size for group in groups.values())
    return _STEPS_A_POINT * min(pairs * ((len(groups) + 1) // 2), MOST_STEPS)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise UnfitValueError("has too much in common with the examples for its shares to be computed")


_Link = tuple[int, Vector, Vector]  # a child, the subtrees that match it too, and which of the child's group they have


def _links(tree: Tree, groups: dict[int, Group], node: int) -> list[_Link]:
    links = []
    for below, child in zip(groups[node].below, tree.children[node], strict=True):
        if child in groups:
            rows = _within(below, groups[child])
            links.append((child, rows, below[rows] - groups[child].span.start))
    return links


def _within(subtrees: Vector, group: Group) -> Vector:
    return np.flatnonzero((subtrees >= group.span.start) & (subtrees < group.span.stop))


def _largest_fragment(groups: dict[int, Group], links: dict[int, list[_Link]]) -> int:
    sizes: dict[int, Vector] = {}
    for node, group in checked(groups.items()):
        sizes[node] = np.ones(group.size, np.int16)
        for child, rows, child_rows in links[node]:
            sizes[node][rows] += sizes[child][child_rows]
    return max((int(size.max()) for size in sizes.values()), default=0)


class _Fragment(NamedTuple):
    """Its tips are the leaves from which it may still grow. It grows from left to right, so it is met only once."""

    opened: Dense  # by production and by occurrence in the tree, the node there
    tips: Dense  # likewise by tip
    worth: Vector  # of each subtree that begins with the fragment
    their_tips: Dense  # by tip and by each of those, the subtree there


def weightiest_fragments(
    tree: Tree, groups: dict[int, Group], worth: Vector, decay: float, wanted: int
) -> list[tuple[str, float]]:
    """A best-first search. If it runs out of steps, the values are still exact, but a weightier one may be missed."""
    best: list[tuple[float, int, float, list[int]]] = []
    waiting: list[tuple[float, int, _Fragment]] = []
    order, steps = count(), 0

    def consider(fragment: _Fragment) -> int:
        size, occurrences = fragment.opened.shape
        scale, turn = occurrences * decay**size, next(order)
        if value := scale * float(fragment.worth.sum()):
            heapq.heappush(best, (abs(value), -turn, value, fragment.opened[:, 0].tolist()))
            if len(best) > wanted:
                heapq.heappop(best)
        # A larger fragment occurs no more often, and at best keeps only the subtrees of one sign.
        bound = scale * decay * float(np.abs(fragment.worth).sum() + abs(fragment.worth.sum())) / 2
        heapq.heappush(waiting, (-bound, turn, fragment))
        return _STEPS_A_FRAGMENT + sum(array.size for array in fragment)

    def by_production(nodes: list[int]) -> list[list[int]]:
        places: dict[str, list[int]] = {}
        for place, node in enumerate(nodes):
            if node in groups:
                places.setdefault(tree.productions[node], []).append(place)
        return list(places.values())

    def children(nodes: Vector) -> Dense:
        return np.array([tree.children[node] for node in nodes]).T

    def grown(fragment: _Fragment, tip: int, places: list[int]) -> _Fragment:
        nodes = fragment.tips[tip, places]
        group = groups[nodes[0]]
        rows = _within(fragment.their_tips[tip], group)
        below = group.below[:, fragment.their_tips[tip, rows] - group.span.start]
        return _Fragment(
            np.vstack([fragment.opened[:, places], nodes]),
            np.vstack([children(nodes), fragment.tips[tip + 1 :, places]]),
            fragment.worth[rows],
            np.vstack([below, fragment.their_tips[tip + 1 :, rows]]),
        )

    for roots in by_production(list(range(len(tree.labels)))) if wanted else []:
        group = groups[roots[0]]
        consider(_Fragment(np.array([roots]), children(np.array(roots)), worth[group.span], group.below))
    while waiting and steps < SEARCH_STEPS and -waiting[0][0] > (best[0][0] if len(best) == wanted else 0):
        checkpoint()
        fragment = heapq.heappop(waiting)[2]
        for tip, nodes in enumerate(fragment.tips.tolist()):
            steps += 10 * len(nodes)
            for places in by_production(nodes) if steps < SEARCH_STEPS else []:
                steps += consider(grown(fragment, tip, places))
    ranked = sorted(best, reverse=True)
    return [(shortened(tree.brackets(opened[0], set(opened))), value) for _, _, value, opened in ranked]

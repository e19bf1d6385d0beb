"""The distinct subtrees of many trees, and the pass that compares one tree with all of them at once."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kernelglass.core.arrays import Dense, Vector
from kernelglass.core.checkpoints import checked
from kernelglass.core.parts import part
from kernelglass.numerics.structured.labels import Lexicon
from kernelglass.numerics.structured.trees.brackets import Tree

LEAF = -1
Subtrees = dict[tuple[str, tuple[int, ...]], int]  # from a production and the subtrees below it to a number


def number_subtrees(tree: Tree, subtrees: Subtrees) -> list[int]:
    """The subtree at each node that has children. New ones are added to `subtrees`, children first."""
    numbers: dict[int, int] = {}
    for node, production in tree.productions.items():
        below = tuple([numbers.get(child, LEAF) for child in tree.children[node]])
        numbers[node] = subtrees.setdefault((production, below), len(subtrees))
    return list(numbers.values())


class Group(NamedTuple):
    """The subtrees that begin with one production."""

    span: slice
    below: Dense  # for each child and each of these subtrees, the subtree there

    @property
    def size(self) -> int:
        return self.below.shape[1]


@part("subtree_forest")
class Forest:
    """Subtrees are numbered production by production."""

    productions: Lexicon
    bounds: Dense  # for each production, where its subtrees start and stop, and where its run of `below` does
    below: Vector

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> tuple["Forest", csr_array]:
        """Also gives how often each tree has each subtree."""
        subtrees: Subtrees = {}
        held = [number_subtrees(tree, subtrees) for tree in trees]
        members: dict[str, list[tuple[int, ...]]] = {}
        for (production, below), number in subtrees.items():
            members.setdefault(production, []).append((number, *below))
        groups = [np.array(rows).T for rows in members.values()]
        renumbered = np.append(np.argsort(np.concatenate([group[0] for group in groups])), LEAF)
        sizes = np.array([(group.shape[1], group[1:].size) for group in groups])
        stops = np.cumsum(sizes, axis=0)
        bounds = np.stack([stops - sizes, stops], axis=2).reshape(-1, 4)
        all_below = renumbered[np.concatenate([group[1:].ravel() for group in groups])]
        columns, edges = renumbered[list(chain.from_iterable(held))], np.cumsum([0, *map(len, held)])
        counts = csr_array((np.ones(len(columns)), columns, edges), (len(trees), len(subtrees)))
        counts.sum_duplicates()
        return cls(Lexicon.of(list(members)), bounds, all_below), counts

    def matches(self, tree: Tree) -> dict[int, Group]:
        """The group of each node whose production is known. A child comes before its parent."""
        known, groups = self.productions.numbers, {}
        for node, production in checked(tree.productions.items()):
            if (number := known.get(production)) is not None:
                start, stop, first, last = self.bounds[number].tolist()
                groups[node] = Group(slice(start, stop), self.below[first:last].reshape(-1, stop - start))
        return groups

    def shared(self, tree: Tree, decay: float) -> Iterator[tuple[slice, Vector]]:
        """For each node, a span of subtrees and the weight of the fragments that begin both at it and at each."""
        known, lone = self.productions.numbers, np.array([decay])
        lone_factors = np.array([1, 1 + decay, 1])
        # The subtree before a node's span, and 1 + its weights between two 1s that stand for all other subtrees.
        factors: dict[int, tuple[int, Vector]] = {}
        for node, production in tree.productions.items():
            if (number := known.get(production)) is None:
                continue
            start, stop, first, _ = self.bounds[number].tolist()
            size, weights = stop - start, lone
            for child in tree.children[node]:
                if child in factors:
                    before, factor = factors.pop(child)
                    weights = weights * factor.take(self.below[first : first + size] - before, mode="clip")
                first += size
            if weights is lone and size == 1:  # as for every word's tag, which is half of a sentence's nodes
                factors[node] = start - 1, lone_factors
            else:
                weights, factor = lone.repeat(size) if weights is lone else weights, np.empty(size + 2)
                factor[0] = factor[-1] = 1
                np.add(weights, 1.0, factor[1:-1])
                factors[node] = start - 1, factor
            yield slice(start, stop), weights

"""Collins and Duffy's subset tree kernel: the pairs of equal fragments, which may stop at any node."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array

from kernelglass.core.arrays import Dense, Vector
from kernelglass.core.checkpoints import checked
from kernelglass.core.parts import part
from kernelglass.numerics.structured.kernel import Index, Shares, Table, check_decay
from kernelglass.numerics.structured.labels import Lexicon, Numberer
from kernelglass.numerics.structured.trees.brackets import Tree, TreeKernel
from kernelglass.numerics.structured.trees.forest import LEAF, Forest, Subtrees, number_subtrees
from kernelglass.numerics.structured.trees.fragments import node_shares, quadrature_work, weightiest_fragments


@part("subset_tree")
class SubsetTree(TreeKernel):
    decay: float
    normalize: bool

    name = "subset_tree"
    defaults: ClassVar[dict[str, Any]] = {"decay": 0.4}
    searched: ClassVar[dict[str, tuple[Any, ...]]] = {"decay": (0.1, 0.2, 0.4, 0.7, 1.0)}

    def check_options(self) -> None:
        check_decay(self)

    def work(self, item: Tree) -> int:
        alike = Counter(item.productions.values())
        return 2_000 * len(item.labels) + 200 * sum(count**2 for count in alike.values())

    def index(self, examples: Sequence[Tree]) -> "SubsetTreeIndex":
        texts = Numberer({})
        text_numbers = texts.many([tree.brackets() for tree in examples])
        own = np.array([self.own(tree) for tree in examples])
        return SubsetTreeIndex(self, own, *Forest.of(examples), Lexicon.of(list(texts.unseen)), text_numbers)

    def own(self, tree: Tree) -> float:
        """K(x, x), over the pairs of the tree's distinct subtrees."""
        subtrees: Subtrees = {}
        counts = Counter(number_subtrees(tree, subtrees))
        alike: dict[str, list[tuple[int, tuple[int, ...]]]] = {}
        shared: list[dict[int, float]] = []  # for each subtree, with those up to itself
        total = 0.0
        for (production, below), number in subtrees.items():
            alike.setdefault(production, []).append((number, below))
            shared.append({})
            for other, other_below in alike[production]:
                weight = float(self.decay)
                for a, b in zip(below, other_below, strict=True):
                    if a != LEAF:
                        weight *= 1 + (shared[a].get(b, 0.0) if a >= b else shared[b].get(a, 0.0))
                shared[number][other] = weight
                total += weight * counts[number] * counts[other] * (1 if other == number else 2)
        return total


def _forest_work(forest: Forest, tree: Tree) -> int:
    known = forest.productions.numbers
    bounds = forest.bounds[[known[production] for production in tree.productions.values() if production in known]]
    return 4 * int((bounds[:, 3] - bounds[:, 2]).sum())


@part("subset_tree_index")
class SubsetTreeIndex(Index):
    kernel: SubsetTree
    own: Vector
    forest: Forest
    counts: csr_array  # by example and subtree
    texts: Lexicon
    text_numbers: Vector  # by example

    def work(self, item: Tree) -> int:
        return self.kernel.work(item) + _forest_work(self.forest, item) + self.counts.nnz

    def raw_values(self, items: Sequence[Tree]) -> tuple[Dense, Vector]:
        values, own = (
            np.empty((len(items), len(self.own))),
            np.array([self.kernel.own(tree) for tree in checked(items)]),
        )
        for row, tree in checked(enumerate(items)):
            by_subtree = np.zeros(self.counts.shape[1])
            for span, weights in self.forest.shared(tree, float(self.kernel.decay)):
                by_subtree[span] += weights
            values[row] = self.counts @ by_subtree
            # `own` rounds differently, which would leave a copy of an example at a distance of 1e-8.
            values[row, self.text_numbers == self.texts.numbers.get(tree.brackets(), -1)] = own[row]
        return values, own

    def raw_table(self, weights: Dense) -> "SubsetTreeTable":
        return SubsetTreeTable(self.kernel, self.forest, np.ascontiguousarray(self.counts.T @ weights))


@part("subset_tree_table")
class SubsetTreeTable(Table):
    kernel: SubsetTree
    forest: Forest
    worth: Dense  # by subtree and column

    def work(self, item: Tree) -> int:
        return self.kernel.work(item) + _forest_work(self.forest, item) * (1 + self.worth.shape[1] // 8)

    def shares_work(self, item: Tree) -> int:
        return super().shares_work(item) + quadrature_work(self.forest.matches(item))

    def raw_sums(self, items: Sequence[Tree]) -> tuple[Dense, Vector]:
        sums = np.zeros((len(items), self.worth.shape[1]))
        for row, tree in checked(zip(sums, items, strict=True)):
            for span, weights in self.forest.shared(tree, float(self.kernel.decay)):
                row += weights.dot(self.worth[span])
        return sums, np.array([self.kernel.own(tree) if self.kernel.normalize else 1.0 for tree in items])

    def raw_shares(self, item: Tree, column: int, count: int) -> tuple[Shares, float]:
        given = item, self.forest.matches(item), self.worth[:, column], float(self.kernel.decay)
        return Shares(node_shares(*given), weightiest_fragments(*given, count)), self.kernel.own(item)

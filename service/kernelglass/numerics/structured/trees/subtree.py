"""The subtree kernel: the pairs of equal subtrees, each down to all its leaves."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.core.checkpoints import checked
from kernelglass.core.parts import part
from kernelglass.numerics.structured.counting import CountingKernel, Occurrences, Tally
from kernelglass.numerics.structured.kernel import check_decay
from kernelglass.numerics.structured.labels import Numberer, shortened
from kernelglass.numerics.structured.trees.brackets import Tree, TreeKernel


@part("subtree")
class Subtree(TreeKernel, CountingKernel):
    decay: float
    normalize: bool

    name = "subtree"
    defaults: ClassVar[dict[str, Any]] = {"decay": 0.4}
    searched: ClassVar[dict[str, tuple[Any, ...]]] = {"decay": (0.1, 0.2, 0.4, 0.7, 1.0)}

    def check_options(self) -> None:
        check_decay(self)

    def work(self, item: Tree) -> int:
        return 500 * len(item.labels)

    def tally(self, items: Sequence[Tree], numberer: Numberer) -> Tally:
        entries = []
        for owner, tree in checked(enumerate(items)):
            counted = Counter(_subtrees(tree, numberer).values())
            # In this order the sums round alike in any batch, and for any two examples that share as much.
            entries += sorted((owner, size, count, number) for (number, size), count in counted.items())
        owners, sizes, counts, features = np.array(entries).T
        return Tally(owners, features, counts.astype(np.float64), counts * float(self.decay) ** sizes)

    def occurrences(self, item: Tree, numberer: Numberer) -> Occurrences:
        subtrees = _subtrees(item, numberer)
        roots = list(subtrees)
        features, sizes = np.array(list(subtrees.values())).T

        def spread(worth: Vector) -> Vector:
            shares = np.zeros(len(item.labels))
            shares[roots] = worth / sizes
            for node in reversed(roots):
                shares[[child for child in item.children[node] if child in subtrees]] += shares[node]
            return shares

        return Occurrences(features, spread, lambda found: shortened(item.brackets(roots[found])))


def _subtrees(tree: Tree, numberer: Numberer) -> dict[int, tuple[int, int]]:
    """For each node that has children, the number of its subtree and how many productions that holds."""
    found: dict[int, tuple[int, int]] = {}
    for node, key in tree.productions.items():
        total = 1
        for child in tree.children[node]:
            number, size = found.get(child, (-1, 0))
            key += f"({number}"
            total += size
        found[node] = numberer.one(key), total
    return found

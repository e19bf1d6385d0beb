"""Strings, trees and graphs in the place of a matrix's rows.

Their model space has one column. A point holds an item, which is a value that the kernel has read, and an example
holds its position among the estimator's own texts.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from kernelglass.core.arrays import DIRECT_COST, Dense, Matrix, Vector, blocks
from kernelglass.core.parts import derived, part, require
from kernelglass.inputs.strings import Strings
from kernelglass.numerics.distances import Metric
from kernelglass.numerics.kernels import Kernel
from kernelglass.numerics.search.nearest import SAFELY_BEYOND, TIE, Candidates, Nearest, Search
from kernelglass.numerics.structured.kernel import Index, StructuredKernel


def as_points(items: Sequence[Any]) -> Dense:
    return np.fromiter(items, dtype=object, count=len(items))[:, None]


def positions(count: int) -> Dense:
    """The `examples` of an estimator with so many texts."""
    return np.arange(count, dtype=np.float64)[:, None]


@part("structures")
class Structures(Kernel):
    """A kernel together with the examples that it compares points with."""

    kernel: StructuredKernel
    texts: Strings

    def check(self) -> None:
        require(len(self.texts), "it keeps no example")

    def check_examples(self, examples: Matrix) -> None:
        require(np.array_equal(examples, positions(len(self.texts))), "the examples do not fit their texts")

    @derived
    def index(self) -> Index:
        return self.kernel.index(self.kernel.read_all(list(self.texts)))

    @cached_property
    def usual_item(self) -> Any:
        """The example of median length."""
        return self.kernel.read(self.texts[int(np.diff(self.texts.edges).argsort()[len(self.texts) // 2])])

    def items(self, points: Dense) -> list[Any]:
        """`points` may be examples too."""
        if points.dtype == object:
            return points[:, 0].tolist()
        return self.kernel.read_all([self.texts[int(position)] for position in points[:, 0]])

    def between(self, points: Matrix, vectors: Matrix) -> Dense:
        """`vectors` are all the examples."""
        return self.index.values(self.items(points))

    def describe(self) -> dict[str, Any]:
        return self.kernel.options()


@part("kernel_distance")
class KernelDistance(Metric):
    """sqrt(K(a, a) + K(b, b) - 2 K(a, b))"""

    name = "kernel"
    structures: Structures

    def between(self, points: Matrix, examples: Matrix) -> Dense:
        """`examples` are all of them."""
        return self.structures.index.distances(self.structures.items(points))

    def among(self, chosen: Vector) -> "KernelDistance":
        texts = Strings.of(self.structures.texts[position] for position in chosen.tolist())
        return KernelDistance(Structures(self.structures.kernel, texts))

    @property
    def adds_up(self) -> bool:
        return False


@part("kernel_search")
class KernelSearch(Search):
    """Measures every example."""

    metric: KernelDistance

    @cached_property
    def examples(self) -> Dense:
        return positions(len(self.metric.structures.texts))

    def work_on(self, item: Any) -> int:
        return DIRECT_COST * (self.metric.structures.index.work(item) + len(self.examples))

    @property
    def work(self) -> int:
        return self.work_on(self.metric.structures.usual_item)

    def nearest(self, points: Matrix, k: int) -> Nearest:
        pieces = []
        for block in blocks(len(points), len(self.examples)):
            distances = self.metric.between(points[block], self.examples)
            kth = np.partition(distances, k - 1)[:, k - 1 : k]
            pieces.append(_no_farther(distances, kth * SAFELY_BEYOND).nearest(k))
        return Nearest.joined(pieces)

    def within(self, points: Matrix, radius: float) -> Candidates:
        """Every row no farther than the radius; by point, then nearest first."""
        pieces = []
        for block in blocks(len(points), len(self.examples)):
            pieces.append(_no_farther(self.metric.between(points[block], self.examples), radius * (1 + TIE)))
            pieces[-1].points += block.start
        return Candidates.joined(pieces).in_order()


def _no_farther(distances: Dense, reach: Dense | float) -> Candidates:
    which, rows = np.nonzero(~(distances > reach))  # negated, so that an overflow is kept and then refused
    return Candidates(which, rows, distances[which, rows])

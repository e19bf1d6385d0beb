"""An index picks candidates, whose true distances then decide. It may miss a neighbour."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from kernelglass.core.arrays import Dense, Matrix, Vector, is_sparse
from kernelglass.core.parts import require
from kernelglass.numerics.distances import CosineDistance, Metric, Minkowski
from kernelglass.numerics.search.nearest import Search


def can_index(metric: Metric) -> bool:
    euclidean = isinstance(metric, Minkowski) and metric.p == 2 and metric.weights is None
    return euclidean or isinstance(metric, CosineDistance)


class Index:
    method: ClassVar[str]
    candidates: int  # how many rows are measured to find k
    k: int
    recall: float  # the share of the true k nearest that it found
    tested_rows: int  # on which that was measured

    @property
    def shape(self) -> tuple[int, int]:
        """Of the rows that it is for."""
        raise NotImplementedError

    @property
    def by_direction(self) -> bool:
        raise NotImplementedError

    @property
    def lone_cost(self) -> int:
        """What a lone point's search reads, in words of 8 bytes. It waits for memory, and not for arithmetic."""
        raise NotImplementedError

    def check(self) -> None:
        require(0 < self.k < self.candidates <= self.shape[0], "the index looks at too few or too many rows")
        require(0 <= self.recall <= 1, "the index's recall is no share")

    def check_against(self, metric: Metric, examples: Matrix) -> None:
        require(can_index(metric) and self.by_direction == isinstance(metric, CosineDistance), "wrong kind of index")
        require(not is_sparse(examples) and examples.shape == self.shape, "the index does not fit the rows")

    def looked_at(self, k: int) -> int:
        """How many rows are measured to find k. More neighbours than it was tuned for get more in proportion."""
        return min(self.candidates * max(k, self.k) // self.k, self.shape[0])

    def describe(self) -> dict[str, Any]:
        sizes = {"tested_rows": self.tested_rows, **self.own_sizes(), "looked_at": self.candidates}
        return {"method": self.method, "recall": self.recall, **sizes}

    def own_sizes(self) -> dict[str, int]:
        return {}

    def image(self, examples: Dense) -> np.ndarray | None:
        """What its search needs besides, for the compiled cache to keep."""
        return None

    def search(self, exact: Search, image: np.ndarray | None) -> Search:
        raise NotImplementedError

    def edited(self, stays: Vector, exact: Search) -> "Trial":
        """For the rows of `exact`: its own that stay, and then new ones."""
        raise NotImplementedError


class Trial(NamedTuple):
    """An index whose recall is yet to be measured."""

    untested: Index
    # For some of its rows, the distances of the k others that it finds, as if it had never seen the row itself.
    left_out: Callable[[Vector], Dense]

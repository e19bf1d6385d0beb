"""Products of columns."""

from functools import cached_property
from math import comb

import numpy as np
from scipy import sparse

from kernelglass.core.arrays import Dense, Matrix, Vector, is_sparse
from kernelglass.core.parts import part, require
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.steps.step import Recovered, Step

MOST_PRODUCTS = 2**22
HIGHEST_DEGREE = 64


def count_products(width: int, degree: int, distinct: bool) -> int:
    """Of all degrees from 1 to `degree`."""
    return sum(comb(width if distinct else width + d - 1, d) for d in range(1, degree + 1))


def _runs(starts: Vector, stops: Vector) -> tuple[Vector, Vector]:
    """Every (i, j) with starts[i] <= j < stops[i], in order."""
    lengths = stops - starts
    which = np.repeat(np.arange(len(starts)), lengths)
    return which, np.arange(len(which)) - (np.cumsum(lengths) - lengths - starts)[which]


@part("polynomial")
class Polynomial(Step):
    """A column of ones if `bias`, then the products of each degree from `low` to `high` in lexicographic order."""

    input_width: int
    low: int
    high: int
    distinct: bool  # no column is multiplied by itself
    bias: bool

    def check(self) -> None:
        sane = self.input_width > 0 and self.low >= 1 and 0 <= self.high <= HIGHEST_DEGREE
        require(sane and count_products(self.input_width, self.high, self.distinct) <= MOST_PRODUCTS, "bad degrees")

    @cached_property
    def levels(self) -> list[tuple[Vector, Vector]]:
        """For each degree from 1, each product as one of the degree below and the column that multiplies it."""
        levels, firsts = [], np.zeros(1, dtype=np.int64)
        for _ in range(self.high):
            levels.append(_runs(firsts, np.full(len(firsts), self.input_width)))
            firsts = levels[-1][1] + self.distinct
        return levels

    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        ones = [np.ones((values.shape[0], 1))] * self.bias
        if is_sparse(values):
            pieces = [*map(sparse.csr_array, ones), *self._sparse_products(values.sorted_indices())[self.low - 1 :]]
            return sparse.hstack(pieces, format="csr")
        return np.concatenate(ones + self._dense_products(values)[self.low - 1 :], axis=1)

    def _dense_products(self, values: Dense) -> list[Dense]:
        products = [np.ones((len(values), 1))]
        for parents, factors in self.levels:
            products.append(products[-1][:, parents] * values[:, factors])
        return products[1:]

    def _sparse_products(self, values: Matrix) -> list[Matrix]:
        """Each stored product is multiplied only by the stored values from its own last factor to the row's end."""
        count, matrices = values.shape[0], []
        rows, products, places = np.arange(count), np.ones(count), np.zeros(count, dtype=np.int64)
        starts = values.indptr[:-1]
        for parents, _ in self.levels:
            which, cells = _runs(starts, values.indptr[1:][rows])
            rows, products = rows[which], products[which] * values.data[cells]
            # A parent's last child is the one with the last column.
            places = parents.searchsorted(places[which], side="right") - self.input_width + values.indices[cells]
            starts = cells + self.distinct
            matrices.append(sparse.csr_array((products, (rows, places)), shape=(count, len(parents))))
        return matrices

    @property
    def invertible(self) -> bool:
        return self.low == 1 <= self.high

    def invert(self, outputs: Recovered) -> Recovered | None:
        return outputs.columns(slice(int(self.bias), self.bias + self.input_width)) if self.invertible else None

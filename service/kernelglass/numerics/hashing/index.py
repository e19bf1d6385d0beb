"""A stored hashed index."""

from dataclasses import replace

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.core.parts import part, require
from kernelglass.numerics.approximate.index import Index, Trial
from kernelglass.numerics.approximate.recall import others_nearest
from kernelglass.numerics.hashing.planes import WORD, Planes
from kernelglass.numerics.hashing.search import HashedSearch
from kernelglass.numerics.search.nearest import Search

_MEASURING = 3  # a value of a row that is fetched and measured, against a word of a code


def reading_cost(shape: tuple[int, ...], words: int, candidates: int) -> int:
    return shape[0] * words + _MEASURING * candidates * (shape[1] + 32)


@part("hash_index")
class HashIndex(Index):
    method = "lsh"
    planes: Planes
    codes: Dense  # a column for each row
    candidates: int
    k: int
    recall: float
    tested_rows: int

    def check(self) -> None:
        codes = self.codes
        usable = codes.ndim == 2 and codes.dtype == np.uint64 and codes.flags.c_contiguous
        require(usable and len(codes) * WORD == len(self.planes.offsets), "the codes do not fit the planes")
        super().check()

    @property
    def shape(self) -> tuple[int, int]:
        return self.codes.shape[1], len(self.planes.grid.center)

    @property
    def by_direction(self) -> bool:
        return self.planes.grid.by_direction

    @property
    def lone_cost(self) -> int:
        coding = self.planes.axes.size + self.planes.normals.size
        return coding + reading_cost(self.shape, len(self.codes), self.candidates)

    def own_sizes(self) -> dict[str, int]:
        return {"bits": len(self.planes.offsets)}

    def search(self, exact: Search, image: np.ndarray | None = None) -> Search:
        return HashedSearch(exact.metric, exact.examples, self.planes, self.codes, self)

    def edited(self, stays: Vector, exact: Search) -> Trial:
        """The planes stay, and new rows get their codes."""
        added = self.planes.codes(exact.examples[stays.sum() :])
        return replace(self, codes=np.ascontiguousarray(np.hstack([self.codes[:, stays], added.T]))).trial(exact)

    def trial(self, exact: Search) -> Trial:
        # Each query finds itself too, which takes one more candidate and one more neighbour.
        search = replace(self, k=self.k + 1, candidates=self.candidates + 1).search(exact)
        return Trial(self, lambda queries: others_nearest(search, queries, self.k).distances)

"""A stored graph index. The codes are not stored, as they follow from the rows."""

from dataclasses import replace

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.core.parts import part, require
from kernelglass.numerics.approximate.index import Index, Trial
from kernelglass.numerics.graph_index.coding import Coding
from kernelglass.numerics.graph_index.engine import Engine
from kernelglass.numerics.graph_index.links import Links
from kernelglass.numerics.graph_index.search import MOST_CANDIDATES, GraphSearch
from kernelglass.numerics.search.nearest import Search

DEGREE = 11  # with more, the graph of 128 float32 columns would take over half as much room as its rows


@part("graph_index")
class GraphIndex(Index):
    method = "hnsw"
    coding: Coding
    links: Links
    candidates: int
    k: int
    recall: float
    tested_rows: int

    def check(self) -> None:
        super().check()
        require(self.candidates <= MOST_CANDIDATES, "the index looks at too many rows")

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.links.levels), self.coding.axes.shape[1]

    @property
    def by_direction(self) -> bool:
        return self.coding.grid.by_direction

    @property
    def lone_cost(self) -> int:
        length, width = self.coding.axes.shape
        walking, measuring = self.links.degree * (length // 8 + 8), 3 * (width + 32)
        return length * width // 8 + self.candidates * (walking + measuring)

    def image(self, examples: Dense) -> np.ndarray:
        return Engine.of(self.coding.stored_codes(examples), self.links).image()

    def search(self, exact: Search, image: np.ndarray | None) -> Search:
        assert image is not None
        return GraphSearch(exact, self.coding, Engine.reading(image), self)

    def edited(self, stays: Vector, exact: Search) -> Trial:
        """The coding stays. The links of rows that go are mended, and new rows are linked in."""
        kept, added = np.split(exact.examples, [stays.sum()])
        if len(kept):
            codes = self.coding.stored_codes(kept)
            engine = Engine.of(codes, self.links.among(stays, codes))
        else:
            engine = Engine.empty(len(self.coding.axes), self.links.degree)
        engine.add(self.coding, added)
        return replace(self, links=engine.links()).trial(exact, engine)

    def trial(self, exact: Search, engine: Engine) -> Trial:
        return Trial(self, GraphSearch(exact, self.coding, engine, self).left_out)

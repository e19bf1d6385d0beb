"""Many strings in two arrays, so that workers map them instead of each holding a copy."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from kernelglass.core.parts import part, require


@part("strings")
class Strings:
    utf8: np.ndarray
    edges: np.ndarray

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Strings":
        encoded = [string.encode(errors="replace") for string in strings]
        return cls(np.frombuffer(b"".join(encoded), np.uint8), np.cumsum([0, *map(len, encoded)]))

    def check(self) -> None:
        edges = self.edges
        shaped = self.utf8.dtype == np.uint8 and edges.ndim == 1 and edges.size and edges.dtype.kind == "i"
        require(shaped and edges[0] == 0 and edges[-1] == self.utf8.size and (np.diff(edges) >= 0).all(), "bad strings")

    def __len__(self) -> int:
        return len(self.edges) - 1

    def __getitem__(self, position: int) -> str:
        return self.utf8[self.edges[position] : self.edges[position + 1]].tobytes().decode(errors="replace")

    def __iter__(self) -> Iterator[str]:
        whole = self.utf8.tobytes()
        return (whole[start:stop].decode(errors="replace") for start, stop in pairwise(self.edges.tolist()))

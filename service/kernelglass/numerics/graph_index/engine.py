"""All that is asked of FAISS. It is given only checked links, and reads no bytes but those that it wrote for us."""

import io
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from kernelglass.core.arrays import Dense, Vector, blocks
from kernelglass.core.progress import progress
from kernelglass.errors import ModelFileError
from kernelglass.numerics.graph_index.coding import Coding
from kernelglass.numerics.graph_index.links import Links

NEEDS_EXTRA = "a graph index needs FAISS. Run: pip install 'kernelglass[search]'"
_NARROW, _WIDE = 24, 96  # walks that link a row. Narrow ones take half the time, but get lost among clusters
_PROBES, _PROBED_NEIGHBORS, _AGREEMENT = 64, 10, 0.95
_ROWS_AT_ONCE = 4096


@cache
def _faiss() -> ModuleType:
    try:
        import faiss
    except ImportError:
        raise ModelFileError(NEEDS_EXTRA) from None
    return faiss


def _in_this_thread(call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """OpenMP's other threads would hang a forked worker, and could link rows in any order."""
    faiss = _faiss()
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        return call(*arguments, **options)
    finally:
        faiss.omp_set_num_threads(before)


class Engine:
    def __init__(self, index: Any, image: np.ndarray | None = None) -> None:
        self._index = index
        self._image = image  # the index points into it

    @classmethod
    def empty(cls, length: int, degree: int) -> "Engine":
        faiss = _faiss()
        return cls(faiss.IndexHNSWSQ(length, faiss.ScalarQuantizer.QT_8bit_direct, degree))

    @classmethod
    def of(cls, codes: Dense, links: Links) -> "Engine":
        engine = cls.empty(codes.shape[1], links.degree)
        faiss, graph = _faiss(), engine._index.hnsw
        storage = faiss.downcast_index(engine._index.storage)
        engine._index.ntotal = storage.ntotal = len(codes)
        faiss.copy_array_to_vector(codes.ravel(), storage.codes)
        faiss.copy_array_to_vector(links.levels.astype(np.int32), graph.levels)
        faiss.copy_array_to_vector(links.starts().astype(np.uint64), graph.offsets)
        faiss.copy_array_to_vector(links.slots, graph.neighbors)
        graph.entry_point, graph.max_level = links.entry, links.height - 1
        return engine

    @classmethod
    def reading(cls, image: np.ndarray) -> "Engine":
        """It copies neither codes nor links, so workers that map one image share them. It cannot be changed."""
        faiss = _faiss()
        return cls(faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(image), image.size)), image)

    def image(self) -> np.ndarray:
        faiss, file = _faiss(), io.BytesIO()
        faiss.write_index(self._index, faiss.PyCallbackIOWriter(file.write))
        return np.frombuffer(file.getbuffer(), np.uint8)

    @property
    def codes(self) -> Dense:
        """A view, which lasts as long as the engine, and until rows are added."""
        return _view(_faiss().downcast_index(self._index.storage).codes).reshape(self._index.ntotal, -1)

    def links(self) -> Links:
        graph = self._index.hnsw
        levels, slots = _view(graph.levels).astype(np.uint8), _view(graph.neighbors).copy()
        return Links(levels, slots, graph.nb_neighbors(1), graph.entry_point)

    def add(self, coding: Coding, rows: Dense) -> None:
        # With the same seed each time, rows that are added one by one would all get the same level.
        self._index.hnsw.rng = _faiss().RandomGenerator(self._index.ntotal)
        is_easy = True
        for block in blocks(len(rows), 1, _ROWS_AT_ONCE):
            progress("Linking the rows", block.start, len(rows))
            codes = coding.stored_codes(rows[block]).astype(np.float32)
            if is_easy and block.start:  # a graph gets no easier as it grows
                is_easy = self._narrow_walks_suffice(codes[:: len(codes) // _PROBES + 1])
            self._index.hnsw.efConstruction = _NARROW if is_easy and block.start else _WIDE
            _in_this_thread(self._index.add, codes)

    def _narrow_walks_suffice(self, codes: Dense) -> bool:
        narrow, wide = self.walk(codes, _NARROW), self.walk(codes, _WIDE)[:, :_PROBED_NEIGHBORS]
        return (wide[:, :, None] == narrow[:, None]).any(axis=2).mean() >= _AGREEMENT

    def walk(self, codes: Dense, count: int) -> Dense:
        """For each code the `count` nearest rows that its walk meets, filled up with NO_ROW."""
        return _in_this_thread(self._index.search, codes, count, params=_breadth(count))[1]


@cache
def _breadth(count: int) -> Any:
    return _faiss().SearchParametersHNSW(efSearch=count)


def _view(vector: Any) -> Vector:
    return _faiss().rev_swig_ptr(vector.data(), vector.size())

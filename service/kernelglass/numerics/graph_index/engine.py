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
_BUILDING_BREADTH = 96  # with much less, walks among clusters end in the wrong one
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
        index = faiss.IndexHNSWSQ(length, faiss.ScalarQuantizer.QT_8bit_direct, degree)
        index.hnsw.efConstruction = _BUILDING_BREADTH
        return cls(index)

    @classmethod
    def of(cls, coding: Coding, examples: Dense, degree: int) -> "Engine":
        """With the codes of these rows. It cannot be used before `link`."""
        engine = cls.empty(len(coding.axes), degree)
        storage = _faiss().downcast_index(engine._index.storage)
        storage.codes.resize(len(examples) * len(coding.axes))
        engine._index.ntotal = storage.ntotal = len(examples)
        coding.fill(engine.codes, examples)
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

    def link(self, links: Links) -> None:
        faiss, graph = _faiss(), self._index.hnsw
        offsets = np.append(0, np.cumsum((links.levels.astype(np.int64) + 1) * links.degree))
        faiss.copy_array_to_vector(links.levels.astype(np.int32), graph.levels)
        faiss.copy_array_to_vector(offsets.astype(np.uint64), graph.offsets)
        graph.neighbors.resize(int(offsets[-1]))
        graph.entry_point, graph.max_level = links.entry, len(links.layers) - 1
        for level, layer in enumerate(links.layers):
            lines, starts = self._lines(level)
            lines[starts] = layer

    def links(self) -> Links:
        graph = self._index.hnsw
        layers = tuple(lines[starts] for lines, starts in map(self._lines, range(graph.max_level + 1)))
        return Links(_view(graph.levels).astype(np.uint8), layers, graph.entry_point)

    def _lines(self, level: int) -> tuple[Dense, Vector]:
        """FAISS has all links in one vector. These are its runs of a layer's length, and those that the layer has."""
        graph = self._index.hnsw
        runs = np.lib.stride_tricks.sliding_window_view(
            _view(graph.neighbors), graph.nb_neighbors(level), writeable=True
        )
        offsets = _faiss().vector_to_array(graph.offsets)[:-1].astype(np.intp)
        return runs, offsets[_view(graph.levels) > level] + graph.cum_nb_neighbors(level)

    def add(self, coding: Coding, rows: Dense) -> None:
        # With the same seed each time, rows that are added one by one would all get the same level.
        self._index.hnsw.rng = _faiss().RandomGenerator(self._index.ntotal)
        for block in blocks(len(rows), 1, _ROWS_AT_ONCE):
            progress("Linking the rows", block.start, len(rows))
            _in_this_thread(self._index.add, coding.codes(rows[block]))

    def walk(self, codes: Dense, count: int) -> Dense:
        """For each code the `count` nearest rows that its walk meets, filled up with NO_ROW."""
        return _in_this_thread(self._index.search, codes, count, params=_breadth(count))[1]


@cache
def _breadth(count: int) -> Any:
    return _faiss().SearchParametersHNSW(efSearch=count)


def _view(vector: Any) -> Vector:
    return _faiss().rev_swig_ptr(vector.data(), vector.size())

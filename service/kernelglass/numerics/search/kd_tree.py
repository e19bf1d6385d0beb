"""Exact search among rows with few columns."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from kernelglass.core.arrays import Dense, Matrix, Vector, blocks, stored_like
from kernelglass.core.parts import part
from kernelglass.numerics.distances import Minkowski
from kernelglass.numerics.search.nearest import SAFELY_BEYOND, Nearest, Search


def _built(rows: Dense) -> Any:
    from scipy.spatial import cKDTree  # slow to import, and many models never need it

    # Each worker holds its own nodes, so a large tree gets larger leaves.
    return cKDTree(rows, leafsize=32 if len(rows) < 10**6 else 128, balanced_tree=False)


def _restored(state: tuple[Any, ...]) -> Any:
    from scipy.spatial import cKDTree

    tree = cKDTree.__new__(cKDTree)
    tree.__setstate__((state[0].view("S1"), *state[1:]))
    return tree


def _state_of(tree: Any) -> tuple[Any, ...]:
    """Its layout is private to SciPy, so it is tried out. Empty unless it can be stored and gives the tree back."""
    with suppress(Exception):
        nodes, *rest = tree.__getstate__()
        state, points = (nodes.view(np.uint8), *rest), tree.data[:: tree.n // 16 + 1]
        storable = all(item is None or np.asarray(item).dtype.kind in "biuf" for item in state)
        if storable and np.array_equal(_restored(state).query(points, k=2), tree.query(points, k=2)):
            return state
    return ()


@part("kd_tree")
class TreeSearch(Search):
    """SciPy's KD-tree. Workers map its state, since building it would cost each of them time and 8 bytes a row."""

    metric: Minkowski
    examples: Dense
    order: Vector  # the tree holds a copy of the rows, leaf by leaf, which halves the time spent waiting for memory
    state: tuple[Any, ...]  # if it is empty, each worker builds a tree on the rows as they lie

    @classmethod
    def of(cls, metric: Minkowski, examples: Dense) -> "TreeSearch":
        order = _built(examples).indices
        state = _state_of(_built(examples[order]))
        return cls(metric, examples, order if state else np.arange(len(examples)), state)

    @cached_property
    def _tree(self) -> Any:
        return _restored(self.state) if self.state else _built(self.examples)

    @property
    def work(self) -> int:
        return self.examples.size

    def nearest(self, points: Matrix, k: int) -> Nearest:
        points = stored_like(points, self.examples)
        # For an unlucky point the tree rules nothing out, so a block has only as many as could be scanned in a moment.
        pieces = blocks(len(points), max(8 * k, min(self.work // 2**9, 2**15)))
        return Nearest.joined([self._nearest(points[block], k, k + 1) for block in pieces])

    def _nearest(self, points: Dense, k: int, asked: int) -> Nearest:
        """The tree subtracts directly, so its distances stand. Past the last row it gives infinite ones."""
        distances, rows = self._tree.query(points, k=asked, p=self.metric.p)
        found = Nearest.of_sorted(self.order.take(rows, mode="clip"), distances, k)
        # A tie that reaches the last row found may go on beyond it: ask for more.
        unfinished = np.flatnonzero(distances[:, -1] <= distances[:, k - 1] * SAFELY_BEYOND)
        for block in blocks(len(unfinished) if asked <= len(self.examples) else 0, 4 * asked):
            which = unfinished[block]
            more = self._nearest(points[which], k, min(4 * asked, len(self.examples) + 1))
            found.rows[which], found.distances[which], found.tied[which] = more.rows, more.distances, more.tied
        return found

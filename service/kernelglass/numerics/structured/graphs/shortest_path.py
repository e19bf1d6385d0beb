"""The shortest path kernel: the pairs of paths with equal labels at their ends and equally many hops."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.core.checkpoints import checked
from kernelglass.core.parts import part
from kernelglass.numerics.structured.counting import Occurrences, Tally
from kernelglass.numerics.structured.graphs.graph import Graph, all_edges, all_labels, repeats
from kernelglass.numerics.structured.graphs.reading import GraphKernel
from kernelglass.numerics.structured.kernel import UnfitValueError
from kernelglass.numerics.structured.labels import Numberer

_FAR = 1_000  # more hops than any path has


@part("shortest_path")
class ShortestPath(GraphKernel):
    """A path is kept once, not once for each direction, and its weight makes up for that."""

    normalize: bool

    name = "shortest_path"
    most_nodes = 500

    def read(self, value: Any) -> Graph:
        graph = super().read(value)
        if graph.sources == graph.targets:
            raise UnfitValueError(f"has no edge between two nodes, but the kernel {self.name} needs one")
        return graph

    def work(self, item: Graph) -> int:
        size = len(item.labels)
        return size**3 // 4 + 60 * size**2 + 10 * len(item.sources)

    def tally(self, items: Sequence[Graph], numberer: Numberer) -> Tally:
        paths = _Paths(items, numberer)
        keys = np.sort(paths.keys)
        firsts, lengths = repeats(keys)
        owners, features, alike = paths.decoded(keys[firsts], numberer)
        # Between equal labels either direction of a path matches either of another, and otherwise only one does.
        return Tally(owners, features, lengths.astype(np.float64), lengths * np.where(alike, 4.0, 2.0))

    def occurrences(self, item: Graph, numberer: Numberer) -> Occurrences:
        paths = _Paths([item], numberer)
        ends = np.concatenate([paths.starts, paths.stops])

        def pattern(found: int) -> str:
            first, last = sorted([item.labels[paths.starts[found]], item.labels[paths.stops[found]]])
            hops = paths.hops[found]
            return f"{first} to {last} in {hops} hop{'' if hops == 1 else 's'}"

        return Occurrences(
            paths.decoded(paths.keys, numberer)[1],
            lambda worth: np.bincount(ends, np.tile(worth / 2, 2), len(item.labels)),
            pattern,
        )


class _Paths:
    """One shortest path for each pair of connected nodes. The nodes are numbered through all the graphs."""

    def __init__(self, graphs: Sequence[Graph], numberer: Numberer) -> None:
        sizes = [len(graph.labels) for graph in graphs]
        offsets = np.array([0, *sizes]).cumsum()
        by_size: dict[int, list[int]] = {}
        for owner, size in enumerate(sizes):
            by_size.setdefault(size, []).append(owner)
        found = []
        for members in checked(by_size.values()):
            starts, stops, member, hops = _connected_pairs([graphs[owner] for owner in members])
            owners = np.array(members)[member]
            found.append((owners, starts + offsets[owners], stops + offsets[owners], hops))
        owners, self.starts, self.stops, self.hops = map(np.concatenate, zip(*found, strict=True))
        numbers = numberer.many(all_labels(graphs))
        self._labels = np.array(sorted(set(numbers.tolist())))
        ranks = self._labels.searchsorted(numbers)
        first, last = ranks[self.starts], ranks[self.stops]
        self._shape = len(graphs), len(self._labels), len(self._labels), _FAR
        places = owners, np.minimum(first, last), np.maximum(first, last), self.hops
        self.keys = np.ravel_multi_index(places, self._shape)

    def decoded(self, keys: Vector, numberer: Numberer) -> tuple[Vector, Vector, Vector]:
        """Each key's graph and feature, and whether its two labels are equal."""
        owners, first, last, hops = np.unravel_index(keys, self._shape)
        spelled = np.empty((len(keys), 3), np.uint32)
        spelled[:, 0], spelled[:, 1], spelled[:, 2] = self._labels[first], self._labels[last], hops
        return owners, numberer.many(spelled.view("V12").ravel().tolist()), first == last


def _connected_pairs(graphs: Sequence[Graph]) -> tuple[Vector, Vector, Vector, Vector]:
    """Two nodes, their graph and the hops between them. Floyd and Warshall's method, on graphs of one size at once."""
    size = len(graphs[0].labels)
    owners, sources, targets = all_edges(graphs)
    hops = np.full((len(graphs), size, size), _FAR, np.int16)
    hops[owners, sources, targets] = hops[owners, targets, sources] = 1
    for via in checked(hops.transpose(1, 0, 2)):
        np.minimum(hops, via[:, :, None] + via[:, None], out=hops)
    nodes = np.arange(size)
    kept = (hops < _FAR) & (nodes[:, None] < nodes)
    owners, starts, stops = kept.nonzero()
    return starts, stops, owners, hops[kept]

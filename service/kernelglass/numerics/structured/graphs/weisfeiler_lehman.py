"""The Weisfeiler-Lehman kernel: the pairs of nodes with equal neighbourhoods, at each depth up to `rounds`."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.core.checkpoints import checked
from kernelglass.core.parts import part
from kernelglass.numerics.structured.counting import Occurrences, Tally
from kernelglass.numerics.structured.graphs.graph import Graph, all_edges, all_labels, repeats
from kernelglass.numerics.structured.graphs.reading import GraphKernel
from kernelglass.numerics.structured.kernel import check_whole
from kernelglass.numerics.structured.labels import Numberer, shortened

_LOW = 2**32 - 1  # two numbers share an int64, so that one sort orders by both


@part("weisfeiler_lehman")
class WeisfeilerLehman(GraphKernel):
    rounds: int
    normalize: bool

    name = "weisfeiler_lehman"
    defaults: ClassVar[dict[str, Any]] = {"rounds": 3}
    searched: ClassVar[dict[str, tuple[Any, ...]]] = {"rounds": (1, 2, 3, 4, 5)}
    most_nodes = 10_000

    def check_options(self) -> None:
        check_whole(self, "rounds", 0, 20)

    def work(self, item: Graph) -> int:
        return (self.rounds + 1) * (100 * len(item.labels) + 20 * len(item.sources))

    def tally(self, items: Sequence[Graph], numberer: Numberer) -> Tally:
        owners = np.arange(len(items)).repeat([len(graph.labels) for graph in items])
        keys = (self._colours(items, numberer) | (owners << 32)).ravel()
        keys.sort()
        firsts, lengths = repeats(keys)
        keys, counts = keys[firsts], lengths.astype(np.float64)
        return Tally(keys >> 32, keys & _LOW, counts, counts)

    def occurrences(self, item: Graph, numberer: Numberer) -> Occurrences:
        colours = self._colours([item], numberer)
        nodes, neighbours = _arcs([item])
        texts: dict[int, str] = {}

        def pattern(depth: int, node: int) -> str:
            """The node's label, then its neighbours' patterns from the round before, as in C(C, O)."""
            if depth == 0:
                return item.labels[node]
            if (colour := colours[depth, node]) not in texts:
                around = neighbours[slice(*nodes.searchsorted([node, node + 1]))]
                inner = ", ".join(sorted(pattern(depth - 1, other) for other in around))
                # With no neighbours, only the brackets tell one round from another.
                texts[colour] = shortened(item.labels[node] + (f"({inner})" if len(around) else "()" * depth))
            return texts[colour]

        return Occurrences(
            colours.ravel(),
            lambda worth: worth.reshape(colours.shape).sum(axis=0),
            lambda found: pattern(*divmod(found, len(item.labels))),
        )

    def _colours(self, graphs: Sequence[Graph], numberer: Numberer) -> Dense:
        """By round and node. A colour is the number of the node's last colour followed by its neighbours', sorted."""
        labels = all_labels(graphs)
        colours = np.empty((self.rounds + 1, len(labels)), np.int64)
        colours[0] = numberer.many(labels)
        nodes, neighbours = _arcs(graphs)
        each = np.arange(len(labels))
        members, places = np.concatenate([each, neighbours]), np.concatenate([2 * each, 2 * nodes + 1]) << 32
        ends = (4 * (np.bincount(nodes, minlength=len(labels)) + 1).cumsum()).tolist()
        spans = list(map(slice, [0, *ends], ends))
        for depth in checked(range(self.rounds)):
            keys = colours[depth].take(members) | places
            keys.sort()
            joined = keys.astype(np.uint32).tobytes()
            colours[depth + 1] = numberer.many([joined[span] for span in spans])
        return colours


def _arcs(graphs: Sequence[Graph]) -> tuple[Vector, Vector]:
    """Each node with each of its neighbours, in order. The nodes are numbered through all the graphs."""
    owners, sources, targets = all_edges(graphs)
    offsets = np.array([0, *(len(graph.labels) for graph in graphs)]).cumsum()[owners]
    sources, targets = sources + offsets, targets + offsets
    arcs = np.concatenate([sources << 32 | targets, targets << 32 | sources])
    arcs.sort()
    arcs = arcs[repeats(arcs)[0]]
    return arcs >> 32, arcs & _LOW

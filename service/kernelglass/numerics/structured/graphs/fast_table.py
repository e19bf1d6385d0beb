"""The table of a model that is large enough to be worth Numba's time and memory."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.core.checkpoints import checked
from kernelglass.core.parts import derived, part
from kernelglass.numerics import acceleration
from kernelglass.numerics.structured.counting import CountingTable
from kernelglass.numerics.structured.graphs.graph import Graph
from kernelglass.numerics.structured.labels import Numberer

WORTH_COMPILING = 2**12  # the examples' features, added up


@part("fast_graph_table")
class FastGraphTable(CountingTable):
    @derived
    def words(self) -> Vector:
        """The lexicon's keys without its labels."""
        return self.lexicon.joined[np.repeat(~self.lexicon.is_text, np.diff(self.lexicon.edges))].view(np.uint32)

    @derived
    def word_edges(self) -> Vector:
        return np.append(0, np.cumsum(np.diff(self.lexicon.edges) * ~self.lexicon.is_text // 4))

    @cached_property
    def _loop(self) -> Callable[[Vector, int, Vector], float] | None:
        if acceleration.loops() is None:
            return None
        from kernelglass.numerics.structured.graphs import compiled

        # Each loop has its kernel's name, and takes that kernel's own options last.
        loop = getattr(compiled, self.kernel.name)
        options = [getattr(self.kernel, option) for option in self.kernel.defaults]
        known = compiled.slots_for(self.words, self.word_edges), self.words, self.word_edges, self.worth
        return lambda graph, size, sums: loop(graph, size, *known, sums, *options)

    def raw_sums(self, items: Sequence[Graph]) -> tuple[Dense, Vector]:
        if self._loop is None:
            return super().raw_sums(items)
        sums, own, known = np.zeros((len(items), len(self.worth))), np.empty(len(items)), self.lexicon.numbers
        for row, graph in checked(enumerate(items)):
            try:
                labels = [known[label] for label in graph.labels]
            except KeyError:
                labels = list(map(Numberer(known).one, graph.labels))
            own[row] = self._loop(np.array(labels + graph.sources + graph.targets, np.int64), len(labels), sums[row])
        return sums, own

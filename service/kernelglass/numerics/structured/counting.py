"""The index and the table of the tree and graph kernels that can list all the features of an item."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kernelglass.core.arrays import Dense, Vector, blocks
from kernelglass.core.parts import part
from kernelglass.numerics.structured.kernel import Index, Shares, StructuredKernel, Table, weightiest
from kernelglass.numerics.structured.labels import Lexicon, Numberer
from kernelglass.numerics.structured.strings.letters import runs

BLOCK_WORK = 2**19


class Tally(NamedTuple):
    """An entry for each feature of each item. K(x, z) sums x's `counts` times z's `weighted` over shared features."""

    owners: Vector
    features: Vector
    counts: Vector
    weighted: Vector

    def own(self) -> Vector:
        return np.bincount(self.owners, self.counts * self.weighted)


class Occurrences(NamedTuple):
    """An entry for each time that a feature occurs in one item."""

    features: Vector
    spread: Callable[[Vector], Vector]  # from each occurrence's worth to each node's share
    pattern: Callable[[int], str]  # the text of an occurrence


class CountingKernel(StructuredKernel):
    def tally(self, items: Sequence[Any], numberer: Numberer) -> Tally:
        """Every item has at least one feature."""
        raise NotImplementedError

    def occurrences(self, item: Any, numberer: Numberer) -> Occurrences:
        raise NotImplementedError

    def runs(self, items: Sequence[Any]) -> Iterator[slice]:
        if len(items) == 1:
            return iter([slice(0, 1)])
        return runs(np.fromiter(map(self.work, items), np.int64, len(items)), BLOCK_WORK)

    def index(self, examples: Sequence[Any]) -> "CountingIndex":
        numberer, tallies = Numberer({}), []
        for run in self.runs(examples):
            tally = self.tally(examples[run], numberer)
            tallies.append(tally._replace(owners=tally.owners + run.start))
        whole = Tally(*map(np.concatenate, zip(*tallies, strict=True)))
        lexicon = Lexicon.of(list(numberer.unseen))
        weighted = csr_array((whole.weighted, (whole.features, whole.owners)), (len(lexicon) + 1, len(examples)))
        return CountingIndex(self, whole.own(), lexicon, weighted)


@part("counting_index")
class CountingIndex(Index):
    kernel: CountingKernel
    own: Vector
    lexicon: Lexicon
    weighted: csr_array  # by feature and example; the last row is empty, and stands for all unseen features

    def work(self, item: Any) -> int:
        return self.kernel.work(item) + self.weighted.nnz

    def raw_values(self, items: Sequence[Any]) -> tuple[Dense, Vector]:
        values, own = np.empty((len(items), len(self.own))), np.empty(len(items))
        for run in self.kernel.runs(items):
            tally = self.kernel.tally(items[run], Numberer(self.lexicon.numbers))
            own[run] = tally.own()
            # The product adds in the order that `own` does, so a copy of an example is at a distance of exactly 0.
            order = np.argsort(tally.owners, kind="stable")
            edges = np.append(0, np.cumsum(np.bincount(tally.owners)))
            features = np.minimum(tally.features[order], len(self.lexicon))
            counts = csr_array((tally.counts[order], features, edges), (len(edges) - 1, len(self.lexicon) + 1))
            for block in blocks(counts.shape[0], len(self.own)):
                values[run][block] = (counts[block] @ self.weighted).toarray()
        return values, own

    def raw_table(self, weights: Dense) -> "CountingTable":
        worth = np.ascontiguousarray((self.weighted @ weights).T)
        return CountingTable(self.kernel, self.lexicon, worth)


@part("counting_table")
class CountingTable(Table):
    kernel: CountingKernel
    lexicon: Lexicon
    worth: Dense  # of one occurrence, by column and feature; the last is 0

    def raw_sums(self, items: Sequence[Any]) -> tuple[Dense, Vector]:
        sums, own = np.empty((len(items), len(self.worth))), np.empty(len(items))
        for run in self.kernel.runs(items):
            tally = self.kernel.tally(items[run], Numberer(self.lexicon.numbers))
            own[run] = tally.own()
            for column, worth in enumerate(self.worth):
                sums[run, column] = np.bincount(tally.owners, worth.take(tally.features, mode="clip") * tally.counts)
        return sums, own

    def raw_shares(self, item: Any, column: int, count: int) -> tuple[Shares, float]:
        numberer = Numberer(self.lexicon.numbers)
        found = self.kernel.occurrences(item, numberer)
        worth = self.worth[column].take(found.features, mode="clip")
        _, firsts, repeats = np.unique(found.features, return_index=True, return_counts=True)
        totals = worth[firsts] * repeats
        patterns = [(found.pattern(int(firsts[i])), totals[i]) for i in weightiest(totals, count)]
        return Shares(found.spread(worth), patterns), self.kernel.tally([item], numberer).own()[0]

"""The spectrum kernel: the pairs of equal windows in two strings."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array

from kernelglass.core.arrays import Dense, Vector, squared_norms
from kernelglass.core.parts import part
from kernelglass.numerics.structured.kernel import Index, Shares, Table, check_whole, weightiest
from kernelglass.numerics.structured.strings.letters import Alphabet, StringKernel, runs, sizes_of, spread, too_short
from kernelglass.numerics.structured.strings.words import LARGEST_KEY, Vocabulary, Windows, multiply_into, tally


@part("spectrum")
class Spectrum(StringKernel):
    length: int
    normalize: bool

    name = "spectrum"
    defaults: ClassVar[dict[str, Any]] = {"length": 3}
    searched: ClassVar[dict[str, tuple[Any, ...]]] = {"length": (2, 3, 4, 5, 6)}

    def check_options(self) -> None:
        check_whole(self, "length", 1, 100)

    def size_complaint(self, size: int) -> str | None:
        return too_short(size, self.length) or super().size_complaint(size)

    def index(self, examples: Sequence[str]) -> "SpectrumIndex":
        windows = Windows(examples, self.length)
        words, numbers = Vocabulary.of(windows)
        counts = tally(numbers, windows.counts, words.size)
        return SpectrumIndex(self, squared_norms(counts), words, csr_array(counts.T))


@part("spectrum_index")
class SpectrumIndex(Index):
    kernel: Spectrum
    own: Vector
    words: Vocabulary
    counts: csr_array  # by word and example

    def work(self, item: str) -> int:
        return super().work(item) + min(len(item) * (1 + self.counts.nnz // self.words.size), self.counts.nnz)

    def raw_values(self, items: Sequence[str]) -> tuple[Dense, Vector]:
        values, own = np.empty((len(items), len(self.own))), np.empty(len(items))
        for run in runs(sizes_of(items)):
            windows = Windows(items[run], self.kernel.length)
            numbers = self.words.numbers(windows)
            own[run] = _own(windows, numbers, self.words.size)
            multiply_into(values[run], tally(numbers, windows.counts, self.words.size), self.counts)
        return values, own

    def raw_table(self, weights: Dense) -> "SpectrumTable":
        return SpectrumTable(self.kernel, self.words, np.ascontiguousarray((self.counts @ weights).T))


@part("spectrum_table")
class SpectrumTable(Table):
    kernel: Spectrum
    words: Vocabulary
    worth: Dense  # by column and word

    def raw_sums(self, items: Sequence[str]) -> tuple[Dense, Vector]:
        sums, own = np.empty((len(items), len(self.worth))), np.ones(len(items))
        for run in runs(sizes_of(items)):
            windows = Windows(items[run], self.kernel.length)
            numbers = self.words.numbers(windows).astype(np.intp)
            for column, worth in enumerate(self.worth):
                sums[run, column] = np.add.reduceat(worth.take(numbers), windows.firsts)
            if self.kernel.normalize:
                own[run] = _own(windows, numbers, self.words.size)
        return sums, own

    def raw_shares(self, item: str, column: int, count: int) -> tuple[Shares, float]:
        windows = Windows([item], self.kernel.length)
        numbers = self.words.numbers(windows)
        shares = window_shares(windows, self.worth[column].take(numbers), count)
        return shares, _own(windows, numbers, self.words.size)[0]


def window_shares(windows: Windows, worth: Vector, count: int) -> Shares:
    """The shares of one string whose windows are worth this much. A pattern is a word, with all its windows."""
    _, starts, repeats = np.unique(Vocabulary.of(windows)[1], return_index=True, return_counts=True)
    totals = worth[starts] * repeats
    patterns = [(windows.text[starts[i] : starts[i] + windows.length], totals[i]) for i in weightiest(totals, count)]
    return Shares(spread(worth, windows.length), patterns)


def _own(windows: Windows, numbers: Vector, size: int) -> Vector:
    """Each string's K(x, x). Words that no example has count too, so then all words are numbered anew."""
    if numbers.all():
        return windows.equal_pairs(numbers, size)
    alphabet = Alphabet.of(windows.text)
    size = alphabet.base**windows.length
    if size * len(windows.counts) <= LARGEST_KEY:
        return windows.equal_pairs(
            windows.keys(alphabet.digits(windows.text), alphabet.base, range(windows.length)), size
        )
    words, numbers = Vocabulary.of(windows)
    return windows.equal_pairs(numbers, words.size)

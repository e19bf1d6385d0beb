"""The mismatch kernel: each window counts for every word of the alphabet that is a few substitutions away."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations, product
from math import comb
from typing import Any, ClassVar, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csr_array, vstack

from kernelglass.core.arrays import Dense, Vector, squared_norms
from kernelglass.core.checkpoints import checked
from kernelglass.core.parts import part, require
from kernelglass.numerics.structured.kernel import (
    Index,
    KernelOptionError,
    Shares,
    Table,
    UnfitValueError,
    check_whole,
)
from kernelglass.numerics.structured.strings.letters import Alphabet, StringKernel, runs, sizes_of, too_short
from kernelglass.numerics.structured.strings.spectrum import window_shares
from kernelglass.numerics.structured.strings.words import LARGEST_KEY, Numbering, Windows, multiply_into, tally

LARGEST_NEIGHBOURHOOD = 20_000  # words for one window
MOST_OCCURRENCES = 2**22  # for one string
LARGEST_INDEX = 2**26  # pairs of an example and a word
_BLOCK_OCCURRENCES = 2**17
_SIMPLER = "Lower length or mismatches, or give a smaller alphabet."


@part("mismatch")
class Mismatch(StringKernel):
    length: int
    mismatches: int
    alphabet: str | None  # None until the kernel has seen its examples
    normalize: bool

    name = "mismatch"
    defaults: ClassVar[dict[str, Any]] = {"length": 4, "mismatches": 1, "alphabet": None}
    searched: ClassVar[dict[str, tuple[Any, ...]]] = {"length": (3, 4, 5, 6)}

    def check_options(self) -> None:
        check_whole(self, "length", 1, 30)
        check_whole(self, "mismatches", 0, self.length - 1)
        if self.alphabet is None:
            return
        if not isinstance(self.alphabet, str) or not self.alphabet or re.search("[\ud800-\udfff]", self.alphabet):
            raise KernelOptionError(f'The option alphabet must be letters, such as "ACGT", not {self.alphabet!r}.')
        letters = len(self.known.letters)
        if self.neighbourhood > LARGEST_NEIGHBOURHOOD:
            raise KernelOptionError(
                f"With {letters:,} letters, a window of the kernel mismatch counts for {self.neighbourhood:,} words, "
                f"and the limit is {LARGEST_NEIGHBOURHOOD:,}. {_SIMPLER}"
            )
        if letters**self.length > LARGEST_KEY:
            raise KernelOptionError(f"{letters:,} letters spell too many words of length {self.length}. {_SIMPLER}")

    def check(self) -> None:
        super().check()
        require(self.alphabet is not None, "its kernel has no alphabet")

    def fitted_to(self, items: Sequence[str]) -> Self:
        if self.alphabet is not None:
            return self
        fitted = replace(self, alphabet=Alphabet.of("".join(items)).letters)
        fitted.check_options()
        return fitted

    @cached_property
    def known(self) -> Alphabet:
        return Alphabet.of(self.alphabet or "")

    @cached_property
    def neighbourhood(self) -> int:
        others = max(len(self.known.letters) - 1, 0)
        return sum(comb(self.length, changed) * others**changed for changed in range(self.mismatches + 1))

    def size_complaint(self, size: int) -> str | None:
        longest = min(self.longest, MOST_OCCURRENCES // self.neighbourhood)
        if size > longest:
            return f"has {size:,} letters, but with these options the kernel mismatch takes at most {longest:,}"
        return too_short(size, self.length)

    def read(self, value: Any) -> str:
        item = super().read(value)
        if self._foreign(item):
            foreign = sliding_window_view(self.known.digits(item) == 0, self.length).sum(axis=1)
            if foreign.min() > self.mismatches:
                raise UnfitValueError("matches no word, because each window has too many letters outside the alphabet")
        return item

    def read_all(self, values: Sequence[Any]) -> list[Any]:
        items = super().read_all(values)
        return [self.read(item) if self._foreign(item) else item for item in items]

    def _foreign(self, item: str) -> bool:
        return self.alphabet is not None and bool(item.strip(self.alphabet))

    def work(self, item: str) -> int:
        return len(item) * self.neighbourhood

    @cached_property
    def _changes(self) -> Dense:
        """For each neighbour, which single substitutions make it. They are numbered from 1, and 0 is none."""
        others = len(self.known.letters) - 1
        singles = [range(1 + place * others, 1 + (place + 1) * others) for place in range(self.length)]
        changes = [
            (*chosen, *[0] * (self.mismatches - changed))
            for changed in range(self.mismatches + 1 if others else 1)
            for places in combinations(singles, changed)
            for chosen in product(*places)
        ]
        return np.array(changes, np.intp).reshape(len(changes), self.mismatches)

    def neighbours(self, windows: Windows) -> tuple[Dense, Dense]:
        """The words around each window as numbers, and whether each of them is near enough to count.

        A foreign letter is taken for the alphabet's first, and costs a substitution whatever stands in its place.
        """
        size = len(self.known.letters)
        shifts = np.arange(1, size if self.mismatches else 1)
        digits = windows.rows(self.known.digits(windows.text)).astype(np.int64)
        known, digits = digits > 0, np.maximum(digits - 1, 0)
        powers = size ** np.arange(self.length, dtype=np.int64)
        steps = ((digits[:, :, None] + shifts) % size - digits[:, :, None]) * powers[:, None]
        steps = np.pad(steps.reshape(len(digits), -1), ((0, 0), (1, 0)))
        costs = np.pad(np.repeat(known, len(shifts), axis=1), ((0, 0), (1, 0)))
        words = np.repeat((digits @ powers)[:, None], len(self._changes), axis=1)
        distances = np.repeat((~known).sum(axis=1, dtype=np.int8)[:, None], len(self._changes), axis=1)
        for change in checked(self._changes.T):
            words += steps.take(change, axis=1)
            distances += costs.take(change, axis=1)
        return words, distances <= self.mismatches

    def features(self, strings: Sequence[str]) -> csr_array:
        """How often each string counts for each word, with a column for every word that the alphabet can spell."""
        windows, size = Windows(strings, self.length), len(self.known.letters) ** self.length
        words, counted = self.neighbours(windows)
        each = np.add.reduceat(counted.sum(axis=1), windows.firsts)
        return tally(words[counted], each, size)

    def runs(self, strings: Sequence[str]) -> list[slice]:
        return list(runs(sizes_of(strings) * max(self.neighbourhood, self.length), _BLOCK_OCCURRENCES))

    def index(self, examples: Sequence[str]) -> "MismatchIndex":
        kernel, pieces, stored = self.fitted_to(examples), [], 0
        for run in kernel.runs(examples):
            pieces.append(kernel.features(kernel.read_all(examples[run])))
            if (stored := stored + pieces[-1].nnz) > LARGEST_INDEX:
                raise KernelOptionError(
                    f"With the kernel mismatch, these examples count for over {LARGEST_INDEX:,} words. {_SIMPLER}"
                )
        features = vstack(pieces, format="csr")
        words = Numbering.of(features.indices, features.shape[1])
        return MismatchIndex(kernel, squared_norms(features), words, csr_array(_numbered(features, words).T))


def _numbered(features: csr_array, words: Numbering) -> csr_array:
    shape = features.shape[0], words.size
    return csr_array((features.data, words.numbers(features.indices), features.indptr), shape=shape)


@part("mismatch_index")
class MismatchIndex(Index):
    kernel: Mismatch
    own: Vector
    words: Numbering
    counts: csr_array  # by word and example

    def work(self, item: str) -> int:
        met = self.kernel.work(item) * (1 + self.counts.nnz // self.words.size)
        return super().work(item) + min(met, self.counts.nnz)

    def raw_values(self, items: Sequence[str]) -> tuple[Dense, Vector]:
        values, own = np.empty((len(items), len(self.own))), np.empty(len(items))
        for run in self.kernel.runs(items):
            features = self.kernel.features(items[run])
            own[run] = squared_norms(features)
            multiply_into(values[run], _numbered(features, self.words), self.counts)
        return values, own

    def raw_table(self, weights: Dense) -> "MismatchTable":
        return MismatchTable(self.kernel, self.words, self.counts @ weights)


@part("mismatch_table")
class MismatchTable(Table):
    kernel: Mismatch
    words: Numbering
    worth: Dense  # by word and column

    def raw_sums(self, items: Sequence[str]) -> tuple[Dense, Vector]:
        sums, own = np.empty((len(items), self.worth.shape[1])), np.empty(len(items))
        for run in self.kernel.runs(items):
            features = self.kernel.features(items[run])
            sums[run], own[run] = _numbered(features, self.words) @ self.worth, squared_norms(features)
        return sums, own

    def raw_shares(self, item: str, column: int, count: int) -> tuple[Shares, float]:
        windows = Windows([item], self.kernel.length)
        words, counted = self.kernel.neighbours(windows)
        worth = self.worth[self.words.numbers(words) * counted, column].sum(axis=1)
        return window_shares(windows, worth, count), self.raw_sums([item])[1][0]

"""The subsequence kernel: any `length` letters in order, worth less the farther apart they lie.

A small alphabet spells few enough words to list them. Otherwise an item is aligned with each example.
"""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from kernelglass.core.arrays import Dense, Vector, blocks, rowwise_product, squared_norms
from kernelglass.core.checkpoints import checked
from kernelglass.core.parts import part
from kernelglass.numerics.structured.kernel import (
    Index,
    KernelOptionError,
    Shares,
    Table,
    check_decay,
    check_whole,
    weightiest,
)
from kernelglass.numerics.structured.strings import alignments, subsequence_counts
from kernelglass.numerics.structured.strings.alignments import padded, similar_sizes
from kernelglass.numerics.structured.strings.letters import Alphabet, StringKernel, sizes_of, too_short

MOST_PREFIXES = 2**13  # words are listed if those that are one letter shorter are no more than this
LARGEST_LIST = 2**24  # words times examples, or words times columns


@part("subsequence")
class Subsequence(StringKernel):
    length: int
    decay: float
    normalize: bool

    name = "subsequence"
    longest = 1_000
    defaults: ClassVar[dict[str, Any]] = {"length": 3, "decay": 0.5}
    searched: ClassVar[dict[str, tuple[Any, ...]]] = {"length": (2, 3, 4)}

    def check_options(self) -> None:
        check_whole(self, "length", 1, 10)
        check_decay(self)
        if self.decay**self.length < 1e-100:
            raise KernelOptionError(f"The decay {self.decay} is so small that every kernel would be 0. Raise it.")

    def size_complaint(self, size: int) -> str | None:
        return too_short(size, self.length) or super().size_complaint(size)

    def work(self, item: str) -> int:
        return self.length * len(item) ** 2

    def aligned_own(self, strings: Sequence[str]) -> Vector:
        own = np.empty(len(strings))
        for group, _ in similar_sizes(sizes_of(strings), lambda size: size**2):
            columns = padded([strings[at] for at in group])
            own[group] = alignments.kernels(columns, columns, self.length, self.decay)
        return own

    def listed(self, strings: Sequence[str], alphabet: Alphabet) -> Iterator[tuple[Vector, Dense, Vector]]:
        """Groups of the strings, with their features and their K(x, x)."""
        letters = len(alphabet.letters)
        for group, _ in similar_sizes(sizes_of(strings), lambda size: size + 2 * letters**self.length):
            chosen = [strings[at] for at in group]
            columns = padded(chosen)
            digits = np.where(columns == alignments.PADDING, 0, alphabet.digit_of.take(columns, mode="clip"))
            features = subsequence_counts.features(digits, letters, self.length, self.decay)
            own = squared_norms(features)
            foreign = np.flatnonzero(np.count_nonzero(digits, axis=0) < sizes_of(chosen))
            own[foreign] = self.aligned_own([chosen[at] for at in foreign])
            yield group, features, own

    def can_list(self, alphabet: Alphabet, times: int) -> bool:
        letters = len(alphabet.letters)
        return letters ** (self.length - 1) <= MOST_PREFIXES and letters**self.length * times <= LARGEST_LIST

    def index(self, examples: Sequence[str]) -> "SubsequenceIndex":
        alphabet, columns, sizes = Alphabet.of("".join(examples)), padded(examples), sizes_of(examples)
        if not self.can_list(alphabet, len(examples)):
            return SubsequenceIndex(self, self.aligned_own(examples), alphabet, columns, sizes, None)
        features, own = np.empty((len(examples), len(alphabet.letters) ** self.length)), np.empty(len(examples))
        for group, *found in self.listed(examples, alphabet):
            features[group], own[group] = found
        return SubsequenceIndex(self, own, alphabet, columns, sizes, features)


@part("subsequence_index")
class SubsequenceIndex(Index):
    kernel: Subsequence
    own: Vector
    alphabet: Alphabet
    columns: Dense  # code points, by position and example
    sizes: Vector
    features: Dense | None  # by example and word

    def work(self, item: str) -> int:
        if self.features is None:
            return self.kernel.work(item) + self.kernel.length * len(item) * int(self.sizes.sum())
        return self.listing_work(item) + self.features.size // 4

    def listing_work(self, item: str) -> int:
        letters = len(self.alphabet.letters)
        aligning = self.kernel.work(item) if item.strip(self.alphabet.letters) else 0
        return aligning + (2 * len(item) + letters) * letters ** (self.kernel.length - 1)

    def groups(self, item: str) -> Iterator[tuple[Vector, Dense]]:
        """As many examples as can be aligned with the item at once, and their columns."""
        for group, longest in similar_sizes(self.sizes, lambda size: size * len(item)):
            yield group, np.ascontiguousarray(self.columns[:longest, group])

    def raw_values(self, items: Sequence[str]) -> tuple[Dense, Vector]:
        kernel, values, own = self.kernel, np.empty((len(items), len(self.own))), np.empty(len(items))
        if self.features is not None:
            for group, features, norms in kernel.listed(items, self.alphabet):
                values[group], own[group] = rowwise_product(features, self.features), norms
            return values, own
        for row, item in checked(zip(values, items, strict=True)):
            for group, columns in self.groups(item):
                row[group] = alignments.kernels(padded([item]), columns, kernel.length, kernel.decay)
        return values, kernel.aligned_own(items)

    def raw_table(self, weights: Dense) -> Table:
        if not self.kernel.can_list(self.alphabet, weights.shape[1]):
            return AlignedTable(self.kernel, self, weights)
        examples = ["".join(map(chr, column[:size])) for column, size in zip(self.columns.T, self.sizes, strict=True)]
        worth = np.zeros((weights.shape[1], len(self.alphabet.letters) ** self.kernel.length))
        for group, features, _ in self.kernel.listed(examples, self.alphabet):
            worth += weights[group].T @ features
        return ListedTable(self.kernel, self, worth)


@part("subsequence_listed_table")
class ListedTable(Table):
    kernel: Subsequence
    index: SubsequenceIndex
    worth: Dense  # by column and word

    def work(self, item: str) -> int:
        return self.index.listing_work(item) + self.worth.size // 4

    def raw_sums(self, items: Sequence[str]) -> tuple[Dense, Vector]:
        sums, own = np.empty((len(items), len(self.worth))), np.empty(len(items))
        for group, features, norms in self.kernel.listed(items, self.index.alphabet):
            sums[group], own[group] = rowwise_product(features, self.worth), norms
        return sums, own

    def raw_shares(self, item: str, column: int, count: int) -> tuple[Shares, float]:
        kernel, alphabet, worth = self.kernel, self.index.alphabet, self.worth[column]
        size = len(alphabet.letters)
        parts = subsequence_counts.letter_shares(alphabet.digits(item), worth, size, kernel.length, kernel.decay)
        ((_, features, own),) = kernel.listed([item], alphabet)
        values = features[0] * worth
        patterns = [
            ("".join(alphabet.letters[word // size**place % size] for place in range(kernel.length)), values[word])
            for word in weightiest(values, count)
        ]
        return Shares(parts, patterns), own[0]


@part("subsequence_aligned_table")
class AlignedTable(Table):
    kernel: Subsequence
    index: SubsequenceIndex
    weights: Dense

    def work(self, item: str) -> int:
        return self.index.work(item)

    def raw_sums(self, items: Sequence[str]) -> tuple[Dense, Vector]:
        sums, own = np.empty((len(items), self.weights.shape[1])), np.empty(len(items))
        for block in blocks(len(items), len(self.weights)):
            values, own[block] = self.index.raw_values(items[block])
            sums[block] = rowwise_product(values, self.weights.T)
        return sums, own

    def raw_shares(self, item: str, column: int, count: int) -> tuple[Shares, float]:
        length, decay, weights = self.kernel.length, self.kernel.decay, self.weights[:, column]
        parts = np.zeros(len(item))
        for group, columns in self.index.groups(item):
            parts += alignments.letter_shares(padded([item]), columns, weights[group], length, decay)
        patterns = alignments.search_patterns(item, self.index.columns, weights, length, decay, count)
        return Shares(parts, patterns), self.kernel.aligned_own([item])[0]

"""Numbering the words that windows of letters spell. No hash is used, so different words never share a number."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csr_array

from kernelglass.core.arrays import Dense, Vector, blocks
from kernelglass.core.parts import part
from kernelglass.numerics.structured.strings.letters import Alphabet, sizes_of

LARGEST_KEY = 2**62
LARGEST_DIRECT = 2**20  # keys up to here are looked up in an array, and others by bisection


@part("string_numbering")
class Numbering:
    """Gives known keys the numbers from 1, in order. Any other key is 0."""

    keys: Vector
    direct: Vector | None

    @classmethod
    def of(cls, keys: Vector, bound: int) -> "Numbering":
        """All keys that will ever be asked for are below `bound`."""
        if bound > LARGEST_DIRECT:
            ordered = np.sort(keys)  # many times quicker than `unique`, which hashes
            return cls(ordered[np.append(True, ordered[1:] != ordered[:-1])].astype(np.int64), None)
        known = np.flatnonzero(np.bincount(keys))
        direct = np.zeros(bound, np.int32)
        direct[known] = np.arange(1, len(known) + 1)
        return cls(known, direct)

    @property
    def size(self) -> int:
        return len(self.keys) + 1

    def numbers(self, keys: Vector) -> Vector:
        if self.direct is not None:
            return self.direct.take(keys)
        order, after = np.argsort(keys, axis=None), np.empty(keys.shape, np.intp)
        after.put(
            order, np.searchsorted(self.keys, keys.take(order), "right")
        )  # in order, bisection stays in the cache
        return np.where(self.keys[after - 1] == keys, after, 0)


class Windows:
    """Every window of `length` letters in some strings, one string after another."""

    def __init__(self, strings: Sequence[str], length: int) -> None:
        sizes = sizes_of(strings)
        self.text, self.length = "".join(strings), length
        self.counts = sizes - (length - 1)
        self.firsts = np.cumsum(self.counts) - self.counts
        self._inside = np.ones(len(self.text) - length + 1, bool)
        self._inside[(np.cumsum(sizes)[:-1, None] - np.arange(1, length)).ravel()] = False

    def keys(self, digits: Vector, base: int, offsets: range, before: Vector | None = None) -> Vector:
        """The digits at `offsets` of each window as one number, written after the number `before`."""
        span = base ** len(offsets)
        keys = np.zeros(len(self._inside), np.min_scalar_type(span) if span < 2**32 else np.int64)
        for offset in offsets:
            keys *= base
            keys += digits[offset : offset + len(keys)]
        inside = keys[self._inside].astype(np.int64)
        return inside if before is None else before.astype(np.int64) * span + inside

    def rows(self, digits: Vector) -> Dense:
        """A row of digits for each window."""
        return sliding_window_view(digits, self.length)[self._inside]

    def equal_pairs(self, numbers: Vector, size: int) -> Vector:
        """For each string, the ordered pairs of its windows that have the same number. Numbers are below `size`."""
        strings = len(self.counts)
        keys = np.repeat(np.arange(strings) * size, self.counts) + numbers
        if strings * size <= 16 * len(keys):
            repeats = np.bincount(keys).take(keys)
        else:
            repeats = np.unique(keys, return_counts=True)[1]
            repeats = np.repeat(repeats, repeats)
        return np.add.reduceat(repeats, self.firsts).astype(np.float64)


@part("string_vocabulary")
class Vocabulary:
    """Numbers known words from 1, and any other word 0. A word that is too long for one key is numbered in stages."""

    alphabet: Alphabet
    ends: tuple[int, ...]
    stages: tuple[Numbering, ...]

    @classmethod
    def of(cls, windows: Windows) -> tuple["Vocabulary", Vector]:
        """The words of these windows, and each window's number."""
        alphabet = Alphabet.of(windows.text)
        digits, numbers, size = alphabet.digits(windows.text), None, 1
        ends, stages = [0], []
        while (start := ends[-1]) < windows.length:
            taken = max(n for n in range(1, windows.length - start + 1) if size * alphabet.base**n <= LARGEST_KEY)
            keys = windows.keys(digits, alphabet.base, range(start, start + taken), numbers)
            stage = Numbering.of(keys, size * alphabet.base**taken)
            numbers, size = stage.numbers(keys), stage.size
            ends.append(start + taken)
            stages.append(stage)
        assert numbers is not None
        return cls(alphabet, tuple(ends[1:]), tuple(stages)), numbers

    @property
    def size(self) -> int:
        return self.stages[-1].size

    def numbers(self, windows: Windows) -> Vector:
        digits, numbers = self.alphabet.digits(windows.text), None
        for start, end, stage in zip((0, *self.ends), self.ends, self.stages, strict=False):
            numbers = stage.numbers(windows.keys(digits, self.alphabet.base, range(start, end), numbers))
        assert numbers is not None
        return numbers


def tally(numbers: Vector, each: Vector, size: int) -> csr_array:
    """How often each string has each number below `size`, when `each` says how many of `numbers` are each string's."""
    strings = len(each)
    if strings * size <= 4 * len(numbers):
        counts = np.bincount(np.repeat(np.arange(strings) * size, each) + numbers, minlength=strings * size)
        cells = np.flatnonzero(counts > 0)
        edges = np.searchsorted(cells, np.arange(strings + 1) * size)
        return csr_array((counts[cells].astype(np.float64), cells % size, edges), shape=(strings, size))
    edges = np.append(0, np.cumsum(each))
    found = csr_array((np.ones(len(numbers)), numbers.copy(), edges), shape=(strings, size))
    found.sum_duplicates()
    return found


def multiply_into(values: Dense, counts: csr_array, examples: csr_array) -> None:
    # With indices of two widths, SciPy would copy all those of the examples.
    narrow = counts.data, counts.indices.astype(np.int32), counts.indptr.astype(np.int32)
    counts = csr_array(narrow, shape=counts.shape)
    for block in blocks(len(values), values.shape[1]):
        values[block] = (counts[block] @ examples).toarray()

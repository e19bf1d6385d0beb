"""The weighted degree kernel: the windows of up to `degree` letters that two strings share at the same position."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from kernelglass.core.arrays import Dense, Vector, blocks
from kernelglass.core.checkpoints import checked
from kernelglass.core.parts import part, require
from kernelglass.numerics.structured.kernel import Index, Shares, Table, check_whole, weightiest
from kernelglass.numerics.structured.strings.letters import BLOCK_LETTERS, Alphabet, StringKernel, spread, too_short
from kernelglass.numerics.structured.strings.words import Numbering

LARGEST_TABLE = 2**24  # values; a model that would need more compares each item with its examples


@part("weighted_degree")
class WeightedDegree(StringKernel):
    degree: int
    length: int | None  # of every string; None until the kernel has seen its examples
    normalize: bool

    name = "weighted_degree"
    defaults: ClassVar[dict[str, Any]] = {"degree": 3, "length": None}
    searched: ClassVar[dict[str, tuple[Any, ...]]] = {"degree": (1, 2, 3, 6, 10)}

    def check_options(self) -> None:
        check_whole(self, "degree", 1, 100)
        if self.length is not None:
            check_whole(self, "length", 1, self.longest)

    def check(self) -> None:
        super().check()
        require(self.length is not None, "its kernel has no length")

    def fitted_to(self, items: Sequence[str]) -> Self:
        """Takes the commonest length, so that it is the odd strings that `read` then refuses."""
        if self.length is not None:
            return self
        return replace(self, length=int(np.bincount([len(item) for item in items]).argmax()))

    def size_complaint(self, size: int) -> str | None:
        if self.length not in (None, size):
            return f"has a length of {size:,}, but the kernel {self.name} needs exactly {self.length:,} letters"
        return too_short(size, 1) or super().size_complaint(size)

    def work(self, item: str) -> int:
        return len(item) * self.degree

    def match_weights(self, size: int) -> Vector:
        """What a match of 1, 2, ... letters adds, in strings of `size` letters."""
        return np.arange(self.degree, 0, -1)[:size] / (self.degree * (self.degree + 1) // 2)

    def index(self, examples: Sequence[str]) -> "DegreeIndex":
        kernel = self.fitted_to(examples)
        text = "".join(kernel.read_all(examples))
        alphabet = Alphabet.of(text)
        letters = np.ascontiguousarray(alphabet.digits(text).reshape(len(examples), -1).T)
        own = _between(letters[:, 0], letters[:, :1], self.degree)
        return DegreeIndex(kernel, np.repeat(own, len(examples)), alphabet, letters)


@part("weighted_degree_index")
class DegreeIndex(Index):
    kernel: WeightedDegree
    own: Vector
    alphabet: Alphabet
    letters: Dense  # digits, by position and example

    def digits(self, items: Sequence[str]) -> Dense:
        # A string of another length would shift all that follow it.
        if set(map(len, items)) - {len(self.letters)}:
            self.kernel.read_all(items)
        return self.alphabet.digits("".join(items)).reshape(len(items), len(self.letters))

    def work(self, item: str) -> int:
        return self.kernel.work(item) * (1 + len(self.own) // 16)  # letters are compared many at once

    def raw_values(self, items: Sequence[str]) -> tuple[Dense, Vector]:
        values = np.empty((len(items), len(self.own)))
        for row, item in checked(zip(values, items, strict=True)):
            (digits,) = self.digits([item])
            for block in blocks(len(self.own), len(digits)):
                row[block] = _between(digits, self.letters[:, block], self.kernel.degree)
        return values, np.full(len(items), self.own[0])

    def raw_table(self, weights: Dense) -> "DegreeTable":
        (size, examples), columns = self.letters.shape, weights.shape[1]
        levels: list[Numbering] = []
        worth = [np.zeros((columns, size + 1))]
        nodes = np.broadcast_to(np.arange(1, size + 1)[:, None], self.letters.shape)
        for depth, weight in enumerate(self.kernel.match_weights(size)):
            keys = (nodes[: size - depth] * self.alphabet.base + self.letters[depth:]).ravel()
            level = Numbering.of(keys, worth[-1].shape[1] * self.alphabet.base)
            if (sum(each.size for each in levels) + level.size) * (columns + 1) > LARGEST_TABLE:
                return DegreeTable(self.kernel, self, weights, (), None)
            nodes = level.numbers(keys).astype(np.int64).reshape(-1, examples)
            added = [np.bincount(nodes.ravel(), np.tile(column, len(nodes)), level.size) for column in weights.T]
            parents = np.append(0, level.keys // self.alphabet.base)
            worth.append(worth[-1][:, parents] + weight * np.array(added))
            levels.append(level)
        return DegreeTable(self.kernel, self, weights, tuple(levels), np.ascontiguousarray(np.hstack(worth[1:])))


@part("weighted_degree_table")
class DegreeTable(Table):
    """A trie for each position. A node's worth includes its ancestors', so only the deepest match is looked up."""

    kernel: WeightedDegree
    index: DegreeIndex
    weights: Dense
    levels: tuple[Numbering, ...]  # a node, by its parent and its letter
    worth: Dense | None  # by column and node, one level after another

    def work(self, item: str) -> int:
        return self.index.work(item) if self.worth is None else self.kernel.work(item)

    def raw_sums(self, items: Sequence[str]) -> tuple[Dense, Vector]:
        sums = np.empty((len(items), self.weights.shape[1]))
        if self.worth is None:
            for row, item in checked(zip(sums, items, strict=True)):
                row[:] = self.index.raw_values([item])[0][0] @ self.weights
        else:
            for block in blocks(len(items), len(self.index.letters), BLOCK_LETTERS):
                deepest = self._deepest(self.index.digits(items[block]))
                for column, worth in enumerate(self.worth):
                    sums[block, column] = worth.take(deepest).sum(axis=1)
        return sums, np.full(len(items), self.index.own[0])

    def _deepest(self, digits: Dense) -> Dense:
        """The last node that each position reaches. Node 0 is worth nothing, and has no children."""
        size = digits.shape[1]
        letters = np.ascontiguousarray(digits.T)
        nodes, deepest, first = np.arange(1, size + 1)[:, None], np.zeros(letters.shape, np.int32), 0
        for depth, level in enumerate(self.levels):
            keys = nodes[: size - depth].astype(np.int32 if level.direct is not None else np.int64, copy=False)
            nodes = level.numbers(keys * self.index.alphabet.base + letters[depth:])
            np.maximum(deepest[: size - depth], (nodes + first) * (nodes > 0), out=deepest[: size - depth])
            first += level.size
        return deepest.T.astype(np.intp, order="C")

    def raw_shares(self, item: str, column: int, count: int) -> tuple[Shares, float]:
        (digits,) = self.index.digits([item])
        by_length: dict[int, Any] = defaultdict(float)
        for block in blocks(len(self.weights), len(item)):
            for length, matches in enumerate(_matches(digits, self.index.letters[:, block], self.kernel.degree), 1):
                by_length[length] += matches @ self.weights[block, column]
        parts, found = np.zeros(len(item)), []
        for (length, total), weight in zip(by_length.items(), self.kernel.match_weights(len(item)), strict=False):
            worth = total * weight
            parts += spread(worth, length)
            found += [(f"{item[at : at + length]} at {at + 1}", worth[at]) for at in weightiest(worth, count)]
        return Shares(parts, sorted(found, key=lambda each: -abs(each[1]))[:count]), self.index.own[0]


def _matches(digits: Vector, letters: Dense, degree: int) -> Iterator[Dense]:
    """For windows of 1, 2, ... letters, whether the string and each example agree from each position on."""
    matches = equal = letters == digits[:, None]
    for length in range(1, degree + 1):
        if not matches.any():
            return
        yield matches
        matches = matches[:-1] & equal[length:]


def _between(digits: Vector, letters: Dense, degree: int) -> Vector:
    """K, added up in whole numbers so that ties stay ties."""
    depths = np.zeros(letters.shape, np.uint8)
    for matches in _matches(digits, letters, degree):
        depths[: len(matches)] += matches.view(np.uint8)
    doubled = np.multiply(depths, 2 * degree + 1 - depths, dtype=np.uint16)
    return doubled.sum(axis=0, dtype=np.uint32) / (degree * (degree + 1))

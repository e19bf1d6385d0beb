"""Strings as arrays of numbers, and what all string kernels share."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.core.checkpoints import checkpoint
from kernelglass.core.parts import part
from kernelglass.numerics.structured.kernel import StructuredKernel, UnfitValueError

BLOCK_LETTERS = 2**15  # a block's arrays stay in the processor's cache


class StringKernel(StructuredKernel):
    type = "string"
    longest: ClassVar[int] = 100_000

    def size_complaint(self, size: int) -> str | None:
        """Why a string cannot have this many letters."""
        if size > self.longest:
            return f"has {size:,} letters, but the kernel {self.name} takes at most {self.longest:,}"
        return None

    def read(self, value: Any) -> str:
        if not isinstance(value, str):
            raise UnfitValueError("must be a string")
        if complaint := self.size_complaint(len(value)):
            raise UnfitValueError(complaint)
        try:
            value.encode()
        except UnicodeEncodeError as error:
            raise UnfitValueError(f"has half of a surrogate pair, not a letter, at {error.start + 1}") from None
        return str(value)

    def read_all(self, values: Sequence[Any]) -> list[Any]:
        plain = set(map(type, values)) == {str} and all(map(str.isascii, values))
        if plain and not any(map(self.size_complaint, set(map(len, values)))):
            return list(values)
        return super().read_all(values)

    def text(self, item: str) -> str:
        return item

    def work(self, item: str) -> int:
        return len(item)


def too_short(size: int, length: int) -> str | None:
    if size < length:
        return f"has {size} letter{'' if size == 1 else 's'}, but the kernel needs at least {length}"
    return None


def code_points(text: str) -> Vector:
    if text.isascii():
        return np.frombuffer(text.encode("ascii"), np.uint8)
    return np.frombuffer(text.encode("utf-32-le"), "<u4")


def sizes_of(strings: Sequence[str]) -> Vector:
    return np.fromiter(map(len, strings), np.int64, len(strings))


def runs(sizes: Vector, budget: int = BLOCK_LETTERS) -> Iterator[slice]:
    """Consecutive items whose sizes add up to at most `budget`. A larger item is a run of its own."""
    ends, start = np.cumsum(sizes), 0
    while start < len(sizes):
        checkpoint()
        stop = max(start + 1, int(np.searchsorted(ends, ends[start] - sizes[start] + budget, "right")))
        yield slice(start, stop)
        start = stop


@part("string_alphabet")
class Alphabet:
    """Gives its letters the digits from 1, in the order of their code points. Any other letter is 0."""

    letters: str
    digit_of: Vector  # by code point; the last entry stands for all higher ones

    @classmethod
    def of(cls, text: str) -> "Alphabet":
        points = np.flatnonzero(np.bincount(code_points(text)))
        digit_of = np.zeros(points.max(initial=0) + 2, np.min_scalar_type(len(points)))
        digit_of[points] = np.arange(1, len(points) + 1)
        return cls("".join(map(chr, points.tolist())), digit_of)

    @property
    def base(self) -> int:
        return len(self.letters) + 1

    def digits(self, text: str) -> Vector:
        return self.digit_of.take(code_points(text), mode="clip")


def spread(worth: Vector, length: int) -> Dense:
    """Each letter's share, when the windows of `length` letters that start at 0, 1, ... are worth this much."""
    return np.convolve(worth / length, np.ones(length))

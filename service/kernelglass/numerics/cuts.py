"""Which range each number lies in, for many columns at once."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from kernelglass.core.arrays import Dense, Vector, all_finite
from kernelglass.core.parts import derived, part, require

_FEW = 400  # up to this many numbers, the count of NumPy calls matters more than the work in them


@part("cuts")
class Cuts:
    """Each column's cuts divide it into ranges, and a cut belongs to the range above it.

    All ranges are numbered in one run. Each column's first stands for a missing value.
    """

    values: Vector  # one column after another
    counts: Vector

    @classmethod
    def of(cls, columns: Sequence[Vector]) -> "Cuts":
        return cls(np.concatenate([np.zeros(0), *columns]), np.array([len(each) for each in columns], dtype=np.int64))

    def check(self) -> None:
        counted = self.counts.ndim == 1 and self.counts.dtype.kind == "i" and self.counts.size
        require(counted and ((self.counts >= 0) & (self.counts <= self.values.size)).all(), "a count of cuts is wrong")
        require(self.values.shape == (self.counts.sum(),) and all_finite(self.values), "the cuts are not usable")
        require(all((np.diff(each) >= 0).all() for each in self.by_column()), "the cuts of a feature do not rise")

    def by_column(self) -> list[Vector]:
        return np.split(self.values, np.cumsum(self.counts[:-1]))

    @derived
    def firsts(self) -> Vector:
        """The number of each column's first range, and then the count of all."""
        return np.cumsum(np.append(0, self.counts + 2))

    @derived
    def floors(self) -> Vector:
        """Where each range begins."""
        return np.concatenate([np.append([-np.inf, -np.finfo(float).max], each) for each in self.by_column()])

    @cached_property
    def _keys(self) -> Vector:
        """Complex numbers sort by their real part first, so one search serves all columns."""
        keys = np.repeat(np.arange(len(self.counts)), self.counts + 2).astype(complex)
        keys.imag = self.floors
        return keys[1:]

    @derived
    def _padded(self) -> Dense:
        """Each column's floors, as many as a power of two."""
        padded = np.full((len(self.counts), 1 << int(self.counts.max() + 1).bit_length()), np.nan)
        padded[np.arange(padded.shape[1]) < self.counts[:, None] + 2] = self.floors
        return padded

    @cached_property
    def _columns(self) -> Dense:
        return np.arange(len(self.counts))[:, None]

    def ranges(self, numbers: Dense) -> Dense:
        """Both are [column, row]."""
        columns = self._columns
        if numbers.size <= _FEW:
            wanted = np.empty(numbers.shape, dtype=complex)
            wanted.real, wanted.imag = columns, np.fmax(numbers, -np.inf)
            return self._keys.searchsorted(wanted, side="right")
        # All numbers are bisected in step. With no branch to mispredict, that is quicker than searchsorted.
        floors, size = self._padded.ravel(), self._padded.shape[1]
        places = np.repeat(columns * size, numbers.shape[1], axis=1)
        for power in reversed(range(size.bit_length() - 1)):
            places += (floors[1 << power :].take(places, mode="wrap") <= numbers) << power
        return places + (self.firsts[:-1, None] - columns * size)

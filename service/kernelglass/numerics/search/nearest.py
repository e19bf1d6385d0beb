"""The rule that picks the k nearest from candidates, so that every search method gives the same rows."""

from dataclasses import dataclass

import numpy as np

from kernelglass.core.arrays import Dense, Matrix, Vector
from kernelglass.core.masks import any_true
from kernelglass.numerics.distances import Metric

TIE = 1e-12  # distances this close, relatively, are equal
SAFELY_BEYOND = 1 + 1e-10  # past a tie, and past any difference between two ways of summing


def _levelled(distances: np.ndarray, kth: np.ndarray) -> np.ndarray:
    """With those that tie with the k-th made equal to it."""
    return np.where(np.abs(distances - kth) <= TIE * kth, kth, distances)


@dataclass(slots=True)
class Nearest:
    """For each point its k rows, nearest first, and whether one more row was as near as the last."""

    rows: Dense
    distances: Dense
    tied: Vector

    @staticmethod
    def of_sorted(rows: Dense, distances: Dense, k: int) -> "Nearest":
        """The same rule as `Candidates.nearest`, for more than k rows of each point that come nearest first."""
        found = Nearest(rows[:, :k], distances[:, :k], np.zeros(len(rows), dtype=bool))
        near_the_next = distances[:, 1 : k + 1] <= found.distances * SAFELY_BEYOND
        if any_true(near_the_next):
            close = np.flatnonzero(near_the_next.any(axis=1))
            levelled, kth = _levelled(distances[close], distances[close, k - 1 : k]), distances[close, k - 1 : k]
            order = np.lexsort((rows[close], levelled))[:, :k]
            found.rows[close], found.distances[close] = (
                np.take_along_axis(a, order, 1) for a in (rows[close], levelled)
            )
            found.tied[close] = levelled[:, k] <= kth[:, 0]
        return found

    @staticmethod
    def joined(pieces: list["Nearest"]) -> "Nearest":
        if len(pieces) == 1:
            return pieces[0]
        return Nearest(*(np.concatenate([getattr(piece, name) for piece in pieces]) for name in Nearest.__slots__))


@dataclass(slots=True)
class Candidates:
    """Pairs of a point and a row with their direct distance. No pair comes twice."""

    points: Vector
    rows: Vector
    distances: Vector

    def __getitem__(self, which: Vector) -> "Candidates":
        return Candidates(self.points[which], self.rows[which], self.distances[which])

    @staticmethod
    def joined(pieces: list["Candidates"]) -> "Candidates":
        if len(pieces) == 1:
            return pieces[0]
        return Candidates(*(np.concatenate([getattr(piece, n) for piece in pieces]) for n in Candidates.__slots__))

    def in_order(self) -> "Candidates":
        return self[np.lexsort((self.rows, self.distances, self.points))]

    def without_repeats(self, k: int) -> "Candidates":
        """Sorted. Of a point's rows at the very same distance, k may be chosen and one more shows the tie."""
        ordered = self.in_order()
        points, distances, keep = ordered.points, ordered.distances, np.ones(len(self.rows), dtype=bool)
        keep[k + 1 :] = (points[k + 1 :] != points[: -k - 1]) | (distances[k + 1 :] != distances[: -k - 1])
        return ordered[keep]

    def nearest(self, k: int) -> Nearest:
        ordered, counts = self.in_order(), np.bincount(self.points)
        starts = np.cumsum(counts) - counts
        kth = ordered.distances[starts + k - 1][ordered.points]
        levelled = _levelled(ordered.distances, kth)
        chosen = np.lexsort((ordered.rows, levelled, ordered.points))[starts[:, None] + np.arange(k)]
        tied = np.bincount(ordered.points, levelled <= kth) > k
        return Nearest(ordered.rows[chosen], levelled[chosen], tied)


class Search:
    """A way to find the nearest of some rows. Exact ones differ only in how they narrow down the candidates."""

    metric: Metric
    examples: Matrix

    def nearest(self, points: Matrix, k: int) -> Nearest:
        raise NotImplementedError

    @property
    def work(self) -> int:
        """The most multiply-adds that a point should take."""
        raise NotImplementedError

"""One-against-one bookkeeping. The pairs run (0, 1), (0, 2), ..., (1, 2), ..."""

import numpy as np

from kernelglass.core.arrays import Dense, Vector


class ClassPairs:
    """`precedence` lists the classes as LIBSVM met them. A tied vote goes to the first, a value of 0 to the second."""

    def __init__(self, class_count: int, precedence: tuple[int, ...] = ()) -> None:
        self.earlier, self.later = np.triu_indices(class_count, 1)
        rivals = class_count - 1
        self._earlier_side = self.earlier * rivals + self.later - 1
        self._later_side = self.later * rivals + self.earlier
        of_class = np.empty(class_count * rivals, dtype=np.intp)
        of_class[self._earlier_side] = of_class[self._later_side] = np.arange(len(self.earlier))
        self.of_class = of_class.reshape(class_count, rivals)  # [class, its r-th rival] -> pair
        self.is_later = np.arange(rivals) < np.arange(class_count)[:, None]
        self._signs = np.where(self.is_later, 1.0, -1.0)
        self._precedence = np.array(precedence or range(class_count), dtype=np.intp)
        rank = np.argsort(self._precedence)
        # The least value that the later class wins with: 0, or the first number above it.
        self._least = np.where(rank[self.later] > rank[self.earlier], 0, np.nextafter(0, 1))

    def both_sides(self, sums: np.ndarray) -> Dense:
        """Add `sums[class, rival, point]` of the two classes of each pair."""
        flat = sums.reshape(-1, sums.shape[2])
        both = flat.take(self._earlier_side, axis=0)
        both += flat.take(self._later_side, axis=0)
        return both

    def votes(self, values: Dense) -> Dense:
        return self._tally(values >= self._least)

    def winner(self, pair: int, value: float) -> int:
        return int((self.later if value >= self._least[pair] else self.earlier)[pair])

    def elected(self, values: Dense, votes: Dense | None = None) -> Vector:
        """The class with the most votes."""
        if len(self.earlier) == 1:
            return (values[:, 0] >= self._least[0]).astype(np.intp)
        votes = self.votes(values) if votes is None else votes
        return self._precedence[votes.take(self._precedence, axis=1).argmax(axis=1)]

    def narrowest_win(self, values: Dense, answers: Vector) -> Vector:
        """For each point, the least by which its answer beats a rival; negative if it loses to one."""
        return (np.take_along_axis(values, self.of_class[answers], axis=1) * self._signs[answers]).min(axis=1)

    def scores(self, values: Dense) -> Dense:
        """scikit-learn's one-vs-rest score: the votes, and a confidence squeezed so that it cannot outweigh one."""
        confidence = np.einsum("mcr,cr->mc", values.take(self.of_class, axis=1), self._signs)
        # Unlike the label, scikit-learn's score gives a value of exactly 0 to the earlier class.
        return self._tally(values > 0) + confidence / (3 * (np.abs(confidence) + 1))

    def _tally(self, later_wins: Dense) -> Dense:
        return (later_wins.take(self.of_class, axis=1) == self.is_later).sum(axis=2)

"""A fair sample of a stream, in bounded memory."""

import numpy as np

from kernelglass.core.arrays import Vector


class Sample:
    """Each row draws a random number, and those with the smallest stay. So `most` may be lowered at any time."""

    def __init__(self, most: int) -> None:
        self.most, self.seen = most, 0
        self._random = np.random.default_rng(0)
        self._draws: list[Vector] = []
        self._pieces: list[np.ndarray] = []
        self._held = 0

    def add(self, rows: np.ndarray) -> None:
        self._draws.append(self._random.random(len(rows)))
        self._pieces.append(rows)
        self.seen += len(rows)
        self._held += len(rows)
        if self._held > 1.5 * self.most:
            self._thin()

    def rows(self) -> np.ndarray:
        """In random order, so the first few are a fair sample too."""
        self._thin()
        return self._pieces[0]

    def _thin(self) -> None:
        draws = np.concatenate(self._draws)
        kept = np.argsort(draws)[: self.most]
        self._draws, self._pieces, self._held = [draws[kept]], [np.concatenate(self._pieces)[kept]], len(kept)

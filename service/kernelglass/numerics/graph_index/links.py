"""The graph as plain arrays. FAISS follows links unchecked, so every one is checked here."""

import numpy as np

from kernelglass.core.arrays import Dense, Vector, blocks
from kernelglass.core.parts import part, require

NO_ROW = -1  # fills a list of links up
_MOST_LINKS = 64
_RAREST = 5 * 10**8  # one row in so many reaches the highest layer that FAISS has room for


@part("graph_links")
class Links:
    """Layer 0 has all rows, and each later layer some of those of the one before."""

    levels: Vector  # how many layers each row is in
    # Row after row, its links in each of its layers. FAISS has the same order, so a cache holds them once.
    slots: Vector
    degree: int  # a row's slots in a layer. In layer 0 it has twice as many
    entry: int  # the row of the last layer at which every walk starts

    def check(self) -> None:
        levels, slots = self.levels, self.slots
        require(levels.ndim == 1 and levels.dtype == np.uint8 and len(levels) < 2**31, "the graph's levels are no list")
        require(slots.ndim == 1 and slots.dtype == np.int32 and slots.flags.c_contiguous, "the links are not int32")
        require(2 <= self.degree <= _MOST_LINKS, "a row has too few or too many links")
        require(0 <= self.entry < len(levels), "the graph's entry is no row")
        require(levels[self.entry] == levels.max() and levels.min() > 0, "the levels do not fit")
        require(self.degree ** (self.height - 1) <= _RAREST, "the graph has too many layers")
        require(len(slots) == self.starts()[-1], "the links do not fit the levels")
        require(slots.min() >= NO_ROW and slots.max() < len(levels), "a link leads to no row")
        for level in range(1, self.height):
            layer = self._layer(level)
            require((levels[layer[layer != NO_ROW]] > level).all(), "a link leaves its layer")

    @property
    def height(self) -> int:
        return int(self.levels[self.entry])

    def starts(self) -> Vector:
        """Of each row's slots, and then their end."""
        return np.append(0, np.cumsum((self.levels.astype(np.int64) + 1) * self.degree))

    def _lines(self, level: int, writeable: bool = False) -> tuple[Dense, Vector]:
        """All runs of slots that have a layer's length, and those that are the layer's."""
        length, before = (self.degree, (level + 1) * self.degree) if level else (2 * self.degree, 0)
        runs = np.lib.stride_tricks.sliding_window_view(self.slots, length, writeable=writeable)
        return runs, self.starts()[:-1][self.levels > level] + before

    def _layer(self, level: int) -> Dense:
        """A line for each row of the layer, in their order."""
        runs, own = self._lines(level)
        return runs[own]

    def among(self, stays: Vector, codes: Dense) -> "Links":
        """With only the rows of a mask, numbered afresh. `codes` are theirs."""
        numbers = np.append(np.where(stays, np.cumsum(stays) - 1, NO_ROW), NO_ROW).astype(np.int32)
        levels = self.levels[stays]
        slots = np.empty((int(levels.sum()) + len(levels)) * self.degree, np.int32)
        links = Links(levels, slots, self.degree, int(numbers[self.entry] if stays[self.entry] else levels.argmax()))
        for level in range(links.height):
            runs, own = links._lines(level, writeable=True)
            runs[own] = self._layer_among(level, numbers, codes)
        return links

    def _layer_among(self, level: int, numbers: Vector, codes: Dense) -> Dense:
        """A link to a row that goes is passed on to the nearest of that row's own links, so that walks still get by."""
        old, members = self._layer(level), np.flatnonzero(self.levels > level)
        kept = np.flatnonzero(numbers[members] != NO_ROW)
        new = np.empty((len(kept), old.shape[1]), np.int32)
        for block in blocks(*new.shape):
            before, rows = old[kept[block]], numbers[members[kept[block]]]
            after = numbers[before]
            broken = (after == NO_ROW) & (before != NO_ROW)
            for column in np.flatnonzero(broken.any(axis=0)):
                lines = np.flatnonzero(broken[:, column])
                offered = numbers[old[members.searchsorted(before[lines, column])]]
                after[lines, column] = _nearest_new(rows[lines], after[lines], offered, codes)
            changed = after[broken.any(axis=1)]
            filled_last = np.argsort(changed == NO_ROW, axis=1, kind="stable")
            after[broken.any(axis=1)] = np.take_along_axis(changed, filled_last, 1)
            new[block] = after
        return new


def _nearest_new(rows: Vector, linked: Dense, offered: Dense, codes: Dense) -> Vector:
    """For each row, the nearest of those offered that it has no link to. NO_ROW if there is none."""
    chosen = np.empty(len(rows), np.int32)
    for block in blocks(len(rows), offered.shape[1] * codes.shape[1]):
        own = offered[block]
        known = (own[:, :, None] == linked[block, None]).any(axis=2) | (own == rows[block, None])
        own = np.where(known, NO_ROW, own)
        gaps = codes[own].astype(np.int32) - codes[rows[block], None]
        distances = np.where(own == NO_ROW, np.inf, np.einsum("ijk,ijk->ij", gaps, gaps))
        chosen[block] = own[np.arange(len(own)), distances.argmin(axis=1)]
    return chosen

"""Which row of the data is which example of a model: by value, within a tolerance, each row used once."""

from dataclasses import dataclass

import numpy as np

from kernelglass.core.arrays import Dense, Matrix, Vector, blocks, is_sparse, row_size, rowwise_product, widened

NO_ROW = -1
_SKETCH_WIDTH = 6
_MOST_CANDIDATES = 64  # different rows that are all within the tolerance of one example


@dataclass(frozen=True)
class Matcher:
    """Both matrices are stored alike. A column whose tolerance is infinite is left out."""

    examples: Matrix
    points: Matrix
    tolerances: Vector
    # The examples' and the rows' labels or targets, in units of their tolerance; zeros if either side has none.
    example_answers: Vector
    point_answers: Vector

    def agree(self, examples: Vector, rows: Vector) -> Vector:
        """For each pair of positions, whether the row is there and equals the example."""
        result = (rows >= 0) & (rows < self.points.shape[0])
        rows = np.where(result, rows, 0)
        result &= np.abs(self.example_answers[examples] - self.point_answers[rows]) <= 1
        for block in blocks(len(rows), row_size(self.examples)):
            gaps = abs(widened(self.examples[examples[block]]) - self.points[rows[block]])
            if is_sparse(gaps):
                gaps.data = gaps.data > self.tolerances[gaps.indices]
                result[block] &= gaps.sum(axis=1) == 0
            else:
                result[block] &= (gaps <= self.tolerances).all(axis=1)
        return result

    def match(self, recorded: Vector | None) -> tuple[Vector, Vector]:
        """Each example's row or NO_ROW, and a mask of the examples that had equal rows to choose from."""
        from scipy.spatial import KDTree  # slow to import, and a server seldom needs it

        # A few random projections keep equal rows equal and others far apart, so a tree finds them at any width.
        directions = np.random.default_rng(0).uniform(-1, 1, (_SKETCH_WIDTH, len(self.tolerances))) / self.tolerances
        wanted = _sketch(self.examples, self.example_answers, directions)
        sketches = _sketch(self.points, self.point_answers, directions)
        distinct, firsts, groups = np.unique(sketches, axis=0, return_index=True, return_inverse=True)
        groups, tree = groups.ravel(), KDTree(distinct)
        rows = np.full(len(wanted), NO_ROW)
        waiting = np.arange(len(wanted))
        for rank in range(1, _MOST_CANDIDATES + 1):
            found = tree.query(wanted[waiting], [rank], p=np.inf, distance_upper_bound=len(self.tolerances) + 2)
            distances, nearest = found[0][:, 0], found[1][:, 0]
            near = np.isfinite(distances)
            waiting, distances, nearest = waiting[near], distances[near], nearest[near]
            equal = np.flatnonzero(self.agree(waiting, firsts[nearest]))
            equal = equal[np.argsort(distances[equal], kind="stable")]
            _share_out(rows, waiting[equal], nearest[equal], groups, recorded)
            waiting = waiting[rows[waiting] == NO_ROW]
            if not waiting.size:
                break
        return rows, (rows != NO_ROW) & (np.bincount(groups)[groups[rows]] > 1)


def _sketch(matrix: Matrix, answers: Vector, directions: Dense) -> Dense:
    return np.clip(np.column_stack([rowwise_product(matrix, directions), answers]), -1e150, 1e150)


def _share_out(rows: Vector, examples: Vector, wanted: Vector, groups: Vector, recorded: Vector | None) -> None:
    """Give each example a free row of the group of equal rows that it wants: its recorded one, else the first."""
    free = np.ones(len(groups), dtype=bool)
    free[rows[rows != NO_ROW]] = False
    if recorded is not None:
        own = np.clip(recorded[examples], 0, len(groups) - 1)
        fitting = np.flatnonzero((own == recorded[examples]) & free[own] & (groups[own] == wanted))
        taken, first = np.unique(own[fitting], return_index=True)
        rows[examples[fitting[first]]], free[taken] = taken, False
    order = np.argsort(wanted, kind="stable")
    order = order[rows[examples[order]] == NO_ROW]
    examples, wanted = examples[order], wanted[order]
    on_offer = np.flatnonzero(free)
    on_offer = on_offer[np.argsort(groups[on_offer], kind="stable")]
    place_in_queue = np.arange(len(wanted)) - np.searchsorted(wanted, wanted)
    offers = np.searchsorted(groups[on_offer], wanted) + place_in_queue
    served = offers < np.searchsorted(groups[on_offer], wanted, side="right")
    rows[examples[served]] = on_offer[offers[served]]

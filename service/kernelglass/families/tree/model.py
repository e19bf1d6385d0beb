"""A decision tree: its nodes, and the walk from the root to a leaf."""

from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np

from kernelglass.core.arrays import (
    BLOCK_VALUES,
    DIRECT_COST,
    Dense,
    Matrix,
    Vector,
    all_finite,
    dense,
    entries,
    is_sparse,
    largest_magnitudes,
    with_entries,
)
from kernelglass.core.checkpoints import checked
from kernelglass.core.masks import largest_magnitude
from kernelglass.core.parts import derived, later, part, require
from kernelglass.model.estimator import Estimator, Outcome, Trace, Traits
from kernelglass.numerics import acceleration

LEAF = -1
DEEPEST = 10_000
_TOO_LARGE = 2.0**128 - 2.0**103  # from here on, a number is infinite in float32
_FEW_ROWS = 12  # are quicker one by one than level by level
_LEVELS_AT_A_TIME = 4  # between two looks at which rows have arrived
_WHOLE = 1e-6  # how far rounding may move a count


def are_whole(counts: Dense) -> bool:
    return bool((np.abs(counts - np.rint(counts)) <= _WHOLE).all())


@part("tree")
class Tree(Estimator[Vector]):
    """The arrays have an entry for each node. The root is node 0, and a node comes before its children.

    A row goes left if its value in the node's column, rounded to float32, is at most the threshold. The working is
    each row's leaf.
    """

    kind = "tree"
    task: str
    width: int
    children: Dense  # left and right, or LEAF twice
    columns: Vector
    thresholds: Vector
    missing_left: Vector
    takes_missing: bool
    rows: Vector  # how many training rows reached it
    answers: Vector  # a class position, or a regression's value
    shares: Dense  # of each class, by the weights of the fit; without columns in regression
    counts: Dense | None = later(None)  # of each class's rows, where class weights were undone to find them

    def check(self) -> None:
        count = len(self.children)
        require(self.task in ("classification", "regression") and self.width > 0, "the tree has no task or no columns")
        vectors = (self.columns, self.thresholds, self.missing_left, self.rows, self.answers)
        fits = self.children.shape == (count, 2) and self.shares.ndim == 2 and len(self.shares) == count > 0
        require(fits and all(each.shape == (count,) for each in vectors), "the tree's arrays differ in size")
        types = [each.dtype for each in (self.children, self.columns, self.rows, self.thresholds, self.missing_left)]
        require(types == [np.int64] * 3 + [np.float64, bool], "the tree's arrays have the wrong types")
        splits = np.flatnonzero((self.children != LEAF).any(axis=1))
        below = self.children[splits]
        is_tree = (below > splits[:, None]).all() and np.array_equal(np.sort(below, axis=None), np.arange(1, count))
        require(is_tree, "the tree's nodes form a loop, share a child or point to a node that is not there")
        require(self.depth <= DEEPEST, f"the tree is more than {DEEPEST:,} levels deep")
        require(((self.columns >= 0) & (self.columns < self.width)).all(), "a split tests a column that is not there")
        require(not np.isnan(self.thresholds).any() and self.rows.min() >= 0, "a split has no threshold or no rows")
        require(all_finite(self.answers) and all_finite(self.shares), "a node's value is not finite")
        classes = self.shares.shape[1]
        require((classes > 0) == (self.task == "classification"), "the tree's values do not fit its task")
        if classes:
            known = self.answers.dtype.kind == "i" and ((self.answers >= 0) & (self.answers < classes)).all()
            require(known and self.shares.min() >= -1e-9, "a node has an unknown class or a negative share")
        if (counts := self.counts) is not None:
            fits = counts.shape == self.shares.shape and counts.dtype == np.int64 and counts.min(initial=0) >= 0
            require(fits and np.array_equal(counts.sum(axis=1), self.rows), "a node's counts are not those of its rows")

    @cached_property
    def traits(self) -> Traits:
        count = self.shares.shape[1]
        return Traits(width=self.width, class_count=count, probabilities=count > 0, takes_missing=self.takes_missing)

    @derived
    def depth(self) -> int:
        level, depth = self.children[0], 0
        while (level := level[level != LEAF]).size and depth <= DEEPEST:
            level, depth = self.children[level].ravel(), depth + 1
        return depth

    @cached_property
    def splits(self) -> Vector:
        return np.flatnonzero(self.children[:, 0] != LEAF)

    @derived
    def counts_rows_alike(self) -> bool:
        """Whether the shares are shares of rows. They then give whole numbers, which add up from children to parent."""
        counts = self.shares * self.rows[:, None]
        adds_up = np.allclose(counts[self.children[self.splits]].sum(axis=1), counts[self.splits], rtol=0, atol=_WHOLE)
        # Without a split, balanced weights would pass for equal numbers of rows.
        return bool(self.splits.size and adds_up and are_whole(counts))

    def counts_at(self, node: int) -> Vector | None:
        """How many of its training rows each class had. None if weights have hidden that."""
        if self.counts is not None:
            return self.counts[node]
        if self.counts_rows_alike or np.count_nonzero(self.shares[node]) == 1:
            return np.rint(self.shares[node] * self.rows[node]).astype(np.int64)
        return None

    @derived
    def cuts(self) -> Vector:
        """The largest float64 that goes left, so that no row needs to be rounded."""
        with np.errstate(all="ignore"):
            below = self.thresholds.astype(np.float32)
            below = np.where(below > self.thresholds, np.nextafter(below, np.float32(-np.inf)), below)
            middle = below.astype(np.float64) / 2 + np.nextafter(below, np.float32(np.inf)).astype(np.float64) / 2
            cuts = np.where(middle.astype(np.float32) == below, middle, np.nextafter(middle, -np.inf))
        return np.where(np.isfinite(middle), cuts, middle)

    @derived
    def _onward(self) -> Vector:
        """Where node i leads is at 2i and 2i + 1. A leaf leads to itself."""
        return np.where(self.children == LEAF, np.arange(len(self.children))[:, None], self.children).ravel()

    @cached_property
    def _views(self) -> tuple[Any, ...]:
        """These give Python's own numbers, much faster than arrays do, and copy nothing."""
        arrays = (self._onward, self.columns, self.cuts, self.missing_left)
        return tuple(np.require(array, requirements=["C", "A"]).data for array in arrays)

    @cached_property
    def _loops(self) -> ModuleType | None:
        return acceleration.loops() if 8 * len(self.rows) >= acceleration.WORTH_COMPILING else None

    def warm_up(self, point: Matrix) -> None:
        _ = self._loops, self.evaluate(point)

    def split_at(self, node: int) -> tuple[int, int, int] | None:
        """Its column and its children. None for a leaf."""
        onward, columns = self._views[:2]
        return None if onward[2 * node] == node else (columns[node], onward[2 * node], onward[2 * node + 1])

    def split_points(self) -> tuple[Vector, Vector]:
        return self.columns[self.splits], self.thresholds[self.splits]

    def goes_left(self, node: int, values: Any) -> Any:
        """For one value of the node's column, or for an array of them."""
        cuts, missing_left = self._views[2:]
        return (values <= cuts[node]) | ((values != values) & missing_left[node])

    def path(self, point: Any, node: int = 0) -> list[int]:
        """The nodes that a point passes, down to its leaf."""
        onward, columns, cuts, missing_left = self._views
        nodes = [node]
        while onward[2 * node] != node:
            value = point[columns[node]]
            node = onward[2 * node + (value > cuts[node] if value == value else not missing_left[node])]
            nodes.append(node)
        return nodes

    def trace(self, points: Matrix, details: bool = True) -> Trace[Vector]:
        values, flags = entries(points), {}
        size = largest_magnitude(values)
        if not size < _TOO_LARGE:  # so too if a value is missing
            refused = np.abs(values) >= _TOO_LARGE if self.takes_missing else ~(np.abs(values) < _TOO_LARGE)
            if refused.any():
                flags["overflow"] = largest_magnitudes(with_entries(points, refused)) > 0
        leaves = self._leaves(points, has_gaps=size != size)
        wanted = details or self.shares.shape[-1] == 2  # two cost next to nothing, and monitoring counts them
        shares = self.shares.take(leaves, axis=0) if wanted and self.shares.size else None
        return Trace(Outcome(self.answers.take(leaves), probabilities=shares, flags=flags), leaves)

    def _leaves(self, points: Matrix, has_gaps: bool) -> Vector:
        count = points.shape[0]
        if is_sparse(points):
            step = BLOCK_VALUES // self.width + 1
            return np.concatenate(
                [self._leaves(dense(points[at : at + step]), has_gaps) for at in range(0, count, step)]
            )
        if self._loops and not has_gaps and points.shape[1] == self.width:
            return self._loops.leaves(np.ascontiguousarray(points, np.float64), self._onward, self.columns, self.cuts)
        if count <= _FEW_ROWS:
            return np.array([self.path(point.data)[-1] for point in points.astype(np.float64, copy=False)], np.intp)
        cells, onward, columns, cuts = points.ravel(), self._onward, self.columns, self.cuts
        leaves, moving = np.zeros(count, dtype=np.intp), np.arange(count)
        nodes = leaves
        while len(moving) > _FEW_ROWS:
            starts = moving * self.width
            for _ in range(_LEVELS_AT_A_TIME):
                values = cells.take(columns.take(nodes) + starts)
                right = values > cuts.take(nodes)
                if has_gaps:
                    right |= np.isnan(values) & ~self.missing_left.take(nodes)
                nodes = onward.take(nodes + nodes + right)
            leaves[moving] = nodes
            going_on = (onward.take(nodes + nodes) != nodes).nonzero()[0]
            moving, nodes = moving.take(going_on), nodes.take(going_on)
        for row, node in zip(moving.tolist(), nodes.tolist(), strict=True):
            leaves[row] = self.path(points[row].astype(np.float64, copy=False).data, node)[-1]
        return leaves

    def work(self, explaining: bool) -> int:
        return self.width + DIRECT_COST * (self.depth + 1) * (1000 if explaining else 1)

    def close_calls(self, points: Matrix, tolerance: float) -> Vector:
        """Steps that round otherwise, or in float32, may put a value on the other side of a threshold."""
        close = []
        for row in checked(range(points.shape[0])):
            point = dense(points[row : row + 1])[0]
            splits = self.path(point.tolist())[:-1]
            values = point[self.columns[splits]]
            close.append((np.abs(values - self.thresholds[splits]) <= tolerance * np.fmax(np.abs(values), 1)).any())
        return np.array(close, dtype=bool)

    def doubt_about(self, points: Matrix, answers: Vector | None) -> str | None:
        """There may be more rows than it was fitted on, as in one fold of a calibration."""
        leaves, is_leaf = self.trace(points, details=False).working, self.children[:, 0] == LEAF
        of_all = f"of the tree's {is_leaf.sum():,} leaves"
        if short := np.count_nonzero(is_leaf & (np.bincount(leaves, minlength=len(is_leaf)) < self.rows)):
            return f"{short:,} {of_all} get fewer of them than they got rows in training"
        if answers is None:
            return None
        gaps = answers - self.answers[leaves]
        gaps[np.abs(gaps) <= 1e-6 * np.abs(answers)] = 0
        sides = [gaps == 0] if self.shares.size else [gaps <= 0, gaps >= 0]
        # A monotonic constraint may move a few leaves' answers away from their rows'.
        strange = is_leaf.sum() - min(len(np.unique(leaves[side])) for side in sides)
        return f"the targets do not fit the answers of {strange:,} {of_all}" if strange > is_leaf.sum() / 2 else None

"""Support vector machines: f(x) = sum alpha y K(s, x) + b, once for each pair of classes."""

from functools import cached_property
from itertools import pairwise
from types import ModuleType

import numpy as np

from kernelglass.core.arrays import (
    BLOCK_VALUES,
    DIRECT_COST,
    ROUNDOFF,
    Dense,
    Matrix,
    Vector,
    all_finite,
    blocks,
    entries,
    is_sparse,
    row_size,
    rowwise_product,
    stored_like,
)
from kernelglass.core.parts import derived, part, require
from kernelglass.families.svm.pairs import ClassPairs
from kernelglass.families.svm.probabilities import DensityMarks, PairSigmoids
from kernelglass.model.estimator import Estimator, Outcome, Trace, Traits, level_at_the_top
from kernelglass.numerics import acceleration
from kernelglass.numerics.kernels import Gaussian, Kernel, Linear, Polynomial, Sigmoid
from kernelglass.numerics.products import KernelProduct, kernel_product, product_strips

_BLOCK_ROWS = 1024
_FEW_ROWS = 2  # up to here one compiled loop beats setting up matrix products
_MANY_ROWS = 48  # from here on it pays to pick out the coefficients that are not 0
_LARGEST_COEFFICIENT = 1e100  # so that w, which the card shows, cannot overflow
_STRIP_VALUES = 2**17  # kernel values that stay in the processor's cache between the product and the sum


@part("svm")
class Svm(Estimator[Dense]):
    """With c classes, the vectors are grouped by class and `coefficients` (alpha * y) has c - 1 rows: a vector's
    entry in row r is for its r-th rival. A positive value favours the later class of a pair.

    Regression and novelty have one group, one row and one decision.
    """

    kind = "svm"
    task: str
    kernel: Kernel
    examples: Matrix
    group_sizes: tuple[int, ...]
    coefficients: Dense
    intercepts: Vector
    sigmoids: PairSigmoids | None = None
    break_ties: bool = False
    precedence: tuple[int, ...] = ()  # the classes in the order of a LIBSVM file, which settles ties
    density: DensityMarks | None = None

    def check(self) -> None:
        groups, count = len(self.group_sizes), self.examples.shape[0]
        require(groups >= 2 if self.class_count else groups == 1, "wrong number of classes")
        require(self.examples.ndim == 2 and self.examples.dtype == np.float64, "the vectors are no float64 matrix")
        require(min(self.group_sizes) >= 0 and sum(self.group_sizes) == count, "the vectors' counts do not add up")
        require(self.coefficients.shape == (max(groups - 1, 1), count), "the coefficients do not fit the vectors")
        require(self.intercepts.shape == (max(groups * (groups - 1) // 2, 1),), "wrong number of intercepts")
        require(all(map(all_finite, (self.examples, self.coefficients, self.intercepts))), "a number is not finite")
        require(np.abs(self.coefficients).max(initial=0) <= _LARGEST_COEFFICIENT, "a coefficient is too large")
        require(self.kernel.takes_negatives or entries(self.examples).min(initial=0) >= 0, "a chi2 vector is negative")
        if self.sigmoids is not None:
            require(self.class_count and self.sigmoids.slopes.shape == self.intercepts.shape, "misplaced sigmoids")
        require(not self.precedence or sorted(self.precedence) == [*range(self.class_count)], "wrong order of classes")
        require(self.density is None or self.task == "novelty", "misplaced density marks")

    @property
    def class_count(self) -> int:
        return len(self.group_sizes) if self.task == "classification" else 0

    @cached_property
    def traits(self) -> Traits:
        return Traits(
            width=self.examples.shape[1],
            class_count=self.class_count,
            scores=self.task != "regression",
            probabilities=self.sigmoids is not None or self.density is not None,
            examples="some",
            refuses_negatives=None if self.kernel.takes_negatives else f"the {self.kernel.name} kernel",
        )

    @cached_property
    def pairs(self) -> ClassPairs:
        return ClassPairs(self.class_count, self.precedence)

    @cached_property
    def _edges(self) -> list[int]:
        return [0, *np.cumsum(self.group_sizes).tolist()]

    @cached_property
    def _edge_array(self) -> Vector:
        return np.array(self._edges)

    @cached_property
    def _loop_errors(self) -> Vector:
        """The compiled loop subtracts directly too, and differs only in the order of its sums."""
        return np.full(_FEW_ROWS, 4 * ROUNDOFF * (sum(self.examples.shape) + 8) * self._total_weight)

    @cached_property
    def _summed_edges(self) -> list[int]:
        """The runs of vectors that are summed apart. A single decision needs just one."""
        return self._edges if len(self.intercepts) > 1 else [0, self._edges[-1]]

    @cached_property
    def _loops(self) -> ModuleType | None:
        gains = isinstance(self.kernel, Gaussian | Polynomial | Sigmoid) and not is_sparse(self.examples)
        arrays = self.examples, self.coefficients, self.intercepts
        fit = gains and all(array.flags.c_contiguous and array.dtype == np.float64 for array in arrays)
        return acceleration.loops_for(self.examples) if fit else None

    def trace(self, points: Matrix, details: bool = True) -> Trace[Dense]:
        """Its working is each point's decision values."""
        return self._traced(self.values(points), details)

    def settled(self, points: Matrix, trace: Trace[Dense], rows: Vector) -> Trace[Dense]:
        trace.working[rows] = self.direct_values(points[rows])
        return self._traced(trace.working, details=True)

    def outcome_at(self, values: Vector) -> Outcome:
        return self._decide(values[:, None], details=True)

    def past_boundary(self, points: Matrix) -> Vector:
        """Votes make the scores jump, and a sigmoid need not be at a half where its decision turns."""
        outcome, values = self.trace(points)
        if self.sigmoids is None:
            return self.pairs.narrowest_win(values, outcome.answers)
        wins = self.pairs.narrowest_win(self.sigmoids.past_zero(values), outcome.answers)
        return np.minimum(wins, outcome.past_boundary())

    def tied_classes(self, outcome: Outcome) -> Vector:
        if self.class_count == 2 or self.break_ties:
            return super().tied_classes(outcome)
        return level_at_the_top(np.rint(outcome.ranking()))  # a score is within a third of its votes

    def _traced(self, values: Dense, details: bool) -> Trace[Dense]:
        return Trace(self._decide(values, details).noting_overflow(values), values)

    def values(self, points: Matrix) -> Dense:
        if points.shape[0] <= self.block_rows:
            return self._safe_values(points)
        return np.concatenate([self._safe_values(points[b]) for b in blocks(points.shape[0], 1, self.block_rows)])

    @cached_property
    def block_rows(self) -> int:
        stored = self.examples.shape[0] if is_sparse(self.examples) else self.examples.shape[1]
        # The sums of many classes should stay in the processor's cache, and so should the points if the vectors do.
        values = BLOCK_VALUES if is_sparse(self.examples) else min(max(self.examples.size, 2**16), BLOCK_VALUES)
        return max(min(_BLOCK_ROWS, values // stored, 2**18 // self.coefficients.shape[0] ** 2), 1)

    def _safe_values(self, points: Matrix) -> Dense:
        """Fast values, and direct ones wherever rounding could matter."""
        points = stored_like(points, self.examples)
        values, error = self._fast_values(points)
        closest = np.abs(values).min(axis=1) if len(self.intercepts) > 1 else np.abs(values[:, 0])
        sure = error < np.inf if self.task == "regression" else closest > error
        if self.break_ties and self.class_count > 2:
            second, best = np.sort(self.pairs.scores(values))[:, -2:].T
            sure &= best - second > 2 * self.class_count * error + 1e-12
        if self.density is not None:
            sure &= np.abs(values - self.density.marks).min(axis=1) > error
        if self.product is not None and np.count_nonzero(sure) < len(sure):
            rows = np.flatnonzero(~sure)
            values[rows] = self.direct_values(points[rows])
        return values

    def warm_up(self, point: Matrix) -> None:
        self.evaluate(point)
        self.kernel_values(point)

    def _decide(self, values: Dense, details: bool) -> Outcome:
        if self.task == "regression":
            return Outcome(values[:, 0])
        if self.task == "novelty":
            probabilities = self.density.probabilities(values[:, 0]) if details and self.density else None
            return Outcome(np.where(values[:, 0] > 0, 1, -1), values[:, 0], probabilities)
        sigmoids = self.sigmoids if details else None
        probabilities = sigmoids.probabilities(values, self.class_count, self.precedence) if sigmoids else None
        if self.class_count == 2:
            return Outcome(self.pairs.elected(values), values[:, 0], probabilities)
        votes = scores = None
        if self._loops and values.all():
            votes, scores = np.zeros((2, len(values), self.class_count))
            self._loops.tally(np.ascontiguousarray(values), votes, scores)
        elif details or self.break_ties:
            scores = self.pairs.scores(values)
        answers = scores.argmax(axis=1) if self.break_ties and scores is not None else self.pairs.elected(values, votes)
        return Outcome(answers, scores, probabilities)

    def kernel_values(self, points: Matrix) -> Dense:
        return self.kernel.between(stored_like(points, self.examples), self.examples)

    def _values_from(self, kernel_values: Dense) -> Dense:
        """Each decision's value, rounded the same for a row whatever batch it is in."""
        runs = pairwise(self._summed_edges)
        sums = [rowwise_product(kernel_values[:, start:stop], self.coefficients[:, start:stop]) for start, stop in runs]
        return self._add_up(np.stack([each.T for each in sums]))

    def _add_up(self, sums: np.ndarray) -> Dense:
        """From `sums[class, rival, point]` to each point's values."""
        by_pair = sums[0] if len(self.intercepts) == 1 else self.pairs.both_sides(sums)
        return np.add(by_pair.T, self.intercepts, order="C")

    def direct_values(self, points: Matrix) -> Dense:
        rows = blocks(points.shape[0], self.examples.shape[0])
        return np.concatenate([self._values_from(self.kernel_values(points[block])) for block in rows])

    def _fast_values(self, points: Matrix) -> tuple[Dense, Vector]:
        """The decision values, and for each point a bound on how far they are from the direct ones."""
        count = points.shape[0]
        if self.product is None:
            return self.direct_values(points), np.zeros(count)
        if self._loops and count <= _FEW_ROWS and isinstance(self.kernel, Gaussian):
            arguments = self.examples, self.kernel.gamma, self.coefficients, self._edge_array, self.intercepts
            return self._loops.gaussian_values(np.ascontiguousarray(points), *arguments), self._loop_errors[:count]
        queries, error = self.product.prepare(points, self._loops)
        if self.normals is not None:
            return queries @ self.normals.T + self.intercepts, error * self._total_weight
        sums = np.zeros((len(self._summed_edges) - 1, self.coefficients.shape[0], count))
        step = max(_STRIP_VALUES // count, queries.shape[1])
        runs = enumerate(pairwise(self._summed_edges))
        strips = [(run, start) for run, (first, stop) in runs for start in range(first, stop, step)]
        edges = [*(start for _, start in strips), self._edges[-1]]
        for (run, start), products in zip(strips, product_strips(queries, self.product.factor, edges), strict=True):
            kernel_values = self.product.finish(products, self._loops)
            coefficients = self.coefficients[:, start : start + len(products)]
            if self._loops and count >= _MANY_ROWS:
                self._loops.add_weighted(kernel_values, coefficients, sums[run])
            else:
                sums[run] += coefficients @ kernel_values
        return self._add_up(sums), error * self._total_weight

    @derived
    def product(self) -> KernelProduct | None:
        return kernel_product(self.kernel, self.examples)

    @derived
    def _total_weight(self) -> float:
        return float(np.abs(self.coefficients).max(axis=0).sum())

    @derived
    def normals(self) -> Dense | None:
        """Each decision's w = sum alpha y s, for a linear kernel, unless that would dwarf sparse vectors."""
        size = len(self.intercepts) * self.examples.shape[1]
        if not isinstance(self.kernel, Linear) or size > max(2**22, 4 * entries(self.examples).size):
            return None
        terms = map(self.terms_of, range(len(self.intercepts)))
        return np.stack([self.coefficients[rows, vectors] @ self.examples[vectors] for rows, vectors in terms])

    def terms_of(self, decision: int) -> tuple[Vector, Vector]:
        """Where this decision's non-zero coefficients stand: their rows, and their vectors."""
        if len(self.intercepts) == 1:
            vectors = np.flatnonzero(self.coefficients[0] != 0)  # several times as quick on booleans
            return np.zeros_like(vectors), vectors
        earlier, later = self.pairs.earlier[decision], self.pairs.later[decision]
        sides = [
            self._edges[own] + np.flatnonzero(self.coefficients[row, self._edges[own] : self._edges[own + 1]])
            for own, row in ((earlier, later - 1), (later, earlier))
        ]
        return np.repeat([later - 1, earlier], [len(side) for side in sides]), np.concatenate(sides)

    @derived
    def own_values(self) -> Dense:
        """f at each support vector, laid out as `coefficients`. It takes a full pass, so it is computed once."""
        result = np.zeros(self.coefficients.shape)
        if self.task == "regression":
            return result
        for block in blocks(self.examples.shape[0], 1, self.block_rows):
            values, error = self._fast_values(self.examples[block])
            if (rows := np.flatnonzero(~(error < np.inf))).size:
                values[rows] = self.direct_values(self.examples[block][rows])
            own_classes = self.example_answers(np.arange(block.start, block.stop))
            own = values if own_classes is None else np.take_along_axis(values, self.pairs.of_class[own_classes], 1)
            result[:, block] = own.T
        return result

    @derived
    def normal_lengths(self) -> Vector:
        """Each decision's |w|, from |w|^2 = sum alpha y (f(s) - b). It is 0 where there is no such thing."""
        squares = np.zeros(len(self.intercepts))
        if self.kernel.positive_definite and self.task != "regression":
            for decision, intercept in enumerate(self.intercepts):
                terms = self.terms_of(decision)
                squares[decision] = self.coefficients[terms] @ (self.own_values[terms] - intercept)
        return np.sqrt(np.maximum(squares, 0))

    def example_answers(self, positions: Vector) -> Vector | None:
        return np.searchsorted(self._edges, positions, side="right") - 1 if self.class_count else None

    def work(self, explaining: bool) -> int:
        direct = explaining or self.product is None
        each = row_size(self.examples) + self.coefficients.shape[0] + 30  # an exponential is worth about 30
        return (self.examples.shape[0] + 1) * each * (DIRECT_COST if direct else 1)

    def close_calls(self, points: Matrix, tolerance: float) -> Vector:
        sizes = np.abs(self.kernel_values(points)) @ np.abs(self.coefficients).max(axis=0)
        cancelled = 64 * ROUNDOFF * sizes > tolerance
        return cancelled | ((np.abs(self.values(points)).min(axis=1) <= tolerance) & (self.task != "regression"))

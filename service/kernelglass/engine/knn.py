"""k nearest neighbours: find them, weigh them, and count their votes or average their targets."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kernelglass.arrays import Dense, Matrix, Vector, all_finite, blocks, row_size
from kernelglass.engine.distances import Metric
from kernelglass.engine.estimator import DIRECT_COST, Estimator, Outcome
from kernelglass.engine.nearest import TIE, Nearest
from kernelglass.engine.search import DirectScan, Search, choose_search
from kernelglass.parts import derived, part, require


@dataclass(slots=True)
class Poll:
    """All that went into the answers for some points."""

    nearest: Nearest
    weights: Dense
    outcome: Outcome
    vote_tied: Vector


@part("knn")
class Knn(Estimator):
    kind = "knn"
    task: str
    metric: Metric
    examples: Matrix
    targets: Vector  # class positions, or values in regression
    classes: int
    k: int
    weighting: str

    def check(self) -> None:
        require(self.examples.ndim == 2 and self.examples.dtype == np.float64, "the rows are no float64 matrix")
        count, width = self.examples.shape
        require(self.task == ("classification" if self.classes > 0 else "regression"), "wrong number of classes")
        require(self.weighting in ("uniform", "distance"), "unknown weighting")
        require(1 <= self.k <= count, f"it asks for k={self.k} neighbours but holds {count} rows")
        require(self.targets.shape == (count,), "the targets do not fit the rows")
        require(all_finite(self.examples) and all_finite(self.targets), "a training value is not finite")
        if self.classes:
            known = self.targets.dtype.kind == "i" and self.targets.min() >= 0 and self.targets.max() < self.classes
            require(known, "a row has an unknown class")
        weights = getattr(self.metric, "weights", None)
        require(weights is None or weights.shape == (width,), "the feature weights do not fit the rows")

    @property
    def class_count(self) -> int:
        return self.classes

    @property
    def has_probabilities(self) -> bool:
        return self.classes > 0

    @derived
    def search(self) -> Search:
        return choose_search(self.metric, self.examples)

    def evaluate(self, points: Matrix, details: bool = True) -> Outcome:
        pieces = blocks(points.shape[0], self.k + self.classes)
        return Outcome.joined([self.poll(points[block]).outcome for block in pieces])

    def poll(self, points: Matrix) -> Poll:
        nearest = self.search.nearest(points, self.k)
        weights, targets = self._weights(nearest.distances), self.targets[nearest.rows]
        count, totals = len(weights), weights.sum(axis=1, keepdims=True)
        if not self.classes:
            outcome = Outcome((weights * targets).sum(axis=1) / totals[:, 0])
            return Poll(nearest, weights / totals, outcome.noting_overflow(nearest.distances), np.zeros(count, bool))
        cells = targets + self.classes * np.arange(count)[:, None]
        shares = np.bincount(cells.ravel(), weights.ravel(), count * self.classes).reshape(count, -1) / totals
        leading = shares >= shares.max(axis=1, keepdims=True) * (1 - TIE)
        outcome = Outcome(leading.argmax(axis=1), None, shares).noting_overflow(nearest.distances)
        return Poll(nearest, weights / totals, outcome, leading.sum(axis=1) > 1)

    def _weights(self, distances: Dense) -> Dense:
        if self.weighting == "uniform":
            return np.ones_like(distances)
        # Proportional to 1/distance. Exact matches weigh 1 and leave all others 0: there is no epsilon.
        return np.divide(distances[:, :1], distances, out=np.ones_like(distances), where=distances > 0)

    def example_answers(self, positions: Vector) -> Vector:
        return self.targets[positions]

    def work(self, explaining: bool) -> int:
        direct = isinstance(self.search, DirectScan)
        return self.examples.shape[0] * (row_size(self.examples) + 8) * (DIRECT_COST if direct else 1)

    def describe(self) -> dict[str, Any]:
        counts = {"training_rows": self.examples.shape[0]}
        return {"metric": self.metric.describe(), "k": self.k, "weights": self.weighting, "counts": counts}

"""Nearest neighbours: find them, weigh them, and count their votes or average their targets."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from kernelglass.core.arrays import (
    BLOCK_VALUES,
    ROUNDOFF,
    Dense,
    Matrix,
    Vector,
    all_finite,
    is_sparse,
    squared_norms,
    stored_like,
)
from kernelglass.core.parts import derived, later, part, require
from kernelglass.model.estimator import Estimator, Outcome, Trace, Traits
from kernelglass.model.structures import KernelDistance, KernelSearch, positions
from kernelglass.model.view import Filterable
from kernelglass.numerics.distances import Metric
from kernelglass.numerics.graph_index.index import GraphIndex
from kernelglass.numerics.hashing.index import HashIndex
from kernelglass.numerics.search.choice import SpareSearch, choose_scan, choose_search
from kernelglass.numerics.search.nearest import TIE, Candidates, Search
from kernelglass.numerics.search.scan import Scan


@dataclass(slots=True)
class Votes:
    """All that went into the answers for some points. Each point has a run of `counts` neighbours, nearest first."""

    counts: Vector
    rows: Vector
    distances: Vector
    distance_tied: Vector
    strengths: Vector | None  # of each neighbour's vote, where they differ
    totals: Vector  # of each point's strengths
    leading: Dense | None = None  # a mask of each point's classes with the most votes

    @property
    def weights(self) -> Vector:
        """Each neighbour's share of its point's votes."""
        return (1 if self.strengths is None else self.strengths) / self.totals.repeat(self.counts)

    @property
    def vote_tied(self) -> Vector:
        if self.leading is None:
            return np.zeros(len(self.counts), bool)
        return (self.leading.sum(axis=1) > 1) & (self.counts > 0)


class Neighbors(Estimator[Votes], Filterable):
    kind = "knn"
    metric: Metric
    targets: Vector  # class positions, values in regression, or zeros in a search
    classes: int
    weighting: str
    index: HashIndex | GraphIndex | None = None

    def check(self) -> None:
        kinds = (np.float64,) if is_sparse(self.examples) else (np.float64, np.float32)
        require(self.examples.ndim == 2 and self.examples.dtype in kinds, "the rows are no matrix of floats")
        count, width = self.examples.shape
        tasks = ("classification",) if self.classes > 0 else ("regression", "search")
        require(self.task in tasks, "wrong number of classes")
        require(self.weighting in ("uniform", "distance"), "unknown weighting")
        require(self.targets.shape == (count,) and count > 0, "the targets do not fit the rows")
        require(all_finite(self.examples) and all_finite(self.targets), "a training value is not finite")
        if self.classes:
            known = self.targets.dtype.kind == "i" and self.targets.min() >= 0 and self.targets.max() < self.classes
            require(known, "a row has an unknown class")
        weights = getattr(self.metric, "weights", None)
        require(weights is None or weights.shape == (width,), "the feature weights do not fit the rows")
        if self.traits.structures is not None:
            self.traits.structures.check_examples(self.examples)

    @cached_property
    def traits(self) -> Traits:
        width, classes = self.examples.shape[1], self.classes
        return Traits(
            width=width,
            class_count=classes,
            probabilities=classes > 0,
            examples="all",
            metric=self.metric,
            exact=self.index is None,
            structures=self.metric.structures if isinstance(self.metric, KernelDistance) else None,
        )

    @property
    def search(self) -> Search:
        raise NotImplementedError

    @cached_property
    def block_rows(self) -> int:
        return max(BLOCK_VALUES // max(self.usual_count + self.classes, 1), 1)

    def search_of_all_rows(self) -> Search:
        return self.search

    def _count_votes(self, counts: Vector, rows: Vector, distances: Vector, distance_tied: Vector) -> Trace[Votes]:
        size = len(counts)
        points, targets, strengths = np.arange(size).repeat(counts), self.targets[rows], None
        if self.weighting == "distance":
            # Proportional to 1/distance. Exact matches weigh 1 and leave all others 0: there is no epsilon.
            nearest = distances[(counts.cumsum() - counts)[points]]
            strengths = np.divide(nearest, distances, out=np.ones(len(rows)), where=distances > 0)
        totals = np.maximum(np.bincount(points, strengths, size), 1.0)  # the nearest weighs 1, if there is one
        votes = Votes(counts, rows, distances, distance_tied, strengths, totals)
        if self.classes:
            by_class = np.bincount(points * self.classes + targets, strengths, size * self.classes)
            shares = by_class.reshape(size, -1) / totals[:, None]
            votes.leading = shares >= np.maximum.reduce(shares, axis=1, keepdims=True) * (1 - TIE)
            outcome = Outcome(votes.leading.argmax(axis=1), None, shares)
        else:
            outcome = Outcome(np.bincount(points, targets if strengths is None else strengths * targets, size) / totals)
        outcome.noting_overflow(np.bincount(points, distances, size)[:, None])
        outcome.flags["tied"] = distance_tied
        return Trace(outcome, votes)

    def judge_examples(self, positions: Vector) -> Outcome:
        others = self._others_near(positions)
        counts = np.bincount(others.points, minlength=len(positions))
        outcome = self._count_votes(counts, others.rows, others.distances, np.zeros(len(positions), bool)).outcome
        outcome.answers = np.where(counts > 0, outcome.answers, self.targets[positions])  # nobody speaks against it
        return outcome

    def _others_near(self, positions: Vector) -> Candidates:
        """The neighbours that each of these examples has among the others, nearest first."""
        raise NotImplementedError

    def close_calls(self, points: Matrix, tolerance: float) -> Vector:
        distances = self.search.nearest(points, self._rows_that_matter).distances
        blur = np.zeros_like(distances)  # a kernel's distances reach the estimator as they are
        if self.traits.structures is None:
            # How far off a distance can be that was computed as |a|^2 - 2ab + |b|^2.
            blur = np.sqrt(distances**2 + 32 * ROUNDOFF * squared_norms(points)[:, None]) - distances + 32 * ROUNDOFF
        close = np.count_nonzero(self._on_the_edge(distances, blur, tolerance), axis=1) > 0
        if self.weighting == "distance":
            close |= (blur[:, 0] > tolerance * distances[:, 0]) | self.trace(points).working.vote_tied
        return close

    @property
    def _rows_that_matter(self) -> int:
        return len(self.targets)

    def _on_the_edge(self, distances: Dense, blur: Dense, tolerance: float) -> Dense:
        """Which of a point's nearest rows another implementation may take in or leave out."""
        raise NotImplementedError

    def _fields_among(self, chosen: Vector) -> dict[str, Any]:
        targets = self.targets[chosen]
        if isinstance(self.metric, KernelDistance):
            return {"metric": self.metric.among(chosen), "examples": positions(len(chosen)), "targets": targets}
        return {"examples": self.examples[chosen], "targets": targets}

    def distances_to_all(self, point: Matrix) -> Vector:
        return self.metric.between(stored_like(point, self.examples), self.examples)[0]

    def example_answers(self, positions: Vector) -> Vector | None:
        return None if self.task == "search" else self.targets[positions]

    def work(self, explaining: bool) -> int:
        return self.search.work

    def work_on(self, item: Any, explaining: bool, shared_decisions: int = 0) -> int:
        return cast(KernelSearch, self.search).work_on(item)

    def describe(self) -> dict[str, Any]:
        counts = {"training_rows": self.examples.shape[0]}
        return {"metric": self.metric.describe(), "weights": self.weighting, "counts": counts}


@part("knn")
class Knn(Neighbors):
    """The k nearest rows decide. In a search, they are the answer themselves."""

    task: str
    metric: Metric
    examples: Matrix
    targets: Vector
    classes: int
    k: int
    weighting: str
    index: HashIndex | GraphIndex | None = later(None)

    def check(self) -> None:
        super().check()
        require(1 <= self.k <= len(self.targets), f"it asks for k={self.k} neighbours of {len(self.targets)} rows")
        if self.index is not None:
            self.index.check_against(self.metric, self.examples)

    @derived
    def search(self) -> Search:
        if isinstance(self.metric, KernelDistance):
            return KernelSearch(self.metric)
        if self.index is not None:
            return self._spare_search.chosen
        return choose_search(self.metric, self.examples, self.k, answers=True)

    @cached_property
    def _spare_search(self) -> SpareSearch:
        return SpareSearch(self.metric, self.examples, self.k)

    @derived
    def index_image(self) -> np.ndarray | None:
        return None if self.index is None else self.index.image(self.examples)

    @cached_property
    def answering_search(self) -> Search:
        """The one that finds the neighbours. `search` is always exact, and novelty goes by that."""
        if self.index is None:
            return self.search
        exact = vars(self).get("search", self._spare_search)  # a compiled copy comes with its sketches
        return self.index.search(exact, self.index_image)

    def work(self, explaining: bool) -> int:
        return self.answering_search.work

    def rows_measured(self, k: int) -> int:
        return k if self.index is None else self.index.looked_at(k)

    @property
    def usual_count(self) -> int:
        return self.k

    def trace(self, points: Matrix, details: bool = True) -> Trace[Votes]:
        return self.look_up(points, self.k)

    def among(self, positions: Vector) -> Self:
        """Its search is exact, since an index has been tuned for all the rows."""
        return replace(self, **self._fields_among(positions), k=min(self.k, len(positions)), index=None)

    def deciding(self, point: Matrix, k: int | None) -> Vector:
        """One more to stand in for the row that is left out, and one to show a tie."""
        return self.search.nearest(point, min((k or self.k) + 2, len(self.targets))).rows[0]

    @property
    def rows_needed(self) -> int:
        return self.k

    def look_up(self, points: Matrix, k: int) -> Trace[Votes]:
        found = self.answering_search.nearest(points, k)
        counts = np.array([k]).repeat(len(found.rows))
        rows, distances = found.rows.ravel(), found.distances.ravel()
        if self.task != "search":
            return self._count_votes(counts, rows, distances, found.tied)
        outcome = Outcome(found.rows[:, 0], neighbors=found.rows, distances=found.distances, flags={"tied": found.tied})
        return Trace(outcome.noting_overflow(found.distances), Votes(counts, rows, distances, found.tied, None, counts))

    def _others_near(self, positions: Vector) -> Candidates:
        """Exactly, even with an index: a missed neighbour would put a good label in doubt, or hide a wrong one."""
        found = self.search.nearest(self.examples[positions], min(self.k + 1, len(self.targets)))
        is_other = found.rows != positions[:, None]
        votes = is_other & (is_other.cumsum(axis=1) <= self.k)  # copies of an example may crowd it out
        return Candidates(votes.nonzero()[0], found.rows[votes], found.distances[votes])

    @property
    def _rows_that_matter(self) -> int:
        return min(self.k + 1, len(self.targets))

    def _on_the_edge(self, distances: Dense, blur: Dense, tolerance: float) -> Dense:
        return (np.diff(distances) <= 2 * blur[:, 1:] + tolerance * distances[:, 1:])[:, self.k - 1 :]

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "k": self.k, **({"index": self.index.describe()} if self.index else {})}


@part("radius_neighbors")
class RadiusNeighbors(Neighbors):
    """All rows within the radius decide."""

    task: str
    metric: Metric
    examples: Matrix
    targets: Vector
    classes: int
    radius: float
    weighting: str
    # The answer where there is no such row: a class position, or `classes` for a label of its own. None refuses.
    fallback: int | None = None

    def check(self) -> None:
        super().check()
        require(self.task != "search", "a search takes a k, and no radius")
        require(0 <= self.radius < np.inf, "the radius is no finite distance")
        require(self.fallback is None or (self.classes and 0 <= self.fallback <= self.classes), "bad outlier label")

    @derived
    def search(self) -> Scan | KernelSearch:
        if isinstance(self.metric, KernelDistance):
            return KernelSearch(self.metric)
        return choose_scan(self.metric, self.examples, k=1)

    @derived
    def usual_count(self) -> int:
        total = len(self.targets)
        sample = np.arange(0, total, max(total // 64, 1))
        counts = [len(self.search.within(self.examples[row : row + 1], self.radius).rows) for row in sample]
        return min(2 * max(counts), total)

    def trace(self, points: Matrix, details: bool = True) -> Trace[Votes]:
        size = points.shape[0]
        found = self.search.within(points, self.radius)
        counts = np.bincount(found.points, minlength=size)
        outcome, votes = self._count_votes(counts, found.rows, found.distances, np.zeros(size, dtype=bool))
        if (alone := counts == 0).any():
            outcome.flags["alone" if self.fallback is None else "no_neighbors"] = alone
            if self.fallback is not None and outcome.probabilities is not None:
                outcome.answers[alone] = self.fallback
                outcome.probabilities[alone, self.fallback : self.fallback + 1] = 1
        return Trace(outcome, votes)

    def _others_near(self, positions: Vector) -> Candidates:
        found = self.search.within(self.examples[positions], self.radius)
        return found[found.rows != positions[found.points]]

    def among(self, positions: Vector) -> Self:
        return replace(self, **self._fields_among(positions))

    def deciding(self, point: Matrix, k: int | None) -> Vector:
        """With any two more, since an estimator needs a row."""
        return np.union1d(self.search.within(point, self.radius).rows, np.arange(min(2, len(self.targets))))

    def _on_the_edge(self, distances: Dense, blur: Dense, tolerance: float) -> Dense:
        return np.abs(distances - self.radius) <= blur + tolerance * distances

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "radius": self.radius}

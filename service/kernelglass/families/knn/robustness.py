"""A kNN classifier's certified radius, for uniform weights and a Minkowski distance with p >= 1."""

import numpy as np

from kernelglass.core.arrays import Matrix, Vector
from kernelglass.core.checkpoints import checked
from kernelglass.explain.examples import Entry
from kernelglass.explain.request import Request
from kernelglass.explain.robustness import ALLOWANCE, certified
from kernelglass.families.knn.model import Knn, Neighbors
from kernelglass.model import Model
from kernelglass.model.answering import Answer
from kernelglass.model.estimator import Outcome
from kernelglass.numerics.distances import Minkowski

_PAIRED_ROWS = 128


def radii(request: Request, answer: Answer) -> list[Entry] | None:
    (knn,), points = request.model.estimators(Neighbors), answer.spaces[0]
    if (
        not (isinstance(knn, Knn) and knn.weighting == "uniform" and isinstance(knn.metric, Minkowski))
        or knn.metric.p < 1
    ):
        return None
    norm = f"{'' if knn.metric.weights is None else 'weighted '}l{knn.metric.p:g}"
    method = "neighbor_bisectors" if knn.metric.p == 2 else "neighbor_gap"
    return [
        certified(
            _radius(knn, knn.distances_to_all(points[row : row + 1]), own, _needed(request.model, knn.k, own)),
            norm,
            method,
        )
        for row, own in checked(enumerate(answer.outcome.answers))
    ]


def _needed(model: Model, k: int, answer: int) -> int:
    """The fewest votes that are sure to give this class."""
    if model.threshold is None:
        return k // 2 + 1
    votes = np.arange(k + 1)
    shares = np.stack([k - votes, votes] if answer else [votes, k - votes], axis=1) / k
    return int((model.threshold.applied(Outcome(votes, None, shares)).answers == answer).argmax())


def _radius(knn: Knn, distances: Vector, answer: int, needed: int) -> float:
    """`distances` go from the point to every row.

    The label holds while the needed m of its rows stay nearer than all but k - m rows of other classes.
    """
    spare = knn.k - needed
    own, others = (np.flatnonzero(side) for side in (knn.targets == answer, knn.targets != answer))
    if len(others) <= spare or not needed:
        return np.inf
    if len(own) < needed:
        return 0.0
    own, others = (rows[np.argsort(distances[rows], kind="stable")] for rows in (own, others))
    # By the triangle inequality: how far the point must move before each other row can pass the m-th of its own.
    steps = (distances[others] - distances[own[needed - 1]]) / 2
    if isinstance(knn.metric, Minkowski) and knn.metric.p == 2:
        # Tighter: the distance to the plane halfway between the two rows. Leaving rows out only lowers the bound.
        own, near = own[: needed + _PAIRED_ROWS // 4], others[:_PAIRED_ROWS]
        apart: Matrix = knn.metric.between(knn.examples[near], knn.examples[own])
        leads = distances[near, None] ** 2 * (1 - ALLOWANCE) - distances[own] ** 2
        planes = np.divide(leads, 2 * apart, out=np.zeros_like(leads), where=apart > 0)
        steps[: len(near)] = np.maximum(steps[: len(near)], np.sort(planes)[:, -needed])
    return max(0.0, float(np.partition(steps, spare)[spare] - ALLOWANCE * distances[others[spare]]))

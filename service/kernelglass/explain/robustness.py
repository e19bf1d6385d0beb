"""How firm an answer is: a certified radius, only where it is proven."""

from typing import Any

import numpy as np

from kernelglass.arrays import Matrix, Vector
from kernelglass.explain.examples import Entry
from kernelglass.explain.request import Request
from kernelglass.families.neighbors.robustness import knn_radius, svm_radius
from kernelglass.families.neighbors.voting import Knn
from kernelglass.families.svm.machine import Svm
from kernelglass.numerics.distances import Minkowski
from kernelglass.numerics.kernels import Gaussian, Linear

_PROVEN = (
    "robustness: a radius is proven only for a single uncalibrated linear or RBF SVM that decides by sign or votes, "
    "and for a kNN classifier with uniform weights and a Minkowski distance with p >= 1."
)


def robustness(request: Request, spaces: list[Matrix], answers: Vector) -> list[Any]:
    model, points = request.model, spaces[0]
    estimator = model.members[0].estimator if model.rule is None and model.task != "regression" else None
    by_score = isinstance(estimator, Svm) and estimator.break_ties and estimator.class_count > 2
    if isinstance(estimator, Svm) and isinstance(estimator.kernel, Linear | Gaussian) and not by_score:
        radii = [svm_radius(estimator, *each) for each in zip(estimator.values(points), answers, strict=True)]
        return [_entry(radius, "l2", f"{estimator.kernel.name}_margin") for radius in radii]
    if isinstance(estimator, Knn) and estimator.weighting == "uniform":
        metric = estimator.metric
        if isinstance(metric, Minkowski) and metric.p >= 1:
            norm = f"{'' if metric.weights is None else 'weighted '}l{metric.p:g}"
            method = "neighbor_bisectors" if metric.p == 2 else "neighbor_gap"
            distances = (estimator.distances_to_all(points[row : row + 1]) for row in range(len(answers)))
            return [_entry(knn_radius(estimator, *each), norm, method) for each in zip(distances, answers, strict=True)]
    request.unavailable(_PROVEN)
    return [None] * len(answers)


def _entry(radius: float, norm: str, method: str) -> Entry:
    unbounded = bool(radius == np.inf)
    return {"radius": None if unbounded else radius, "unbounded": unbounded, "norm": norm, "method": method}

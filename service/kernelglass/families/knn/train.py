"""Training a k-nearest-neighbours model."""

from collections.abc import Sequence
from typing import Any

from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors

from kernelglass.core.arrays import Matrix, Vector
from kernelglass.offline.training.recipe import Recipe


def defaults(recipe: Recipe, points: Matrix, targets: Vector) -> dict[str, Any]:
    weights = None if recipe.task == "search" else "uniform"
    return {"k": min(5, len(targets)), "p": 2.0 if recipe.kernel_takes("p") else None, "weights": weights}


def fit(recipe: Recipe, points: Matrix, targets: Vector, trial: bool) -> Any:
    estimator = KNeighborsClassifier if recipe.task == "classification" else KNeighborsRegressor
    name = "precomputed" if recipe.structure else recipe.metric or "minkowski"
    metric = {"p": recipe.p} if name == "minkowski" else {"metric": name}
    if recipe.task == "search":
        return NearestNeighbors(n_neighbors=recipe.k, **metric).fit(points)
    return estimator(recipe.k, weights=recipe.weights, **metric).fit(points, targets)


def grid(recipe: Recipe, rows: int) -> dict[str, Sequence[float]]:
    return {"k": [k for k in (51, 31, 21, 15, 11, 7, 5, 3, 1) if k <= rows], "p": (2.0, 1.0)}


def report(estimator: Any, recipe: Recipe, points: Matrix, targets: Vector) -> dict[str, Any]:
    return {}


def report_lines(report: dict[str, Any], task: str) -> list[str]:
    return []

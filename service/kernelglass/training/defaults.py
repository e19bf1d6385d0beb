"""Values for the parameters that no flag has set, in proportion to the data."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import additive_chi2_kernel, manhattan_distances
from sklearn.utils.extmath import row_norms

from kernelglass.arrays import Matrix, Vector, is_sparse
from kernelglass.training.recipe import Recipe

_DISTANCE_SAMPLE = 300


def with_defaults(recipe: Recipe, points: Matrix, targets: Vector) -> Recipe:
    """Afterwards, exactly the parameters that apply are set."""
    defaults: dict[str, Any] = {}
    if recipe.kind == "knn":
        defaults = {"k": min(5, len(targets)), "p": 2.0, "weights": "uniform"}
    elif recipe.task == "regression":
        # Both are in the target's units: with C = 1, a model of prices could hardly leave their median.
        defaults = {"C": spread(targets), "epsilon": 0.1 * spread(targets)}
    elif recipe.task == "novelty":
        defaults = {"nu": 0.05}
    elif not recipe.hard_margin:
        defaults = {"C": 1.0}
    if recipe.kernel == "poly":
        defaults |= {"degree": 3, "coef0": 1.0}
    elif recipe.kernel == "sigmoid":
        defaults["coef0"] = 0.0
    if recipe.has_gamma and recipe.gamma is None:
        defaults["gamma"] = 1 / (2 * recipe.sigma**2 if recipe.sigma else _typical_size(recipe, points) or 1)
    unset: dict[str, Any] = {name: value for name, value in defaults.items() if getattr(recipe, name) is None}
    return replace(recipe, kernel=recipe.kernel_name, **unset)


def spread(targets: Vector) -> float:
    return float(np.std(targets)) or 1.0


def _typical_size(recipe: Recipe, points: Matrix) -> float:
    """Of what gamma multiplies, so that the kernel is neither flat nor a spike."""
    if recipe.kernel in ("laplacian", "chi2"):
        some = points[:: points.shape[0] // _DISTANCE_SAMPLE + 1].copy()
        return abs(float((additive_chi2_kernel if recipe.kernel == "chi2" else manhattan_distances)(some).mean()))
    squared_length = float(row_norms(points, squared=True).mean())
    if recipe.kernel in ("poly", "sigmoid"):
        return squared_length
    if is_sparse(points):
        return max(squared_length - float(np.square(np.asarray(points.mean(axis=0))).sum()), 0)
    return float(points.var(axis=0).sum())

"""Training a linear model: logistic regression for classes, and ridge regression for amounts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from kernelglass.core.arrays import Matrix, Vector
from kernelglass.offline.training.fitting import row_weights
from kernelglass.offline.training.recipe import Recipe

_MOST_STEPS = 2000


def defaults(recipe: Recipe, points: Matrix, targets: Vector) -> dict[str, Any]:
    return {"C": 1.0}


def fit(recipe: Recipe, points: Matrix, targets: Vector, trial: bool) -> Any:
    if recipe.task == "regression":
        return Ridge(alpha=1 / (recipe.C or 1), tol=1e-8).fit(points, targets)
    return LogisticRegression(C=recipe.C, max_iter=_MOST_STEPS).fit(points, targets, row_weights(recipe, targets))


def grid(recipe: Recipe, rows: int) -> dict[str, Sequence[float]]:
    return {"C": (0.001, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0, 1000.0)}


def report(estimator: Any, recipe: Recipe, points: Matrix, targets: Vector) -> dict[str, Any]:
    return {"converged": recipe.task == "regression" or bool(np.max(estimator.n_iter_) < _MOST_STEPS)}


def report_lines(report: dict[str, Any], task: str) -> list[str]:
    return [] if report["converged"] else ["The solver stopped before it converged. Lower --C, or scale the columns."]

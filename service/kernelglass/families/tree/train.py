"""Training a decision tree."""

from collections.abc import Sequence
from typing import Any

from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from kernelglass.core.arrays import Matrix, Vector
from kernelglass.offline.training.fitting import row_weights
from kernelglass.offline.training.recipe import Recipe


def defaults(recipe: Recipe, points: Matrix, targets: Vector) -> dict[str, Any]:
    return {"max_depth": 5, "min_leaf": 1}


def fit(recipe: Recipe, points: Matrix, targets: Vector, trial: bool) -> Any:
    kind = DecisionTreeClassifier if recipe.task == "classification" else DecisionTreeRegressor
    tree = kind(max_depth=recipe.max_depth, min_samples_leaf=recipe.min_leaf, random_state=recipe.seed)
    return tree.fit(points, targets, sample_weight=row_weights(recipe, targets))


def grid(recipe: Recipe, rows: int) -> dict[str, Sequence[float]]:
    return {"max_depth": (1, 2, 3, 4, 5, 6, 8, 10, 14, 20, 30), "min_leaf": (50, 20, 10, 5, 2, 1)}


def report(estimator: Any, recipe: Recipe, points: Matrix, targets: Vector) -> dict[str, Any]:
    return {"leaves": int(estimator.get_n_leaves()), "depth": int(estimator.get_depth())}


def report_lines(report: dict[str, Any], task: str) -> list[str]:
    return [f"Leaves: {report['leaves']:,}. Tests on the longest path: {report['depth']}."]

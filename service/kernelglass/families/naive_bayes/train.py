"""Training naive Bayes: the Gaussian variant for a table of numbers, and the multinomial one for any other."""

import warnings
from collections.abc import Sequence
from typing import Any

from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.preprocessing import KBinsDiscretizer, StandardScaler

from kernelglass.core.arrays import Matrix, Vector
from kernelglass.offline.training.dataset import Sample
from kernelglass.offline.training.fitting import row_weights
from kernelglass.offline.training.recipe import Recipe

_BINS = 8
_ALPHA = 0.1  # a text's tf-idf weights are far below 1, and the usual 1 would drown them

# A column with few values gets fewer bins, which is as it should be.
warnings.filterwarnings("ignore", r"Bins whose width|Number of distinct clusters|Feature \d+ is constant")


def number_steps(recipe: Recipe, sample: Sample, numbers: list[str]) -> list[Any]:
    """Beside categories or words, a number is counted in its bin. Alone, scaling gives each the same smoothing."""
    if len(numbers) == len(sample.types):
        return [StandardScaler()]
    return [KBinsDiscretizer(_BINS, strategy="kmeans", subsample=None)]


def defaults(recipe: Recipe, points: Matrix, targets: Vector) -> dict[str, Any]:
    return {}


def fit(recipe: Recipe, points: Matrix, targets: Vector, trial: bool) -> Any:
    are_counts = points.min() >= 0  # scaled numbers lie on both sides of 0
    estimator = MultinomialNB(alpha=_ALPHA) if are_counts else GaussianNB()
    return estimator.fit(points, targets, sample_weight=row_weights(recipe, targets))


def grid(recipe: Recipe, rows: int) -> dict[str, Sequence[float]]:
    return {}


def report(estimator: Any, recipe: Recipe, points: Matrix, targets: Vector) -> dict[str, Any]:
    return {"variant": "gaussian" if isinstance(estimator, GaussianNB) else "multinomial"}


def report_lines(report: dict[str, Any], task: str) -> list[str]:
    if report["variant"] == "gaussian":
        return ["It is Gaussian naive Bayes, since every column is a number."]
    return [f"It is multinomial naive Bayes, which counts words, categories, and numbers in up to {_BINS} bins."]

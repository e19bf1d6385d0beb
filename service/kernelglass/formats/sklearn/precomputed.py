"""Estimators that were fitted on a matrix of kernel values or distances, and so do not know their own examples."""

from dataclasses import dataclass

from kernelglass.core.arrays import Vector
from kernelglass.families.knn import read as neighbors
from kernelglass.families.svm import read as svm
from kernelglass.formats.sklearn.fitted import Fitted

_ADVICE = (
    "The file holds neither the kernel nor the examples. If the matrix came from kernelglass.gram(kernel, X), run "
    "kernelglass.publish(estimator, NAME, data=X, kernel=kernel) in Python (docs/structured.md). For rows of "
    "numbers, fit it on the rows with a named {option}."
)


@dataclass(frozen=True)
class SolverSettings:
    """What an SVM's solution was optimal for. Its sample weights are not kept."""

    tolerance: float
    cost: float | None  # C; a solver that takes nu finds its own
    class_weights: Vector | None
    nu: float | None
    epsilon: float


def _option(fitted: Fitted) -> str | None:
    return "kernel" if fitted.class_name in svm.TASKS else "metric" if fitted.class_name in neighbors.TASKS else None


def is_precomputed(fitted: Fitted) -> bool:
    option = _option(fitted)
    value = None if option is None else fitted.get(option)
    return isinstance(value, str) and value == "precomputed"


def refuse_precomputed(fitted: Fitted) -> None:
    if is_precomputed(fitted):
        fitted.refuse(f"{_option(fitted)}='precomputed' by itself", _ADVICE.format(option=_option(fitted)))


def require_precomputed(fitted: Fitted) -> None:
    if not is_precomputed(fitted):
        advice = 'Fit an SVM with kernel="precomputed", or a kNN model with metric="precomputed" (docs/structured.md).'
        fitted.refuse("publishing this estimator with kernel=", advice)


def solver_settings(fitted: Fitted) -> SolverSettings:
    task, by_nu = svm.TASKS[fitted.class_name], fitted.title.startswith("Nu")
    classifies = task == "classification"
    return SolverSettings(
        tolerance=fitted.number("tol"),
        cost=1.0 if task == "novelty" else None if by_nu and classifies else fitted.number("C"),
        class_weights=fitted.floats("class_weight_", len(fitted.classes())) if classifies else None,
        nu=fitted.number("nu") if by_nu else None,
        epsilon=fitted.number("epsilon") if task == "regression" and not by_nu else 0.0,
    )

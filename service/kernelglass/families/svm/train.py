"""Training a support vector machine, with a limit on the solver's steps so that every fit ends."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import (
    additive_chi2_kernel,
    chi2_kernel,
    cosine_similarity,
    laplacian_kernel,
    manhattan_distances,
)
from sklearn.svm import SVC, SVR, OneClassSVM
from sklearn.utils.extmath import row_norms

from kernelglass.core.arrays import Matrix, Vector, is_sparse
from kernelglass.offline.training.fitting import NoSolutionError, row_weights
from kernelglass.offline.training.margins import margin_report
from kernelglass.offline.training.recipe import Recipe

KERNEL_FUNCTIONS = {"laplacian": laplacian_kernel, "chi2": chi2_kernel, "cosine": cosine_similarity}
_HARD_C = 1e10
_TOLERANCE = 1e-3
_DISTANCE_SAMPLE = 300
# Multiples of the defaults.
_C_FACTORS = (0.01, 0.1, 1, 10, 100, 1000)
_GAMMA_FACTORS = (1 / 64, 1 / 16, 1 / 4, 1, 4, 16, 64)


def defaults(recipe: Recipe, points: Matrix, targets: Vector) -> dict[str, Any]:
    values: dict[str, Any] = {"kernel": recipe.kernel_name}
    if recipe.task == "regression":
        # Both are in the target's units: with C = 1, a model of prices could hardly leave their median.
        values |= {"C": _spread(targets), "epsilon": 0.1 * _spread(targets)}
    elif recipe.task == "novelty":
        values["nu"] = 0.05
    elif not recipe.hard_margin:
        values["C"] = 1.0
    if recipe.kernel == "poly":
        values |= {"degree": 3, "coef0": 1.0}
    elif recipe.kernel == "sigmoid":
        values["coef0"] = 0.0
    if recipe.kernel_takes("gamma") and recipe.gamma is None:
        values["gamma"] = 1 / (2 * recipe.sigma**2 if recipe.sigma else _typical_size(recipe, points) or 1)
    return values


def fit(recipe: Recipe, points: Matrix, targets: Vector, trial: bool) -> Any:
    svm = _svm(recipe, targets).set_params(max_iter=_most_steps(recipe, len(targets), trial))
    try:
        solved = svm.fit(points, targets, row_weights(recipe, targets)).fit_status_ == 0
    except ValueError as error:
        if "not finite" not in str(error):
            raise
        solved = False
    if recipe.hard_margin and not (solved and _separates(svm, points, targets)):
        raise NoSolutionError(
            f"the classes are not separable with this {recipe.kernel} kernel, or only by a margin too thin to find. "
            "Leave --hard-margin out for a soft margin, or try another kernel."
        )
    if not solved:
        advice = "Leave --no-scale out" if recipe.no_scale else "Try another kernel"
        raise NoSolutionError(f"the solver found no solution in {svm.max_iter:,} steps. {advice}, or lower C or gamma.")
    return svm


def grid(recipe: Recipe, rows: int) -> dict[str, Sequence[float]]:
    # A polynomial grows with gamma as it does with C, and both at their highest only stall the solver.
    gamma_factors = _GAMMA_FACTORS[:-2] if recipe.kernel == "poly" else _GAMMA_FACTORS
    c_factors = _C_FACTORS[:-1] if recipe.kernel == "linear" or recipe.task == "regression" else _C_FACTORS
    return {
        "C": [(recipe.C or 1) * factor for factor in c_factors],
        "gamma": [(recipe.gamma or 1) * factor for factor in gamma_factors],
    }


def report(estimator: Any, recipe: Recipe, points: Matrix, targets: Vector) -> dict[str, Any]:
    return {"margin": margin_report(estimator, recipe.task, points, targets)}


def report_lines(report: dict[str, Any], task: str) -> list[str]:
    margin = report["margin"]
    beyond = {"classification": "inside it", "regression": "outside the tube", "novelty": "outside it"}[task]
    wrong = f" ({margin['wrong_side']:,} on the wrong side)" if "wrong_side" in margin else ""
    return [
        f"Support vectors: {margin['support_vectors']:,}, of which {margin['on_margin']:,} on the margin "
        f"and {margin['inside_margin']:,} {beyond}{wrong}",
        f"Hinge loss: {margin['hinge_loss']:.6g}. Dual objective: {margin['dual_objective']:.6g}",
    ]


def _svm(recipe: Recipe, targets: Vector) -> Any:
    shape = {name: value for name in ("gamma", "degree", "coef0") if (value := getattr(recipe, name)) is not None}
    function = KERNEL_FUNCTIONS.get(recipe.kernel or "")
    kernel: dict[str, Any]
    kernel = {"kernel": recipe.kernel, **shape} if function is None else {"kernel": partial(function, **shape)}
    if recipe.structure:
        kernel = {"kernel": "precomputed"}
    if recipe.task == "regression":
        return SVR(C=recipe.C, epsilon=recipe.epsilon, tol=_TOLERANCE * _spread(targets), **kernel)
    if recipe.task == "novelty":
        return OneClassSVM(nu=recipe.nu, tol=_TOLERANCE, **kernel)
    return SVC(C=_HARD_C if recipe.hard_margin else recipe.C, tol=_TOLERANCE, **kernel)


def _most_steps(recipe: Recipe, rows: int, trial: bool) -> int:
    """Without a limit, a hard margin on inseparable data would never end. The highest is LIBSVM's own."""
    hard_limit = min(1_000_000, 300_000_000 // rows)  # a step takes time in proportion to the rows
    return max(100 * rows, 100_000 if trial else hard_limit if recipe.hard_margin else 10_000_000)


def _separates(svm: SVC, points: Matrix, targets: Vector) -> bool:
    """A coefficient at its bound means that a row needed slack."""
    return bool(abs(svm.dual_coef_).max() < _HARD_C / 2 and (svm.predict(points) == targets).all())


def _spread(targets: Vector) -> float:
    return float(np.std(targets)) or 1.0


def _typical_size(recipe: Recipe, points: Matrix) -> float:
    """The usual size of what gamma multiplies. With its inverse as gamma, the kernel is neither flat nor a spike."""
    if recipe.kernel in ("laplacian", "chi2"):
        some = points[:: points.shape[0] // _DISTANCE_SAMPLE + 1].copy()
        return abs(float((additive_chi2_kernel if recipe.kernel == "chi2" else manhattan_distances)(some).mean()))
    squared_length = float(row_norms(points, squared=True).mean())
    if recipe.kernel in ("poly", "sigmoid"):
        return squared_length
    if is_sparse(points):
        return max(squared_length - float(np.square(np.asarray(points.mean(axis=0))).sum()), 0)
    return float(points.var(axis=0).sum())

"""One fit by scikit-learn, which always ends."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics.pairwise import chi2_kernel, cosine_similarity, laplacian_kernel
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, SVR, OneClassSVM

from kernelglass.arrays import Matrix, Vector
from kernelglass.errors import InvalidInputError
from kernelglass.training.dataset import Sample
from kernelglass.training.defaults import spread, with_defaults
from kernelglass.training.preprocessing import fit_preprocessing
from kernelglass.training.recipe import Recipe

KERNEL_FUNCTIONS = {"laplacian": laplacian_kernel, "chi2": chi2_kernel, "cosine": cosine_similarity}
FOLDS = 5
_HARD_C = 1e10
_TOLERANCE = 1e-3


class NoSolutionError(InvalidInputError):
    """These parameters give no model on this data. Others may."""


@dataclass(frozen=True)
class Fit:
    pipeline: Pipeline
    recipe: Recipe  # with its defaults filled in
    points: Matrix

    @property
    def solver(self) -> Any:
        """The estimator, without any calibration around it."""
        last = self.pipeline[-1]
        return last.calibrated_classifiers_[0].estimator if self.recipe.probabilities else last


def fit_pipeline(recipe: Recipe, sample: Sample) -> Fit:
    steps, points = fit_preprocessing(recipe, sample)
    recipe = with_defaults(recipe, points, sample.targets)
    estimator = fit_estimator(recipe, points, sample.targets)
    if recipe.probabilities:
        count = min(FOLDS, int(np.unique(sample.targets, return_counts=True)[1].min()))
        folds = StratifiedKFold(count, shuffle=True, random_state=recipe.seed)
        # Not an ensemble: one SVM on all the rows gives one ledger, and the folds only fit its sigmoids.
        estimator = CalibratedClassifierCV(estimator, cv=folds, ensemble=False)
        estimator.fit(points, sample.targets, sample_weight=_row_weights(recipe, sample.targets))
    return Fit(Pipeline([("columns", steps), ("model", estimator)]), recipe, points)


def fit_estimator(recipe: Recipe, points: Matrix, targets: Vector, trial: bool = False) -> Any:
    """The recipe has its defaults. A `trial` is one of many, so it is given up sooner."""
    if recipe.kind == "knn":
        kind = KNeighborsClassifier if recipe.task == "classification" else KNeighborsRegressor
        return kind(recipe.k, weights=recipe.weights, p=recipe.p).fit(points, targets)
    svm = _svm(recipe, targets).set_params(max_iter=_most_steps(recipe, len(targets), trial))
    try:
        solved = svm.fit(points, targets, _row_weights(recipe, targets)).fit_status_ == 0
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


def _svm(recipe: Recipe, targets: Vector) -> Any:
    shape = {name: value for name in ("gamma", "degree", "coef0") if (value := getattr(recipe, name)) is not None}
    function = KERNEL_FUNCTIONS.get(recipe.kernel or "")
    kernel = {"kernel": recipe.kernel, **shape} if function is None else {"kernel": partial(function, **shape)}
    if recipe.task == "regression":
        return SVR(C=recipe.C, epsilon=recipe.epsilon, tol=_TOLERANCE * spread(targets), **kernel)
    if recipe.task == "novelty":
        return OneClassSVM(nu=recipe.nu, tol=_TOLERANCE, **kernel)
    return SVC(C=_HARD_C if recipe.hard_margin else recipe.C, tol=_TOLERANCE, **kernel)


def _row_weights(recipe: Recipe, targets: Vector) -> Vector | None:
    """By row, since scikit-learn's `class_weight` loses a class named "1", and calibration renumbers the classes."""
    if isinstance(by_class := recipe.class_weight, dict):
        return np.array([by_class.get(class_name(label), 1.0) for label in targets.tolist()])
    if by_class is None:
        return None
    _, positions, counts = np.unique(targets, return_inverse=True, return_counts=True)
    return (counts.mean() / counts)[positions]


def class_name(label: Any) -> str:
    """As a flag spells it."""
    return str(label).lower() if isinstance(label, bool) else str(label)


def _most_steps(recipe: Recipe, rows: int, trial: bool) -> int:
    """Without a limit, a hard margin on inseparable data would never end. The highest is LIBSVM's own."""
    hard_limit = min(1_000_000, 300_000_000 // rows)  # a step takes time in proportion to the rows
    return max(100 * rows, 100_000 if trial else hard_limit if recipe.hard_margin else 10_000_000)


def _separates(svm: SVC, points: Matrix, targets: Vector) -> bool:
    """A coefficient at its bound means that a row needed slack."""
    return bool(abs(svm.dual_coef_).max() < _HARD_C / 2 and (svm.predict(points) == targets).all())

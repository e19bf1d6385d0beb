"""One fit of the preprocessing and the estimator, for any kind of model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import Pipeline

from kernelglass.core.arrays import Matrix, Vector, blocks
from kernelglass.errors import InvalidInputError
from kernelglass.offline.training.dataset import Sample
from kernelglass.offline.training.preprocessing import fit_preprocessing
from kernelglass.offline.training.recipe import Recipe
from kernelglass.offline.training.trainers import trainer_of

FOLDS = 5
_BLOCK_VALUES = 2**22  # large, since each call of a pipeline takes milliseconds


class NoSolutionError(InvalidInputError):
    """These parameters give no model on this data. Others may."""


@dataclass(frozen=True)
class Fit:
    estimator: Any  # without the preprocessing
    recipe: Recipe  # with its defaults filled in
    points: Matrix
    ask: Callable[[Sample, str], Any]  # what the method of that name gives for other rows
    pipeline: Pipeline | None = None  # the preprocessing and the estimator, if there is preprocessing

    @property
    def solver(self) -> Any:
        """The estimator, without any calibration around it."""
        return self.estimator.calibrated_classifiers_[0].estimator if self.recipe.probabilities else self.estimator


def fit_pipeline(recipe: Recipe, sample: Sample) -> Fit:
    steps, points = fit_preprocessing(recipe, sample)
    recipe = with_defaults(recipe, points, sample.targets)
    estimator = fit_estimator(recipe, points, sample.targets)
    pipeline = Pipeline([("columns", steps), ("model", estimator)])

    def ask(rows: Sample, method: str) -> Any:
        # A kernel has a value for each row and training row. Neighbours are searched in blocks of scikit-learn's own.
        pieces = blocks(len(rows), points.shape[0] if recipe.kernel else 1, _BLOCK_VALUES)
        with config_context(working_memory=_BLOCK_VALUES * 8 // 2**20):
            return np.concatenate([getattr(pipeline, method)(rows.frame[block]) for block in pieces])

    return Fit(estimator, recipe, points, ask, pipeline)


def fit_estimator(recipe: Recipe, points: Matrix, targets: Vector) -> Any:
    estimator = trainer_of(recipe.kind).fit(recipe, points, targets, trial=False)
    if recipe.probabilities:
        count = min(FOLDS, int(np.unique(targets, return_counts=True)[1].min()))
        folds = StratifiedKFold(count, shuffle=True, random_state=recipe.seed)
        # Not an ensemble: one SVM on all the rows gives one ledger, and the folds only fit its sigmoids.
        estimator = CalibratedClassifierCV(estimator, cv=folds, ensemble=False)
        estimator.fit(points, targets, sample_weight=row_weights(recipe, targets))
    return estimator


def answers_of(estimator: Any, recipe: Recipe, points: Matrix, method: str = "predict") -> Vector:
    if recipe.structure and recipe.kind == "knn":
        # Equal distances are common here. The served model takes the earliest rows, and scikit-learn any of them.
        points = points.copy()
        np.put_along_axis(points, np.argsort(points, axis=1, kind="stable")[:, recipe.k :], points.max() + 1, axis=1)
    return getattr(estimator, method)(points)


def with_defaults(recipe: Recipe, points: Matrix, targets: Vector) -> Recipe:
    """Afterwards, exactly the parameters that apply are set."""
    return replace(recipe, **trainer_of(recipe.kind).defaults(recipe, points, targets) | recipe.parameters)


def row_weights(recipe: Recipe, targets: Vector) -> Vector | None:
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

"""Whether a linear or additive model misses the targets so widely that the rows cannot be those of its fit."""

from typing import Any

import numpy as np

from kernelglass.core.arrays import Matrix, Vector, dense, is_sparse
from kernelglass.model import Model
from kernelglass.model.sums import SumOfTerms

_FAR_OFF = 5  # times the targets' spread, or units of score on the wrong side
_BY_CHANCE = 0.15  # of mean recall, above that of guessing
# These stop wherever their last steps took them, which on unscaled rows can be far from any fit.
_UNSETTLED = ("SGD", "Perceptron", "PassiveAggressive")


def misses_widely(model: Model, spaces: list[Matrix], answers: list[Any]) -> bool:
    """Both lists have an entry for each member. All must miss: in one-vs-rest, a middle class's is often at chance."""
    members = list(zip(model.estimators(SumOfTerms), spaces, answers, strict=True))
    if not all(_misses(*member) for member in members):
        return False
    if not str(model.provenance.get("estimator")).startswith(_UNSETTLED):
        return True
    # A miss then proves nothing, unless scaling the rows mends it.
    return any(_fits_when_scaled(*member) for member in members)


def _misses(estimator: SumOfTerms, points: Matrix, answers: Vector) -> bool:
    if estimator.task == "regression":
        error = np.abs(estimator.evaluate(points, details=False).answers - answers).mean()
        # A penalised or absent intercept can leave a true fit as far off as answering 0 would be.
        return not error <= max(_FAR_OFF * (answers.std() or np.inf), 1.1 * np.sqrt(np.mean(answers**2)))
    shortfalls, recall = _shortfalls(estimator, points, answers)
    return bool(recall < 1 / estimator.traits.class_count + _BY_CHANCE and shortfalls.mean() > _FAR_OFF)


def _fits_when_scaled(estimator: SumOfTerms, points: Matrix, answers: Vector) -> bool:
    if is_sparse(points):
        return False
    points = dense(points)
    spreads = points.std(axis=0)
    scaled = (points - points.mean(axis=0)) / np.where(spreads > 0, spreads, 1)
    if estimator.task == "regression":
        return not _misses(estimator, scaled, answers)
    shortfalls, recall = _shortfalls(estimator, scaled, answers)
    return bool(recall > 1 - _BY_CHANCE and shortfalls.mean() <= 1)


def _shortfalls(estimator: SumOfTerms, points: Matrix, answers: Vector) -> tuple[Vector, float]:
    """How far each row's own class is behind the leading one, and the mean recall of the classes."""
    known = np.flatnonzero(answers >= 0)
    ranking, own = estimator.evaluate(points, details=False).ranking()[known], answers[known].astype(np.intp)
    shortfalls = ranking.max(axis=1) - ranking[np.arange(len(own)), own]
    return shortfalls, float(np.mean([(shortfalls[own == each] == 0).mean() for each in np.unique(own)]))

"""Where an SVM's support vectors stand, and the two sides of the problem that it solved."""

from collections.abc import Iterator
from copy import copy
from itertools import combinations
from typing import Any

import numpy as np

from kernelglass.core.arrays import Matrix, Vector, blocks, dense

Machine = tuple[Vector, Vector, Vector, float]  # its vectors' positions, their coefficients, their values, intercept


def margin_report(svm: Any, task: str | None, points: Matrix, targets: Vector) -> dict[str, Any]:
    """With more than two classes, losses are summed over the pairs, and a vector counts by its worst pair."""
    worst, loss, objective = np.zeros(len(svm.support_)), 0.0, 0.0
    for vectors, coefficients, values, intercept in _machines(svm, task, points):
        if task == "classification":
            slacks, gain = 1 - np.sign(coefficients) * values, np.abs(coefficients).sum()
        elif task == "regression":
            truth = targets[svm.support_[vectors]]
            slacks = np.abs(truth - values) - svm.epsilon
            gain = coefficients @ truth - svm.epsilon * np.abs(coefficients).sum()
        else:
            slacks, gain = -values, 0.0
        # Within its tolerance, the solver takes a vector to be on the margin. Other rows have no loss.
        slacks = np.where(slacks > 2 * svm.tol, slacks, 0)
        worst[vectors] = np.maximum(worst[vectors], slacks)
        loss += slacks.sum()
        objective += gain - coefficients @ (values - intercept) / 2
    report = {"support_vectors": len(worst), "on_margin": int((worst == 0).sum())}
    report["inside_margin"] = int((worst > 0).sum())
    if task == "classification":
        report["wrong_side"] = int((worst > 1).sum())
    return report | {"hinge_loss": float(loss), "dual_objective": float(objective)}


def _machines(svm: Any, task: str | None, points: Matrix) -> Iterator[Machine]:
    count = len(svm.support_)
    if not count:
        return
    if task == "classification":
        svm = copy(svm).set_params(decision_function_shape="ovo")
    evaluate = svm.predict if task == "regression" else svm.decision_function
    parts = [evaluate(points[svm.support_[block]]) for block in blocks(count, points.shape[0])]
    values, coefficients = np.concatenate(parts).reshape(count, -1), dense(svm.dual_coef_)
    if task != "classification":
        yield np.arange(count), coefficients[0], values[:, 0], svm.intercept_[0]
        return
    owners = np.repeat(np.arange(len(svm.classes_)), svm.n_support_)
    for pair, (i, j) in enumerate(combinations(range(len(svm.classes_)), 2)):
        own = np.where(owners == i, coefficients[j - 1], np.where(owners == j, coefficients[i], 0))
        vectors = np.flatnonzero(own)
        yield vectors, own[vectors], values[vectors, pair], svm.intercept_[pair]

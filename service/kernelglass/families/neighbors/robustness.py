"""Certified radii: no point nearer than this, in model space, gets another label. Infinite if none does at all."""

import numpy as np

from kernelglass.arrays import Matrix, Vector
from kernelglass.families.neighbors.voting import Knn
from kernelglass.families.svm.machine import Svm
from kernelglass.numerics.distances import Minkowski
from kernelglass.numerics.kernels import Gaussian

_ALLOWANCE = 1e-8  # for rounding, relatively
_PAIRED_ROWS = 128


def svm_radius(svm: Svm, values: Vector, answer: int) -> float:
    """For a linear or an RBF kernel, where signs or votes decide.

    |f(x) - f(x')| <= |w| |phi(x) - phi(x')|, and the last factor is |x - x'|, or sqrt(2 - 2 K(x, x')) for RBF.
    """
    if svm.class_count > 2:
        decisions = svm.pairs.of_class[answer]
        leads = np.where(svm.pairs.is_later[answer], 1, -1) * values[decisions]
    else:
        decisions, leads = np.zeros(1, dtype=np.intp), np.abs(values)
    if not (leads > 0).all():
        return 0.0  # a class that loses a pair can be overtaken through pairs that it is no part of
    lengths = svm.normal_lengths if svm.normals is None else np.linalg.norm(svm.normals, axis=1)
    margin = float((leads / lengths[decisions]).min()) * (1 - _ALLOWANCE)
    if not isinstance(svm.kernel, Gaussian):
        return margin
    return np.inf if margin >= 2**0.5 else float(np.sqrt(-np.log1p(-(margin**2) / 2) / svm.kernel.gamma))


def knn_radius(knn: Knn, distances: Vector, answer: int) -> float:
    """For uniform weights and a Minkowski distance with p >= 1. `distances` go from the point to every row.

    The label holds while a majority m of its rows stay nearer than all but k - m rows of other classes.
    """
    majority = knn.k // 2 + 1
    spare = knn.k - majority
    own, others = (np.flatnonzero(side) for side in (knn.targets == answer, knn.targets != answer))
    if len(others) <= spare:
        return np.inf
    if len(own) < majority:
        return 0.0
    own, others = (rows[np.argsort(distances[rows], kind="stable")] for rows in (own, others))
    # By the triangle inequality: how far the point must move before each other row can pass the m-th of its own.
    steps = (distances[others] - distances[own[majority - 1]]) / 2
    if isinstance(knn.metric, Minkowski) and knn.metric.p == 2:
        # Tighter: the distance to the plane halfway between the two rows. Leaving rows out only lowers the bound.
        own, near = own[: majority + _PAIRED_ROWS // 4], others[:_PAIRED_ROWS]
        apart: Matrix = knn.metric.between(knn.examples[near], knn.examples[own])
        leads = distances[near, None] ** 2 * (1 - _ALLOWANCE) - distances[own] ** 2
        planes = np.divide(leads, 2 * apart, out=np.zeros_like(leads), where=apart > 0)
        steps[: len(near)] = np.maximum(steps[: len(near)], np.sort(planes)[:, -majority])
    return max(0.0, float(np.partition(steps, spare)[spare] - _ALLOWANCE * distances[others[spare]]))

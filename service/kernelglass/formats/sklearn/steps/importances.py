"""The weights and importances that SelectFromModel goes by. Most are not stored, but worked out when asked for."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy.sparse import issparse

from kernelglass.core.arrays import Vector, dense
from kernelglass.formats.records import Record
from kernelglass.formats.sklearn.columns import Tracer
from kernelglass.formats.sklearn.fitted import Fitted

_TREES = ("DecisionTree", "ExtraTree")
_FORESTS = ("RandomForest", "ExtraTrees")
_LINEAR_SVMS = ("SVC", "NuSVC", "SVR", "NuSVR")


def coefficients(estimator: Fitted) -> np.ndarray | None:
    """Its `coef_`, in the type that it has there."""
    if not estimator.class_name.startswith("sklearn."):
        return None
    if estimator.title in _LINEAR_SVMS and estimator.get("kernel") == "linear":
        return _planes(estimator)
    weights = estimator.get("coef_")
    return dense(weights) if isinstance(weights, np.ndarray) or issparse(weights) else None


def _planes(svm: Fitted) -> np.ndarray:
    """The normal of each pair of classes' plane."""
    vectors = svm.matrix("support_vectors_")
    duals = svm.floats("dual_coef_", None, vectors.shape[0])
    if len(duals) == 1:
        return duals @ vectors
    counts = svm.integers("_n_support")
    svm.expect(len(counts) == len(duals) + 1 and counts.sum() == vectors.shape[0], "_n_support")
    own = [slice(end - count, end) for count, end in zip(counts, np.cumsum(counts), strict=True)]
    pairs = combinations(range(len(counts)), 2)
    return np.array([duals[j - 1, own[i]] @ vectors[own[i]] + duals[i, own[j]] @ vectors[own[j]] for i, j in pairs])


@np.errstate(all="ignore")
def tree_importances(estimator: Fitted, width: int, tracer: Tracer) -> Vector | None:
    """Its `feature_importances_`, summed in scikit-learn's order so that a tie with the threshold stays one."""
    kind = _kind(estimator)
    if kind in _TREES:
        return _shares(_gains(estimator, width, tracer))
    if kind not in (*_FORESTS, "GradientBoosting", "AdaBoost"):
        return None
    stored = estimator["estimators_"]
    members = [estimator.child("tree", each) for each in (stored.ravel() if isinstance(stored, np.ndarray) else stored)]
    total = np.zeros(width)
    if kind == "AdaBoost":
        weights = estimator.floats("estimator_weights_", None)
        for weight, member in zip(weights, members, strict=False):  # boosting may stop early
            importances = tree_importances(member, width, tracer)
            if importances is None:
                return None
            total += weight * importances
        return total / weights.sum()
    scaled: Callable[[Vector], Vector] = _shares if kind in _FORESTS else np.asarray
    split = [member for member in members if member.child("tree_", member["tree_"]).number("node_count") > 1]
    for member in split:
        total += scaled(_gains(member, width, tracer))
    return total / len(split) / (total / len(split)).sum() if split else total


def _kind(estimator: Fitted) -> str | None:
    known = estimator.class_name.startswith(("sklearn.tree.", "sklearn.ensemble."))
    return estimator.title.removesuffix("Classifier").removesuffix("Regressor") if known else None


def _shares(gains: Vector) -> Vector:
    return gains / gains.sum() if gains.sum() > 0 else gains


def _gains(estimator: Fitted, width: int, tracer: Tracer) -> Vector:
    """By how much the splits on each column lower the impurity."""
    tree = estimator.child("tree_", estimator["tree_"])
    tree.expect(isinstance(tree["nodes"], Record), "nodes")
    nodes = tree.child("nodes", tree["nodes"])
    left, right, feature = (nodes.integers(name) for name in ("left_child", "right_child", "feature"))
    tracer.count_work((len(left) + width) // 50)
    weights = nodes.floats("weighted_n_node_samples", len(left))
    impurity = weights * nodes.floats("impurity", len(left))
    at = np.flatnonzero(left != -1)
    left, right, feature = left[at], right[at], feature[at]
    linked = (np.minimum(left, right) > at) & (np.maximum(left, right) < len(weights))
    tree.expect(len(weights) and (linked & (feature >= 0) & (feature < width)).all(), "nodes")
    return np.bincount(feature, impurity[at] - impurity[left] - impurity[right], minlength=width) / weights[0]

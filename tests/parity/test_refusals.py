"""What we do not reproduce is refused by name."""

from functools import partial

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import chi2_kernel, sigmoid_kernel
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC, LinearSVC

from kernelglass.errors import ModelFileError, UnsupportedModelError
from tests.oracles import blobs

ROWS, LABELS, _ = blobs()


class MySvc(SVC):
    pass


def first_weights(estimator):
    return estimator.coef_[0]


def halve(values):
    return values / 2


@pytest.mark.parametrize(
    ("estimator", "named"),
    [
        (RandomForestClassifier(2), "RandomForestClassifier"),
        (MySvc(), "MySvc"),
        (StandardScaler(), "without an estimator"),
        (SVC(kernel=sigmoid_kernel), "sigmoid_kernel"),
        (SVC(kernel=partial(sigmoid_kernel, gamma=2)), "sigmoid_kernel"),
        (SVC(break_ties=True, decision_function_shape="ovo"), "break_ties"),
        (SVC(class_weight={0: 0}), "weights are all zero"),
        (KNeighborsClassifier(metric="canberra"), "canberra"),
        (KNeighborsClassifier(weights=halve), "weights=.*halve"),
        (KNeighborsClassifier(metric="hamming", metric_params={"w": np.ones(5)}, algorithm="brute"), "metric_params"),
        (KNeighborsClassifier(151), "n_neighbors=151"),
        (make_pipeline(Nystroem(n_components=5), SVC()), 'Nystroem in step "nystroem"'),
        (make_pipeline(FunctionTransformer(halve), SVC()), "halve"),
        (make_pipeline(FunctionTransformer(np.log1p, kw_args={"dtype": "f4"}), SVC()), "kw_args"),
        (make_pipeline(FunctionTransformer(np.fliplr), SVC()), "fliplr.*log1p"),
        (
            make_pipeline(SelectFromModel(LinearSVC(), importance_getter=first_weights), SVC()),
            "first_weights.*get_support",
        ),
    ],
)
def test_refused_by_name(load, estimator, named):
    weights = {"sample_weight": LABELS} if getattr(estimator, "class_weight", None) else {}
    if weights:
        estimator.set_params(class_weight=None)
    with pytest.raises(UnsupportedModelError, match=named):
        load(estimator.fit(ROWS, LABELS, **weights))


def test_precomputed_kernel(load):
    with pytest.raises(UnsupportedModelError, match="precomputed"):
        load(SVC(kernel="precomputed").fit(chi2_kernel(ROWS), LABELS))


@pytest.mark.parametrize("kind", [KNeighborsClassifier, KNeighborsRegressor])
def test_several_outputs(load, kind):
    with pytest.raises(UnsupportedModelError, match="more than one output"):
        load(kind().fit(ROWS, np.column_stack([LABELS, LABELS])))


@pytest.mark.parametrize("estimator", [SVC(), KNeighborsClassifier(), make_pipeline(StandardScaler(), SVC())])
def test_not_fitted(load, estimator):
    with pytest.raises(ModelFileError, match="not fitted"):
        load(estimator)


def test_a_bundle_with_a_scaler_that_was_never_fitted(load):
    with pytest.raises(ModelFileError, match=r"StandardScaler.*not fitted"):
        load({"model": SVC().fit(ROWS, LABELS), "scaler": StandardScaler()})


@pytest.mark.parametrize(
    ("attribute", "damage"),
    [
        ("_dual_coef_", lambda array: array[:, 1:]),
        ("_dual_coef_", lambda array: array * np.nan),
        ("_intercept_", lambda array: array[:1]),
        ("support_vectors_", lambda array: array[:, 1:]),
        ("_n_support", lambda array: array + 1),
        ("_gamma", lambda number: "wide"),
        ("classes_", lambda array: array[::-1]),
    ],
)
def test_arrays_that_do_not_fit_together(load, attribute, damage):
    estimator = SVC().fit(ROWS, LABELS)
    setattr(estimator, attribute, damage(getattr(estimator, attribute)))
    with pytest.raises(ModelFileError, match=r"inconsistent|damaged"):
        load(estimator)

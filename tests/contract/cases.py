"""The models that the contract is run on. A new family adds its estimators to `BARE`."""

import numpy as np
import pandas as pd
from interpret.glassbox import ExplainableBoostingClassifier
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR, OneClassSVM
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from kernelglass.training.kinds.smoother import KernelSmoother
from tests.contract.centroids import ClassMeans
from tests.oracles import QUICK_EBM, blobs

BARE = {
    "svc": SVC(),
    "svr": SVR(),
    "one-class": OneClassSVM(),
    "knn": KNeighborsClassifier(),
    "knn-mean": KNeighborsRegressor(weights="distance"),
    "radius": RadiusNeighborsClassifier(4.0),
    "kernel-ridge": KernelRidge(kernel="rbf"),
    "process": GaussianProcessRegressor(2 * Matern() + WhiteKernel(0.1), optimizer=None, normalize_y=True),
    "smoother": KernelSmoother(1.0, local_linear=True),
    "logistic": LogisticRegression(),
    "ridge": Ridge(),
    "tree": DecisionTreeClassifier(min_samples_leaf=3, random_state=0),
    "tree-mean": DecisionTreeRegressor(max_depth=4, random_state=0),
    "ebm": ExplainableBoostingClassifier(interactions=[(0, 1)], **QUICK_EBM),
    "centroids": ClassMeans(),
}


def _table(values):
    colours = np.array(["red", "green", "blue"])[(values[:, 3] * 7).astype(int) % 3]
    return pd.DataFrame(values[:, :3] * [1, 10, 100], columns=["a", "b", "c"]).assign(colour=colours)


_ROWS, _CODES, _QUERIES = blobs(rows=90, width=4)
TABLE, QUERIES = _table(_ROWS), _table(_QUERIES[:8])
LABELS = np.array(["ant", "bee", "cat"])[_CODES]
AMOUNTS = _ROWS[:, 0] * _ROWS[:, 1] + 1


def _variants(name, estimator):
    if is_regressor(estimator):
        yield name, (estimator, AMOUNTS)
        transformer = make_pipeline(FunctionTransformer(np.log, np.exp), StandardScaler())
        yield f"{name}-transformed", (TransformedTargetRegressor(estimator, transformer=transformer), AMOUNTS)
        return
    if not is_classifier(estimator):
        yield name, (estimator, None)
        return
    yield name, (estimator, LABELS)
    yield f"{name}-binary", (estimator, _CODES == 1)
    yield f"{name}-calibrated", (CalibratedClassifierCV(estimator, cv=2), LABELS)
    yield f"{name}-one-vs-rest", (OneVsRestClassifier(estimator), LABELS)


CASES = {variant: case for name, estimator in BARE.items() for variant, case in _variants(name, estimator)}


def fit(name):
    """The pipeline, and the targets that it was fitted on."""
    estimator, targets = CASES[name]
    steps = make_column_transformer((StandardScaler(), ["a", "b", "c"]), (OneHotEncoder(), ["colour"]))
    return make_pipeline(steps, clone(estimator)).fit(TABLE, targets), targets

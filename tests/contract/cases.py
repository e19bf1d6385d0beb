"""The models that the contract is run on. Each family has its own in `tests/families/KIND/cases.py`."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

import kernelglass
from tests.families.finding import gathered
from tests.oracles import blobs
from tests.structured.samples import samples

BARE = gathered("cases", "ESTIMATORS")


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


STRUCTURED = {
    "string": ("spectrum", SVC(kernel="precomputed")),
    "tree": ("subset_tree", SVR(kernel="precomputed")),
    "graph": ("weisfeiler_lehman", RadiusNeighborsClassifier(1.3, metric="precomputed", weights="distance")),
}
NAMES = [*CASES, *(f"of-{kind}s" for kind in STRUCTURED)]


def fit(name):
    """The `pipeline` takes the `queries`. The `estimator` is what is published, with the `options`."""
    if name not in CASES:
        return _fit_structures(name.removeprefix("of-").removesuffix("s"))
    estimator, targets = CASES[name]
    steps = make_column_transformer((StandardScaler(), ["a", "b", "c"]), (OneHotEncoder(), ["colour"]))
    pipeline = make_pipeline(steps, clone(estimator)).fit(TABLE, targets)
    noise = TABLE.assign(**{name: np.random.default_rng(0).uniform(0, 1000, len(TABLE)) for name in "abc"})
    options = {"data": TABLE, "targets": targets}
    return SimpleNamespace(pipeline=pipeline, estimator=pipeline, options=options, queries=QUERIES, noise=noise)


def _fit_structures(kind):
    (kernel, estimator), labels = STRUCTURED[kind], samples(kind, 18)[1]
    rows, queries, noise = (
        pd.DataFrame({"value": samples(kind, count, seed)[0]}) for seed, count in enumerate((18, 4, 18))
    )

    def matrix(values):
        found = kernelglass.gram(kernel, values, rows)
        return np.sqrt(np.maximum(2 - 2 * found, 0)) if hasattr(estimator, "metric") else found

    targets = np.arange(18) % 3 * 1.5 if is_regressor(estimator) else labels
    pipeline = make_pipeline(FunctionTransformer(matrix), clone(estimator)).fit(rows, targets)
    options = {"data": rows, "targets": targets, "kernel": kernel}
    return SimpleNamespace(pipeline=pipeline, estimator=pipeline[-1], options=options, queries=queries, noise=noise)

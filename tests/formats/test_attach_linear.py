"""A linear model's own training rows are always taken, however badly it fits them, and unscaled ones are not."""

import pytest
from sklearn import linear_model as linear
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_diabetes, load_iris, load_wine
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC, LinearSVR

import kernelglass
from kernelglass.errors import InvalidInputError
from tests.sweeps import crossed

pytestmark = pytest.mark.filterwarnings("ignore")
WRAPPERS = [lambda bare: bare, OneVsRestClassifier, lambda bare: CalibratedClassifierCV(bare, cv=2)]
CLASSIFIERS = [linear.SGDClassifier(), linear.Perceptron(), linear.RidgeClassifier(), LinearSVC(dual=True, max_iter=50)]


def attached_rows(estimator, rows, targets, folder):
    path = kernelglass.publish(estimator, "m", folder, data=rows, targets=targets).path
    return kernelglass.load(path).card["counts"]["attached_rows"]


@crossed(wrap=WRAPPERS, bare=CLASSIFIERS)
def test_a_classifier_takes_its_own_rows(bare, wrap, tmp_path):
    (flowers, species), (wines, growers) = load_iris(return_X_y=True), load_wine(return_X_y=True)
    for seed, (rows, labels) in enumerate([(scale(flowers), species), (flowers, species), (wines, growers)]):
        estimator = wrap(clone(bare).set_params(random_state=seed)).fit(rows, labels)
        assert attached_rows(estimator, rows, labels, tmp_path) == len(rows)


@pytest.mark.parametrize(
    "estimator", [linear.SGDRegressor(random_state=0), LinearSVR(random_state=0), linear.Ridge(fit_intercept=False)]
)
def test_a_regression_takes_its_own_rows_if_it_diverged_or_lacks_its_intercept(estimator, tmp_path):
    raw, amounts = load_diabetes(return_X_y=True, scaled=False)
    for rows, targets in (raw, amounts), (scale(raw), amounts + 5000):
        assert attached_rows(estimator.fit(rows, targets), rows, targets, tmp_path) == len(rows)


@pytest.mark.parametrize("wrap", WRAPPERS, ids=["bare", "one-vs-rest", "calibrated"])
@pytest.mark.parametrize("bare", [linear.SGDClassifier(random_state=0), linear.LogisticRegression()])
def test_rows_from_before_a_scaler_that_the_model_lacks_are_refused(bare, wrap, tmp_path):
    rows, labels = load_wine(return_X_y=True)
    with pytest.raises(InvalidInputError, match="far from their targets"):
        attached_rows(wrap(bare).fit(scale(rows), labels), rows, labels, tmp_path)

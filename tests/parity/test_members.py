"""Wrappers around classifiers without scores, and estimators that were changed after the fit."""

from dataclasses import asdict

import numpy as np
import pytest
import sklearn.base
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import RFE, RFECV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import kernelglass
from kernelglass.errors import UnsupportedModelError, VerificationError
from tests.oracles import assert_same_predictions, blobs

ROWS, CODES, QUERIES = blobs(rows=90)
LABELS = np.array(["ant", "bee", "cat"])[CODES]
KNN = make_pipeline(StandardScaler(), KNeighborsClassifier(weights="distance"))


@pytest.mark.parametrize("labels", [LABELS, np.where(CODES, "no", "yes")], ids=["three", "two"])
@pytest.mark.parametrize(
    "estimator",
    [
        *(CalibratedClassifierCV(KNN, method=method, cv=2) for method in ("sigmoid", "isotonic", "temperature")),
        CalibratedClassifierCV(SVC(), method="temperature", cv=2),
        CalibratedClassifierCV(OneVsRestClassifier(KNN), cv=2, ensemble=False),
        OneVsRestClassifier(KNN),
        OneVsRestClassifier(KNeighborsClassifier(4)),
        RFE(SVC(kernel="linear"), n_features_to_select=3),
        make_pipeline(StandardScaler(), RFECV(SVC(kernel="linear"), cv=2)),
    ],
)
def test_answers_and_their_working(load, estimator, labels):
    model = load(estimator.fit(ROWS, labels))
    assert_same_predictions(model, estimator, QUERIES)
    kernelglass.verify(model.explain(QUERIES, include=["vectors"]), model.card)


def test_verify_recomputes_each_members_vote(load):
    model = load(OneVsRestClassifier(KNN).fit(ROWS, LABELS))
    reply = asdict(model.explain(QUERIES[:1], include=["vectors"]))
    last = reply["explanations"][0]["neighbors"][-1]
    last["vector"][0] += 1
    with pytest.raises(VerificationError, match=f"member {last['member']}: neighbors.4..distance"):
        kernelglass.verify(reply, model.card)


@pytest.mark.parametrize(("release", "winner"), [("1.7.2", "b"), ("1.8.0", "a")])
def test_a_one_vs_rest_tie_goes_as_in_the_release_that_saved_it(load, monkeypatch, release, winner):
    monkeypatch.setattr(sklearn.base, "__version__", release)
    fitted = OneVsRestClassifier(KNeighborsClassifier(2)).fit([[0], [1], [9]], ["a", "b", "c"])
    assert load(fitted).predict([[0.4]]).predictions == [winner]


@pytest.mark.parametrize(("step", "method"), [(0, "transform"), (1, "predict"), (1, "kneighbors")])
def test_a_replaced_method_is_refused(load, step, method):
    fitted = sklearn.base.clone(KNN).fit(ROWS, LABELS)
    setattr(fitted[step], method, np.negative)
    with pytest.raises(UnsupportedModelError, match=f"replacing the method {method}"):
        load(fitted)


@pytest.mark.parametrize("change", [{"metric": "chebyshev"}, {"p": 1}, {"metric_params": {"w": np.arange(1, 6)}}])
def test_a_metric_changed_after_a_brute_force_fit_is_refused(load, change):
    with pytest.raises(UnsupportedModelError, match="after the fit"):
        load(KNeighborsClassifier(algorithm="brute").fit(ROWS, LABELS).set_params(**change))

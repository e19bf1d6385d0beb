"""Certified radii and novelty."""

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.svm import SVC, SVR, OneClassSVM

import kernelglass
from tests.oracles import blobs, warning_rows
from tests.sweeps import crossed

PROVEN = [
    SVC(kernel="linear"),
    SVC(gamma=0.5, C=10),
    SVC(gamma=20),
    OneClassSVM(gamma=0.5, nu=0.3),
    *(KNeighborsClassifier(k, p=p) for k, p in [(1, 2), (4, 2), (5, 2), (5, 1), (3, 3), (5, np.inf)]),
]


@crossed(classes=[2, 4], estimator=PROVEN)
def test_no_flip_inside_the_radius(load, estimator, classes):
    # In the plane, a dense fan of rays leaves a flip nowhere to hide.
    rows, labels, queries = blobs(classes, rows=80, width=2, seed=classes)
    explanations = load(estimator.fit(rows, labels)).explain(queries[:25], include=["robustness"]).explanations
    angles = np.linspace(0, 2 * np.pi, 240, endpoint=False)
    rays = np.column_stack([np.cos(angles), np.sin(angles)])
    rays /= np.linalg.norm(rays, ord=getattr(estimator, "p", 2), axis=1, keepdims=True)
    flips_just_outside = 0
    for query, explanation in zip(queries, explanations, strict=False):
        radius = explanation.robustness.radius
        inside = query + radius * np.concatenate([rays * share for share in (0.3, 0.6, 0.85, 1)])
        assert radius == 0 or set(estimator.predict(inside)) == {explanation.prediction}
        outside = query + radius * np.concatenate([rays * share for share in (1.5, 4, 10)])
        flips_just_outside += radius > 0 and set(estimator.predict(outside)) != {explanation.prediction}
    assert flips_just_outside >= 5  # the radii are not trivially small


def test_worked_radii(load):
    rows, labels = [[0, 0], [2, 2], [-1, 0], [3, 4]], [0, 1, 0, 1]
    for estimator in SVC(kernel="linear", C=1e6), KNeighborsClassifier(1):
        found = load(estimator.fit(rows, labels)).explain([3, 0], include=["robustness"]).explanations[0].robustness
        assert (found.radius, found.unbounded, found.norm) == (pytest.approx(0.5**0.5), False, "l2")


@pytest.mark.parametrize("estimator", [SVC(C=1e-4), KNeighborsClassifier(5)], ids=str)
def test_unbounded_where_nothing_can_flip(load, estimator):
    rows, _, queries = blobs()
    model = load(estimator.fit(rows, np.arange(150) < 2))
    found = model.explain(queries[0], include=["robustness"]).explanations[0].robustness
    assert (found.radius, found.unbounded) == (None, True)


@pytest.mark.parametrize(
    "estimator",
    [
        SVC(kernel="poly"),
        SVC(break_ties=True),
        SVR(),
        CalibratedClassifierCV(SVC(), ensemble=False),
        OneVsRestClassifier(SVC()),
        KNeighborsClassifier(weights="distance"),
        KNeighborsClassifier(metric="cosine"),
    ],
    ids=str,
)
def test_no_radius_without_a_proof(load, estimator):
    rows, labels, queries = blobs()
    result = load(estimator.fit(rows, labels)).explain(queries[0], include=["robustness"])
    assert result.explanations[0].robustness is None
    assert ("unavailable", None) in warning_rows(result)


@pytest.mark.parametrize("estimator", [SVC(), KNeighborsClassifier()], ids=str)
def test_p_values_are_calibrated(tmp_path, estimator):
    rows, held_out, labels, _ = train_test_split(*load_digits(return_X_y=True), test_size=800, random_state=0)
    model = kernelglass.load(
        kernelglass.publish(estimator.fit(rows, labels), "digits", models=tmp_path, data=rows).path
    )
    found = [each.novelty for each in model.explain(held_out, include=["novelty"], top=0, rivals=1).explanations]
    expected = NearestNeighbors(n_neighbors=5).fit(rows).kneighbors(held_out)[0].mean(axis=1)
    assert [each.distance for each in found] == pytest.approx(expected)
    assert 0.025 < np.mean([each.p_value <= 0.05 for each in found]) < 0.07
    inverted = model.explain(16 - held_out[0], include=["novelty"]).explanations[0].novelty
    assert inverted.p_value == 1 / (len(rows) + 1)


def test_support_vectors_are_no_sample(load):
    rows, labels, queries = blobs()
    result = load(SVC().fit(rows, labels)).explain(queries[0], include=["novelty"])
    assert (result.explanations[0].novelty, warning_rows(result)) == (None, {("unavailable", None): [0]})

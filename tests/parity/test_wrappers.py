"""Searches, calibration, one-vs-rest, frozen estimators, samplers and radius neighbours."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from sklearn.calibration import CalibratedClassifierCV
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.frozen import FrozenEstimator
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, HalvingRandomSearchCV, RandomizedSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import RadiusNeighborsClassifier, RadiusNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from kernelglass.errors import InvalidInputError, UnsupportedModelError
from tests.oracles import assert_same_answers, blobs, warning_rows

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::UserWarning")

ROWS, LABELS, QUERIES = blobs()


@pytest.mark.parametrize("search", [GridSearchCV, RandomizedSearchCV, HalvingGridSearchCV, HalvingRandomSearchCV])
def test_searches_serve_their_best_estimator(load, search):
    rows, queries = (pd.DataFrame(values, columns=list("abcde")) for values in (ROWS, QUERIES))
    estimator = search(make_pipeline(StandardScaler(), SVC()), {"svc__C": [0.1, 10]}, cv=2, scoring="f1_macro")
    model = load(estimator.fit(rows, LABELS))
    assert_same_answers(model, estimator, queries, queries.to_dict("records"))


@pytest.mark.parametrize("ensemble", [True, False])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("method", ["sigmoid", "isotonic", "temperature"])
def test_calibration(load, method, classes, ensemble):
    rows, labels, queries = blobs(classes)
    estimator = CalibratedClassifierCV(SVC(), method=method, ensemble=ensemble, cv=3).fit(rows, labels)
    model = load(estimator)
    assert assert_same_answers(model, estimator, queries).probabilities is not None
    (explanation,) = model.explain(queries[0]).explanations
    assert explanation.decided_by == "probability"
    assert {decision.member for decision in explanation.decisions} == ({0, 1, 2} if ensemble else {None})
    for term in explanation.decisions[0].terms:
        assert (term.training_row is None) == ensemble
        assert labels[rows.tolist().index(list(term.features.values()))] == term.label


def test_each_fold_keeps_its_own_scaler(load):
    inner = make_pipeline(StandardScaler(), SVC(gamma=0.2))
    estimator = make_pipeline(MinMaxScaler(), CalibratedClassifierCV(inner, cv=3)).fit(ROWS, LABELS)
    model = load(estimator)
    assert_same_answers(model, estimator, QUERIES)
    for decision in model.explain(QUERIES[0], include=["vectors", "features"]).explanations[0].decisions:
        scaler = estimator[-1].calibrated_classifiers_[decision.member].estimator[0]
        assert decision.vector == pytest.approx(scaler.transform(estimator[0].transform(QUERIES[:1]))[0])
        for term in decision.terms:
            assert term.kernel == pytest.approx(rbf_kernel([decision.vector], [term.vector], gamma=0.2).item())
            assert np.abs(ROWS - list(term.features.values())).max(axis=1).min() < 1e-12


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize(
    "estimator",
    [
        OneVsRestClassifier(SVC()),
        OneVsRestClassifier(make_pipeline(StandardScaler(), SVC(probability=True, random_state=0))),
        OneVsRestClassifier(CalibratedClassifierCV(SVC(), cv=2)),
        CalibratedClassifierCV(OneVsRestClassifier(SVC()), cv=2),
    ],
    ids=["plain", "pipelines", "calibrated inside", "calibrated outside"],
)
def test_one_vs_rest(load, estimator, classes):
    rows, labels, queries = blobs(classes)
    model = load(estimator.fit(rows, np.array(list("abcde"))[labels]))
    result = assert_same_answers(model, estimator, queries)
    assert model.card["probabilities"] == hasattr(estimator, "predict_proba")
    for row, explanation in enumerate(model.explain(queries).explanations):
        first = explanation.decisions[0]
        assert (first.negative, first.positive) == (None, explanation.prediction if classes > 2 else "b")
        if result.scores:
            assert [d.value for d in explanation.decisions] == sorted(np.ravel(result.scores[row]), reverse=True)[:4]


def test_a_frozen_classifier_keeps_its_row_numbers(load):
    frozen = FrozenEstimator(make_pipeline(StandardScaler(), SVC()).fit(ROWS[:90], LABELS[:90]))
    assert_same_answers(load(frozen), frozen, QUERIES)
    estimator = CalibratedClassifierCV(frozen).fit(ROWS[90:], LABELS[90:])
    model = load(estimator)
    assert_same_answers(model, estimator, QUERIES)
    term = model.explain(QUERIES[0]).explanations[0].decisions[0].terms[0]
    assert list(term.features.values()) == pytest.approx(ROWS[term.training_row])


def test_a_sampler_leaves_no_row_numbers_and_says_so(load):
    estimator = make_sampling_pipeline(StandardScaler(), SMOTE(random_state=0), SVC()).fit(ROWS, LABELS == 0)
    model = load(estimator)
    assert_same_answers(model, estimator, QUERIES)
    result = model.explain(QUERIES[0])
    assert ("resampled", None) in warning_rows(result)
    assert {term.training_row for term in result.explanations[0].decisions[0].terms} == {None}


@pytest.mark.parametrize("options", [{}, {"weights": "distance"}, {"p": 1, "radius": 7}, {"metric": "cosine"}], ids=str)
@pytest.mark.parametrize("kind", [RadiusNeighborsClassifier, RadiusNeighborsRegressor])
def test_radius_neighbors(load, kind, options):
    estimator = kind(**{"radius": 3.5} | options).fit(ROWS, LABELS)
    model = load(estimator)
    assert_same_answers(model, estimator, QUERIES)
    found = [[n.training_row for n in each.neighbors] for each in model.explain(QUERIES).explanations]
    assert found == [rows.tolist() for rows in estimator.radius_neighbors(QUERIES, sort_results=True)[1]]


@pytest.mark.parametrize("label", [-1, 2, "most_frequent"])
def test_the_outlier_label(load, label):
    estimator = RadiusNeighborsClassifier(1.0, outlier_label=label, algorithm="kd_tree").fit(ROWS, LABELS)
    result = assert_same_answers(load(estimator), estimator, QUERIES)
    alone = [row for row, rows in enumerate(estimator.radius_neighbors(QUERIES)[1]) if not len(rows)]
    assert warning_rows(result)["no_neighbors", None] == alone


@pytest.mark.parametrize("kind", [RadiusNeighborsClassifier, RadiusNeighborsRegressor])
def test_no_neighbor_and_no_outlier_label_is_refused(load, kind):
    with pytest.raises(InvalidInputError, match="row 1: no training row is within"):
        load(kind(radius=1.0).fit(ROWS, LABELS)).predict([ROWS[0], ROWS[0] + 9])


@pytest.mark.parametrize(
    ("estimator", "labels", "named"),
    [
        (GridSearchCV(SVC(), {"C": [1]}, refit=False, cv=2), LABELS, "refit=False"),
        (OneVsRestClassifier(RadiusNeighborsClassifier(outlier_label=0)), LABELS, "outlier_label inside"),
        (CalibratedClassifierCV(SVC(decision_function_shape="ovo")), LABELS, "ovo"),
        (OneVsRestClassifier(SVC()), np.eye(3, dtype=int)[LABELS], "more than one label"),
    ],
)
def test_refusals(load, estimator, labels, named):
    with pytest.raises(UnsupportedModelError, match=named):
        load(estimator.fit(ROWS, labels))

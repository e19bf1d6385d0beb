"""Attributions against the definition: every subset of the features, answered by scikit-learn."""

from functools import partial
from itertools import product
from math import comb

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import chi2_kernel, cosine_similarity, laplacian_kernel
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR, OneClassSVM

from kernelglass.errors import InvalidInputError
from kernelglass.numerics import shapley
from kernelglass.numerics.kernels import Gaussian
from tests.oracles import blobs, warning_rows

KERNELS = {
    "linear": {"kernel": "linear"},
    "square": {"kernel": "poly", "degree": 2, "gamma": 0.2},
    "quintic": {"kernel": "poly", "degree": 5, "gamma": 0.05, "coef0": -1.0, "max_iter": 10**5},
    "rbf": {"gamma": 0.3},
    "narrow rbf": {"gamma": 300.0},
    "laplacian": {"kernel": laplacian_kernel},
    "chi2": {"kernel": partial(chi2_kernel, gamma=0.5)},
    "sigmoid": {"kernel": "sigmoid", "gamma": 0.02},
    "cosine": {"kernel": cosine_similarity},
}


def enumerated(function, x, baseline):
    count = len(x)
    present = np.array(list(product([False, True], repeat=count)))
    worth = np.mean([function(np.where(present, x, z)) for z in baseline], axis=0)
    weights = np.array([1 / (count * comb(count - 1, min(size, count - 1))) for size in present.sum(axis=1)])
    return [weights[~column] @ (worth[column] - worth[~column]) for column in present.T]


def attributions(model, instance, **options):
    (explanation,) = model.explain([instance], include=["attributions"], **options).explanations
    return explanation.decisions or explanation


@pytest.mark.parametrize("far", [1, 40])
@pytest.mark.parametrize("kernel", KERNELS)
def test_twelve_features_with_categories(load, kernel, far):
    values, labels, _ = blobs(2, rows=60, width=12)
    table = pd.DataFrame(values, columns=list("abcdefghijkl"))
    table["c"], table["h"] = np.array(list("xyz"))[np.arange(60) % 3], np.where(values[:, 7] > 2, "hi", "lo")
    columns = make_column_transformer((OneHotEncoder(), ["c", "h"]), remainder=MinMaxScaler((0.1, 1)))
    pipeline = make_pipeline(columns, SVC(**KERNELS[kernel])).fit(table, labels)
    x, baseline = table.iloc[1].to_numpy().copy(), table.iloc[[0, 5, 1]].to_numpy()
    x[0] = (x[0] + 0.1) * far

    def score(rows):
        return pipeline.decision_function(pd.DataFrame(rows, columns=table.columns).infer_objects())

    (decision,) = attributions(load(pipeline), x, baseline=baseline)
    found = decision.attributions
    assert (found.method, found.exact, found.space, list(found.values)) == ("shapley", True, "input", list(table))
    assert list(found.values.values()) == pytest.approx(enumerated(score, x, baseline), rel=1e-9, abs=1e-9)
    assert (found.baseline.source, found.baseline.rows) == ("request", 3)
    assert found.baseline.value == pytest.approx(score(baseline).mean())


@pytest.mark.parametrize(("estimator", "method"), [(SVR(), "predict"), (OneClassSVM(), "decision_function")])
def test_regression_and_novelty(load, estimator, method):
    rows, labels, queries = blobs()
    (decision,) = attributions(load(estimator.fit(rows, labels)), queries[0], baseline=rows[:2])
    expected = enumerated(getattr(estimator, method), queries[0], rows[:2])
    assert list(decision.attributions.values.values()) == pytest.approx(expected, abs=1e-9)


def test_each_pair_of_classes_has_its_own(load):
    rows, labels, queries = blobs(4)
    estimator = SVC(decision_function_shape="ovo").fit(rows, labels)
    pairs = list(zip(*np.triu_indices(4, 1), strict=True))
    expected = np.array(enumerated(estimator.decision_function, queries[0], rows[:1]))
    for decision in attributions(load(estimator), queries[0], baseline=rows[0]):
        column = pairs.index((decision.negative, decision.positive))
        assert list(decision.attributions.values.values()) == pytest.approx(-expected[:, column], abs=1e-9)


@pytest.mark.parametrize("gamma", [0.002, 0.02, 0.3])
def test_fewer_nodes_lose_nothing_on_many_features(monkeypatch, gamma):
    random = np.random.default_rng(0)
    vectors, (x, z) = random.normal(size=(20, 300)), random.normal(size=(2, 300))
    game = Gaussian(gamma), vectors, np.eye(20), x, z, np.arange(300)
    bounded = shapley.shares(*game)
    monkeypatch.setattr(shapley, "_nodes_for_full_precision", lambda tilts: 150)  # exact for this degree
    full = shapley.shares(*game).values
    assert bounded.exact
    assert (np.abs(bounded.values - full) <= 1e-11 * np.abs(full).max(axis=1, keepdims=True)).all()


def test_too_many_nodes_are_owned_up_to(monkeypatch):
    monkeypatch.setattr(shapley, "_AFFORDED_STEPS", 1)
    vectors = np.random.default_rng(0).normal(size=(3, 400))
    assert not shapley.shares(Gaussian(5.0), vectors, np.eye(3), vectors[0], vectors[1], np.arange(400)).exact


@pytest.mark.parametrize("kernel", ["sigmoid", "cosine"])
def test_integrated_gradients_for_many_features(load, kernel):
    rows, labels, queries = blobs(2, width=15)
    estimator = SVC(**KERNELS[kernel] | {"gamma": 0.003}).fit(rows, labels)
    x, z = queries[0], np.append(rows[0, :-2], queries[0, -2:])
    path = z + (np.arange(400)[:, None] + 0.5) / 400 * (x - z)
    slopes = [
        (estimator.decision_function(path + h) - estimator.decision_function(path - h)) / 2e-5
        for h in 1e-5 * np.eye(15)
    ]
    model = load(estimator)
    found = attributions(model, x, baseline=z)[0].attributions
    assert (found.method, found.exact) == ("integrated_gradients", False)
    assert list(found.values.values()) == pytest.approx(np.mean(slopes, axis=1) * (x - z), abs=1e-5)
    (from_zero,) = attributions(model, x, baseline=np.zeros(15))
    assert sum(from_zero.attributions.values.values()) == pytest.approx(
        from_zero.value - from_zero.attributions.baseline.value
    )


@pytest.mark.parametrize(
    ("estimator", "space"),
    [
        (make_pipeline(PCA(3), SVC()), "model"),
        (CalibratedClassifierCV(make_pipeline(StandardScaler(), SVC())), "input"),
    ],
)
def test_the_default_baseline_adds_up(load, estimator, space):
    rows, labels, queries = blobs()
    (explanation,) = load(estimator.fit(rows, labels)).explain(queries[0], include=["attributions"]).explanations
    for decision in explanation.decisions:
        found = decision.attributions
        assert (found.space, found.baseline.source) == (space, "support_vectors")
        assert sum(found.values.values()) == pytest.approx(decision.value - found.baseline.value)
    first = explanation.decisions[0]
    values, side = first.attributions.values, 1 if first.positive == explanation.prediction else -1
    leading = max(values, key=lambda name: side * values[name])
    assert f'"{leading}"' in explanation.summary.split("spoke most for it was")[1].split(", then")[0]


@pytest.mark.parametrize("kernel", ["linear", "rbf", "laplacian", "square"])
def test_text_is_attributed_by_word(load, kernel):
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in random.integers(0, 900, 5)) for _ in range(200)]
    pipeline = make_pipeline(TfidfVectorizer(norm=None), SVC(**KERNELS[kernel] | {"gamma": 0.01})).fit(
        texts, np.arange(200) % 2
    )
    text, baseline = f"{texts[0]} {texts[1].split()[0]}", texts[1]
    x, z = pipeline[0].transform([text, baseline]).toarray()
    differing = np.flatnonzero(x != z)

    def score(rows):
        whole = np.tile(x, (len(rows), 1))
        whole[:, differing] = rows
        return pipeline[1].decision_function(whole)

    expected = zip(
        pipeline[0].get_feature_names_out()[differing], enumerated(score, x[differing], [z[differing]]), strict=True
    )
    found = attributions(load(pipeline), text, baseline=[baseline])[0].attributions
    assert found.values == pytest.approx(dict(expected), abs=1e-9)
    assert list(attributions(load(pipeline, 'redact = "*"'), text)[0].attributions.values) == ["text"]


def test_a_bad_baseline_is_named(load):
    rows, labels, queries = blobs()
    with pytest.raises(InvalidInputError, match='"baseline": row 1, "x2"'):
        load(SVC().fit(rows, labels)).explain(queries, baseline=[[1] * 5, [1, 1, None, 1, 1]])


@pytest.mark.parametrize("p", [1, 2, 3])
def test_knn_contrast(load, p):
    rows, labels, queries = blobs()
    estimator = KNeighborsClassifier(p=p).fit(rows, labels)
    model = load(estimator)
    for x, shares in zip(queries[:10], estimator.predict_proba(queries), strict=False):
        explanation, parts = attributions(model, x), np.abs(rows - x) ** p
        found = explanation.attributions
        assert shares[found.rival] == np.delete(shares, explanation.prediction).max()
        far, near = (
            parts[labels == c][np.argsort(parts[labels == c].sum(axis=1))[:5]]
            for c in (found.rival, explanation.prediction)
        )
        assert list(found.values.values()) == pytest.approx(far.mean(axis=0) - near.mean(axis=0))
        for neighbor in explanation.neighbors:
            assert list(neighbor.distance_by_feature.values()) == pytest.approx(parts[neighbor.training_row])


def test_what_knn_cannot_give(load):
    rows, labels, queries = blobs()
    regression = attributions(load(KNeighborsRegressor(metric="cosine").fit(rows, labels)), queries[0])
    assert sum(regression.neighbors[0].distance_by_feature.values()) == pytest.approx(regression.neighbors[0].distance)
    for model in (
        load(KNeighborsClassifier(p=np.inf).fit(rows, labels)),
        load(KNeighborsClassifier().fit(rows, labels), 'redact = ["x1"]'),
    ):
        result = model.explain(queries[0], include=["attributions"])
        assert result.explanations[0].neighbors[0].distance_by_feature is None
        assert ("unavailable", None) in warning_rows(result)


@pytest.mark.parametrize("degree", [0, 1, 12, 30])
def test_polynomials_of_any_degree(load, degree):
    rows, labels, queries = blobs(2, rows=60, width=8)
    svc = SVC(kernel="poly", degree=degree, gamma=0.02, coef0=1).fit(rows - rows.mean(axis=0), labels)
    x, *baseline = queries[:4] - rows.mean(axis=0)
    (decision,) = attributions(load(svc), x, baseline=baseline)
    expected = enumerated(svc.decision_function, x, baseline)
    assert list(decision.attributions.values.values()) == pytest.approx(expected, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("far", [0, 1e9, 1e100])
def test_cosine_gradients_add_up_between_near_and_far(load, far):
    rows, labels, queries = blobs(2, rows=60, width=14)
    svc = SVC(kernel=cosine_similarity).fit(rows, labels)
    model, near, away = load(svc), queries[0], queries[1] * far
    away[:4] = near[:4] if far else 0
    for x, z in [(near, away), (away, near)]:
        (decision,) = attributions(model, x, baseline=[z])
        change = np.diff(svc.decision_function([z, x]))[0]
        assert sum(decision.attributions.values.values()) == pytest.approx(change, abs=1e-9)


@pytest.mark.parametrize("estimator", [KNeighborsClassifier(1, p=50), RadiusNeighborsClassifier(2, outlier_label=9)])
@pytest.mark.filterwarnings("ignore:Outlier label")
def test_a_row_without_a_contrast_is_named(load, estimator):
    result = load(estimator.fit([[0.0], [3.0]], [0, 1])).explain([[0.0], [1e12]], include=["attributions"])
    near, far = result.explanations
    assert near.attributions.values == {"x0": pytest.approx(3.0**estimator.p)}
    assert far.attributions is None
    assert all(neighbor.distance_by_feature is None for neighbor in far.neighbors)
    assert [warning.rows for warning in result.warnings if warning.code == "unavailable"] == [[1]]


def test_knn_says_that_it_takes_no_baseline(load):
    result = load(KNeighborsClassifier(1).fit([[0.0], [3.0]], [0, 1])).explain([[1.0]], baseline=[[2.0]])
    assert [(warning.code, warning.message[:9]) for warning in result.warnings] == [("unavailable", "baseline:")]

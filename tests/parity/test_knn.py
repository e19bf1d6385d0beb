import numpy as np
import pytest
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from tests.oracles import assert_same_answers, blobs

pytestmark = pytest.mark.filterwarnings("ignore:Mind that for 0 < p < 1", "ignore:Parameter p is found")

METRICS = [
    {},
    {"p": 1},
    {"p": 3.5},
    {"p": 0.5},
    {"p": np.inf},
    {"metric": "chebyshev"},
    {"metric": "cityblock"},
    {"metric": "cosine"},
    {"metric_params": {"p": 4}},
    *({"p": p, "metric_params": {"w": np.array([1, 0, 2, 0.5, 3])}} for p in (1, 2, 3)),
]


@pytest.mark.parametrize("metric", METRICS, ids=str)
@pytest.mark.parametrize(("kind", "weights"), [(KNeighborsClassifier, "uniform"), (KNeighborsRegressor, "distance")])
def test_every_metric(load, kind, weights, metric):
    rows, labels, queries = blobs(rows=600)
    estimator = kind(weights=weights, **metric).fit(rows, labels)
    model = load(estimator)
    assert_same_answers(model, estimator, queries)
    distances, indices = estimator.kneighbors(queries)
    neighbors = [each.neighbors for each in model.explain(queries).explanations]
    assert [[neighbor.training_row for neighbor in row] for row in neighbors] == indices.tolist()
    np.testing.assert_allclose([[neighbor.distance for neighbor in row] for row in neighbors], distances, atol=1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_wide_sparse_rows(load, metric):
    values = sparse.random_array((230, 700), density=0.08, rng=2, format="csr")
    estimator = KNeighborsClassifier(metric=metric, weights="distance").fit(values[:200], np.arange(200) % 3)
    assert_same_answers(load(estimator), estimator, values[200:])


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_rows_of_other_types(load, dtype):
    rows, labels, queries = blobs()
    rows = (rows * 100).astype(dtype)
    model = load(KNeighborsClassifier().fit(rows, labels))
    assert_same_answers(model, KNeighborsClassifier().fit(rows.astype(float), labels), queries * 100)
    nearest = model.explain(queries[0]).explanations[0].neighbors[0]
    assert list(nearest.features.values()) == rows[nearest.training_row].tolist()


def test_hamming_is_the_share_of_features_that_differ(load):
    estimator = KNeighborsClassifier(2, metric="hamming").fit([[1, 2, 3, 4], [1, 2, 0, 0], [0, 0, 0, 0]], list("abc"))
    neighbors = load(estimator).explain([1, 2, 3, 0.5]).explanations[0].neighbors
    assert [(neighbor.label, neighbor.distance) for neighbor in neighbors] == [("a", 0.25), ("b", 0.5)]


def test_exact_matches_take_all_the_weight(load):
    estimator = KNeighborsRegressor(3, weights="distance").fit([[0.0], [0.0], [1e-9], [5.0]], [1, 3, 100, 7])
    (explanation,) = load(estimator).explain([0.0]).explanations
    assert explanation.prediction == 2
    assert [neighbor.weight for neighbor in explanation.neighbors] == [0.5, 0.5, 0]


def test_ties_go_to_the_lowest_row_and_the_first_class(load):
    model = load(KNeighborsClassifier(2).fit([[0.4], [0.2], [0.3], [9.0]], ["b", "a", "a", "a"]))
    # In floats 0.4 - 0.3 is a little more than 0.3 - 0.2.
    tied, clear = model.explain([0.3, 0.0]).explanations
    assert [neighbor.training_row for neighbor in tied.neighbors] == [2, 0]
    assert (tied.prediction, tied.tie.distance, tied.tie.vote) == ("a", True, True)
    assert (clear.tie.distance, clear.tie.vote) == (False, False)

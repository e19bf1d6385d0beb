from functools import partial

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics.pairwise import chi2_kernel, cosine_similarity, laplacian_kernel, pairwise_kernels
from sklearn.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

from tests.oracles import assert_same_answers, blobs, warning_rows

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

KERNELS = {
    "linear": ({"kernel": "linear"}, {}),
    "poly": ({"kernel": "poly", "degree": 3, "coef0": 1.0, "gamma": 0.1}, {"degree": 3, "coef0": 1.0, "gamma": 0.1}),
    "rbf": ({"kernel": "rbf", "gamma": 0.3}, {"gamma": 0.3}),
    "sigmoid": ({"kernel": "sigmoid", "gamma": 0.02, "coef0": -0.5}, {"gamma": 0.02, "coef0": -0.5}),
    "cosine": ({"kernel": cosine_similarity}, {}),
    "chi2": ({"kernel": partial(chi2_kernel, gamma=0.4)}, {"gamma": 0.4}),
    "laplacian": ({"kernel": laplacian_kernel}, {}),
}


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("kind", "classes"), [(SVC, 2), (SVC, 4), (NuSVC, 3), (SVR, 3), (NuSVR, 3), (OneClassSVM, 2)])
def test_every_machine_with_every_kernel(load, kind, classes, kernel):
    rows, labels, queries = blobs(classes)
    options, parameters = KERNELS[kernel]
    estimator = kind(**options).fit(rows, labels)
    model = load(estimator)
    assert_same_answers(model, estimator, queries)

    expected = pairwise_kernels(queries[:3], rows, metric=kernel, **parameters)
    for explanation, kernels in zip(model.explain(queries[:3], top="all").explanations, expected, strict=True):
        for decision in explanation.decisions:
            assert decision.coverage == pytest.approx(1)
            for term in decision.terms:
                assert term.kernel == pytest.approx(kernels[term.training_row], rel=1e-9)
                assert term.term == pytest.approx(term.alpha * term.y * term.kernel)
                assert term.alpha > 0
                assert list(term.features.values()) == rows[term.training_row].tolist()


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "sigmoid", "cosine", "laplacian"])
@pytest.mark.parametrize("width", [20, 600])
def test_sparse_fits(load, kernel, width):
    values = sparse.random_array((140, width), density=12 / width, rng=1, format="csr")
    estimator = SVC(**KERNELS[kernel][0]).fit(values[:120], np.arange(120) % 3)
    assert_same_answers(load(estimator), estimator, values[120:])


@pytest.mark.parametrize("classes", [2, 3, 7])
def test_probabilities_are_coupled_as_libsvm_does(load, classes):
    rows, labels, queries = blobs(classes)
    estimator = SVC(probability=True, random_state=0).fit(rows, labels)
    result = assert_same_answers(load(estimator), estimator, queries)
    disagreeing = np.flatnonzero(estimator.predict_proba(queries).argmax(axis=1) != estimator.predict(queries))
    assert warning_rows(result).get(("probability_disagrees", None), []) == disagreeing.tolist()
    assert classes < 7 or disagreeing.size


def test_tied_votes_go_to_the_first_class_unless_ties_are_broken(load):
    rows, labels, _ = blobs(6, width=2)
    labels = np.random.default_rng(0).permutation(labels)  # noise leaves many votes tied
    queries = np.random.default_rng(0).uniform(0, 5, (100, 2))
    answers = []
    for break_ties in (False, True):
        estimator = SVC(kernel="linear", break_ties=break_ties).fit(rows, labels)
        model = load(estimator)
        answers.append(assert_same_answers(model, estimator, queries).predictions)
        assert model.explain(queries[0]).explanations[0].decided_by == ("score" if break_ties else "votes")
    assert answers[0] != answers[1]


def test_pair_values_are_libsvms_turned_round(load):
    rows, labels, queries = blobs(4)
    estimator = SVC(decision_function_shape="ovo").fit(rows, labels)
    pairs = list(zip(*np.triu_indices(4, 1), strict=True))
    explanations = load(estimator).explain(queries, rivals="all").explanations
    for explanation, expected in zip(explanations, estimator.decision_function(queries), strict=True):
        assert len(explanation.decisions) == 3
        leads = [d.value if d.positive == explanation.prediction else -d.value for d in explanation.decisions]
        assert leads == sorted(leads)
        assert explanation.votes[explanation.prediction] == sum(lead > 0 for lead in leads)
        for decision in explanation.decisions:
            assert decision.value == pytest.approx(-expected[pairs.index((decision.negative, decision.positive))])
            assert all(
                term.label == (decision.positive if term.y == 1 else decision.negative) for term in decision.terms
            )


def test_slack_and_geometric_margin(load):
    rows, labels, queries = blobs(2)
    estimator = SVC(gamma=0.3).fit(rows, labels)
    (decision,) = load(estimator).explain(queries[0], top="all").explanations[0].decisions
    hinge = np.maximum(0, 1 - (2 * labels - 1) * estimator.decision_function(rows))
    assert [term.slack for term in decision.terms] == pytest.approx(
        [hinge[t.training_row] for t in decision.terms], abs=1e-9
    )
    gram = pairwise_kernels(estimator.support_vectors_, metric="rbf", gamma=0.3)
    length = np.sqrt(estimator.dual_coef_[0] @ gram @ estimator.dual_coef_[0])
    assert decision.geometric_margin == pytest.approx(decision.value / length)


@pytest.mark.parametrize("estimator", [SVC(kernel="sigmoid"), SVC(kernel="poly", coef0=-1), SVR()])
def test_no_geometric_margin_without_a_feature_space(load, estimator):
    rows, labels, queries = blobs(2)
    assert load(estimator.fit(rows, labels)).explain(queries[0]).explanations[0].decisions[0].geometric_margin is None


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_regression_without_support_vectors(load, kernel):
    rows, labels, queries = blobs()
    estimator = SVR(kernel=kernel, epsilon=100).fit(rows, labels)
    assert estimator.support_.size == 0
    assert_same_answers(load(estimator), estimator, queries)


def test_a_timestamp_does_not_move_the_score(load):
    rows, labels, queries = blobs(2)
    random = np.random.default_rng(0)
    rows[:, 0], queries[:, 0] = (
        1.7e9 + 1e7 * random.integers(0, 3, len(part)) + part[:, 0] for part in (rows, queries)
    )
    estimator = SVC(gamma=0.3).fit(rows, labels)
    gaps = queries[:, None] - estimator.support_vectors_
    expected = np.exp(-0.3 * (gaps**2).sum(axis=2)) @ estimator.dual_coef_[0] + estimator.intercept_
    np.testing.assert_allclose(load(estimator).predict(queries).scores, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_points_on_the_boundary_get_one_label_by_every_route(load, kernel):
    rows, labels, _ = blobs(2, width=40)
    model = load(SVC(**KERNELS[kernel][0]).fit(rows, labels))
    near, far = rows[:60:2], rows[1:60:2]
    for _ in range(60):
        middle = (near + far) / 2
        crossed = np.array(model.predict(middle).predictions)[:, None] == 1
        near, far = np.where(crossed, near, middle), np.where(crossed, middle, far)
    points = np.vstack([near, far])
    together = model.predict(points).predictions
    assert set(together) == {0, 1}
    assert together == [model.predict(point).predictions[0] for point in points]
    assert together == [each.prediction for each in model.explain(points).explanations]


@pytest.mark.parametrize("names", [["b", "a"], [True, False], [2.0, -1.0], [7, 3]])
def test_labels_keep_their_type(load, names):
    rows, labels, queries = blobs(2)
    result = load(SVC().fit(rows, np.array(names)[labels])).predict(queries)
    assert result.classes == sorted(names)
    assert {type(label) for label in result.predictions} == {type(names[0])}

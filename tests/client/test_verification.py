import copy
from dataclasses import asdict
from functools import partial

import joblib
import numpy as np
import pytest
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics.pairwise import (
    chi2_kernel,
    cosine_similarity,
    laplacian_kernel,
    pairwise_distances,
    pairwise_kernels,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, OneClassSVM

import kernelglass
from kernelglass.client import formulas
from kernelglass.errors import VerificationError
from kernelglass.results import SparseVector
from tests.oracles import blobs
from tests.sweeps import crossed

ROWS, LABELS, QUERIES = blobs(classes=4)
# Training rows give exact matches, a zero vector the special cases of cosine and chi2, and a far one underflow.
QUERIES = np.vstack([QUERIES[:12], ROWS[:2], np.zeros(5), QUERIES[0] * 50])
WEIGHTS = np.array([1, 0, 2, 0.5, 3])
KERNELS = ["linear", "poly", "rbf", "sigmoid", cosine_similarity, partial(chi2_kernel, gamma=0.3), laplacian_kernel]
METRICS = [{"p": 1}, {"p": 2}, {"p": 40}, *({"metric": name} for name in ("chebyshev", "cosine", "hamming"))]
MODELS = {
    **{f"kernel{place}": SVC(kernel=kernel, coef0=-0.5) for place, kernel in enumerate(KERNELS)},
    **{f"metric{place}": KNeighborsClassifier(weights="distance", **each) for place, each in enumerate(METRICS)},
    "svc": SVC(),
    "knn": KNeighborsClassifier(4),
    "weighted": KNeighborsClassifier(p=3, metric_params={"w": WEIGHTS}),
    "radius": RadiusNeighborsClassifier(2.0, outlier_label=-1),
    "knn-mean": KNeighborsRegressor(weights="distance"),
    "svr": SVR(),
    "novelty": OneClassSVM(),
    "break-ties": SVC(break_ties=True),
    "ovr": OneVsRestClassifier(SVC()),
    "calibrated": CalibratedClassifierCV(SVC(), cv=2),
    "own-spaces": CalibratedClassifierCV(make_pipeline(StandardScaler(), SVC()), cv=2),
    "ovr-calibrated": OneVsRestClassifier(CalibratedClassifierCV(SVC(), cv=2)),
}


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    folder, models = tmp_path_factory.mktemp("verified"), {}

    def fit_and_open(name, classes=4):
        if (name, classes) not in models:
            joblib.dump(MODELS[name].fit(ROWS, LABELS % classes), path := folder / f"{name}-{classes}.joblib")
            models[name, classes] = kernelglass.load(path)
        return models[name, classes]

    return fit_and_open


def complaint(result, card):
    with pytest.raises(VerificationError) as caught:
        kernelglass.verify(result, card)
    return caught.value


@crossed(name=MODELS, classes=[2, 4])
def test_true_explanations_pass_and_a_moved_instance_does_not(opened, name, classes):
    model = opened(name, classes)
    for options in ({"top": 0, "rivals": 1}, {"top": "all", "rivals": "all"}):
        kernelglass.verify(model.explain(QUERIES, include=["vectors"], **options), model.card)
    result = model.explain(QUERIES[-5:], include=["vectors", "attributions"], baseline=ROWS[:2])
    kernelglass.verify(result, model.card)
    moved = result.explanations[1]
    for holder in [moved, *(moved.decisions or [])]:
        holder.vector = holder.vector and [value + 0.01 for value in holder.vector]
    assert {fault.row for fault in complaint(result, model.card).errors} == {1}


@pytest.mark.parametrize("estimator", [SVC(), SVC(kernel="linear"), KNeighborsClassifier(metric="cosine")])
def test_sparse_vectors(load, estimator):
    rows = sparse.random(44, 5000, density=0.02, format="csr", rng=0)
    model = load(estimator.fit(rows[:40], np.arange(40) % 2))
    result = model.explain(rows[40:], include=["vectors"])
    kernelglass.verify(result, model.card)
    explanation = result.explanations[2]
    vector = (explanation.neighbors or explanation.decisions[0].terms)[0].vector
    vector.values = [value**2 for value in vector.values]
    assert complaint(result, model.card).errors[0].row == 2


@pytest.mark.parametrize("seed", range(5))
def test_the_formulas_are_scikit_learns(seed):
    random = np.random.default_rng(seed)
    a, b = random.uniform(size=(2, 1, 5)) * (random.uniform(size=(2, 1, 5)) < 0.7)
    packed = SparseVector(size=5, indices=np.flatnonzero(b).tolist(), values=b[b != 0].tolist())
    parameters = {"gamma": 0.7, "coef0": -0.2, "degree": 3}
    for other in (b[0].tolist(), packed):
        for name in ("linear", "poly", "rbf", "sigmoid", "cosine", "chi2", "laplacian"):
            expected = pairwise_kernels(a, b, name, filter_params=True, **parameters).item()
            assert formulas.kernel_value({"name": name, **parameters}, a[0].tolist(), other)[0] == pytest.approx(
                expected
            )
        for name in ("chebyshev", "cosine", "hamming"):
            expected = pairwise_distances(a, b, name).item()
            assert formulas.distance({"name": name}, a[0].tolist(), other)[0] == pytest.approx(expected)
        metric = {"name": "minkowski", "p": 1.5, "weights": WEIGHTS.tolist()}
        expected = pairwise_distances(a, b, "minkowski", p=1.5, w=WEIGHTS).item()
        assert formulas.distance(metric, a[0].tolist(), other)[0] == pytest.approx(expected)


def nudge(number):
    return number + 1e-5 * max(abs(number), 1)


def other_class(label):
    return (label + 1) % 4


TAMPERINGS = [
    ("svc", "decisions.0.terms.0.kernel", nudge, "kernel is"),
    ("svc", "decisions.0.terms.0.kernel", lambda _: float("nan"), "kernel is"),
    ("svc", "decisions.0.terms.0.kernel", str, "cannot be recomputed"),
    ("svc", "decisions.0.terms.0.vector.0", lambda value: value + 0.01, "kernel is"),
    ("svc", "decisions.0.terms.0.vector", lambda vector: [*vector, 0], "5 and 6 entries"),
    ("svc", "decisions.0.terms.0.vector", lambda _: None, "vector is missing"),
    ("svc", "decisions.0.terms.0.alpha", nudge, "term is"),
    ("svc", "decisions.0.terms.0.alpha", lambda alpha: -alpha, "above 0"),
    ("svc", "decisions.0.terms.0.y", lambda y: -y, "term is"),
    ("svc", "decisions.0.terms.0.term", nudge, "term is"),
    ("svc", "decisions.0.terms.0.label", other_class, "label is"),
    ("svc", "decisions.0.terms", lambda terms: terms[1:], "value is"),
    ("svc", "decisions.0.intercept", nudge, "value is"),
    ("svc", "decisions.0.value", nudge, "value is"),
    ("svc", "decisions.0.value", lambda _: float("inf"), "value is"),
    ("svc", "decisions.0.rest.negative.sum", nudge, "value is"),
    ("svc", "decisions.0.rest.positive.count", lambda _: 0, "rest.positive"),
    ("svc", "decisions.0.coverage", nudge, "coverage"),
    ("svc", "decisions.0.geometric_margin", lambda margin: -margin, "geometric_margin"),
    ("svc", "decisions.0.winner", other_class, "winner"),
    ("svc", "decisions.0.positive", lambda _: 0, "later"),
    ("svc", "decisions.0.attributions.values.x0", lambda value: value + 0.01, "attributions"),
    ("svc", "decisions", lambda _: [], "no decisions"),
    ("svc", "decisions", lambda decisions: decisions[:1] * 3, "once each"),
    ("svc", "votes", lambda votes: [count + (count == max(votes)) for count in votes], "votes are"),
    ("svc", "votes", lambda _: None, "prediction"),
    ("svc", "decided_by", lambda _: "probability", "prediction"),
    *((name, "prediction", other_class, "prediction") for name in ("svc", "ovr", "calibrated", "knn", "radius")),
    *((name, "prediction", nudge, "prediction") for name in ("svr", "knn-mean")),
    ("novelty", "prediction", lambda label: -label, "prediction"),
    ("calibrated", "probabilities.0", nudge, "probabilities"),
    ("calibrated", "decisions.0.member", lambda member: 1 - member, "kernel is"),
    ("own-spaces", "decisions.0.vector.0", lambda value: value + 0.01, "kernel is"),
    ("knn", "neighbors.0.distance", nudge, "distance is"),
    ("knn", "neighbors.0.vector.0", lambda value: value + 0.01, "distance is"),
    ("knn", "neighbors.0.label", other_class, "probabilities"),
    ("knn", "neighbors.0.label", str, "no class"),
    ("knn", "neighbors.0.distance_by_feature.x0", nudge, "distance_by_feature"),
    ("knn", "neighbors", lambda neighbors: neighbors[::-1], "order"),
    ("knn", "neighbors", lambda neighbors: neighbors[1:], "k is 4"),
    ("knn", "probabilities.0", nudge, "probabilities"),
    ("knn", "tie.vote", lambda tied: not tied, "tie.vote"),
    ("metric1", "neighbors.1.weight", nudge, "weight is"),
    ("radius", "neighbors.0.distance", lambda _: 2.5, "outside the radius"),
    ("knn-mean", "neighbors.0.label", lambda target: target + 1, "weighted mean"),
]


@pytest.mark.parametrize(("name", "path", "change", "words"), TAMPERINGS)
def test_tampering_is_caught_and_placed(opened, name, path, change, words):
    model = opened(name)
    reply = asdict(
        model.explain([ROWS[0] + 0.1, ROWS[1] + 0.1], include=["vectors", "attributions"], baseline=ROWS[:1])
    )
    kernelglass.verify(reply, model.card)
    *steps, last = [int(step) if step.isdigit() else step for step in path.split(".")]
    holder = reply["explanations"][1]
    for step in steps:
        holder = holder[step]
    holder[last] = change(holder[last])
    faults = complaint(reply, model.card).errors
    assert {fault.row for fault in faults} == {1}
    assert any(words in fault.message for fault in faults), faults


def test_a_forgery_that_still_adds_up_is_caught_by_its_vectors(opened):
    model = opened("svr")
    result = model.explain(QUERIES[0], include=["vectors"], top="all")
    decision = result.explanations[0].decisions[0]
    term = decision.terms[0]
    decision.intercept += term.term / 2
    term.kernel, term.term = term.kernel / 2, term.term / 2
    (fault,) = complaint(result, model.card).errors
    assert "terms[0].kernel" in fault.message


def test_what_cannot_be_checked_does_not_pass(opened, load):
    model, secret = opened("svc"), load(SVC().fit(ROWS, LABELS), 'redact = ["x0"]')
    result = model.explain(QUERIES[0], include=["vectors"])
    assert 'include=["vectors"]' in str(complaint(model.explain(QUERIES[0]), model.card))
    assert "redacted" in str(complaint(secret.explain(QUERIES[0], include=["vectors"]), secret.card))
    assert "Get that version's card" in str(complaint(result, opened("knn").card))
    assert "result of explain" in str(complaint(model.predict(QUERIES[0]), model.card))
    assert "no explanations" in str(complaint(asdict(result) | {"explanations": []}, model.card))
    assert "classes" in str(complaint(asdict(result) | {"classes": [3, 2, 1, 0]}, model.card))
    other_gamma = copy.deepcopy(model.card)
    other_gamma["kernel"]["gamma"] *= 1.001
    assert "kernel is" in str(complaint(result, other_gamma))


def test_a_kind_without_checks_is_not_vouched_for(opened):
    model = opened("svc")
    result = model.explain(QUERIES, include=["vectors"])
    result.kind = "new"
    assert 'cannot check a model of the kind "new"' in str(complaint(result, model.card | {"kind": "new"}))

"""Estimators fitted on `gram`, published with their kernel. scikit-learn gives the expected answers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, RadiusNeighborsClassifier
from sklearn.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

import kernelglass
from kernelglass.errors import InvalidInputError, UnsupportedModelError
from kernelglass.publishing.structured import structured_model

RANDOM = np.random.default_rng(0)
LABELS = np.array(["a", "c", "g"])[RANDOM.integers(3, size=60)]
WORDS = ["".join(RANDOM.choice([*"ACGT", label.upper()], RANDOM.integers(12, 30))) for label in LABELS]
X, Y, NEW = WORDS[:48], LABELS[:48], WORDS[48:]
AMOUNTS = np.array([word.count("A") / 4 for word in X])
WEIGHTS = RANDOM.uniform(0.2, 3, len(X))
KERNEL = {"name": "spectrum", "length": 3}
GRAM = kernelglass.gram(KERNEL, X)
SVMS = {
    "three classes": (SVC(kernel="precomputed"), Y),
    "class weights": (SVC(kernel="precomputed", class_weight="balanced", C=3), Y == "a"),
    "hard margin": (SVC(kernel="precomputed", C=1e4), Y),
    "none free": (SVC(kernel="precomputed", C=1e-3, tol=1e-6), np.arange(len(X)) % 2),
    "tiny C": (SVC(kernel="precomputed", C=1e-2), Y),
    "nu": (NuSVC(kernel="precomputed", nu=0.4), Y),
    "regression": (SVR(kernel="precomputed"), AMOUNTS),
    "nu regression": (NuSVR(kernel="precomputed"), AMOUNTS),
    "novelty": (OneClassSVM(kernel="precomputed", nu=0.3), None),
}


def distances(values):
    return np.sqrt(np.maximum(2 - 2 * values, 0))


def served(estimator, folder, **options):
    return kernelglass.load(kernelglass.publish(estimator, "m", folder, **{"data": X, "kernel": KERNEL} | options).path)


def test_gram_counts_shared_windows():
    plain = {"name": "spectrum", "length": 2, "normalize": False}
    assert kernelglass.gram(plain, ["GATTACA", "ATTAC"]).tolist() == [[6, 4], [4, 4]]
    assert kernelglass.gram(plain, pd.Series(["GATTACA"]), np.array(["ATTAC", "CC"])).tolist() == [[4, 0]]


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("name", SVMS)
def test_only_the_kernel_of_the_fit_is_taken(name, weights):
    estimator, y = SVMS[name]
    estimator.fit(GRAM, y, sample_weight=weights)
    for targets in [y] if "regression" in name else [y, None]:
        structured_model(estimator, KERNEL, X, targets=targets)
        for kernel, data in (KERNEL | {"length": 2}, X), (KERNEL | {"length": 4}, X), (KERNEL, X[::-1]):
            with pytest.raises(InvalidInputError, match="does not reproduce the fit"):
                structured_model(estimator, kernel, data, targets=targets)


@pytest.mark.parametrize(
    ("estimator", "y"),
    [
        *(SVMS[name] for name in ("three classes", "regression", "novelty")),
        (CalibratedClassifierCV(SVC(kernel="precomputed"), ensemble=False, cv=2), Y),
        (OneVsRestClassifier(SVC(kernel="precomputed")), Y),
        (GridSearchCV(SVC(kernel="precomputed"), {"C": [1, 5]}, cv=2), Y),
    ],
)
def test_an_svm_answers_as_scikit_learn_and_its_working_adds_up(estimator, y, tmp_path):
    model, values = served(estimator.fit(GRAM, y), tmp_path, targets=y), kernelglass.gram(KERNEL, NEW, X)
    reply = model.predict(NEW)
    assert reply.predictions == pytest.approx(estimator.predict(values).tolist())
    for ours, method in (reply.scores, "decision_function"), (reply.probabilities, "predict_proba"):
        if hasattr(estimator, method):
            np.testing.assert_allclose(ours, getattr(estimator, method)(values), atol=1e-9)
    explanations = model.explain(NEW, include=["features", "attributions"], top="all").explanations
    for word, row, explanation in zip(NEW, values, explanations, strict=True):
        for decision in explanation.decisions:
            pull = pytest.approx(decision.value - decision.intercept)
            assert sum(term.term for term in decision.terms) == pull
            assert (sum(decision.shares), len(decision.shares)) == (pull, len(word))
            assert decision.patterns[0].pattern in word
            for term in decision.terms:
                assert term.features == {"string": X[term.training_row]}
                assert term.kernel == pytest.approx(row[term.training_row])


@pytest.mark.parametrize(
    ("estimator", "y"),
    [
        (KNeighborsClassifier(3, metric="precomputed", weights="distance"), Y),
        (KNeighborsRegressor(3, metric="precomputed", weights="distance"), AMOUNTS),
        (RadiusNeighborsClassifier(1.2, metric="precomputed", outlier_label="most_frequent"), Y),
    ],
)
def test_neighbours_answer_as_scikit_learn(estimator, y, tmp_path):
    model = served(estimator.fit(distances(GRAM), y), tmp_path, data=pd.DataFrame({"dna": X}), targets=y)
    words = [*NEW, X[0]]
    apart = distances(kernelglass.gram(KERNEL, words, X))
    assert model.predict([{"dna": word} for word in words]).predictions == pytest.approx(estimator.predict(apart))
    for row, explanation in zip(apart, model.explain(words).explanations, strict=True):
        found = [row[X.index(each.features["dna"])] for each in explanation.neighbors]
        assert found == pytest.approx(np.sort(row)[: len(found)])
    with pytest.raises(InvalidInputError, match="rows 0 and 1 are"):
        served(estimator, tmp_path, kernel=KERNEL | {"length": 2})


@pytest.mark.parametrize(
    ("estimator", "matrix"),
    [
        (SVC(kernel="precomputed"), GRAM),
        (KNeighborsClassifier(3, metric="precomputed", weights="distance"), distances(GRAM)),
    ],
)
def test_an_estimator_that_answers_otherwise_is_refused(estimator, matrix, tmp_path, monkeypatch):
    monkeypatch.setattr(type(estimator), "predict", lambda _, rows: np.full(len(rows), "a"))
    with pytest.raises(UnsupportedModelError, match="does not answer as this estimator does"):
        served(estimator.fit(matrix, Y), tmp_path)
    assert not list(tmp_path.iterdir())


def test_one_huge_example_does_not_blunt_the_check():
    plain, words = KERNEL | {"normalize": False}, ["A" * 3000, *X[1:]]
    svm = SVC(kernel="precomputed").fit(kernelglass.gram(plain, words), Y)
    structured_model(svm, plain, words)
    regression = SVR(kernel="precomputed").fit(kernelglass.gram(plain, words), AMOUNTS)
    with pytest.raises(InvalidInputError, match="does not reproduce the fit"):
        structured_model(regression, plain, words, targets=AMOUNTS[::-1])


def test_a_fit_with_no_margin_is_not_blamed_on_the_kernel():
    words, labels = [*X, *X[:12]], [*(Y == "a"), *(Y[:12] != "a")]
    matrix = kernelglass.gram(KERNEL, words)
    with pytest.raises(InvalidInputError, match=r"^the fit is too rough.*a larger nu"):
        structured_model(NuSVC(kernel="precomputed", nu=0.39).fit(matrix, labels), KERNEL, words)
    structured_model(NuSVC(kernel="precomputed", nu=0.6).fit(matrix, labels), KERNEL, words)


def test_tied_neighbours_go_to_the_earlier_row(tmp_path):
    words = ["CCCC", "AAAT", "TAAA", "AAAG"]
    knn = KNeighborsClassifier(2, metric="precomputed").fit(distances(kernelglass.gram(KERNEL, words)), [0, 1, 1, 0])
    (explanation,) = served(knn, tmp_path, data=words).explain("AAA").explanations
    assert [each.training_row for each in explanation.neighbors] == [1, 2]
    assert explanation.tie.distance


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": None}, "Give data= too"),
        ({"data": X[1:]}, "fitted on 48 rows, and the data has 47"),
        ({"data": [*X[1:], "A"]}, "47"),
        ({"data": pd.DataFrame({"dna": X, "y": Y})}, "Give only the one"),
        ({"targets": np.roll(Y, 1)}, "the target of row"),
        ({"kernel": {"name": "spectrum", "k": 3}}, "no option 'k'"),
    ],
)
def test_a_wrong_call_publishes_nothing(options, message, tmp_path):
    with pytest.raises(InvalidInputError, match=message):
        served(SVC(kernel="precomputed").fit(GRAM, Y), tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_what_cannot_be_checked_is_refused(tmp_path):
    with pytest.raises(InvalidInputError, match="Give targets="):
        served(SVR(kernel="precomputed").fit(GRAM, AMOUNTS), tmp_path)
    with pytest.raises(UnsupportedModelError, match='kernel="precomputed"'):
        served(SVC(kernel="linear").fit(GRAM, Y), tmp_path)


@pytest.mark.parametrize("estimator", [SVC(kernel="precomputed"), KNeighborsClassifier(metric="precomputed")])
def test_a_file_with_a_precomputed_matrix_says_how_to_publish_it(estimator, load):
    with pytest.raises(UnsupportedModelError, match=r"publish\(estimator, NAME, data=X, kernel=kernel\)"):
        load(estimator.fit(GRAM, Y))

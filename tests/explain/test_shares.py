"""Attributions that are found by asking the model, and those of texts, against scikit-learn and statsmodels."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, RadiusNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

import kernelglass
from kernelglass.errors import VerificationError
from kernelglass.families.smoother.train import KernelSmoother
from tests.explain.test_attributions import attributions, enumerated

RANDOM = np.random.default_rng(0)
WIDE = RANDOM.normal(size=(83, 13))
AMOUNTS = 3 * WIDE[3:, 0] + WIDE[3:, 1] * WIDE[3:, 2]
ROWS, QUERIES = WIDE[3:, :4], WIDE[:3, :4]
TOPICS = {"grain": ["wheat", "corn", "barley"], "oil": ["crude", "barrel", "opec"]}
FILLERS = [f"word{number}" for number in range(300)]
LABELS = list(TOPICS) * 30
BRIEFS = [" ".join([*TOPICS[label] * 2, *RANDOM.choice(FILLERS, 8)]) for label in LABELS]
REPORT = " ".join(["wheat", "corn", *FILLERS[:80]])


@pytest.mark.parametrize(
    "estimator",
    [
        KNeighborsRegressor(),
        KNeighborsRegressor(weights="distance", p=np.inf),
        KNeighborsRegressor(metric="cosine"),
        RadiusNeighborsRegressor(3),
    ],
)
def test_a_regression_by_neighbours_has_shapley_values(load, estimator):
    model = load(estimator.fit(ROWS, AMOUNTS))
    result = model.explain(QUERIES[:1], include=["vectors"], baseline=QUERIES)
    found = result.explanations[0].attributions
    assert (found.method, found.exact) == ("shapley", True)
    assert list(found.values.values()) == pytest.approx(enumerated(estimator.predict, QUERIES[0], QUERIES))
    assert not any(warning.message.startswith(("attributions", "baseline")) for warning in result.warnings)
    kernelglass.verify(result, model.card)
    reply = asdict(result)
    reply["explanations"][0]["attributions"]["values"]["x0"] += 0.1
    with pytest.raises(VerificationError, match="attributions"):
        kernelglass.verify(reply, model.card)


@pytest.mark.filterwarnings("ignore:One or more samples have no neighbors")
def test_the_mean_stands_in_where_a_radius_holds_no_row(load):
    estimator = RadiusNeighborsRegressor(0.6).fit(ROWS, AMOUNTS)
    found = attributions(load(estimator), ROWS[0], baseline=ROWS[1:3]).attributions
    expected = enumerated(lambda rows: np.nan_to_num(estimator.predict(rows), nan=AMOUNTS.mean()), ROWS[0], ROWS[1:3])
    assert not found.exact
    assert list(found.values.values()) == pytest.approx(expected)


def test_a_stored_baseline_and_sparse_rows(tmp_path):
    rows = sparse.random(40, 400, density=0.01, random_state=0, format="csr")
    estimator = KNeighborsRegressor(40, weights="distance").fit(rows, AMOUNTS[:40])
    x, z = np.zeros((2, 400))
    x[[5, 300]], z[[300, 399]] = 1, 0.5
    model = kernelglass.load(kernelglass.publish(estimator, "wide", tmp_path, baseline=[z]).path)
    found, columns = attributions(model, x).attributions, [5, 300, 399]
    expected = enumerated(lambda some: estimator.predict(some @ np.eye(400)[columns]), x[columns], [z[columns]])
    assert found.baseline.source == "stored"
    assert [found.values[f"x{column}"] for column in columns] == pytest.approx(expected)


@pytest.mark.parametrize("smooth", [False, True])
def test_an_estimate_adds_up_and_is_close(tmp_path, smooth):
    rows, x, z = WIDE[3:], WIDE[0], WIDE[1]

    def smoothed(points):
        weights = np.exp(-pairwise_distances(points, rows, "sqeuclidean") / 2)
        return weights @ AMOUNTS / weights.sum(axis=1)

    estimator = (KernelSmoother(1.0) if smooth else KNeighborsRegressor()).fit(rows, AMOUNTS)
    predict = smoothed if smooth else estimator.predict
    model = kernelglass.load(kernelglass.publish(estimator, "wide", tmp_path).path)
    found, again = (attributions(model, x, baseline=[z]).attributions for _ in range(2))
    expected = np.array(enumerated(predict, x, [z]))
    assert (found.method, found.exact, found) == ("sampled_shapley", False, again)
    assert sum(found.values.values()) == pytest.approx(expected.sum())
    assert list(found.values.values()) == pytest.approx(expected, abs=0.15 * np.abs(expected).max())


@pytest.mark.full
def test_a_text_longer_than_the_model_expects_adds_up(load):
    texts = [" ".join(FILLERS[start : start + 3]) for start in range(0, 300, 3)]
    estimator = make_pipeline(TfidfVectorizer(), KNeighborsRegressor(20, weights="distance"))
    text = " ".join(FILLERS + FILLERS[:60])
    found = attributions(load(estimator.fit(texts, np.arange(100.0))), text, baseline=[texts[1]] * 4).attributions
    assert sum(found.values.values()) == pytest.approx(np.diff(estimator.predict([texts[1], text]))[0])


@pytest.mark.parametrize("vectorizer", [TfidfVectorizer(), CountVectorizer()])
@pytest.mark.parametrize(("metric", "power"), [("euclidean", 2), ("manhattan", 1), ("cosine", 1)])
def test_words_shared_with_the_winning_neighbours_speak_for_them(load, vectorizer, metric, power):
    estimator = make_pipeline(vectorizer, KNeighborsClassifier(metric=metric)).fit(BRIEFS, LABELS)
    explanation = attributions(load(estimator), REPORT)
    found = explanation.attributions
    assert explanation.prediction == "grain"
    assert min(found.values["wheat"], found.values["corn"]) > 0
    assert found.absent is None
    distances = pairwise_distances(vectorizer.transform([REPORT]), vectorizer.transform(BRIEFS), metric)[0] ** power
    near, far = (np.sort(distances[np.array(LABELS) == label])[:5].mean() for label in TOPICS)
    assert sum(found.values.values()) == pytest.approx(far - near)


@pytest.mark.parametrize("estimator", [SVC(), LogisticRegression()])
@pytest.mark.parametrize("alone", [True, False])
def test_a_text_is_compared_with_an_empty_one(tmp_path, estimator, alone):
    table = pd.DataFrame({"story": [REPORT, "", *BRIEFS], "size": 1.0})[["story"] if alone else ["story", "size"]]
    steps = make_column_transformer((TfidfVectorizer(), "story"), remainder="passthrough")
    pipeline = make_pipeline(steps, estimator).fit(table[2:], LABELS)
    model = kernelglass.load(kernelglass.publish(pipeline, "news", tmp_path, data=table[2:]).path)
    explanation = model.explain(table[:1], include=["attributions"]).explanations[0]
    found = (explanation.decisions or explanation.sums)[0].attributions
    assert found.values["wheat" if alone else "story: wheat"] < 0  # "grain" is the negative class
    assert found.absent is None
    assert found.baseline.value == pytest.approx(pipeline.decision_function(table[1:2])[0])


@pytest.mark.parametrize("stored", [sparse.csr_matrix, np.asarray])
def test_so_do_those_of_texts_that_came_as_vectors(load, stored):
    vectorizer = TfidfVectorizer().fit(BRIEFS)
    rows = vectorizer.transform([REPORT, *BRIEFS]).toarray()
    found = attributions(load(KNeighborsClassifier().fit(stored(rows[1:]), LABELS)), rows[0]).attributions
    assert found.values[f"x{vectorizer.vocabulary_['wheat']}"] > 0


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_so_does_a_shared_category(load, metric):
    table = pd.DataFrame({"desk": LABELS, "size": np.abs(WIDE[:60, 0])})
    steps = make_column_transformer((OneHotEncoder(), ["desk"]), remainder="passthrough")
    model = load(make_pipeline(steps, KNeighborsClassifier(metric=metric)).fit(table, LABELS))
    assert attributions(model, {"desk": "grain", "size": 1.0}).attributions.values["desk"] > 0

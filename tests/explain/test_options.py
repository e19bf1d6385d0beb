"""How much an explanation shows, and what it must not."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from kernelglass.errors import ExplanationsOffError, InvalidInputError
from tests.oracles import blobs, warning_rows

ROWS, LABELS, QUERIES = blobs(2)


@pytest.mark.parametrize("top", [0, 2, 5])
def test_top_lists_the_largest_terms_of_each_sign(load, top):
    estimator = SVC(gamma=0.2).fit(ROWS, LABELS)
    terms = np.sort(
        estimator.dual_coef_[0] * np.exp(-0.2 * ((estimator.support_vectors_ - QUERIES[0]) ** 2).sum(axis=1))
    )
    expected = sorted([*terms[:top], *terms[::-1][:top]], key=abs, reverse=True)
    (decision,) = load(estimator).explain(QUERIES[0], top=top).explanations[0].decisions
    assert [term.term for term in decision.terms] == pytest.approx(expected)
    assert decision.coverage == pytest.approx(np.abs(expected).sum() / np.abs(terms).sum())
    assert decision.rest.negative.count == (terms < 0).sum() - top
    assert decision.rest.negative.sum == pytest.approx(terms[terms < 0][top:].sum())


def test_far_from_the_data_the_intercept_decides(load):
    result = load(SVC().fit(ROWS, LABELS)).explain([QUERIES[0], QUERIES[0] + 50])
    assert warning_rows(result)["intercept_decides", None] == [1]


def test_vectors_are_in_model_space_and_pca_hides_the_features(load):
    pipeline = make_pipeline(StandardScaler(), PCA(2), KNeighborsClassifier()).fit(ROWS, LABELS)
    result = load(pipeline).explain(QUERIES[0], include=["vectors", "features"])
    (explanation,) = result.explanations
    assert explanation.vector == pytest.approx(pipeline[:-1].transform(QUERIES[:1])[0])
    for neighbor in explanation.neighbors:
        assert neighbor.vector == pytest.approx(pipeline[:-1].transform(ROWS)[neighbor.training_row])
        assert neighbor.features is None
    assert warning_rows(result) == {("unavailable", None): [0]}


@pytest.mark.parametrize("options", [{"include": ["gradients"]}, {"include": "features"}, {"top": -1}, {"rivals": 0}])
def test_bad_options(load, options):
    with pytest.raises(InvalidInputError, match=next(iter(options))):
        load(SVC().fit(ROWS, LABELS)).explain(QUERIES, **options)


def test_predict_gives_what_is_included(load):
    model = load(SVC().fit(ROWS, LABELS))
    assert model.predict(QUERIES, include=[]).scores is None
    assert ("unavailable", None) in warning_rows(model.predict(QUERIES, include=["probabilities"]))


@pytest.mark.parametrize("redact", ['"*"', '["salary", "clinic"]'])
@pytest.mark.parametrize("estimator", [SVC(kernel="linear"), KNeighborsClassifier()])
def test_redacted_values_are_in_no_reply(load, estimator, redact):
    table = pd.DataFrame(
        {"salary": 77700 + np.arange(40), "clinic": ["Secret-A", "Secret-B"] * 20, "age": np.arange(40)}
    )
    columns = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["clinic"]), remainder=StandardScaler())
    model = load(make_pipeline(columns, estimator).fit(table, np.arange(40) % 2), f"redact = {redact}")
    result = model.explain([[5, "Other", 3], [5, "secret-a", 3]], include=["features", "vectors"])
    everything = json.dumps([asdict(result), model.card | {"digest": ""}]).replace(result.digest, "")
    assert "Secret" not in everything
    assert " 777" not in everything
    assert "(777" not in everything
    assert "[777" not in everything
    assert result.explanations[0].vector is None
    assert ("out_of_range", "salary") not in warning_rows(result)


@pytest.mark.parametrize("estimator", [KNeighborsClassifier(1), LogisticRegression()])
def test_a_text_model_without_texts_has_words_for_its_example(load, estimator):
    texts = [" ".join(map(str, range(10, 40))) + " maize harvest", "bank shares 100"]
    pipeline = make_pipeline(TfidfVectorizer(), estimator).fit(texts, [0, 1])
    assert (
        {"harvest", "maize"}
        <= set(load(pipeline).card["example"]["text"].split())
        <= {"bank", "harvest", "maize", "shares"}
    )
    for settings in ("explain = false", 'redact = "*"'):
        assert load(pipeline, settings).card["example"] == {"text": ""}


def test_explanations_can_be_turned_off(load):
    estimator = SVC().fit(ROWS, LABELS)
    model = load(estimator, "explain = false")
    assert model.predict(QUERIES).predictions == estimator.predict(QUERIES).tolist()
    assert list(model.card["example"].values()) not in ROWS.tolist()
    assert model.predict(model.card["example"]).warnings == []
    with pytest.raises(ExplanationsOffError):
        model.explain(QUERIES)

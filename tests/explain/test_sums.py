"""The further questions and the card of a linear model, against brute force and scikit-learn."""

import json
from dataclasses import asdict
from itertools import combinations
from math import comb

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler

import kernelglass
from kernelglass.errors import VerificationError
from tests.contract.cases import LABELS, QUERIES, TABLE, fit
from tests.oracles import blobs

INSTANCES = QUERIES.to_dict("records")


def saved(folder, estimator, settings=""):
    joblib.dump(estimator, folder / "m.joblib")
    (folder / "m.toml").write_text(settings or "explain = true")
    return kernelglass.load(folder / "m.joblib")


@pytest.fixture(scope="module")
def pipeline():
    return fit("logistic").pipeline


@pytest.fixture(scope="module")
def model(pipeline, tmp_path_factory):
    return saved(tmp_path_factory.mktemp("sums"), pipeline)


def test_a_contribution_is_its_features_columns_times_their_coefficients(pipeline, model):
    sums = model.explain(INSTANCES[0], top="all").explanations[0].sums
    order = np.argsort(-pipeline.decision_function(QUERIES[:1])[0])
    assert [own.label for own in sums] == pipeline.classes_[order].tolist()
    for own, terms in zip(sums, pipeline[0].transform(QUERIES[:1]) * pipeline[1].coef_[order], strict=True):
        expected = dict(zip(TABLE, [*terms[:3], terms[3:].sum()], strict=True))
        assert {each.features[0]: each.value for each in own.contributions} == pytest.approx(expected)


def test_shapley_values_equal_those_of_all_subsets(pipeline, model):
    baseline, names = TABLE[:5], list(TABLE)
    own = model.explain(INSTANCES[0], baseline=baseline.to_dict("records")).explanations[0].sums[0]
    column = list(pipeline.classes_).index(own.label)
    worth = {
        frozenset(some): pipeline.decision_function(baseline.assign(**{n: INSTANCES[0][n] for n in some})).mean(axis=0)
        for size in range(5)
        for some in combinations(names, size)
    }
    expected = {
        name: sum((worth[s | {name}] - worth[s])[column] / (4 * comb(3, len(s))) for s in worth if name not in s)
        for name in names
    }
    assert own.attributions.values == pytest.approx(expected, abs=1e-12)
    assert own.attributions.baseline.value == pytest.approx(worth[frozenset()][column])


@pytest.mark.parametrize("classes", [2, 4])
def test_the_radius_is_the_distance_to_another_label(tmp_path, classes):
    rows, labels, queries = blobs(classes, width=2)
    estimator, angles = LogisticRegression().fit(rows, labels), np.linspace(0, 2 * np.pi, 2000)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    explanations = saved(tmp_path, estimator).explain(queries[:10], include=["robustness"]).explanations
    for query, each in zip(queries, explanations, strict=False):
        assert (estimator.predict(query + each.robustness.radius * circle) == each.prediction).all()
        assert (estimator.predict(query + 1.001 * each.robustness.radius * circle) != each.prediction).any()


def test_counterfactuals_need_no_training_rows(pipeline, model):
    rules = {"immutable": ["a"], "bounds": {"c": [0, 600]}}
    result = model.explain(INSTANCES, counterfactual=rules)
    assert "no_training_rows" in {warning.code for warning in result.warnings}
    found = pd.DataFrame([each.counterfactual.instance for each in result.explanations])
    assert (pipeline.predict(found) != pipeline.predict(QUERIES)).all()
    assert found["a"].equals(QUERIES["a"])
    assert found["c"].between(0, 600).all()


def test_a_counterfactual_moves_one_number_just_past_the_plane(tmp_path):
    rows, labels, _ = blobs(2, width=1)
    estimator = LogisticRegression().fit(rows, labels)
    edge = -estimator.intercept_[0] / estimator.coef_[0, 0]
    for each in saved(tmp_path, estimator).explain([[0.0], [9.0]], include=["counterfactual"]).explanations:
        assert each.counterfactual.instance["x0"] == pytest.approx(edge, abs=0.02)


def test_coefficients_in_the_users_units_give_the_scores(tmp_path):
    steps = make_column_transformer((StandardScaler(), ["a", "b", "c"]), (OneHotEncoder(), ["colour"]))
    pipeline = make_pipeline(steps, PCA(4), LogisticRegression()).fit(TABLE, LABELS)
    model = saved(tmp_path, pipeline)
    kernelglass.verify(model.explain(INSTANCES, include=["vectors"]), model.card)
    card = zip(model.card["coefficients"], pipeline[-1].coef_, pipeline.decision_function(QUERIES).T, strict=True)
    for entry, weights, scores in card:
        assert [column["value"] for column in entry["columns"]] == weights.tolist()
        total = entry["units"]["intercept"]
        for term in entry["units"]["terms"]:
            values = QUERIES[term["feature"]]
            total += term["value"] * (values == term["category"] if "category" in term else values)
        np.testing.assert_allclose(total, scores, rtol=1e-9, atol=1e-9)


def test_there_are_no_such_units_after_a_curved_step(tmp_path):
    pipeline = make_pipeline(StandardScaler(), PolynomialFeatures(), LogisticRegression())
    card = saved(tmp_path, pipeline.fit(TABLE[["a", "b"]], LABELS)).card
    assert not any("units" in entry for entry in card["coefficients"])


def test_redaction_and_turning_explanations_off(pipeline, tmp_path):
    card = saved(tmp_path, pipeline, 'redact = ["colour", "b"]').card
    assert [column["feature"] for column in card["coefficients"][0]["columns"]] == ["a", "c"]
    assert "green" not in json.dumps(card)
    assert "units" not in card["coefficients"][0]
    assert ["usual" in feature for feature in card["features"]] == [True, False, True, False]
    assert "coefficients" not in saved(tmp_path, pipeline, "explain = false").card


def swap_two_names(explanation):
    first, second = explanation["sums"][0]["contributions"][:2]
    first["features"], second["features"] = second["features"], first["features"]


@pytest.mark.parametrize(
    ("tamper", "complaint"),
    [
        (swap_two_names, r"contributions\[0\]"),
        (lambda each: each["sums"][1].update(intercept=9.0), "intercept"),
        (lambda each: each["vector"].reverse(), "the coefficients and the vector give"),
        (lambda each: each.update(probabilities=[1 / 3] * 3), "probabilities"),
    ],
)
def test_verify_finds_what_was_changed(model, tamper, complaint):
    reply = asdict(model.explain(INSTANCES[0], include=["vectors"]))
    tamper(reply["explanations"][0])
    with pytest.raises(VerificationError, match=complaint):
        kernelglass.verify(reply, model.card)

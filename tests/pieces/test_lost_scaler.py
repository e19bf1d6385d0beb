"""A model that was saved without its scaler refuses raw rows, and no model refuses a mere outlier."""

import csv

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_wine, make_classification
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVC, OneClassSVM
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import kernelglass
from kernelglass.core.settings import Settings
from kernelglass.errors import InvalidInputError
from kernelglass.service.inference import Inference
from kernelglass.web.app import build_app
from tests.pieces.ways import pickled

RAW, LABELS = load_breast_cancer(return_X_y=True)
SCALED = StandardScaler().fit_transform(RAW)
BARE = SVC().fit(SCALED, LABELS)
MIXED = np.array([SCALED[0], RAW[1], SCALED[2]])
ESTIMATORS = [SVC(), KNeighborsClassifier(), DecisionTreeClassifier(random_state=0)]


def refused_rows(model, rows):
    with pytest.raises(InvalidInputError, match=r"has no scaler.*--before SCALER") as refusal:
        model.predict(rows)
    return [fault.row for fault in refusal.value.errors]


def outliers(rows):
    """One wild value, noise in every column, and the round numbers that people try out."""
    random, width = np.random.default_rng(0), rows.shape[1]
    wild = rows[:width] + 1e4 * np.eye(width)
    noisy = rows[:50] + 10 * rows.std(axis=0) * random.normal(size=(50, width))
    typed = [np.full(width, 999), np.full(width, -50), 10 * np.arange(1, width + 1)]
    return np.vstack([wild, noisy, typed])


@pytest.mark.parametrize("scaler", [StandardScaler(), MinMaxScaler(), RobustScaler()])
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_raw_rows_are_refused_and_scaled_ones_answered(load, scaler, estimator):
    scaled = scaler.fit(RAW[:400]).transform(RAW)
    estimator = clone(estimator).fit(scaled[:400], LABELS[:400])
    model = load(estimator)
    assert refused_rows(model, np.vstack([RAW[400:], scaled])) == list(range(169))
    sound = np.vstack([scaled, scaled.round(3), outliers(scaled)])
    assert model.predict(sound).predictions == estimator.predict(sound).tolist()


def test_a_tree_of_values_with_many_digits(load):
    raw = np.random.default_rng(1).uniform([20, 1e4, 2], [80, 2e5, 9], size=(200, 3))
    scaled = MinMaxScaler().fit_transform(raw)
    assert refused_rows(load(DecisionTreeRegressor().fit(scaled, scaled.sum(axis=1))), raw) == list(range(200))


def test_raw_rows_with_negative_values(load):
    raw = np.random.default_rng(2).normal([60, 0, 0, 0], [5, 1, 1e6, 1e9], size=(100, 4))
    estimator = KNeighborsClassifier().fit(StandardScaler().fit_transform(raw), raw[:, 1] > 0)
    assert refused_rows(load(estimator), raw) == list(range(100))


def test_an_imputer_is_no_scaler(load):
    assert refused_rows(load(make_pipeline(SimpleImputer(), SVC()).fit(SCALED, LABELS)), MIXED) == [1]


def test_attached_rows_show_it_for_a_linear_model(tmp_path):
    published = kernelglass.publish(LogisticRegression().fit(SCALED, LABELS), "m", models=tmp_path, data=SCALED)
    assert refused_rows(kernelglass.load(published.path), MIXED) == [1]


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("steps", [[], [StandardScaler()], [MinMaxScaler()]])
@pytest.mark.parametrize("data", [load_wine(return_X_y=True), make_classification(n_features=6, random_state=0)])
def test_a_sound_model_answers_outliers(load, data, steps, estimator):
    pipeline = clone(make_pipeline(*steps, estimator)).fit(*data)
    far = np.vstack([outliers(data[0]), data[0][:50] * 100, data[0][:50] + 50])
    assert load(pipeline).predict(far).predictions == pipeline.predict(far).tolist()


def test_a_novelty_model_answers_every_row(load):
    estimator = OneClassSVM().fit(SCALED)
    assert load(estimator).predict(RAW).predictions == estimator.predict(RAW).tolist()


def test_explanations_and_their_baselines(load):
    model = load(BARE)
    with pytest.raises(InvalidInputError, match=r"row 1.*no scaler"):
        model.explain(MIXED)
    with pytest.raises(InvalidInputError, match=r"baseline.*no scaler"):
        model.explain(SCALED[:1], baseline=RAW[:2])
    found = model.explain(SCALED[:1], include=["counterfactual"]).explanations[0]
    assert found.counterfactual.prediction != found.prediction


def test_a_raw_baseline_is_not_published(tmp_path):
    with pytest.raises(InvalidInputError, match=r"baseline.*no scaler"):
        kernelglass.publish(BARE, "m", models=tmp_path, baseline=RAW[:2])


def test_every_protocol(save, models, new_registry):
    save({"m.pkl": pickled(BARE)})
    registry, settings = new_registry(), Settings(models=models)
    registry.refresh()
    client, rows = build_app(Inference(registry, settings), settings).test_client(), MIXED.tolist()
    tensor = {"name": "x", "datatype": "FP64", "shape": [3, 30], "data": rows}
    for path, body, status in [
        ("/predict", {"instances": rows}, 422),
        ("/explain", {"instances": rows}, 422),
        ("/v1/models/m:predict", {"instances": rows}, 400),
        ("/v2/models/m/infer", {"inputs": [tensor]}, 400),
        ("/invocations", {"inputs": rows}, 400),
    ]:
        reply = client.post(path, json=body)
        assert (reply.status_code, "row 1: the model was fitted on scaled" in reply.text) == (status, True), path


def test_files_lose_only_their_raw_rows(save, run):
    save({"m.pkl": pickled(BARE)})
    pd.DataFrame(MIXED).add_prefix("x").assign(label=LABELS[:3]).to_csv("rows.csv", index=False)
    stopped = run("predict", "m", "rows.csv")
    assert (stopped.exit_code, "line 3" in stopped.stderr, "no scaler" in stopped.stderr) == (1, True, True)
    evaluated = run("evaluate", "m", "rows.csv", "--target", "label")
    assert ("line 3" in evaluated.output, "no scaler" in " ".join(evaluated.output.split())) == (True, True)
    scored = list(csv.DictReader(run("predict", "m", "rows.csv", "--keep-going").stdout.splitlines()))
    first, _, last = map(str, BARE.predict(MIXED))
    assert [row["prediction"] for row in scored] == [first, "", last]

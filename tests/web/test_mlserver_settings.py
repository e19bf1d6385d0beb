"""Folders that were copied from MLServer, with model-settings.json or with versions named like releases."""

import base64
import json

import joblib
import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kernelglass
from kernelglass.errors import ModelFileError
from tests.web.test_other_servers import run
from tests.web.test_protocols import app_on

ROWS = np.random.default_rng(0).normal(size=(40, 2))
CLASSIFIER = LogisticRegression().fit(ROWS, ROWS[:, 0] > 0)
TEXTS = ["late again", "on time", "late but kind"]
READER = make_pipeline(TfidfVectorizer(), LinearRegression()).fit(TEXTS, [1, 5, 2])
MATRIX = {"name": "x", "datatype": "FP64", "shape": [1, 2], "data": ROWS[0].tolist()}
PROBABILITIES = {"extra": {"predict_fn": "predict_proba"}}


def save(file, estimator=CLASSIFIER):
    file.parent.mkdir(parents=True, exist_ok=True)
    joblib.dump(estimator, file)


def describe(folder, parameters, **more):
    settings = {"implementation": "mlserver_sklearn.SKLearnModel", "parameters": parameters, **more}
    (folder / "model-settings.json").write_text(json.dumps(settings))


def constant(value):
    return LinearRegression().fit(ROWS, [value] * len(ROWS))


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    models = tmp_path_factory.mktemp("mlserver")
    for file in "own/1/model.joblib", "above/model.joblib", "above/2/model.joblib", "loose.joblib", "other.joblib":
        save(models / file)
    describe(models / "own/1", PROBABILITIES | {"uri": "/mnt/models/model.joblib"})
    describe(models / "above", PROBABILITIES | {"version": "first"})
    describe(models, PROBABILITIES | {"uri": "./loose.joblib"})
    run("import", models / "own/1", "--name", "imported", "--models", models)
    for number, name in enumerate(["spring", "spring", "7"], 1):
        save(models / f"stated/{number}/model.joblib", constant(number))
        describe(models / f"stated/{number}", {"version": name})
    for folder, value in ("releases/v0.9.0", 9), ("releases/v0.10.0", 10), ("mixed/v0.1.0", 5), ("mixed/1", 1):
        save(models / folder / "model.joblib", constant(value))
    save(models / "reader/model.joblib", READER)
    describe(models / "reader", {}, inputs=[{"name": "note", "parameters": {"content_type": "base64"}}])
    save(models / "frame/model.joblib")
    describe(models / "frame", {"content_type": "pd"})
    return app_on(models).test_client()


def infer(client, place, inputs=(MATRIX,), **more):
    return client.post(f"/v2/models/{place}/infer", json={"inputs": inputs, **more}).json


@pytest.mark.parametrize("name", ["own", "above", "loose", "imported"])
def test_predict_fn_is_the_default_output(client, name):
    (output,) = infer(client, name)["outputs"]
    assert (output["name"], output["data"]) == ("predict_proba", pytest.approx(CLASSIFIER.predict_proba(ROWS)[0]))
    labels = CLASSIFIER.predict(ROWS[:1]).tolist()
    assert infer(client, name, outputs=[{"name": "predict"}])["outputs"][0]["data"] == labels
    assert client.post("/predict", json={"model": name, "instances": [MATRIX["data"]]}).json["predictions"] == labels


def test_the_settings_of_one_file_leave_its_neighbors_alone(client):
    assert infer(client, "other")["outputs"][0]["name"] == "predict"


@pytest.mark.parametrize(
    ("place", "called", "value"),
    [
        ("stated/versions/spring", "spring", 1),
        ("stated/versions/2", "2", 2),
        ("stated/versions/7", "7", 3),
        ("stated", "7", 3),
        ("releases/versions/v0.9.0", "v0.9.0", 9),
        ("releases", "10000", 10),
        ("mixed/versions/v0.1.0", "v0.1.0", 5),
        ("mixed", "1", 1),
    ],
)
def test_versions_by_name(client, place, called, value):
    reply = infer(client, place)
    assert (reply["model_version"], reply["outputs"][0]["data"]) == (called, [pytest.approx(value)])
    assert client.get(f"/v2/models/{place}/ready").status_code == 200


def test_an_unknown_version_is_told_the_names(client):
    assert client.get("/v2/models/above").json["versions"] == ["first", "2"]
    reply = client.get("/v2/models/stated/versions/v0.1.0")
    assert (reply.status_code, '"spring", "2", "7"' in reply.json["error"]) == (404, True)


def test_python_takes_the_same_default_among_releases(tmp_path):
    for folder, value in ("v0.1.0", 5), ("1", 1):
        save(tmp_path / "m" / folder / "model.joblib", constant(value))
    assert kernelglass.load(tmp_path / "m").predict(ROWS[:1]).predictions == [pytest.approx(1)]
    assert kernelglass.load(tmp_path / "m/v0.1.0").predict(ROWS[:1]).predictions == [pytest.approx(5)]


def test_a_release_opened_by_its_path_keeps_its_models_settings(tmp_path):
    save(tmp_path / "m/v0.1.0/model.joblib")
    (tmp_path / "m.toml").write_text('redact = "*"')
    reply = kernelglass.load(tmp_path / "m/v0.1.0").predict(ROWS[:1])
    assert (reply.model, reply.version) == ("m", 1000)


def test_content_types_hold_where_a_request_gives_none(client):
    encoded = [base64.b64encode(text.encode()).decode() for text in TEXTS]
    note = {"name": "note", "datatype": "BYTES", "shape": [3, 1]}
    for sent in {"data": encoded}, {"data": TEXTS, "parameters": {"content_type": "str"}}:
        assert infer(client, "reader", [note | sent])["outputs"][0]["data"] == pytest.approx(READER.predict(TEXTS))
    columns = [MATRIX | {"name": "ba"[j], "shape": [40], "data": ROWS[:, j].tolist()} for j in range(2)]
    assert infer(client, "frame", columns)["outputs"][0]["data"] == CLASSIFIER.predict(ROWS).tolist()


def test_changed_settings_change_the_digest(tmp_path):
    save(tmp_path / "model.joblib")
    digests = set()
    for parameters in {}, PROBABILITIES:
        describe(tmp_path, parameters)
        digests.add(kernelglass.load(tmp_path).predict(ROWS).digest)
    assert len(digests) == 2


@pytest.mark.parametrize(
    ("parameters", "more", "cause"),
    [
        ({"extra": {"predict_fn": "transform"}}, {}, 'predict_fn in model-settings.json is "transform"'),
        ({"uri": "./newer.joblib"}, {}, 'names "newer.joblib"'),
        ({"version": 2}, {}, "Make it a string"),
        ({}, {"implementation": "runtime.Scaled"}, "is not run here"),
        ({}, {"outputs": [{"name": "predict", "parameters": {"content_type": "base64"}}]}, "gives an output"),
        ({}, {"inputs": ["note"]}, "in place of an object"),
    ],
)
def test_settings_that_cannot_be_kept_to_fail_the_version(tmp_path, parameters, more, cause):
    save(tmp_path / "model.joblib")
    describe(tmp_path, parameters, **more)
    with pytest.raises(ModelFileError, match=cause):
        kernelglass.load(tmp_path)


def test_settings_that_are_cut_short_fail_the_version(tmp_path):
    save(tmp_path / "model.joblib")
    (tmp_path / "model-settings.json").write_text('{"parameters": {"extra"')
    with pytest.raises(ModelFileError, match="not valid JSON"):
        kernelglass.load(tmp_path)


def test_a_scaler_that_mlserver_would_not_apply_fails_the_version(tmp_path):
    save(tmp_path / "model.joblib")
    save(tmp_path / "scaler.joblib", StandardScaler().fit(ROWS))
    describe(tmp_path, {"uri": "model.joblib"})
    with pytest.raises(ModelFileError, match="may already do the work"):
        kernelglass.load(tmp_path)

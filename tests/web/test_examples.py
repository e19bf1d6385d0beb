"""The examples in the OpenAPI document are real exchanges with the demo models. Run this file to record them anew."""

import json
import tempfile
from pathlib import Path

import pytest

from kernelglass.core.settings import Settings
from kernelglass.registry import Registry
from kernelglass.service.inference import Inference
from kernelglass.web.app import build_app
from kernelglass.web.docs import openapi

DEMOS = Path(__file__).resolve().parents[2] / "models"
BIRD = {
    "island": "Biscoe",
    "bill_length_mm": 46.1,
    "bill_depth_mm": 13.2,
    "flipper_length_mm": 211,
    "body_mass_g": 4500,
    "sex": "female",
}
FURTHER = ["attributions", "counterfactual", "robustness", "novelty"]
SVM, KNN = ({"model": model, "instances": [BIRD]} for model in ("penguins-svm", "penguins-knn"))
ASKED = {
    "POST /predict": {
        "demo": ("A demo model", SVM),
        "missing": ("A missing value", KNN | {"instances": [BIRD | {"body_mass_g": None}]}),
        "refused": ("A value that is no number", SVM | {"instances": [BIRD | {"body_mass_g": "heavy"}]}),
    },
    "POST /explain": {
        "svm": ("An SVM's ledger", SVM | {"top": 1, "rivals": 1}),
        "knn": ("The neighbours that voted", KNN | {"include": []}),
        "further": ("The further questions", SVM | {"top": 0, "rivals": 1, "include": FURTHER}),
    },
    "GET /models": {"demo": ("The demo models", None)},
    "GET /models/{name}": {"demo": ("The card of penguins-svm", None)},
}


def demo_client(scratch):
    """Only the demos, though a developer may keep other models beside them."""
    (scratch / "models").mkdir()
    for name in ("penguins-svm", "penguins-knn", "penguins-mass", "spirals"):
        for entry in (name, f"{name}.toml"):
            (scratch / "models" / entry).symlink_to(DEMOS / entry)
    settings = Settings(models=scratch / "models", cache_dir=scratch / "cache")
    registry = Registry(settings)
    registry.refresh()
    return build_app(Inference(registry, settings), settings).test_client()


@pytest.fixture(scope="module")
def demos(tmp_path_factory):
    return demo_client(tmp_path_factory.mktemp("demos"))


def send(client, route, body):
    method, path = route.split()
    return client.open(path.format(name="penguins-svm"), method=method, json=body)


def loosely(value):
    if isinstance(value, dict):
        return {key: loosely(item) for key, item in value.items()}
    if isinstance(value, list):
        return [loosely(item) for item in value]
    return pytest.approx(value, rel=1e-6, abs=1e-9) if isinstance(value, float) else value


@pytest.mark.parametrize(("route", "name"), [(route, name) for route in ASKED for name in ASKED[route]])
def test_a_documented_request_gets_its_documented_reply(demos, route, name):
    method, path = route.split()
    operation = demos.get("/openapi.json").json["paths"][path][method.lower()]
    body = operation.get("requestBody") and operation["requestBody"]["content"]["application/json"]["examples"][name]
    reply = send(demos, route, body and body["value"])
    shown = operation["responses"][str(reply.status_code)]["content"][reply.mimetype]["examples"][name]["value"]
    assert reply.json == loosely(shown), "Run tests/web/test_examples.py to record the examples anew."


def test_the_other_protocols_examples_are_answered(demos):
    paths = demos.get("/openapi.json").json["paths"]
    foreign = ("/v1/", "/v2/", "/invocations")
    posts = {path: item["post"] for path, item in paths.items() if "post" in item and path.startswith(foreign)}
    assert len(posts) >= 4
    for path, operation in posts.items():
        parts = {part["name"]: part["example"] for part in paths[path].get("parameters", ())}
        body = operation["requestBody"]["content"]["application/json"]["examples"]["demo"]["value"]
        assert demos.post(path.format(**parts), json=body).status_code == 200, path


def test_without_the_demos_the_document_names_no_model_and_its_template_works(client):
    reply = client.get("/openapi.json")
    assert "iris" not in reply.text
    for path in ("/predict", "/explain"):
        own = reply.json["paths"][path]["post"]["requestBody"]["content"]["application/json"]["examples"]["own"]
        assert "iris-svm" in client.post(path, json=own["value"]).json["detail"]
        example = json.dumps(client.get("/models/iris-svm").json["example"])
        filled = json.dumps(own["value"]).replace("NAME", "iris-svm").replace("{}", example)
        assert client.post(path, json=json.loads(filled)).status_code == 200


def record():
    recorded = {route: {} for route in ASKED}
    with tempfile.TemporaryDirectory() as scratch:
        client = demo_client(Path(scratch))
        for route, requests in ASKED.items():
            for name, (summary, body) in requests.items():
                reply = send(client, route, body)
                sent = {"body": body} if body else {}
                recorded[route][name] = {"summary": summary, **sent, "status": reply.status_code, "reply": reply.json}
    Path(openapi.__file__).with_name("examples.json").write_text(json.dumps(recorded, indent=1) + "\n")


if __name__ == "__main__":
    record()

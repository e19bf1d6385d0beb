import pytest

from kernelglass.core.settings import Settings
from kernelglass.registry import Registry
from kernelglass.service.inference import Inference
from kernelglass.web.app import build_app

ROW = {"instances": [[3, 0]]}


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "code"),
    [
        ("POST", "/predict", None, 400, "unreadable_input"),
        ("POST", "/explain?model=secret", ROW, 403, "explanations_off"),
        ("POST", "/predict?model=absent", ROW, 404, "model_not_found"),
        ("GET", "/models/tiny?version=7", None, 404, "version_not_found"),
        ("GET", "/models/%ff%00", None, 404, "model_not_found"),
        ("GET", "/nowhere", None, 404, "route_not_found"),
        ("GET", "/docs/LICENSE", None, 404, "route_not_found"),
        ("GET", "/predict", None, 405, "method_not_allowed"),
        ("POST", "/predict?digest=0", ROW, 409, "digest_mismatch"),
        ("POST", "/explain", {"instances": [[3, 0]] * 257}, 413, "too_large"),
        ("POST", "/predict", {"instances": [["1,234", 0]]}, 422, "invalid_input"),
        ("POST", "/predict?model=broken", ROW, 503, "model_failed"),
    ],
)
def test_each_refusal_is_a_problem(client, web_registry, method, path, body, status, code):
    reply = client.open(path, method=method, json=body)
    assert (reply.status_code, reply.content_type) == (status, "application/problem+json")
    assert (reply.json["status"], reply.json["code"]) == (status, code)
    assert ("Retry-After" in reply.headers) == (status == 503)
    assert str(web_registry[1].models) not in reply.text


def test_a_wrong_method_names_the_right_one(client):
    reply = client.get("/predict")
    assert (reply.headers["Allow"], reply.json["detail"]) == ("OPTIONS, POST", "/predict takes POST, not GET.")


def test_at_most_a_hundred_faults_are_listed(client):
    faults = client.post("/predict", json={"instances": [[0, "many"]] * 500}).json["errors"]
    assert [(fault["row"], fault["feature"]) for fault in faults] == [(row, "x1") for row in range(100)]


def test_a_bug_is_logged_and_not_shown(client, monkeypatch, caplog):
    def fail(self):
        raise KeyError("/private/path")

    monkeypatch.setattr(Inference, "listing", fail)
    reply = client.get("/models")
    assert (reply.status_code, reply.json["code"]) == (500, "internal_error")
    assert "/private/path" in caplog.text
    assert "/private/path" not in reply.text


def test_a_server_with_no_model_is_alive_and_not_ready(tmp_path):
    (tmp_path / "models").mkdir()
    settings = Settings(models=tmp_path / "models", cache_dir=tmp_path / "cache")
    registry = Registry(settings)
    registry.refresh()
    client = build_app(Inference(registry, settings), settings).test_client()
    assert client.get("/").json["status"] == client.get("/health/live").json["status"] == "alive"
    assert client.get("/health/ready").json["code"] == "not_ready"


@pytest.mark.parametrize(
    ("headers", "status"), [({"Host": "a..b"}, 421), ({"Connection": "Upgrade", "Upgrade": "websocket"}, 400)]
)
def test_a_route_that_is_remembered_does_not_let_a_wrong_address_through(client, headers, status):
    body = {"instances": [[3, 0]]}
    statuses = [client.post("/predict", json=body, headers=sent).status_code for sent in ({}, headers, {})]
    assert statuses == [200, status, 200]

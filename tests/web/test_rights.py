import json
import re
from dataclasses import replace

import pytest

from kernelglass.core.caller import RIGHTS
from kernelglass.registry import Registry
from kernelglass.service.inference import Inference
from kernelglass.web.access import needs, needs_of
from kernelglass.web.app import build_app
from tests.web.test_access import OPEN, bearer, every_route

TENSOR = {"name": "input-0", "datatype": "FP64", "shape": [1, 2], "data": [3, 0]}
KEYS = "".join(f"{right}-key name={right}-app may={right}\n" for right in RIGHTS) + "bare\n"


def ask(client, method, path, key, model="tiny", outputs=("predict",)):
    body = {"instances": [[3, 0]]} | ({"model": model} if model else {})
    if path.endswith("infer"):
        body = {"inputs": [TENSOR], "outputs": [{"name": name} for name in outputs]}
    elif path.endswith("outcomes"):
        body = {"outcomes": []}
    elif path == "/invocations":
        body = {"inputs": [[3, 0]], "params": {"model": model} if model else {}}
    return client.open(path, method=method, data=json.dumps(body), headers=bearer(key), buffered=True)


def right_for(method, path):
    """Stated apart from the routes, so that a new route that writes must be thought about here too."""
    if path.endswith(("records", "timeline", "outcomes")):
        return "records"
    if path.endswith("examples"):
        return "examples"
    if method in ("GET", "HEAD"):
        return None
    if path.endswith(("predict", "infer", "invocations")):
        return "predict"
    return "explain" if path.endswith("explain") else "manage"


def test_every_route_declares_what_it_needs(client):
    assert [name for name, view in client.application.view_functions.items() if not needs_of(view)] == []


@pytest.mark.parametrize("keys", [None, "bare"])
def test_a_route_that_declares_nothing_is_refused(client_with, keys):
    client = client_with(api_keys=keys)
    client.application.get("/added-later")(lambda: "tiny")
    assert client.get("/added-later", headers=bearer("bare")).json["code"] == "forbidden"


@pytest.mark.parametrize("held", RIGHTS)
def test_each_right_opens_its_routes_and_no_others(client_with, held):
    client = client_with(api_keys=KEYS)
    for method, path in every_route(client, "tiny"):
        needed = right_for(method, path)
        if method == "OPTIONS" or needed == held == "manage":  # which would write
            continue
        reply = ask(client, method, path, f"{held}-key")
        assert reply.status_code == (200 if needed in (None, held) else 403), (method, path)
        if reply.status_code == 403 and method != "HEAD":
            assert f"{held}-app" in reply.text
            assert f"{held}-key" not in reply.text


@pytest.mark.parametrize(("key", "status"), [("predict-key", 403), ("explain-key", 200), ("bare", 200)])
def test_an_explanation_as_a_tensor_needs_explain(client_with, key, status):
    reply = ask(client_with(api_keys=KEYS), "POST", "/v2/models/tiny/infer", key, outputs=["explanation"])
    assert reply.status_code == status


@pytest.mark.parametrize(
    ("keys", "refused"), [(None, {"manage"}), ("bare", {"records", "manage"}), ("bare name=app", {"records", "manage"})]
)
def test_the_rights_of_a_bare_key_and_of_no_key(client_with, keys, refused):
    client = client_with(api_keys=keys)
    for right in RIGHTS:
        client.application.get(f"/{right}/try", endpoint=right)(needs(right)(lambda: ""))
    assert {
        right for right in RIGHTS if client.get(f"/{right}/try", headers=bearer("bare")).status_code != 200
    } == refused


@pytest.fixture(scope="module")
def registry_of_one(web_registry, tmp_path_factory):
    _, settings = web_registry
    folder = tmp_path_factory.mktemp("one-model")
    (folder / "secret.joblib").write_bytes((settings.models / "secret.joblib").read_bytes())
    (folder / "secret.toml").write_bytes((settings.models / "secret.toml").read_bytes())
    settings = replace(settings, models=folder, cache_dir=tmp_path_factory.mktemp("one-cache"), default_model=None)
    return Registry(settings).refresh(), settings


@pytest.mark.parametrize("model", ["tiny", "broken", "absent", None])
def test_a_limited_key_meets_a_server_that_has_only_its_models(client_with, registry_of_one, model):
    registry, settings = registry_of_one
    settings = replace(settings, api_keys="sesame")
    alone = build_app(Inference(registry, settings), settings).test_client()
    among_others = client_with(api_keys="sesame models=secret,planned")
    routes = {*every_route(alone, model or "secret")}
    routes |= {(method, path.replace("/versions/1", "/versions/v9")) for method, path in routes}
    for method, path in routes:
        if path not in OPEN and path != "/metrics" and right_for(method, path) != "manage":
            one, other = (ask(client, method, path, "sesame", model) for client in (alone, among_others))
            texts = [re.sub(r'"id":"[^"]*"', "", reply.text) for reply in (one, other)]
            assert (one.status_code, texts[0]) == (other.status_code, texts[1]), (method, path)


def test_the_default_model_holds_for_a_key_that_sees_it(client_with):
    client = client_with(api_keys="sesame models=secret,tiny")
    assert ask(client, "POST", "/predict", "sesame", None).json["model"] == "tiny"


def test_metrics_need_a_key_that_sees_every_model(client_with):
    client = client_with(api_keys="limited models=tiny\nwhole may=predict")
    assert client.get("/metrics", headers=bearer("limited")).json["code"] == "forbidden"
    assert 'model="iris-svm"' in client.get("/metrics", headers=bearer("whole")).text

import io
import json
import re

import joblib
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import kernelglass
from kernelglass.core.settings import Settings, load_settings
from kernelglass.errors import SettingsError
from kernelglass.explain.options import INCLUDES
from kernelglass.registry import Registry
from kernelglass.service.inference import Inference
from kernelglass.web.app import build_app

OPEN = {"/", "/ui/api.js", "/docs", "/docs/swagger-ui.css", "/openapi.json", "/v2", "/ping", "/health"}
OPEN |= {"/health/live", "/health/ready", "/v2/health/live", "/v2/health/ready"}


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def every_route(client, model):
    for rule in client.application.url_map.iter_rules():
        parts = {"name": model, "version": "1", "file": "api.js" if "/ui/" in rule.rule else "swagger-ui.css"}
        for method in rule.methods:
            yield method, re.sub(r"<(?:path:)?(\w+)>", lambda found, parts=parts: parts[found[1]], rule.rule)


def test_every_route_needs_a_key_or_shows_no_model(client_with):
    client, opened = client_with(api_keys="sesame"), set()
    for method, path in every_route(client, "tiny"):
        reply = client.open(path, method=method, buffered=True)
        if reply.status_code == 200:
            opened.add(path)
            assert not re.search("tiny|iris-", reply.text) or path.startswith("/docs/")
        else:
            assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, 'Bearer realm="kernelglass"')
        assert client.open(path, method=method, headers=bearer("sesame"), buffered=True).status_code != 401
    assert opened == OPEN


@pytest.mark.parametrize("path", ["/nowhere", "/v1//models", "/docs/../models", "/health/live/", "/models/absent"])
def test_without_a_key_nothing_says_what_exists(client_with, path):
    assert client_with(api_keys="sesame").get(path).status_code == 401


@pytest.mark.parametrize(
    ("header", "status"),
    [
        *[(good, 200) for good in ("Bearer one", "bearer  two=")],
        *[(bad, 401) for bad in ("", "Bearer", "Bearer on", "Bearer ONE", "Bearer one, two=", "Basic one", "Bearer é")],
    ],
)
def test_only_a_whole_key_is_accepted(client_with, header, status):
    assert client_with(api_keys="one, two=,").get("/models", headers={"Authorization": header}).status_code == status


@pytest.mark.parametrize(
    ("path", "field", "value"),
    [
        ("/predict", "code", "unauthorized"),
        ("/v1/models/tiny:predict", "error", "not accepted"),
        ("/v2/models/tiny/infer", "error", "not accepted"),
        ("/invocations", "error_code", "UNAUTHENTICATED"),
    ],
)
def test_a_refusal_is_in_the_routes_protocol_and_reads_no_body(client_with, path, field, value):
    body = io.BytesIO(b"{}")
    reply = client_with(api_keys="sesame").post(path, input_stream=body, headers=bearer("barley"))
    assert (reply.status_code, body.tell()) == (401, 0)
    assert value in reply.json[field]
    assert not re.search("sesame|barley", reply.text)


def test_keys_come_from_a_file_and_the_variable(client_with, tmp_path):
    (tmp_path / "keys").write_bytes(b"\xef\xbb\xbfone\r\n#old\r\n\r\n two \r\n")
    client = client_with(api_keys="three", api_keys_file=tmp_path / "keys")
    statuses = [client.get("/models", headers=bearer(key)).status_code for key in ("one", "two", "three", "#old", "")]
    assert statuses == [200, 200, 200, 401, 401]


@pytest.mark.parametrize("content", [None, b"", b" ,\n", b"# sesame\n", b"open sesame", "sesame".encode("utf-16")])
def test_a_useless_key_file_is_an_error_that_shows_no_key(client_with, tmp_path, content):
    if content is not None:
        (tmp_path / "sesame").write_bytes(content)
    with pytest.raises(SettingsError, match="KERNELGLASS_API_KEYS_FILE") as caught:
        client_with(api_keys_file=tmp_path / "sesame")
    assert "sesame" not in str(caught.value)


def test_settings_do_not_show_their_keys():
    settings = load_settings({}, {"KERNELGLASS_API_KEYS": "tcp://sesame"})
    assert settings.api_keys == "tcp://sesame"
    assert "sesame" not in repr(settings)


@pytest.mark.parametrize("estimator", [KNeighborsClassifier(1), SVC(gamma=0.1)], ids=str)
def test_no_route_shows_what_is_redacted_or_explains_when_that_is_off(tmp_path, estimator):
    estimator.fit([[0, 7.654321], [2, 9.654321]], [0, 1])
    files = {"plain": "explain = true", "hidden": 'redact = ["x1"]', "off": 'explain = false\nredact = "*"'}
    for name, toml in files.items():
        joblib.dump(estimator, tmp_path / f"{name}.joblib")
        (tmp_path / f"{name}.toml").write_text(toml)
    settings = Settings(models=tmp_path, cache_dir=tmp_path / ".cache", workers=1)
    registry = Registry(settings)
    registry.refresh()
    client = build_app(Inference(registry, settings), settings).test_client()
    rows = [[0, 8.0], [0, 1e6]]  # The second gets a warning about the range.

    def replies(model):
        for method, path in every_route(client, model):
            explains = path.endswith(("explain", "infer"))
            body = {"model": model, "instances": rows} | ({"include": list(INCLUDES)} if explains else {})
            if path.endswith("infer"):
                tensor = {"name": "input-0", "datatype": "FP64", "shape": [2, 2], "data": rows}
                parameters = {"include": ",".join(INCLUDES)}
                body = {"inputs": [tensor], "outputs": [{"name": "explanation"}], "parameters": parameters}
            elif path.endswith("outcomes"):
                body = {"outcomes": []}
            # The next test searches the replies of edits and erasures, which need ids and the right to manage.
            shows_no_rows = path in OPEN or path.endswith(("/metrics", "/versions", "/edits", "/erasures"))
            if method in ("GET", "POST") and not shows_no_rows:
                yield explains or path.endswith("/examples"), client.open(path, method=method, data=json.dumps(body))

    assert all("7.654" in reply.text for explains, reply in replies("plain") if explains)
    for model, status in ("hidden", 200), ("off", 403):
        for explains, reply in replies(model):
            assert reply.status_code == (status if explains else 200)
            assert not re.search(r"\b[79]\.654", reply.text), reply.request.path


@pytest.mark.parametrize("toml", ['redact = ["x1", "note"]', 'explain = false\nredact = "*"'])
def test_no_edit_or_erasure_shows_what_is_redacted(tmp_path, toml):
    rows, models = [[0, 7.654321], [2, 9.654321], [4, 9.654321]], tmp_path / "models"
    fitted = KNeighborsClassifier(1).fit(rows, [0, 1, 1])
    kernelglass.publish(fitted, "m", models, rows, ids=list("abc"), metadata={"note": ["7.654", "9.654", "9.654"]})
    (models / "m.toml").write_text(toml)
    (tmp_path / "keys").write_text("boss may=manage,examples\n")
    settings = Settings(models=models, cache_dir=tmp_path / "cache", api_keys_file=tmp_path / "keys")
    client = build_app(Inference(Registry(settings).refresh(), settings), settings).test_client()
    new = {"id": "d", "instance": [0, 1e6], "label": 0}
    for route, body, status in [
        ("edits", {"add": [new | {"id": "a"}]}, 422),
        ("edits", {"add": [new | {"instance": [0, "text"]}]}, 422),
        ("edits", {"add": [new | {"metadata": {"note": [], "other": 1}}]}, 422),
        ("edits", {"remove": list("abc")}, 422),
        ("edits", {"add": [new], "relabel": [{"id": "b", "label": 0}]}, 201),
        ("erasures", {"where": {"note": "x"}}, 422),
        ("erasures", {"ids": list("abcd")}, 409),
        ("erasures", {"ids": ["a"]}, 200),
        ("erasures", {"ids": ["a"], "confirm": True}, 200),
    ]:
        reply = client.post(f"/models/m/{route}", json=body, headers=bearer("boss"))
        assert reply.status_code == status, reply.text
        assert not re.search(r"\b[79]\.654", reply.text), body

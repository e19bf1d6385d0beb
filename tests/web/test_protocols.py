"""What holds in every protocol alike, and the layouts of KServe V1 and MLflow."""

import copy
import json
import random
from types import SimpleNamespace

import joblib
import pytest
from sklearn.neighbors import KNeighborsClassifier

from kernelglass.core.settings import Settings
from kernelglass.registry import Registry
from kernelglass.service.inference import Inference
from kernelglass.web.app import build_app


def tensors(rows, *outputs):
    inputs = [
        {"name": name, "datatype": "FP64", "shape": [len(rows), 1], "data": [row[name] for row in rows]}
        for name in rows[0]
    ]
    return {"inputs": inputs, "outputs": [{"name": name} for name in outputs]}


# For each way to ask: its path, and its body for rows by name.
EXPLAINING = {
    "/explain?model={}": lambda rows: {"instances": rows},
    "/v1/models/{}:explain": lambda rows: {"instances": rows},
    "/v2/models/{}/infer": lambda rows: tensors(rows, "explanation", "predict"),
}
ASKING = EXPLAINING | {
    "/predict?model={}": lambda rows: {"instances": rows},
    "/v1/models/{}:predict": lambda rows: {"inputs": {name: [row[name] for row in rows] for name in rows[0]}},
    "/v2/models/{}/versions/1/infer": tensors,
    "/invocations?model={}": lambda rows: {
        "dataframe_split": {"columns": list(rows[0]), "data": [list(row.values()) for row in rows]}
    },
}
ROW = {"x0": 3, "x1": 0}


def ask(client, path, model, rows):
    return client.post(path.format(model), json=ASKING[path](rows))


def app_on(folder):
    settings = Settings(models=folder, cache_dir=folder / ".cache")
    registry = Registry(settings)
    registry.refresh()
    return build_app(Inference(registry, settings), settings)


@pytest.mark.parametrize("path", ASKING)
def test_monitoring_learns_the_model_the_rows_and_the_warnings(web_registry, path):
    seen = []
    client = build_app(Inference(*web_registry), web_registry[1], SimpleNamespace(add=seen.append)).test_client()
    reply = ask(client, path, "tiny", [ROW | {"stray": 1}] * 3)
    ask(client, path, "tiny", [{"x0": "many", "x1": 0}])
    client.get("/models")
    answered, refused, other = seen
    assert (answered.model, answered.rows, answered.warnings) == ("tiny", 3, {"unknown_feature": 3})
    assert "unknown_feature" in reply.text
    assert answered.digest in reply.text + str(reply.headers)
    assert (refused.model, refused.rows, other.model) == ("tiny", 0, None)


@pytest.mark.parametrize("path", ASKING)
def test_the_same_limits_hold(client_with, path):
    few_rows = client_with(max_predict_rows=2, max_explain_rows=2)
    assert [ask(few_rows, path, "tiny", [ROW] * count).status_code for count in (2, 3)] == [200, 413]
    for limit in ("max_body_bytes", "max_work"):
        assert ask(client_with(**{limit: 1}), path, "tiny", [ROW]).status_code == 413


@pytest.mark.parametrize("path", ASKING)
def test_explanations_can_be_off(client, path):
    assert ask(client, path, "secret", [ROW]).status_code == (403 if path in EXPLAINING else 200)


def test_redaction_holds(tmp_path):
    for name in ("open", "hidden"):
        joblib.dump(KNeighborsClassifier(1).fit([[0, 7654321], [2, 7654329]], [0, 1]), tmp_path / f"{name}.joblib")
    (tmp_path / "hidden.toml").write_text('redact = ["x1"]')
    client = app_on(tmp_path).test_client()
    for path in EXPLAINING:
        replies = [ask(client, path, name, [{"x0": 0, "x1": 7654323}]) for name in ("open", "hidden")]
        assert [(reply.status_code, "7654321" in reply.text) for reply in replies] == [(200, True), (200, False)]


@pytest.mark.parametrize(
    ("method", "path", "status", "mlflow_code"),
    [
        ("GET", "/v2/models/tiny/config", 404, None),
        ("GET", "/v2/models/tiny/versions/latest", 404, None),
        ("GET", "/v2/models/tiny/versions/2/ready", 404, None),
        ("GET", "/v2/models/broken/ready", 503, None),
        ("GET", "/v2/models/tiny/infer", 405, None),
        ("POST", "/v2/models/tiny/infer", 400, None),
        ("GET", "/v1", 404, None),
        ("GET", "/v1/models/tiny:predict", 405, None),
        ("GET", "/v1/models/broken", 503, None),
        ("POST", "/v1/models/tiny:predict", 400, None),
        ("GET", "/invocations", 405, "BAD_REQUEST"),
        ("POST", "/health", 405, "BAD_REQUEST"),
        ("POST", "/invocations", 400, "BAD_REQUEST"),
        ("POST", "/invocations/more", 404, "ENDPOINT_NOT_FOUND"),
    ],
)
def test_each_protocol_has_its_own_errors(client, method, path, status, mlflow_code):
    reply = client.open(path, method=method, json={})
    assert (reply.status_code, reply.content_type) == (status, "application/json")
    assert set(reply.json) == ({"error_code", "message"} if mlflow_code else {"error"})
    assert reply.json.get("error_code") == mlflow_code
    assert ("Retry-After" in reply.headers, "Allow" in reply.headers) == (status == 503, status == 405)


def test_readiness_needs_a_model(client, tmp_path):
    empty = app_on(tmp_path).test_client()
    for path in ("/ping", "/health", "/v2/health/ready"):
        assert (client.get(path).status_code, empty.get(path).status_code) == (200, 503)
    assert empty.get("/v2/health/live").json == {"live": True}
    assert empty.get("/v1/models").json == {"models": []}
    assert "tiny" in client.get("/v1/models").json["models"]


@pytest.mark.parametrize(
    "body",
    [
        {"instances": [[3, 0], [0, 1]]},
        {"instances": [{"x1": [0], "x0": [3]}, {"x0": 0, "x1": 1}]},
        {"inputs": {"x1": [0, 1], "x0": [3, 0]}},
        {"inputs": {"any name": [[3, 0], [0, 1]]}},
        {"dataframe_records": [{"0": 3, "1": 0}, {"0": 0, "1": 1}]},
        {"dataframe_split": {"data": [[3, 0], [0, 1]]}},
        {"dataframe_split": {"index": [5, 9], "columns": ["x1", "x0"], "data": [[0, 3], [1, 0]]}},
        "x1,x0\n0,3\n1,0\n",
        "0,1\n3,0\n0,1\n",
    ],
)
def test_layouts_give_the_worked_example(client, body):
    sent = {"data": body, "content_type": "text/csv"} if isinstance(body, str) else {"json": body}
    reply = client.post("/invocations?include=scores", **sent).json
    assert (reply["predictions"], reply["scores"]) == (["yes", "no"], pytest.approx([0.5, -0.5]))
    if "instances" in body or "inputs" in body:
        as_curl_does = {"data": json.dumps(body), "content_type": "application/x-www-form-urlencoded"}
        assert client.post("/v1/models/tiny:predict", **as_curl_does).json == {"predictions": ["yes", "no"]}


def test_columns_go_by_name_where_they_have_one(client):
    split = {"columns": ["X3", "X2", "X1", "X0"], "data": [[0.2, 1.4, 3.5, 5.1]]}  # a setosa, backwards
    assert client.post("/invocations?model=iris-knn", json={"dataframe_split": split}).json["predictions"] == [0]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"inputs": [[3, 0]], "instances": [[3, 0]]}, "exactly one of"),
        ({"inputs": {"x0": [3, 0], "x1": [0]}}, 'has 1 values, but "x0" has 2'),
        ({"dataframe_split": {"columns": ["x0", "x0"], "data": [[3, 0]]}}, "two columns have this name"),
        ({"dataframe_split": {"columns": ["x0", "x1"], "data": [[3, 0], [1]]}}, "row 1: expected an array of 2"),
        ({"inputs": [[3, 0]], "params": {"predict_method": "predict_proba"}}, "is not an option here"),
    ],
)
def test_doubtful_tables_are_refused(client, body, cause):
    assert cause in client.post("/invocations", json=body).json["message"]


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("path", ASKING)
def test_no_damaged_request_is_a_server_error(client, path):
    odd = [None, True, -1, 0, 2, 2.5, 10**30, float("nan"), float("inf"), "", "x0", "BYTES", [], {}, [[]], [{}], [1, 2]]
    odd += [[[1, 2], [3]], {"x0": [1]}, {"x0": []}, {"binary_data_size": 0}, {"binary_data": True}, [None], [[[1]]]]
    chance, statuses = random.Random(7), set()
    for _ in range(400):
        body = copy.deepcopy(ASKING[path]([ROW, dict(ROW)]))
        for _ in range(chance.randint(1, 2)):
            holder, key = chance.choice(list(places(body)))
            if isinstance(holder, dict) and chance.random() < 0.3:
                key = chance.choice(["parameters", "params", "id", "inputs", "include", "version", "dataframe_records"])
            holder[key] = copy.deepcopy(chance.choice(odd))
        reply = client.post(path.format("tiny"), data=json.dumps(body))
        assert reply.status_code < 500, body
        statuses.add(reply.status_code)
    assert 200 in statuses
    assert statuses & {400, 422}

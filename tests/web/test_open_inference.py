import base64
import gzip
import json
import struct
import zlib

import joblib
import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC, SVR, OneClassSVM

from kernelglass.web.protocols.open_inference.outputs import datatype_of
from tests.web.test_protocols import app_on

LENGTH = "Inference-Header-Content-Length"
INFER = "/v2/models/tiny/infer"
# The worked example scores (x0 + x1) / 2 - 1.
TENSOR = {"name": "input-0", "datatype": "FP64", "shape": [2, 2], "data": [3, 0, 0, 1]}
SCORES = [{"name": "decision_function"}]


def post_binary(client, data, datatype="FP64", shape=(2, 2), size=None, length=None, **more):
    parameters = {"binary_data_size": len(data) if size is None else size}
    tensor = {"name": "x", "datatype": datatype, "shape": shape, "parameters": parameters}
    head = json.dumps({"inputs": [tensor], "outputs": SCORES, **more}).encode()
    return client.post(INFER, data=head + data, headers={LENGTH: len(head) if length is None else length})


def strings(*texts):
    return b"".join(struct.pack("<I", len(text)) + text for text in texts)


@pytest.mark.parametrize(
    ("datatype", "data"),
    [
        *(
            (f"{name}{bits}", np.array([3, 0, 0, 1], f"<{kind}{bits // 8}").tobytes())
            for name, kind in (("UINT", "u"), ("INT", "i"), ("FP", "f"))
            for bits in (8, 16, 32, 64)
            if (name, bits) != ("FP", 8)
        ),
        ("BF16", bytes.fromhex("4040 0000 0000 803f")),
        ("BYTES", strings(b"3", b"0", b"0.0", b"1")),
    ],
)
def test_every_binary_datatype(client, datatype, data):
    assert post_binary(client, data, datatype).json["outputs"][0]["data"] == pytest.approx([0.5, -0.5])


def test_signs_truths_and_empty_strings_keep_their_meaning(client):
    assert post_binary(client, b"\xfe\x00", "INT8", [2]).json["outputs"][0]["data"] == pytest.approx([-2])
    assert "got true" in post_binary(client, b"\x01\x00", "BOOL", [2]).json["error"]
    assert '"x1": the value is missing' in post_binary(client, strings(b"1", b""), "BYTES", [2]).json["error"]


@pytest.mark.parametrize(
    "inputs",
    [
        [TENSOR],
        [TENSOR | {"data": [[3, 0], [0, 1]]}],
        [TENSOR | {"datatype": "INT64", "shape": [2.0, 2.0], "data": [3.0, 0.0, 0.0, 1.0]}],
        [
            TENSOR | {"name": "x1", "shape": [2], "data": [0, 1]},
            TENSOR | {"name": "x0", "shape": [2, 1], "data": [[3], [0]]},
        ],
    ],
)
def test_json_layouts(client, inputs):
    body = {"id": "7", "model_name": "tiny", "parameters": {"content_type": "pd"}, "inputs": inputs}
    assert client.post(INFER, json=body).json == {
        "model_name": "tiny",
        "model_version": "1",
        "id": "7",
        "parameters": {"digest": client.get("/models/tiny").json["digest"], "classes": '["no", "yes"]'},
        "outputs": [{"name": "predict", "datatype": "BYTES", "shape": [2, 1], "data": ["yes", "no"]}],
    }


TEXTS = ["café closed", "lovely staff", "staff closed early"]
READER = make_pipeline(TfidfVectorizer(), LinearRegression()).fit(TEXTS, [1, 5, 2])
SHADES = make_pipeline(
    SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore"), LinearRegression()
)
SHADES.fit(np.array([["red"], ["red"], ["None"], ["blue"]], object), [1, 1, 2, 9])


@pytest.fixture(scope="module")
def infer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("declared")
    joblib.dump(READER, folder / "reader.joblib")
    joblib.dump(LinearRegression().fit([[0], [1]], [0, 1]), folder / "echo.joblib")
    joblib.dump(SHADES, folder / "shades.joblib")
    client = app_on(folder).test_client()

    def ask(model, datatype, data, content_type=None, **more):
        tensor = {"name": "x", "datatype": datatype, "shape": [len(data), 1], "data": data}
        inputs = [tensor | {"parameters": {"content_type": content_type}}]
        reply = client.post(f"/v2/models/{model}/infer", json={"inputs": inputs, **more}).json
        return reply.get("error") or reply["outputs"][0]["data"]

    return ask


@pytest.mark.parametrize(
    ("datatype", "sent", "held"),
    [
        ("FP64", [2**24 + 1, "0.1"], [2**24 + 1, 0.1]),
        ("FP32", [2**24 + 1, "0.1", True], [2**24, 13421773 / 2**27, 1]),
        ("FP16", [2049, 0.1], [2048, 819 / 2**13]),
        ("BF16", [257, 259, -3.2], [256, 260, -3.203125]),
        ("INT8", [-128, 3.0, "4"], [-128, 3, 4]),
    ],
)
def test_json_numbers_are_what_their_datatype_holds(infer, datatype, sent, held):
    assert infer("echo", datatype, sent) == pytest.approx(held, rel=1e-12)


@pytest.mark.parametrize(
    ("datatype", "value"),
    [("INT32", 1.7), ("INT8", 128), ("UINT8", -1), ("BOOL", 2), ("FP16", 7e4), ("FP32", 1e39), ("FP64", "red")],
)
def test_a_value_that_its_datatype_cannot_hold_is_refused(infer, datatype, value):
    assert f"the datatype {datatype} cannot hold" in infer("echo", datatype, [1, value])


@pytest.mark.parametrize(
    ("content_type", "encode"),
    [("base64", lambda text: base64.b64encode(text.encode()).decode()), ("pd_json", json.dumps), ("str", str)],
)
def test_texts_are_decoded_by_their_content_type(infer, content_type, encode):
    sent, expected = list(map(encode, TEXTS)), pytest.approx(READER.predict(TEXTS))
    assert infer("reader", "BYTES", sent, content_type, parameters={"content_type": "pd"}) == expected
    assert infer("reader", "BYTES", sent, parameters={"content_type": content_type}) == expected


@pytest.mark.parametrize(
    ("content_type", "value", "cause"),
    [
        ("base64", "lovely staff", "not UTF-8 text in base64"),
        ("base64", "/w==", "not UTF-8 text in base64"),
        ("pd_json", "staff", "not JSON text"),
        ("hex", "6869", "not supported"),
    ],
)
def test_texts_that_cannot_be_decoded_are_refused(infer, content_type, value, cause):
    assert cause in infer("reader", "BYTES", [value], content_type)


def test_pythons_words_for_a_missing_string_are_missing_unless_they_are_categories(infer):
    expected = SHADES.predict(np.array([[np.nan], [np.nan], ["None"]], object))
    assert infer("shades", "BYTES", ["nan", "<NA>", "None"]) == pytest.approx(expected)


def test_a_binary_reply_follows_the_order_of_the_outputs(client):
    outputs = [*SCORES, {"name": "explanation", "parameters": {"binary_data": False}}, {"name": "predict"}]
    parameters = {"binary_data_output": True, "top": 0, "include": "vectors,features"}
    reply = client.post(INFER, json={"inputs": [TENSOR], "outputs": outputs, "parameters": parameters})
    end = int(reply.headers[LENGTH])
    assert struct.unpack_from("<2d", reply.data, end) == pytest.approx((0.5, -0.5))
    assert reply.data[end + 16 :] == strings(b"yes", b"no")
    explanation = json.loads(json.loads(reply.data[:end])["outputs"][1]["data"][0])
    assert (explanation["vector"], explanation["decisions"][0]["terms"]) == ([3, 0], [])


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ({"data": bytes(31)}, 400, "needs 32 bytes of FP64, but 31"),
        ({"size": 33}, 400, "32 bytes are left"),
        ({"size": -1}, 400, "binary_data_size is -1"),
        ({"size": 24}, 400, "8 bytes after the JSON"),
        ({"length": 9999}, 400, LENGTH),
        ({"length": "-1"}, 400, LENGTH),
        ({"shape": [-2, -2]}, 400, "the shape must be"),
        ({"shape": [2**62, 0]}, 400, "the shape must be"),
        ({"shape": [1, 2, 2]}, 400, "the shape must be"),
        ({"shape": [2**40, 2**40]}, 413, "The shapes hold"),
        ({"shape": [10_001, 2]}, 413, "at most 10000 rows"),
        ({"datatype": "FP128"}, 400, "Choose from"),
        ({"datatype": "BYTES"}, 400, "not exactly 4 strings"),
        ({"datatype": "BYTES", "shape": [1], "data": b"\xff\xff\xff\xff1"}, 400, "not exactly 1 strings"),
        ({"datatype": "BYTES", "data": strings(b"\xff")}, 400, "not valid UTF-8"),
        ({"outputs": [{"name": "predict_proba"}]}, 400, 'has no "predict_proba"'),
        ({"outputs": [{"name": "labels"}]}, 400, '"labels" is unknown'),
        ({"outputs": [{"name": "predict", "parameters": {"classification": 2}}]}, 400, "not supported"),
        ({"outputs": [{"name": "predict", "parameters": {"content_type": "base64"}}]}, 400, "cannot have"),
        ({"parameters": {"digest": "0"}}, 409, "not the one sent"),
    ],
)
def test_refusals_name_their_cause(client, options, status, cause):
    reply = post_binary(client, **{"data": bytes(32), **options})
    assert reply.status_code == status
    assert cause in reply.json["error"]


@pytest.mark.parametrize("data", [[3, 0, 0], [[3, 0, 0], [1]], [[3, 0], 1], [3, 0, [0], 1]])
def test_json_data_must_fit_its_shape(client, data):
    assert client.post(INFER, json={"inputs": [TENSOR | {"data": data}]}).status_code == 400


@pytest.mark.parametrize(("encoding", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_a_compressed_body_is_held_to_the_limit_when_unpacked(client_with, encoding, pack):
    client, body = client_with(max_body_bytes=1000), json.dumps({"inputs": [TENSOR]}).encode()
    sent = [pack(body.ljust(1000)), pack(body.ljust(1001)), pack(body)[:-3], pack(body) * 2, body]
    statuses = [client.post(INFER, data=data, headers={"Content-Encoding": encoding}).status_code for data in sent]
    assert statuses == [200, 413, 400, 400, 400]


@pytest.mark.parametrize("model", ["tiny", "secret", "iris-svm", "iris-knn", "iris-svr", "iris-novelty"])
def test_the_metadata_lists_exactly_what_a_model_gives(client, model):
    metadata = client.get(f"/v2/models/{model}/versions/1").json
    width = metadata["inputs"][0]["shape"][1]
    inputs, given = [TENSOR | {"shape": [1, width], "data": [2] * width}], []
    for name in ("predict", "predict_proba", "decision_function", "explanation"):
        reply = client.post(f"/v2/models/{model}/infer", json={"inputs": inputs, "outputs": [{"name": name}]})
        for output in reply.json.get("outputs", []):
            given.append({"name": name, "datatype": output["datatype"], "shape": [-1, output["shape"][1]]})
    assert (metadata["versions"], metadata["outputs"]) == (["1"], given)


def test_binary_predictions_of_each_task_are_scikit_learns(client):
    flowers, species = load_iris(return_X_y=True)
    for name, estimator, rows in (
        ("svm", SVC().fit(flowers, species), flowers[::9]),
        ("svr", SVR().fit(flowers[:, :3], flowers[:, 3]), flowers[::9, :3]),
        ("novelty", OneClassSVM().fit(flowers), flowers[::9]),
    ):
        inputs = [TENSOR | {"shape": rows.shape, "data": rows.tolist()}]
        body = {"inputs": inputs, "parameters": {"binary_data_output": True}}
        reply, expected = client.post(f"/v2/models/iris-{name}/infer", json=body), estimator.predict(rows)
        labels = np.frombuffer(reply.data[int(reply.headers[LENGTH]) :], expected.dtype)
        np.testing.assert_allclose(labels, expected, atol=1e-9)


@pytest.mark.parametrize(
    ("labels", "datatype"),
    [([False, True], "BOOL"), ([0, 2**63], "UINT64"), ([-1, 2**63], "BYTES"), ([1.0, -1], "FP64"), ([1, "?"], "BYTES")],
)
def test_a_datatype_holds_every_label(labels, datatype):
    assert datatype_of(labels) == datatype

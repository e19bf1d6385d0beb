"""Requests that KServe or MLflow accept, and the names of an MLflow signature on every way in."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner
from sklearn.svm import SVC

import kernelglass
from kernelglass.cli import main
from kernelglass.client.instances import rows_of
from kernelglass.errors import InvalidInputError, UnsupportedModelError
from tests.web.test_protocols import ASKING, app_on

NAMES = ["age", "the household's income: a year's, #1 of the two, before any tax is taken off", "débt"]
ROWS = np.random.default_rng(0).normal(size=(80, 3)).round(3)
ESTIMATOR = SVC().fit(ROWS[:60], ROWS[:60, 0] > ROWS[:60, 2])
EXPECTED = ESTIMATOR.predict(ROWS[60:]).tolist()


def save_with_signature(folder, names):
    folder.mkdir()
    (folder / "model.pkl").write_bytes(pickle.dumps(ESTIMATOR))
    inputs = json.dumps([{"type": "double", "name": name, "required": True} for name in names])
    description = {"flavors": {"sklearn": {"pickled_model": "model.pkl"}}, "signature": {"inputs": inputs}}
    (folder / "MLmodel").write_text(yaml.safe_dump(description))
    return folder


def backwards(names):
    return pd.DataFrame(ROWS[60:], columns=names).iloc[:, ::-1]


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output


def labels_in(reply):
    assert reply.status_code == 200, reply.text
    if "outputs" in reply.json:
        return next(output["data"] for output in reply.json["outputs"] if output["name"] == "predict")
    return reply.json.get("predictions") or [each["prediction"] for each in reply.json["explanations"]]


@pytest.fixture(scope="module")
def signed(tmp_path_factory):
    models = tmp_path_factory.mktemp("signed")
    run("import", save_with_signature(models / "copied", NAMES), "--name", "imported", "--models", models)
    return app_on(models).test_client()


@pytest.mark.parametrize("model", ["copied", "imported"])
@pytest.mark.parametrize("names", [NAMES, ["x0", "x1", "x2"]])
def test_signature_names_in_every_protocol(signed, model, names):
    frame = backwards(names)
    for path, body in ASKING.items():
        assert labels_in(signed.post(path.format(model), json=body(frame.to_dict("records")))) == EXPECTED
    path = f"/invocations?model={model}"
    for sent in (
        {"json": {"dataframe_records": frame.to_dict("records")}},
        {"data": frame.to_csv(index=False), "content_type": "text/csv"},
    ):
        assert signed.post(path, **sent).json == {"predictions": EXPECTED}
    features = signed.get(f"/models/{model}").json["features"]
    assert [(each["name"], each["alias"]) for each in features] == list(zip(["x0", "x1", "x2"], NAMES, strict=True))


def test_numbered_columns_go_by_position_and_strange_ones_are_refused(signed):
    for columns, status in (range(3), 200), (list("abc"), 400):
        frame = pd.DataFrame(ROWS[60:], columns=columns)
        for sent in (
            {"json": {"dataframe_split": frame.to_dict("split")}},
            {"data": frame.to_csv(index=False), "content_type": "text/csv"},
        ):
            reply = signed.post("/invocations?model=copied", **sent)
            assert (reply.status_code, reply.json.get("predictions", EXPECTED)) == (status, EXPECTED)


@pytest.mark.parametrize("names", [NAMES, ["x1", "x2", "x3"], ["1", "2", "3"]])
def test_signature_names_in_python_and_on_the_command_line(tmp_path, names):
    folder = save_with_signature(tmp_path / "model", names)
    model, frame = kernelglass.load(folder), backwards(names)
    as_the_client_sends = list(rows_of(frame, lambda: names))
    for instances in frame, as_the_client_sends, backwards(["x0", "x1", "x2"]), ROWS[60:]:
        assert model.predict(instances).predictions == EXPECTED
    with pytest.raises(InvalidInputError, match="left out"):
        model.predict(frame.iloc[:, 1:])
    frame.to_csv(tmp_path / "rows.csv", index=False)
    run("predict", "model", "--models", tmp_path, tmp_path / "rows.csv", "-o", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").prediction.tolist() == EXPECTED


def test_signature_that_shuffles_our_own_names_is_refused(tmp_path):
    with pytest.raises(UnsupportedModelError, match="could mean either"):
        kernelglass.load(save_with_signature(tmp_path / "model", ["x2", "x1", "x0"]))


@pytest.mark.parametrize(
    "instances",
    [
        [{"x0": [3, 0, 4], "x1": [0, 0, 0]}],
        [{"x1": 0, "x0": [3, 0]}, {"x0": [4], "x1": [0]}],
        [[{"x0": 3, "x1": 0}], [{"x1": 0, "x0": 0}, {"x0": 4, "x1": 0}]],
    ],
)
def test_kserve_instances_of_several_rows(client, client_with, instances):
    for verb in "predict", "explain":
        assert client.post(f"/v1/models/tiny:{verb}", json={"instances": instances}).json["predictions"] == [
            "yes",
            "no",
            "yes",
        ]
    assert (
        client_with(max_predict_rows=2).post("/v1/models/tiny:predict", json={"instances": instances}).status_code
        == 413
    )


def test_kserve_columns_of_unequal_length(client):
    reply = client.post("/v1/models/tiny:predict", json={"instances": [{"x0": [3, 0], "x1": [0]}]})
    assert (reply.status_code, "another column has 2" in reply.json["error"]) == (400, True)


def test_v2_with_a_final_slash(client):
    assert client.get("/v2/").json["name"] == "kernelglass"


@pytest.mark.parametrize(
    ("path", "body", "count", "reading"),
    [
        ("/invocations", "1,2,3\n5.1,3.5,1.4\n6,3.0,5.2\n", 2, "a header"),
        ("/invocations", "1,2,3\n5,3,1\n6,3,5\n", 3, "a row"),
        ("/invocations", "2,4,6\n5.1,3.5,1.4\n", 2, "a row"),
        ("/predict", "1,2,3\n5.1,3.5,1.4\n", 2, "a row"),
        ("/invocations", "400.0,410.0,420.0\n5.1,3.5,1.4\n", 2, "a row"),
        ("/invocations", "5,3,2\n5.1,3.5,1.4\n", 2, None),
    ],
)
def test_first_line_that_may_be_a_header_of_numbers(client, path, body, count, reading):
    reply = client.post(f"{path}?model=iris-svr", data=body, content_type="text/csv").json
    assert len(reply["predictions"]) == count
    assert f"was read as {reading}." in str(reply["warnings"]) if reading else "warnings" not in reply

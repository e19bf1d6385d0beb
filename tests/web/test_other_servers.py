"""Requests that KServe or MLflow accept, and the names of an MLflow signature on every way in."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

import kernelglass
from kernelglass.cli import main
from kernelglass.client.instances import rows_of
from kernelglass.errors import InvalidInputError, UnsupportedModelError
from tests.web.test_protocols import ASKING, app_on, tensors

NAMES = ["age", "the household's income: a year's, #1 of the two, before any tax is taken off", "débt"]
ROWS = np.random.default_rng(0).normal(size=(80, 3)).round(3)
ESTIMATOR = SVC().fit(ROWS[:60], ROWS[:60, 0] > ROWS[:60, 2])
EXPECTED = ESTIMATOR.predict(ROWS[60:]).tolist()


def save_with_signature(folder, names, kind="double"):
    folder.mkdir()
    (folder / "model.pkl").write_bytes(pickle.dumps(ESTIMATOR))
    inputs = json.dumps([{"type": kind, "name": name, "required": True} for name in names])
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


WIDE = np.random.default_rng(1).integers(0, 9, (40, 12))
SUM = LinearRegression().fit(WIDE, WIDE @ np.arange(12))
IMPUTING = make_pipeline(SimpleImputer(), LinearRegression()).fit(pd.DataFrame(ROWS, columns=list("abc")), ROWS.sum(1))
COLOURS = make_pipeline(OneHotEncoder(), LinearRegression()).fit([["red"], ["blue"]], [1, 2])


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    models = tmp_path_factory.mktemp("moved")
    for name, estimator in {"sum": SUM, "imputing": IMPUTING, "colours": COLOURS}.items():
        (models / f"{name}.pkl").write_bytes(pickle.dumps(estimator))
    return app_on(models).test_client()


def keyed_requests(frame):
    """Each layout whose values go by key, so that their order says nothing."""
    records, columns = frame.to_dict("records"), frame.to_dict("list")
    yield "/v2/models/sum/infer", json.dumps(tensors(records))
    yield "/invocations?model=sum", json.dumps({"dataframe_records": records})
    for path in "/invocations?model=sum", "/v1/models/sum:predict":
        yield path, json.dumps({"instances": records})
        yield path, json.dumps({"inputs": columns})


def frame_requests(frame):
    body = tensors(frame.to_dict("records")) | {"parameters": {"content_type": "pd"}}
    yield "/v2/models/sum/infer", {"json": body}
    yield "/invocations?model=sum", {"json": {"dataframe_split": frame.to_dict("split")}}
    yield "/invocations?model=sum", {"data": frame.to_csv(index=False), "content_type": "text/csv"}


@pytest.mark.parametrize("seed", range(3))
def test_numbered_keys_go_by_number_in_any_order(moved, seed):
    frame = pd.DataFrame(WIDE[:3]).rename(columns=str).sample(frac=1, axis=1, random_state=seed)
    for path, body in keyed_requests(frame):
        assert labels_in(moved.post(path, data=body)) == pytest.approx(SUM.predict(WIDE[:3]))
    for path, sent in frame_requests(frame):  # the other servers would go by position
        assert moved.post(path, **sent).status_code == 400


def test_names_that_the_model_lacks_need_the_order_of_a_data_frame(moved):
    frame = pd.DataFrame(WIDE[:3], columns=list("lkjihgfedcba"))
    for path, body in keyed_requests(frame):
        reply = moved.post(path, data=body)
        assert (reply.status_code, "fitted without names" in reply.text) == (400, True)
    for path, sent in frame_requests(frame):
        assert labels_in(moved.post(path, **sent)) == pytest.approx(SUM.predict(WIDE[:3]))


@pytest.mark.parametrize("header", [range(12), range(1, 13), np.arange(400.0, 520, 10)])
def test_a_first_line_of_column_numbers_is_mlflows_header(moved, header):
    rows = np.vstack([WIDE[:2], header])
    body = pd.DataFrame(rows, columns=header).to_csv(index=False)
    reply = moved.post("/invocations?model=sum", data=body, content_type="text/csv")
    assert labels_in(reply) == pytest.approx(SUM.predict(rows))


def test_a_numbered_column_of_categories(moved):
    reply = moved.post("/invocations?model=colours", data="0\nblue\nred\n", content_type="text/csv")
    assert labels_in(reply) == pytest.approx([2, 1])


def test_a_first_line_of_values_is_refused_where_mlflow_would_drop_it(moved):
    sent = {"data": pd.DataFrame(WIDE[:3]).to_csv(index=False, header=False), "content_type": "text/csv"}
    assert "looks like a row of data" in moved.post("/invocations?model=sum", **sent).json["message"]
    assert labels_in(moved.post("/predict?model=sum", **sent)) == pytest.approx(SUM.predict(WIDE[:3]))


def test_our_own_route_says_how_it_read_a_doubtful_first_line(client):
    reply = client.post("/predict?model=iris-svr", data="1,2,3\n5.1,3.5,1.4\n", content_type="text/csv").json
    assert (len(reply["predictions"]), "was read as a row." in str(reply["warnings"])) == (2, True)


@pytest.mark.parametrize(
    ("path", "layout"),
    [("/invocations?model=imputing", "dataframe_records"), ("/v1/models/imputing:predict", "instances")],
)
def test_a_key_that_only_other_records_have_is_missing(moved, path, layout):
    records = [{"a": 1, "b": 2}, {"c": 3, "a": 4}, {"b": 5}]
    expected = IMPUTING.predict(pd.DataFrame(records))
    assert labels_in(moved.post(path, json={layout: records})) == pytest.approx(expected)
    for doubtful in records[:1], [*records, {"a": 1, "b": 2, "cc": 3}]:
        assert "left out" in moved.post(path, json={layout: doubtful}).text
    respelled = [{"a": 1, "b": 2, "c": 3}, {"a": 1, "b": 2, "C": 3}]
    assert labels_in(moved.post(path, json={layout: respelled})) == pytest.approx([6, 6])


def test_params_are_ignored_as_by_mlflow_unless_nearly_ours(client):
    def ask(params):
        return client.post("/invocations", json={"inputs": [[3, 0]], "params": params}).json

    assert ask({"temperature": 0.5, "top_k": 3, "predict_method": "predict"}) == {"predictions": ["yes"]}
    assert 'Did you mean "version"?' in ask({"versoin": 2})["message"]


def test_a_misspelled_key_of_a_split_frame_is_refused(client):
    reply = client.post("/invocations", json={"dataframe_split": {"column": ["x1", "x0"], "data": [[0, 3]]}})
    assert '"column" is unknown' in reply.json["message"]


def test_a_signature_that_mlflow_decodes_from_base64_is_refused(tmp_path):
    with pytest.raises(UnsupportedModelError, match="binary"):
        kernelglass.load(save_with_signature(tmp_path / "model", NAMES, "binary"))

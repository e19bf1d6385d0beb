"""The task `search`, on every surface. Expected rows and distances are scikit-learn's."""

import csv
import io
import json
from dataclasses import asdict
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kernelglass
from kernelglass.core.settings import Settings
from kernelglass.errors import InvalidInputError, TooLargeError, UnsupportedModelError, VerificationError
from kernelglass.explain.options import INCLUDES, ExplainOptions
from kernelglass.service.inference import Inference
from tests.frozen.surfaces import COMMAND_LINE, http_client

_random = np.random.default_rng(0)
COLUMNS = [f"e{j}" for j in range(6)]
ROWS, QUERIES = _random.normal(size=(60, 6)) * np.arange(1, 7), _random.normal(size=(4, 6))
IDS = np.array([f"doc-{row}" for row in range(len(ROWS))])
COSINE = NearestNeighbors(n_neighbors=3, metric="cosine").fit(ROWS)


def assert_found(reply, k, names=IDS):
    distances, rows = COSINE.kneighbors(QUERIES, k)
    assert reply["neighbors"] == names[rows].tolist()
    assert reply["predictions"] == names[rows[:, 0]].tolist()
    np.testing.assert_allclose(reply["distances"], distances, atol=1e-12)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    models = folder / "models"
    for name in ("docs", "hidden", "silent", "secret"):
        kernelglass.publish(COSINE, name, models, data=ROWS, ids=IDS)
    (models / "hidden.toml").write_text('redact = "*"')
    (models / "silent.toml").write_text("explain = false")
    (models / "secret.toml").write_text('explain = false\nredact = ["x0"]')
    joblib.dump(COSINE, models / "bare.joblib")
    joblib.dump(KNeighborsClassifier().fit(ROWS, ROWS[:, 0] > 0), models / "vote.joblib")
    pd.DataFrame(ROWS, columns=COLUMNS).assign(id=IDS, sign=ROWS[:, 0] > 0).to_csv(folder / "rows.csv", index=False)
    pd.DataFrame(QUERIES).add_prefix("x").to_csv(folder / "queries.csv", index=False)

    def run(*words):
        return CliRunner().invoke(COMMAND_LINE, [*map(str, words), "--models", str(models)], catch_exceptions=False)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KERNELGLASS_CACHE_DIR", str(folder / "cache"))
        http = http_client(models, folder / "cache")

        def post(path, model="docs", **options):
            return http.post(path, json={"model": model, "instances": QUERIES.tolist(), **options})

        yield SimpleNamespace(folder=folder, models=models, http=http, post=post, run=run)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_pipeline_finds_what_scikit_learn_finds(metric, dtype, tmp_path):
    rows = ROWS.astype(dtype)
    pipeline = make_pipeline(StandardScaler(), NearestNeighbors(metric=metric)).fit(rows)
    order = np.random.default_rng(1).permutation(len(rows))  # ids go with the values, whatever the data's order
    model = kernelglass.load(kernelglass.publish(pipeline, "m", tmp_path, data=rows[order], ids=IDS[order]).path)
    for k in (None, 1, np.int64(17), len(rows)):
        distances, found = pipeline[-1].kneighbors(pipeline[0].transform(QUERIES), k)
        result = model.predict(QUERIES, k=k)
        assert result.neighbors == IDS[found].tolist()
        np.testing.assert_allclose(result.distances, distances, atol=1e-5)
        explained = model.explain(QUERIES, k=k, include=["vectors"])
        assert [[each.id for each in one.neighbors] for one in explained.explanations] == result.neighbors
        kernelglass.verify(explained, model.card)


def test_texts_saved_in_pieces(tmp_path):
    texts, asked = ["red fox", "red red hen", "old grey fox den", "tall tree"], ["grey hen fox"]
    words = TfidfVectorizer().fit(texts)
    search = NearestNeighbors(metric="cosine").fit(words.transform(texts))  # its default k is above its rows
    joblib.dump({"vectorizer": words, "index": search}, tmp_path / "m.joblib")
    result = kernelglass.load(tmp_path / "m.joblib").predict(asked)
    distances, rows = search.kneighbors(words.transform(asked), 4)
    assert result.neighbors == rows.tolist()
    np.testing.assert_allclose(result.distances, distances)


def test_publishing_refuses_targets_and_another_behaviour(tmp_path, monkeypatch):
    with pytest.raises(InvalidInputError, match="a search model has none"):
        kernelglass.publish(COSINE, "m", tmp_path, data=ROWS, targets=ROWS[:, 0])
    other, honest = NearestNeighbors().fit(ROWS), NearestNeighbors.kneighbors
    monkeypatch.setattr(NearestNeighbors, "kneighbors", lambda _, rows, k: honest(other, rows, k))
    with pytest.raises(UnsupportedModelError, match="kneighbors gives"):
        kernelglass.publish(COSINE, "m", tmp_path)


def test_every_protocol_takes_k(service):
    http, rows = service.http, QUERIES.tolist()
    assert_found(service.post("/predict").json, 3)
    assert_found(service.post("/predict", "bare", k=7).json, 7, np.arange(len(ROWS)))
    assert_found(service.post("/v1/models/docs:predict", k=2).json, 2)
    assert_found(http.post("/invocations", json={"inputs": rows, "params": {"model": "docs", "k": 4}}).json, 4)
    table = (service.folder / "queries.csv").read_bytes()
    assert_found(http.post("/predict?model=docs&k=6", data=table, content_type="text/csv").json, 6)
    tensor = {"name": "input-0", "datatype": "FP64", "shape": QUERIES.shape, "data": rows}
    outputs = http.post("/v2/models/docs/infer", json={"inputs": [tensor], "parameters": {"k": 5}}).json["outputs"]
    nearest, neighbors, distances = (np.reshape(each["data"], each["shape"]).tolist() for each in outputs)
    assert_found({"predictions": [row for (row,) in nearest], "neighbors": neighbors, "distances": distances}, 5)
    promised = http.get("/v2/models/docs").json["outputs"][:3]
    assert (
        [each["datatype"] for each in outputs] == [each["datatype"] for each in promised] == ["BYTES", "BYTES", "FP64"]
    )
    refused = http.post("/v2/models/vote/infer", json={"inputs": [tensor], "outputs": [{"name": "neighbors"}]})
    assert "this model has no" in refused.json["error"]


@pytest.mark.parametrize("path", ["/predict", "/explain"])
@pytest.mark.parametrize(("model", "k"), [*(("docs", k) for k in (0, -1, 61, 2.5, True, "all", [3], {})), ("vote", 3)])
def test_a_wrong_k_is_refused(service, path, model, k):
    reply = service.post(path, model, k=k)
    assert (reply.status_code, reply.json["errors"][0]["feature"]) == (422, "k")


def test_the_budgets_count_k(service):
    served, limited = kernelglass.load(service.models / "docs")._served, Inference(None, Settings(max_reply_values=400))
    assert_found(limited.predict(served, QUERIES, k=3), 3)
    assert limited.explain(served, QUERIES, ExplainOptions(k=3))["explanations"]
    with pytest.raises(TooLargeError, match="reply's size"):
        limited.predict(served, QUERIES, k=60)
    with pytest.raises(TooLargeError, match="reply's size"):
        limited.explain(served, QUERIES, ExplainOptions(k=60))


def test_the_ids_are_the_answer_whatever_is_hidden(service):
    assert_found(service.post("/predict", "silent").json, 3)
    assert service.post("/explain", "silent").status_code == 403
    shown = [service.post("/explain", name, include=INCLUDES) for name in ("docs", "hidden")]
    nearest = COSINE.kneighbors(QUERIES)[1][0, 0]
    assert [repr(float(ROWS[nearest, 0])) in reply.text for reply in shown] == [True, False]
    assert shown[1].json["explanations"][0]["neighbors"][0]["id"] == IDS[nearest]


@pytest.mark.parametrize("name", ["hidden", "secret"])
def test_a_redacted_search_gives_no_distance_anywhere(service, name):
    expected = IDS[COSINE.kneighbors(QUERIES)[1]].tolist()
    for path in ("/predict", f"/v1/models/{name}:predict", "/invocations"):
        reply = service.post(path, name).json
        assert (reply["neighbors"], reply["distances"]) == (expected, None)
        assert "unavailable" in [each["code"] for each in reply["warnings"]]
    body = {"inputs": [{"name": "input-0", "datatype": "FP64", "shape": QUERIES.shape, "data": QUERIES.tolist()}]}
    for reply in (service.http.get(f"/v2/models/{name}"), service.http.post(f"/v2/models/{name}/infer", json=body)):
        assert [each["name"] for each in reply.json["outputs"] if each["name"] != "explanation"] == [
            "predict",
            "neighbors",
        ]
    refused = service.http.post(f"/v2/models/{name}/infer", json=body | {"outputs": [{"name": "distances"}]})
    assert "this model has no" in refused.json["error"]
    scored = service.run("predict", name, service.folder / "queries.csv").stdout
    assert scored.splitlines()[0].endswith("prediction,neighbor_1,neighbor_2,neighbor_3,warnings")


@pytest.mark.parametrize("model", ["docs", "vote"])
def test_top_is_not_ignored_in_silence(service, model):
    for options, expected in (({}, []), ({"top": 5}, ["top"])):
        warnings = service.post("/explain", model, **options).json["warnings"]
        assert [each["feature"] for each in warnings if each["code"] == "ignored_option"] == expected


@pytest.mark.parametrize(
    "change",
    [
        lambda first: first.update(prediction=first["neighbors"][1]["id"]),
        lambda first: first["neighbors"][1].update(distance=first["neighbors"][0]["distance"]),
        lambda first: first.update(neighbors=first["neighbors"][:1] * 3),
        lambda first: first.update(neighbors=[]),
    ],
)
def test_verify_notices_a_change(service, change):
    model = kernelglass.load(service.models / "docs")
    reply = asdict(model.explain(QUERIES, include=["vectors"]))
    change(reply["explanations"][0])
    with pytest.raises(VerificationError, match="row 0"):
        kernelglass.verify(reply, model.card)


def test_scoring_and_explaining_a_file(service):
    queries, (distances, rows) = service.folder / "queries.csv", COSINE.kneighbors(QUERIES, 4)
    scored = list(csv.DictReader(io.StringIO(service.run("predict", "docs", queries, "--k", 4).stdout)))
    assert [row["neighbor_4"] for row in scored] == IDS[rows[:, 3]].tolist()
    assert [float(row["distance_2"]) for row in scored] == pytest.approx(distances[:, 1])
    record = json.loads(service.run("explain", "docs", queries, "--k", 4, "--lines", 2, "--json").stdout)
    assert [each["id"] for each in record["neighbors"]] == IDS[rows[0]].tolist()
    text = service.run("explain", "docs", queries, "--k", 4, "--lines", 2).stdout
    assert IDS[rows[0, 3]] in text
    assert "weight" not in text


def test_train_makes_a_search_and_a_cosine_vote(service):
    def trained(name, *flags):
        done = service.run("train", service.folder / "rows.csv", "--name", name, "--id-column", "id", *flags)
        assert done.exit_code == 0, done.output
        return kernelglass.load(service.models / name)

    search = trained("found", "--task", "search", "--metric", "cosine", "--drop", "sign", "--k", 4)
    assert_found(asdict(search.predict(QUERIES)), 4)
    vote = trained("voted", "--kind", "knn", "--metric", "cosine", "--target", "sign")
    expected = KNeighborsClassifier(metric="cosine").fit(ROWS, ROWS[:, 0] > 0).predict_proba(QUERIES)
    np.testing.assert_allclose(vote.predict(QUERIES).probabilities, expected)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--task search --target sign", "has no target"),
        ("--task search --kind svm", "needs a kNN model"),
        ("--task search --weights distance", "--weights is for"),
        ("--task search --metric cosine --p 1", "--p is for"),
        ("--target sign --metric cosine", "--metric does not apply"),
    ],
)
def test_train_refuses_flags_without_effect(service, flags, words):
    assert words in service.run("train", service.folder / "rows.csv", "--name", "no", *flags.split()).stderr


def test_ids_that_are_bytes_become_their_text(tmp_path):
    published = kernelglass.publish(COSINE, "m", tmp_path, data=ROWS, ids=np.char.encode(IDS))
    nearest = COSINE.kneighbors(ROWS[:3])[1][:, 0]
    assert kernelglass.load(published.path).predict(ROWS[:3]).predictions == IDS[nearest].tolist()

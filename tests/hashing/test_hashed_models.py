"""The contract of a version with an index of either kind, on every surface."""

import json
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.sparse import random_array
from scipy.spatial.distance import cdist
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors, RadiusNeighborsRegressor
from sklearn.svm import SVC

import kernelglass
from kernelglass.errors import InvalidInputError, UnsupportedModelError, VerificationError
from kernelglass.numerics.approximate import recall
from kernelglass.numerics.hashing import tuning
from tests.frozen.surfaces import COMMAND_LINE, http_client

pytestmark = pytest.mark.full

random = np.random.RandomState(0)
_CLUSTERS = random.randint(120, size=2700)
ROWS, QUERIES = np.split((random.normal(size=(120, 32))[_CLUSTERS] + 0.5 * random.normal(size=(2700, 32))), [2400])
LABELS, AMOUNTS = random.randint(3, size=2400), random.normal(size=2400)
CASES = {
    "classes": (KNeighborsClassifier(), LABELS),
    "amounts": (KNeighborsRegressor(weights="distance"), AMOUNTS),
    "search": (NearestNeighbors(metric="cosine"), None),
}


@pytest.fixture(scope="module", params=["lsh", pytest.param("hnsw", marks=pytest.mark.full)])
def service(tmp_path_factory, request):
    models, cache = tmp_path_factory.mktemp("models"), tmp_path_factory.mktemp("cache")
    paths = {
        name: kernelglass.publish(estimator.fit(ROWS, targets), name, models, index=request.param, recall=0.9).path
        for name, (estimator, targets) in CASES.items()
    }
    kernelglass.publish(CASES["classes"][0], "exact", models)
    loaded = {name: kernelglass.load(path) for name, path in paths.items()}
    return SimpleNamespace(
        index=request.param, models=models, cache=cache, loaded=loaded, http=http_client(models, cache)
    )


def run(*words):
    return CliRunner().invoke(COMMAND_LINE, list(map(str, words)))


@pytest.mark.parametrize("name", CASES)
def test_the_cards_recall_holds_for_new_rows(service, name):
    model, truth = service.loaded[name], CASES[name][0].kneighbors(QUERIES)[1]
    explanations = model.explain(QUERIES, include=[]).explanations
    found = [{each.training_row for each in explanation.neighbors} for explanation in explanations]
    reached = np.mean([len(own & set(true)) / 5 for own, true in zip(found, truth, strict=True)])
    assert 0.9 <= model.card["index"]["recall"] == pytest.approx(reached - 0.01, abs=0.035)  # a graph's errs low
    assert reached < 1
    assert [each.prediction for each in explanations] == model.predict(QUERIES).predictions
    assert {each.looked_at for each in explanations} == {model.card["index"]["looked_at"]}


@pytest.mark.parametrize("name", CASES)
def test_verify_accepts_the_reply_but_no_claim_to_be_exact(service, name):
    body = {"model": name, "instances": QUERIES[:2].tolist(), "include": ["vectors", "robustness", "attributions"]}
    reply, card = service.http.post("/explain", json=body).json, service.loaded[name].card
    kernelglass.verify(reply, card)
    first = reply["explanations"][0]
    assert first["robustness"] is None
    assert "no radius is proven with an index" in str(reply["warnings"])
    radius = {"radius": 0.1, "unbounded": False, "norm": "l2", "method": "neighbor_gap"}
    changed = [{"explanations": [first | change]} for change in ({"looked_at": len(ROWS)}, {"robustness": radius})]
    for change in ({"exact": True}, {"exact": None}, *changed):
        with pytest.raises(VerificationError):
            kernelglass.verify(reply | change, card)


@pytest.mark.parametrize(("name", "said"), [("classes", False), ("exact", "nothing")])
def test_every_protocol_says_that_it_is_not_exact(service, name, said):
    body = {"instances": QUERIES[:1].tolist()}
    routes = [f"{route}?model={name}" for route in ("/predict", "/explain", "/invocations")]
    routes += [f"/v1/models/{name}:{verb}" for verb in ("predict", "explain")]
    replies = [service.http.post(route, json=body) for route in routes]
    tensor = {"name": "input", "datatype": "FP64", "shape": [1, 32], "data": QUERIES[0].tolist()}
    v2 = service.http.post(f"/v2/models/{name}/infer", json={"inputs": [tensor]}).json["parameters"]
    v2 = {key: json.loads(text) for key, text in v2.items() if key != "digest"}
    assert {reply.status_code for reply in replies} == {200}
    assert {each.get("exact", "nothing") for each in (v2, *(reply.json for reply in replies))} == {said}


@pytest.mark.parametrize("k", [1, 40, len(ROWS)])
def test_a_search_finds_as_many_as_it_is_asked_for(service, k):
    model, point = service.loaded["search"], QUERIES[:1]
    found, explained = model.predict(point, k=k), model.explain(point, k=k, include=["vectors"])
    assert (found.exact, len(set(found.neighbors[0]))) == (False, k)
    np.testing.assert_allclose(found.distances, cdist(point, ROWS[found.neighbors[0]], "cosine"))
    kernelglass.verify(explained, model.card)


def test_novelty_stays_exact(service):
    explanations = service.loaded["classes"].explain(QUERIES, include=["novelty"]).explanations
    expected = CASES["classes"][0].kneighbors(QUERIES)[0].mean(axis=1)
    np.testing.assert_allclose([each.novelty.distance for each in explanations], expected)


def test_train_and_import_build_the_index_and_the_commands_say_so(service, tmp_path):
    table, models = pd.DataFrame(ROWS).add_prefix("x").assign(label=LABELS), ("--models", tmp_path / "models")
    table.to_csv(tmp_path / "rows.csv", index=False)
    table[:1].to_csv(tmp_path / "one.csv", index=False)
    flags = ("--target", "label", "--kind", "knn", "--holdout", 0, "--index", service.index)
    assert ": a search looks at" in run("train", tmp_path / "rows.csv", "--name", "t", *flags, *models).output
    joblib.dump(CASES["classes"][0], tmp_path / "m.joblib")
    assert (
        run(
            "import", tmp_path / "m.joblib", "--name", "m", "--index", service.index, "--recall", 0.9, *models
        ).exit_code
        == 0
    )
    imported, trained = (kernelglass.load(tmp_path / "models" / name) for name in "mt")
    assert imported.card["index"] == service.loaded["classes"].card["index"]
    stored = [
        [file.read_bytes() for file in sorted(folder.glob("*.index.*"))]
        for folder in (tmp_path / "models/m/1", service.models / "classes/1")
    ]
    assert stored[0] == stored[1] != []
    assert trained.card["index"]["recall"] >= 0.95
    asking = ("t", tmp_path / "one.csv", *models, "--cache-dir", service.cache, "--workers", 1)
    assert "not exact" in run("predict", *asking).stderr
    assert "may have missed a nearer one" in " ".join(run("explain", *asking).stdout.split())
    assert json.loads(run("explain", *asking, "--json").stdout)["exact"] is False


@pytest.mark.parametrize(
    ("estimator", "rows", "reason"),
    [
        (KNeighborsClassifier(), random.normal(size=(1000, 100)), "gains nothing"),
        (KNeighborsClassifier(), ROWS[:999], "has 999 rows"),
        (KNeighborsClassifier(), ROWS[:, :3], "a tree finds"),
        (KNeighborsClassifier(p=1), ROWS[:50], "neither plain Euclidean nor cosine"),
        (KNeighborsClassifier(), random_array((50, 400), density=0.02, format="csr"), "sparse"),
        (RadiusNeighborsRegressor(50), ROWS[:50], "k nearest"),
        (OneVsRestClassifier(KNeighborsClassifier()), ROWS[:50], "k nearest"),
        (SVC(), ROWS[:50], "k nearest"),
    ],
)
def test_a_refusal_says_why_and_publishes_nothing(estimator, rows, reason, tmp_path):
    with pytest.raises(UnsupportedModelError, match=reason):
        kernelglass.publish(estimator.fit(rows, LABELS[: rows.shape[0]]), "m", tmp_path, index="lsh")
    assert not list(tmp_path.iterdir())


def test_a_recall_that_is_missed_is_measured_on_fresh_rows_and_then_refused(tmp_path, monkeypatch):
    measured, groups = recall._measured, []
    monkeypatch.setattr(tuning, "_enough", lambda *_: 6)
    monkeypatch.setattr(recall, "_measured", lambda *given: groups.append(given[1]) or measured(*given))
    with pytest.raises(UnsupportedModelError, match="reached a recall of 0"):
        kernelglass.publish(KNeighborsClassifier().fit(ROWS, LABELS), "m", tmp_path, index="lsh")
    assert len(set(np.concatenate(groups))) == 3 * len(groups[0])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "options",
    [{"recall": 0.9}, {"index": "ivf"}, *({"index": "lsh", "recall": each} for each in (1, 95, "0.9", np.nan))],
)
def test_wrong_options_are_refused(options, tmp_path):
    with pytest.raises(InvalidInputError, match=r"index|recall"):
        kernelglass.publish(SVC(), "m", tmp_path, **options)

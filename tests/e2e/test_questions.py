"""Attributions, counterfactuals, robustness and novelty over HTTP, against scikit-learn and brute force."""

import json

import joblib
import numpy as np
import pandas as pd
import pytest
from jsonschema import Draft202012Validator
from scipy.sparse import random_array
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import kernelglass
from tests.explain.test_attributions import enumerated
from tests.frozen.surfaces import http_client
from tests.oracles import blobs

ALL = ["attributions", "counterfactual", "robustness", "novelty"]
ROWS, LABELS, QUERIES = blobs(2, rows=80, width=4)
QUERIES, BASELINE, RULES = QUERIES[:6], ROWS[:3], {"immutable": ["x0"]}
FITTED = {"svm": SVC(gamma=0.3).fit(ROWS, LABELS), "knn": KNeighborsClassifier().fit(ROWS, LABELS)}
# f = exp(-x^2) - exp(-(x - 2)^2): class 1 below x = 1.
LIBSVM = "svm_type c_svc\nkernel_type rbf\ngamma 1\nnr_class 2\ntotal_sv 2\nrho 0\nlabel 1 -1\nnr_sv 1 1\n"
LIBSVM += "SV\n1 1:0\n-1 1:2\n"


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    for name, estimator in FITTED.items():
        kernelglass.publish(estimator, name, models=models, data=ROWS)
    wide = random_array((20, 5000), density=0.002, format="csr", rng=0)
    joblib.dump(SVC().fit(wide, np.arange(20) % 2), models / "wide.joblib")
    (models / "line.libsvm").write_text(LIBSVM)
    return http_client(models, tmp_path_factory.mktemp("cache"))


def explain(http, model, instances=QUERIES, **options):
    reply = http.post("/explain", json={"model": model, "instances": np.asarray(instances).tolist(), **options})
    assert reply.status_code == 200, reply.text
    return reply.json


def test_attributions_equal_enumeration(http):
    explanations = explain(http, "svm", baseline=BASELINE.tolist())["explanations"]
    for query, explanation in zip(QUERIES, explanations, strict=True):
        found = list(explanation["decisions"][0]["attributions"]["values"].values())
        assert found == pytest.approx(enumerated(FITTED["svm"].decision_function, query, BASELINE), abs=1e-9)


@pytest.mark.parametrize("name", FITTED)
def test_the_other_three_hold(http, name):
    usual = np.sort(cdist(ROWS, ROWS))[:, 1:6].mean(axis=1)
    explanations = explain(http, name, include=ALL, counterfactual=RULES)["explanations"]
    for query, explanation in zip(QUERIES, explanations, strict=True):
        changed = np.array(list(explanation["counterfactual"]["instance"].values()))
        before, after = FITTED[name].predict([query, changed])
        assert before == explanation["prediction"] != explanation["counterfactual"]["prediction"] == after
        assert changed[0] == query[0]
        assert 0 <= explanation["robustness"]["radius"] <= np.linalg.norm(changed - query)
        distance = np.sort(cdist([query], ROWS)[0])[:5].mean()
        p_value = (1 + (usual >= distance).sum()) / (1 + len(ROWS))
        assert explanation["novelty"] == pytest.approx({"p_value": p_value, "distance": distance})


@pytest.mark.parametrize("name", FITTED)
def test_csv_gives_the_same_reply_and_it_fits_the_document(http, name):
    options = {"baseline": BASELINE.tolist(), "counterfactual": RULES}
    query = {"model": name, "include": ",".join(ALL)} | {key: json.dumps(value) for key, value in options.items()}
    body = pd.DataFrame(QUERIES).add_prefix("x").to_csv(index=False)
    reply = http.post("/explain", query_string=query, data=body, headers={"Content-Type": "text/csv"}).json
    assert reply == explain(http, name, include=ALL, **options)
    document = http.get("/openapi.json").json
    schema = document["paths"]["/explain"]["post"]["responses"]["200"]["content"]["application/json"]["schema"]
    Draft202012Validator(schema | {"components": document["components"]}).validate(reply)


def test_a_counterfactual_never_drops_further_values(http):
    reply = explain(http, "line", [[0.25, 0], [0.25, 3]], include=["counterfactual"])
    plain, wider = (explanation["counterfactual"] for explanation in reply["explanations"])
    assert plain["prediction"] == -1
    assert plain["instance"]["x0"] >= 1
    assert wider is None
    assert [warning["rows"] for warning in reply["warnings"] if warning["code"] == "unavailable"] == [[1]]


@pytest.mark.parametrize(
    ("model", "instance", "options"),
    [("line", [1], {"baseline": [[0]] * 10_000}), ("wide", [0] * 5000, {"include": ["counterfactual"]})],
    ids=["baseline", "counterfactual"],
)
def test_minutes_of_work_on_a_small_model_are_refused(http, model, instance, options):
    reply = http.post("/explain", json={"model": model, "instances": [instance] * 256, **options})
    assert (reply.status_code, "the budget for work" in reply.json["detail"]) == (413, True)

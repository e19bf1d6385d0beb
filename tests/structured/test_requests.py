"""What models of strings, trees and graphs do over HTTP, beyond the contract of all models."""

import csv
import io
import re
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import kernelglass
from kernelglass.core.settings import Settings
from kernelglass.explain.options import INCLUDES
from kernelglass.numerics.structured import kernel_from
from kernelglass.numerics.structured.kernel import Index, Table
from kernelglass.registry import Registry
from kernelglass.service.inference import Inference
from kernelglass.web.app import build_app
from tests.structured.samples import as_text, chain, samples

KINDS = {
    "spectrum": "string",
    "mismatch": "string",
    "subsequence": "string",
    "weighted_degree": "string",
    "subset_tree": "tree",
    "subtree": "tree",
    "weisfeiler_lehman": "graph",
    "shortest_path": "graph",
}
ONE_OF_EACH = ["mismatch", "subset_tree", "shortest_path"]


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    models, cases = tmp_path_factory.mktemp("models"), {}
    for kernel, kind in KINDS.items():
        (rows, labels), new = samples(kind, 18), samples(kind, 4, seed=1)[0]
        known, asked = kernelglass.gram(kernel, rows), kernelglass.gram(kernel, new, rows)
        svm = SVC(kernel="precomputed", C=5).fit(known, labels)
        kernelglass.publish(svm, kernel, models, data=rows, kernel=kernel)
        cases[kernel] = SimpleNamespace(new=new, labels=svm.predict(asked).tolist(), asked=asked)
        if kernel in ONE_OF_EACH:
            knn = KNeighborsClassifier(3, metric="precomputed").fit(np.sqrt(np.maximum(2 - 2 * known, 0)), labels)
            kernelglass.publish(knn, f"{kernel}-knn", models, data=rows, kernel=kernel)
        if kernel in (*ONE_OF_EACH, "spectrum"):
            for name, setting in ("redacted", 'redact = "*"'), ("closed", "explain = false"):
                shutil.copytree(models / kernel, models / f"{kernel}-{name}")
                (models / f"{kernel}-{name}.toml").write_text(setting)
    settings = Settings(models=models, cache_dir=tmp_path_factory.mktemp("cache"))
    registry = Registry(settings)
    registry.refresh()

    def client(**changes):
        changed = replace(settings, **changes)
        return build_app(Inference(registry, changed), changed).test_client()

    return SimpleNamespace(cases=cases, client=client, http=client())


def ask(http, route, model, instances, **options):
    return http.post(route, json={"model": model, "instances": instances, **options})


@pytest.mark.parametrize("kernel", KINDS)
def test_the_ledger_and_the_shares_add_up_to_the_prediction(service, kernel):
    case, kind = service.cases[kernel], KINDS[kernel]
    for instances in case.new, [{kind: value} for value in case.new], [[value] for value in case.new]:
        assert ask(service.http, "/predict", kernel, instances).json["predictions"] == case.labels
    assert ask(service.http, "/predict", kernel, case.new[0]).json["predictions"] == case.labels[:1]
    reply = ask(service.http, "/explain", kernel, case.new, include=["features", "attributions"], top="all").json
    assert [each["prediction"] for each in reply["explanations"]] == case.labels
    for value, explanation in zip(case.new, reply["explanations"], strict=True):
        for decision in explanation["decisions"]:
            pull = pytest.approx(decision["value"] - decision["intercept"])
            assert sum(decision["shares"]) == pull
            assert sum(term["term"] for term in decision["terms"]) == pull
        shown = [term["features"][kind] for term in decision["terms"]]
        if kernel != "mismatch":  # whose alphabet would be that of the shown examples
            kernels = [term["kernel"] for term in decision["terms"]]
            assert kernelglass.gram(kernel, [value], shown)[0] == pytest.approx(kernels)


@pytest.mark.parametrize("kernel", ONE_OF_EACH)
def test_every_protocol_gives_the_same_labels(service, kernel):
    case, kind, http = service.cases[kernel], KINDS[kernel], service.http
    texts = list(map(as_text, case.new))
    csv.writer(table := io.StringIO()).writerows([[kind], *zip(texts)])
    for route in "/predict", "/invocations":
        reply = http.post(f"{route}?model={kernel}", data=table.getvalue(), content_type="text/csv")
        assert reply.json["predictions"] == case.labels
    named = [{kind: value} for value in case.new]
    for sent in case.new, named, {kind: case.new}:
        assert http.post(f"/v1/models/{kernel}:predict", json={"instances": sent}).json["predictions"] == case.labels
    split = {"columns": [kind], "data": [[value] for value in case.new]}
    for body in {"inputs": case.new}, {"dataframe_records": named}, {"dataframe_split": split}:
        assert http.post(f"/invocations?model={kernel}", json=body).json["predictions"] == case.labels
    (tensor,) = http.get(f"/v2/models/{kernel}").json["inputs"]
    reply = http.post(f"/v2/models/{kernel}/infer", json={"inputs": [tensor | {"shape": [4, 1], "data": texts}]})
    assert (tensor["datatype"], reply.json["outputs"][0]["data"]) == ("BYTES", case.labels)


@pytest.mark.parametrize("family", ["", "-knn"])
@pytest.mark.parametrize("kernel", ONE_OF_EACH)
def test_each_question_is_answered_or_unavailable(service, kernel, family):
    case = service.cases[kernel]
    reply = ask(service.http, "/explain", kernel + family, case.new, include=INCLUDES, baseline=case.new).json
    (reasons,) = (each["message"] for each in reply["warnings"] if each["code"] == "unavailable")
    for name in "vectors", "counterfactual", "robustness", "std", "baseline":
        assert f"{name}:" in reasons
    assert ("attributions:" in reasons) == bool(family)
    nearest = np.sort(np.sqrt(np.maximum(2 - 2 * case.asked, 0)))[:, :5].mean(axis=1)
    assert [each["novelty"]["distance"] for each in reply["explanations"]] == pytest.approx(nearest)


@pytest.mark.parametrize("kernel", ONE_OF_EACH)
def test_a_private_model_shows_nothing_of_its_examples(service, kernel):
    http, case = service.http, service.cases[kernel]
    rows = samples(KINDS[kernel], 18)[0]
    assert http.get(f"/models/{kernel}").json["example"][KINDS[kernel]] == rows[0]
    for name in f"{kernel}-redacted", f"{kernel}-closed":
        example = http.get(f"/models/{name}").json["example"]
        assert example[KINDS[kernel]] not in rows
        assert ask(http, "/predict", name, example).status_code == 200
    assert "alphabet" not in http.get(f"/models/{kernel}-redacted").json["kernel"]
    assert ask(http, "/explain", f"{kernel}-closed", case.new).status_code == 403
    reply = ask(http, "/explain", f"{kernel}-redacted", case.new, include=INCLUDES).json
    for explanation in reply["explanations"]:
        assert "pattern" not in explanation["summary"]
        for decision in explanation["decisions"]:
            assert (decision["shares"], decision["patterns"]) == (None, None)
            assert {term[name] for term in decision["terms"] for name in ("features", "kernel", "term")} == {None}
            total = decision["intercept"] + sum(side["sum"] for side in decision["rest"].values())
            assert total == pytest.approx(decision["value"])
        assert explanation["novelty"]["distance"] is None


@pytest.mark.parametrize(
    ("kernel", "value", "words"),
    [
        ("spectrum", None, "is missing"),
        ("spectrum", 7, "must be a string"),
        ("spectrum", "A" * 100_001, "100,000"),
        ("weighted_degree", "ACGT", "12"),
        ("subtree", "(S (N dog)", "never closed"),
        ("shortest_path", {"nodes": [{"id": 0, "label": "C"}], "edges": [{"source": 0, "target": 4}]}, "edges[0]"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_bad_value_is_refused_with_its_place(service, kernel, value, words):
    reply = ask(service.http, "/predict", kernel, [service.cases[kernel].new[0], value])
    (fault,) = reply.json["errors"]
    assert (reply.status_code, fault["row"], fault["feature"]) == (422, 1, KINDS[kernel])
    assert words in fault["message"]


@pytest.mark.parametrize("kernel", [kernel for kernel, kind in KINDS.items() if kind == "string"])
def test_an_unknown_letter_gets_a_warning(service, kernel):
    strings = ["ACGTACGTACGT", "ACNTACGTACGT", "ACGTACGTACGN"]
    (warning,) = ask(service.http, "/predict", kernel, strings).json["warnings"]
    assert (warning["code"], warning["rows"]) == ("unknown_letter", [1, 2])
    assert "position 3" in warning["message"]


@pytest.mark.parametrize("route", ["/predict", "/explain"])
@pytest.mark.parametrize("model", ["mismatch", "mismatch-knn"])
def test_the_budget_counts_the_size_before_any_kernel(service, model, route, monkeypatch):
    http = service.client(max_work=10**6)
    assert ask(http, route, model, ["ACGT" * 3] * 2).status_code == 200
    monkeypatch.setattr(Table, "sums", None)
    monkeypatch.setattr(Index, "distances", None)
    assert ask(http, route, model, ["ACGT" * 10_000] * 2).status_code == 413


def test_the_budget_counts_the_quadrature_of_a_deep_tree():
    kernel = kernel_from("subset_tree")
    deep = kernel.read("(A " * 300 + "a" + ")" * 300)
    table = kernel.index([deep]).table(np.ones((1, 1)))
    assert table.shares_work(deep) >= 4 * table.work(deep) + 299 * 299 * 150  # the pairs, at each point


@pytest.mark.parametrize("kernel", ["spectrum", *ONE_OF_EACH])
def test_a_redacted_model_does_not_tell_which_labels_it_has_seen(service, kernel):
    stray, foreign = {
        "string": ("ACNTACGT", "ACGTWXYZWXYZ"),
        "tree": ("(S (NP (W the) (N dog)) (V sees))", "(W (X (Y a) (Z b)))"),
        "graph": (chain("CCOW"), chain("CWXYZ")),
    }[KINDS[kernel]]
    assert ask(service.http, "/predict", f"{kernel}-redacted", [stray]).json["warnings"] == []
    (fault,) = ask(service.http, "/predict", f"{kernel}-redacted", [foreign]).json["errors"]
    assert "mostly foreign" in fault["message"]
    assert not re.search(r'["\d]', fault["message"])


def test_the_intercepts_warning_names_its_pair(service):
    reply = ask(service.http, "/explain", "spectrum", "ANA", rivals=1).json
    (decision,) = reply["explanations"][0]["decisions"]
    (warning,) = (each for each in reply["warnings"] if each["code"] == "intercept_decides")
    assert f'"{decision["negative"]}" against "{decision["positive"]}"' in warning["message"]


def test_shares_count_towards_the_size_of_the_reply(service):
    http, long = service.client(max_reply_values=5000), "ACGT" * 2000
    assert ask(http, "/explain", "spectrum", long).status_code == 200
    assert ask(http, "/explain", "spectrum", long, include=["attributions"]).status_code == 413

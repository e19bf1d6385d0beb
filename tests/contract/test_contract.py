"""What every family must do, on every surface. Each model is served from its pickle, and published with its rows."""

import csv
import io
import json
from dataclasses import asdict
from importlib.resources import files
from types import SimpleNamespace

import joblib
import numpy as np
import pytest
from click.testing import CliRunner

import kernelglass
from kernelglass.cli.render.explanation import WORKING_BY_KIND
from kernelglass.errors import InvalidInputError, VerificationError
from kernelglass.explain.options import INCLUDES, ExplainOptions
from kernelglass.families import FAMILIES
from kernelglass.inference import explanation_cost
from kernelglass.registry import compiler
from tests.contract import centroids
from tests.contract.cases import CASES, QUERIES, TABLE, fit
from tests.frozen.surfaces import COMMAND_LINE, http_client
from tests.oracles import approximately, assert_same_predictions
from tests.registry.conftest import InProcessChild

INSTANCES = QUERIES.to_dict("records")
DETAILS = {"scores": "decision_function", "probabilities": "predict_proba"}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    models, cache = tmp_path_factory.mktemp("models"), tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        centroids.add_family(patch)
        patch.setattr(compiler, "_Child", InProcessChild)  # another process would not know the tests' family
        fitted = {name: fit(name) for name in CASES}
        for name, (pipeline, targets) in fitted.items():
            joblib.dump(pipeline, models / f"{name}.joblib")
            kernelglass.publish(pipeline, name, models, data=TABLE, targets=targets)
        QUERIES.to_csv(cache.parent / "queries.csv", index=False)

        def run(command, name, *flags):
            places = [str(cache.parent / "queries.csv"), "--models", str(models), "--cache-dir", str(cache)]
            result = CliRunner().invoke(COMMAND_LINE, [command, name, *places, *flags], catch_exceptions=False)
            assert result.exit_code == 0, result.output
            return result.stdout

        yield SimpleNamespace(models=models, fitted=fitted, http=http_client(models, cache), run=run)


@pytest.fixture(scope="module", params=CASES)
def case(request, service):
    name = request.param
    pickled, published = (kernelglass.load(service.models / path) for path in (f"{name}.joblib", f"{name}/2"))
    pipeline, targets = service.fitted[name]
    return SimpleNamespace(name=name, pipeline=pipeline, targets=targets, models=(pickled, published))


def test_every_family_has_a_case_and_its_views(service):
    kinds = {service.http.get(f"/models/{name}").json["kind"] for name in CASES}
    assert kinds == FAMILIES.keys()
    page_table = (files("kernelglass") / "web/ui/families/index.js").read_text().partition("const FAMILIES")[2]
    assert [kind for kind in kinds - {"centroids"} if kind not in WORKING_BY_KIND or kind not in page_table] == []


def test_the_pickle_and_the_artifact_answer_as_the_estimator(case):
    for model in case.models:
        assert_same_predictions(model, case.pipeline, QUERIES)


def test_predict_equals_explain_alone_and_in_a_batch(case):
    for model in case.models:
        batch = model.predict(INSTANCES)
        alone = [model.explain(instance).explanations[0] for instance in INSTANCES]
        for explanations in (alone, model.explain(INSTANCES).explanations):
            assert [each.prediction for each in explanations] == approximately(batch.predictions)
            assert all(each.summary.endswith(".") for each in explanations)
            expected = [approximately(row) for row in batch.probabilities or ()] or [None] * len(INSTANCES)
            assert [each.probabilities for each in explanations] == expected


def test_http_answers_as_python(case, service):
    for version, model in enumerate(case.models, 1):
        assert service.http.get(f"/models/{case.name}?version={version}").json == model.card
        body = {"model": case.name, "version": version, "instances": INSTANCES}
        predicted, explained = (service.http.post(route, json=body).json for route in ("/predict", "/explain"))
        assert predicted["predictions"] == approximately(case.pipeline.predict(QUERIES).tolist())
        summaries = [each.summary for each in model.explain(INSTANCES).explanations]
        assert [each["summary"] for each in explained["explanations"]] == summaries


def test_the_card_is_true(case):
    pickled, published = (model.card for model in case.models)
    for model, card in zip(case.models, (pickled, published), strict=True):
        assert [feature["name"] for feature in card["features"]] == list(TABLE)
        assert card["counts"]["dimensions"] == case.pipeline[0].transform(TABLE).shape[1]
        assert card["probabilities"] == hasattr(case.pipeline, "predict_proba")
        assert card.get("classes", []) == list(getattr(case.pipeline, "classes_", []))
        assert len(model.predict(card["example"]).predictions) == 1
        assert model._served.model.precision == np.finfo(np.float64).eps
    assert (pickled["counts"].get("attached_rows"), published["counts"]["attached_rows"]) == (None, len(TABLE))


def test_v2_gives_what_its_metadata_promises(case, service):
    metadata = service.http.get(f"/v2/models/{case.name}").json
    offered = {output["name"] for output in metadata["outputs"]}
    assert offered == {"predict", "explanation", *(m for m in DETAILS.values() if hasattr(case.pipeline, m))}
    inputs = [
        each | {"shape": [len(QUERIES), 1], "data": QUERIES[each["name"]].tolist()} for each in metadata["inputs"]
    ]
    body = {"inputs": inputs, "outputs": [{"name": output["name"]} for output in metadata["outputs"]]}
    reply = service.http.post(f"/v2/models/{case.name}/infer", json=body).json
    for promised, given in zip(metadata["outputs"], reply["outputs"], strict=True):
        assert (given["datatype"], given["shape"]) == (promised["datatype"], [len(QUERIES), promised["shape"][1]])
        if given["name"] != "explanation":
            assert given["data"] == approximately(getattr(case.pipeline, given["name"])(QUERIES).ravel().tolist())


def test_csv_headings_fit_the_cells(case, service):
    headings, *rows = csv.reader(io.StringIO(service.run("predict", case.name)))
    assert {len(row) for row in rows} == {len(headings)}
    for stem, method in (("score", "decision_function"), ("probability", "predict_proba")):
        cells = [float(cell) for row in rows for head, cell in zip(headings, row, strict=True) if head.startswith(stem)]
        expected = getattr(case.pipeline, method)(QUERIES).ravel().tolist() if hasattr(case.pipeline, method) else []
        assert cells == approximately(expected)


def test_the_terminal_explains(case, service):
    flags = ["--lines", "2", "--include", ",".join(INCLUDES)]
    summary = json.loads(service.run("explain", case.name, *flags, "--json"))["summary"]
    assert "".join(summary.split()) in "".join(service.run("explain", case.name, *flags).split())


def holders(value, key):
    """The values of `key` anywhere in an explanation."""
    if isinstance(value, dict):
        return [value.get(key), *(found for inner in value.values() for found in holders(inner, key))]
    return [found for inner in value for found in holders(inner, key)] if isinstance(value, list) else []


def numbers_in(value):
    inner = list(value.values()) if isinstance(value, dict) else value
    return sum(map(numbers_in, inner)) if isinstance(inner, list) else 1


@pytest.mark.parametrize("name", INCLUDES)
def test_each_include_answers_or_says_unavailable(case, service, name):
    for version, model in enumerate(case.models, 1):
        body = {"model": case.name, "version": version, "instances": INSTANCES[:2], "include": [name]}
        reply = service.http.post("/explain", json=body).json
        reasons = [each for each in reply["warnings"] if each["code"] == "unavailable" and name in each["message"]]
        excused = {row for each in reasons for row in each["rows"]}
        budget = explanation_cost(model._served.model, ExplainOptions(include=[name]))[1]
        for row, explanation in enumerate(reply["explanations"]):
            answered = any(holders(explanation, {"vectors": "vector"}.get(name, name)))
            shows_no_example = name == "features" and not any(row is not None for row in holders(explanation, "label"))
            assert answered or row in excused or shows_no_example
            assert numbers_in(explanation) <= 2 * budget + 20


def test_a_counterfactual_gets_its_label_from_the_estimator(case):
    explanations = case.models[1].explain(INSTANCES[:3], include=["counterfactual"]).explanations
    assert all(each.counterfactual for each in explanations) == hasattr(case.pipeline, "classes_")
    for each in explanations:
        if each.counterfactual:
            (label,) = case.pipeline.predict(type(TABLE)([each.counterfactual.instance]))
            assert label == each.counterfactual.prediction != each.prediction


def test_verify_accepts_the_answer_and_no_other(case):
    for model in case.models:
        result = model.explain(INSTANCES, include=["vectors"], top="all", rivals="all")
        kernelglass.verify(result, model.card)
        reply = asdict(result)
        first = reply["explanations"][0]
        others = [label for label in result.classes or (1, -1) if label != first["prediction"]]
        first["prediction"] = first["prediction"] + 1 if model.card["task"] == "regression" else others[0]
        with pytest.raises(VerificationError, match="row 0"):
            kernelglass.verify(reply, model.card)


def test_other_rows_are_not_taken_for_the_training_data(case, tmp_path):
    noise = TABLE.assign(**{name: np.random.default_rng(0).uniform(0, 1000, len(TABLE)) for name in "abc"})
    with pytest.raises(InvalidInputError, match=r"does not match the model|cannot be taken for the model's training"):
        kernelglass.publish(case.pipeline, "noise", tmp_path, data=noise, targets=case.targets)
